"""Finds the thread and the conversation that a message belongs to."""

from dataclasses import replace

from sayso.api.messages import Address, Incoming, Person, Quote
from sayso.store import Db, conversations, inbox, outbox, threads
from sayso.store.conversations import Conversation


def in_its_thread(db: Db, platform: str, message: Incoming) -> Incoming:
    """Platforms say which message a reaction or an edit is about, but often not which thread that is in."""
    about = message.reaction.target if message.reaction else message.edits
    if message.chat.thread or not about:
        return message
    return replace(message, chat=threads.place_of(db, platform, message.chat, about))


def enter(db: Db, address: Address, person: Person, message: Incoming) -> tuple[Conversation, Incoming]:
    """Find or create the message's conversation.

    A person's first message in a thread is returned with the message that started the thread as its quote.
    """
    starts_thread = address.chat.thread and not conversations.find(db, address, person.id)
    conversations.note_kind(db, address.platform, address.chat)
    conversation = conversations.ensure(db, address, person)
    if not starts_thread:
        return conversation, message
    quote = message.quote or _root_of(db, conversation)
    return threads.inherit(db, conversation), replace(message, quote=quote)


def _root_of(db: Db, thread: Conversation) -> Quote | None:
    if not (around := conversations.find_chat(db, thread.platform, replace(thread.place, thread=""))):
        return None
    if ours := outbox.by_sent_id(db, thread.platform, thread.thread, around):
        return Quote(thread.thread, ours.part.text, "sayso")
    if theirs := inbox.quoted(db, around, thread.thread):
        own = theirs.sender.id == thread.sender.id and not theirs.forwarded
        return Quote(thread.thread, theirs.text, "sender" if own else "other")
    return None
