"""Telegram numbers messages per chat, and starts again when a group gets a new id. Ours name both."""

from sayso import Chat

MOST_REMEMBERED = 1000
"""Chats, senders or messages, for what Telegram says once and later leaves out."""


def message_id(chat_id: int | str, number: int) -> str:
    return f"{chat_id}:{number}"


def number_in(chat: Chat, message_id: str) -> int | None:
    """Telegram's number for a message; None if the message is not in this chat."""
    chat_id, _, number = message_id.partition(":")
    return int(number) if chat_id == chat.id else None


def thread_of(chat: Chat) -> int | None:
    return int(chat.thread) if chat.thread else None
