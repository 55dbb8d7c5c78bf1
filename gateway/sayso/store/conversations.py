"""Chats, and the conversations in them."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import Json

from sayso.api.commands import Agent
from sayso.api.messages import Address, Chat, Person, Sender
from sayso.api.views import Mode
from sayso.store.db import Db, Row
from sayso.store.events import Topic

MOST_LOADED = 12

_SELECT = """SELECT conversations.*, platform, native_id, thread, is_group
    FROM conversations JOIN chats ON chats.id = chat"""


class ChatRow(Row):
    platform: str
    native_id: str
    thread: str
    is_group: bool

    @property
    def place(self) -> Chat:
        return Chat(self.native_id, self.thread, self.is_group)


class Conversation(ChatRow):
    """A transcript with its settings. It is a person's own in a chat or, if it has a `name`, in the background."""

    id: int
    chat: int
    person: str
    name: str
    sender: Json[Sender]
    language: str
    mode: Mode
    yolo_until: float
    project: Path | None
    agent: Json[Agent | None]
    parent: int | None
    epoch: int
    first_entry: int
    first_whole: int
    first_unsummarised: int
    digest: str
    summary: str
    dropped_calls: str
    loaded: Json[tuple[str, ...]]
    model: str
    presence: Literal["here", "away", "removed"]

    @property
    def address(self) -> Address:
        return Address(self.platform, self.place, self.sender)

    @property
    def background(self) -> bool:
        return bool(self.name)

    @property
    def yolo(self) -> bool:
        return self.yolo_until > time.time()

    @property
    def read_only(self) -> bool:
        return self.mode == "plan" or bool(self.agent and self.agent.read_only)


def find_chat(db: Db, platform: str, chat: Chat) -> int | None:
    sql = "SELECT id FROM chats WHERE platform = ? AND native_id = ? AND thread = ?"
    found: int | None = db.value(sql, platform, chat.id, chat.thread)
    return found


def ensure_chat(db: Db, platform: str, chat: Chat) -> int:
    return find_chat(db, platform, chat) or db.insert(
        "chats", platform=platform, native_id=chat.id, thread=chat.thread, is_group=chat.is_group
    )


def note_kind(db: Db, platform: str, chat: Chat) -> None:
    """On some platforms a private chat becomes a group when a third person joins, and its threads with it."""
    sql = "UPDATE chats SET is_group = ?1 WHERE platform = ?2 AND native_id = ?3 AND is_group != ?1"
    db.run(sql, chat.is_group, platform, chat.id)


def chats_on(db: Db, platform: str) -> list[Chat]:
    """The latest first."""
    sql = """SELECT chats.* FROM chats JOIN conversations ON chat = chats.id WHERE platform = ?
        GROUP BY chats.id ORDER BY max(active_at) DESC"""
    return [it.place for it in db.all(ChatRow, sql, platform)]


def get_chat(db: Db, chat: int) -> ChatRow:
    return db.one(ChatRow, "SELECT * FROM chats WHERE id = ?", chat)


def move_chat(db: Db, platform: str, old: str, new: str) -> None:
    """Follow a chat to its new id. If people have written there already, only its unsent messages move."""
    db.run(
        "UPDATE OR IGNORE chats SET native_id = ? WHERE platform = ? AND native_id = ?", new, platform, old
    )
    pairs = """SELECT old.id, new.id FROM chats old JOIN chats new USING (platform, thread)
        WHERE platform = ? AND old.native_id = ? AND new.native_id = ?"""
    for stale, current in db.rows(pairs, platform, old, new):
        db.run("UPDATE OR IGNORE conversations SET chat = ? WHERE chat = ?", current, stale)
        db.run("UPDATE outbox SET chat = ? WHERE chat = ? AND NOT laid_out", current, stale)
        db.run("UPDATE parts SET chat = ? WHERE chat = ? AND state = 'waiting'", current, stale)
        db.emit(Topic.OUTBOX, current)


def get(db: Db, conversation: int) -> Conversation:
    return db.one(Conversation, f"{_SELECT} WHERE conversations.id = ?", conversation)


def find(db: Db, address: Address, person: str, name: str = "") -> Conversation | None:
    sql = f"{_SELECT} WHERE platform = ? AND native_id = ? AND thread = ? AND person = ? AND name = ?"
    return db.first(Conversation, sql, address.platform, address.chat.id, address.chat.thread, person, name)


def ensure(db: Db, address: Address, person: Person, name: str = "") -> Conversation:
    """The person's conversation of that name in a chat, made if it is new."""
    sql = """INSERT INTO conversations (chat, person, name, sender, language, active_at) VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET sender = excluded.sender, language = excluded.language, active_at = excluded.active_at
        RETURNING id"""
    chat = ensure_chat(db, address.platform, address.chat)
    return get(db, db.value(sql, chat, person.id, name, address.sender, person.language, time.time()))


def branch(db: Db, origin: Conversation, name: str, agent: Agent | None = None) -> int:
    """A background conversation of a mission or a helper that was started in `origin`."""
    sql = """INSERT INTO conversations
        (chat, person, name, sender, language, project, model, agent, parent, active_at)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET agent = excluded.agent RETURNING id"""
    inherited = origin.chat, origin.person, name, origin.sender, origin.language, origin.project, origin.model
    return int(db.value(sql, *inherited, agent or "null", origin.parent or origin.id, time.time()))


def set_mode(db: Db, conversation: int, mode: Mode) -> None:
    db.update("conversations", conversation, mode=mode)


def set_yolo(db: Db, conversation: int, until: float) -> None:
    """0 switches it off."""
    db.update("conversations", conversation, yolo_until=until)


def use_project(db: Db, conversation: int, folder: Path) -> None:
    db.update("conversations", conversation, project=folder)


def load_tools(db: Db, conversation: int, names: Iterable[str]) -> None:
    """Offer these tools with their schemas from now on. Those that were loaded longest ago make room."""
    loaded = dict.fromkeys([*get(db, conversation).loaded, *names])
    db.update("conversations", conversation, loaded=list(loaded)[-MOST_LOADED:])


def use_model(db: Db, conversation: int, name: str) -> None:
    db.update("conversations", conversation, model=name)


def of_person(db: Db, person: str, chat: int | None = None) -> list[Conversation]:
    return db.all(Conversation, f"{_SELECT} WHERE person = ? AND chat = coalesce(?, chat)", person, chat)


def private(db: Db) -> list[Conversation]:
    """The foreground conversations outside groups, the latest first."""
    return db.all(Conversation, f"{_SELECT} WHERE name = '' AND NOT is_group ORDER BY active_at DESC")


def with_work(db: Db) -> list[int]:
    return db.column(
        """SELECT conversation FROM inbox WHERE lane IS NOT NULL
        UNION SELECT conversation FROM turns WHERE state = 'open'"""
    )


def wake_all(db: Db, first: list[int]) -> None:
    """Announce every conversation that has work, beginning with the `first`."""
    for conversation in dict.fromkeys([*first, *with_work(db)]):
        db.emit(Topic.WORK, conversation)


def start_afresh(db: Db, conversation: int) -> None:
    """Empty the context, and with it the summary and the taint."""
    first = (db.value("SELECT max(id) FROM entries WHERE conversation = ?", conversation) or 0) + 1
    db.update("conversations", conversation, first_entry=first, first_unsummarised=first, loaded=[])
    db.update("conversations", conversation, digest="", summary="", dropped_calls="", digest_taint=0)
    db.run("UPDATE conversations SET epoch = epoch + 1 WHERE id = ?", conversation)
    db.run("DELETE FROM links WHERE conversation = ?", conversation)
