"""Approvals that outlast their call."""

import time
from collections.abc import Iterable

from sayso.store.conversations import Conversation
from sayso.store.db import Db, Row


class Grant(Row):
    id: int
    subject: str
    expires_at: float | None


def give(db: Db, conversation: int, subjects: Iterable[str], lifetime: float | None) -> None:
    for subject in subjects:
        sql = "REPLACE INTO grants (conversation, subject, expires_at) VALUES (?, ?, ?)"
        db.run(sql, conversation, subject, lifetime and time.time() + lifetime)


def active(db: Db, conversation: int) -> list[Grant]:
    sql = "SELECT * FROM grants WHERE conversation = ? AND (expires_at IS NULL OR expires_at > ?) ORDER BY id"
    return db.all(Grant, sql, conversation, time.time())


def revoke(db: Db, conversation: int, grant: int | None = None) -> int:
    return db.run("DELETE FROM grants WHERE conversation = ? AND id = coalesce(?, id)", conversation, grant)


def has_consent(db: Db, conversation: Conversation, tool: str) -> bool:
    sql = "SELECT 1 FROM consents WHERE chat = ? AND person = ? AND tool = ?"
    return bool(db.value(sql, conversation.chat, conversation.person, tool))


def give_consent(db: Db, conversation: Conversation, tool: str) -> None:
    db.run("INSERT OR IGNORE INTO consents VALUES (?, ?, ?)", conversation.chat, conversation.person, tool)
