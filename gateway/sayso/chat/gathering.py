"""Several messages that a person meant as one: an album with its question, or a text that the platform cut."""

import time
from collections.abc import Sequence
from dataclasses import replace

from sayso.api.messages import Incoming
from sayso.chat.answers import command_in
from sayso.store import Event, Store, Topic, inbox
from sayso.store.inbox import Waiting

MOST_GATHERED = 30
WAIT_FOR_REST = 1.5  # seconds


async def gather(store: Store, conversation: int, head: Waiting, wait_for_files: float) -> list[Waiting]:
    """The first waiting message and those that belong with it. Only an attachment or a cut text waits for more."""
    group, complete = _leading_group([head])
    while not complete:
        # `head` need not be first in the queue: a message that joins a running turn passes waiting commands.
        queue = [it for it in inbox.waiting(store.db, conversation) if it.id >= head.id][:MOST_GATHERED]
        group, complete = _leading_group(queue or [head])
        last = group[-1]
        waited = abs(time.time() - last.received_at)  # The clock may have been set back.
        left = (WAIT_FOR_REST if _is_cut(last) else wait_for_files) - waited
        if complete or left <= 0 or len(group) == MOST_GATHERED:
            break
        await store.next_event(Event(Topic.WORK, conversation), within=min(left, WAIT_FOR_REST))
    return group


def is_rest_of(before: Waiting, message: Incoming, received_at: float) -> bool:
    """Whether a message is the next piece of a long text that the platform has cut.

    After a restart all messages arrive at once, so the platform's own times decide where it gives them.
    """
    first = before.body
    if not isinstance(first, Incoming) or not first.continued or not message.text:
        return False
    if message.attachments or message.edits or message.forwarded != first.forwarded:
        return False
    if first.sent_at and message.sent_at:
        return message.sent_at - first.sent_at <= WAIT_FOR_REST + 1  # A platform may count in whole seconds.
    return abs(received_at - before.received_at) <= WAIT_FOR_REST


def joined(group: Sequence[Waiting]) -> list[Incoming]:
    """The messages of a group, with each cut text whole again."""
    messages: list[Incoming] = []
    for index, it in enumerate(group):
        assert isinstance(it.body, Incoming)
        if index and _follows(group[index - 1], it):
            messages[-1] = replace(messages[-1], text=f"{messages[-1].text}\n{it.body.text}")
        else:
            messages.append(it.body)
    return messages


def _leading_group(waiting: list[Waiting]) -> tuple[list[Waiting], bool]:
    """The attachments at the head of a queue and the text that ends them, and whether nothing more can join."""
    for index, it in enumerate(waiting):
        if not isinstance(it.body, Incoming):
            return waiting[: max(index, 1)], True
        before = waiting[index - 1] if index else None
        if before and not _follows(before, it) and (_is_cut(before) or command_in(it.body)):
            return waiting[:index], True
        if not (it.body.attachments or it.body.continued):
            return waiting[: index + 1], True
    return waiting, False


def _is_cut(it: Waiting) -> bool:
    return isinstance(it.body, Incoming) and it.body.continued


def _follows(before: Waiting, it: Waiting) -> bool:
    return isinstance(it.body, Incoming) and is_rest_of(before, it.body, it.received_at)
