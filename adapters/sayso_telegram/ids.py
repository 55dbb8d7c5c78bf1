"""Telegram numbers messages per chat, and starts again when a group gets a new id. Ours name both."""

from collections import OrderedDict
from typing import TypeVar

from sayso import Chat

K = TypeVar("K")
V = TypeVar("V")


def message_id(chat_id: int | str, number: int) -> str:
    return f"{chat_id}:{number}"


def number_in(chat: Chat, message_id: str) -> int | None:
    """Telegram's number for a message; None if the message is not in this chat."""
    chat_id, _, number = message_id.partition(":")
    return int(number) if chat_id == chat.id else None


def thread_of(chat: Chat) -> int | None:
    return int(chat.thread) if chat.thread else None


class Recent(OrderedDict[K, V]):
    """Keeps the entries that were set last, for what Telegram says once and later leaves out."""

    MOST = 1000

    def __setitem__(self, key: K, value: V) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > self.MOST:
            self.popitem(last=False)
