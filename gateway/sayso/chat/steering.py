"""Picks the waiting message that steers a running turn: it joins that turn, instead of getting one of its own."""

from sayso.api.messages import Incoming
from sayso.chat.answers import command_in
from sayso.store import Db, inbox
from sayso.store.inbox import Waiting

NOTE = (
    "[Sayso] The user wrote this while you were working. Your calls that had not started were dropped. "
    "Heed it, and then go on with what is still wanted."
)
SET_THE_SCENE = ("new", "forget", "plan", "write", "project", "model")
"""What is written after one of these commands is meant for the conversation as it will be then."""


def next_message(db: Db, conversation: int) -> Waiting | None:
    """The first waiting message that is not a command, if it is meant for the running turn.

    Its sender needs no check, because a conversation's queue holds only the messages of its own person.
    """
    for waiting in inbox.waiting(db, conversation):
        if not isinstance(waiting.body, Incoming):
            return None
        if not (command := command_in(waiting.body)):
            return waiting
        if command[0] in SET_THE_SCENE or waiting.body.continued:  # The next may be the rest of its text.
            return None
    return None
