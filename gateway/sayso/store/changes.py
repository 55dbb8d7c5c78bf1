"""What calls did to files, for /undo."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Json

from sayso.store.db import Db, Row


@dataclass(frozen=True)
class Version:
    """A path at one moment. `content` is a blob's name, a link's target, or the stamp of an unsaved file."""

    kind: Literal["file", "link", "folder", "unsaved"]
    content: str = ""
    mode: int = 0
    inode: int = field(default=0, compare=False)
    """Tells that a path was moved."""


class Change(Row):
    """None stands for a path that does not exist. A `final` change cannot be taken back."""

    path: str
    before: Version | None = None
    after: Version | None = None
    final: bool = False


class _Stored(Row):
    path: str
    before: Json[Version | None]
    after: Json[Version | None]
    final: bool


def add(db: Db, conversation: int, turn: int, changes: Iterable[Change]) -> None:
    for it in changes:
        db.insert(
            "changes",
            conversation=conversation,
            turn=turn,
            path=it.path,
            before=it.before or "null",
            after=it.after or "null",
            final=it.final,
            made_at=time.time(),
        )


def latest(db: Db, conversation: int) -> tuple[int | None, list[Change]]:
    """The last turn that changed something, here or in a mission started here, and its changes in order."""
    sql = """SELECT turn FROM changes WHERE conversation IN (SELECT id FROM conversations WHERE ?1 IN (id, parent)
        AND person = (SELECT person FROM conversations WHERE id = ?1)) ORDER BY id DESC LIMIT 1"""
    turn = db.value(sql, conversation)
    rows = db.all(_Stored, "SELECT * FROM changes WHERE turn = ? ORDER BY id", turn)
    return turn, [Change(**dict(row)) for row in rows]


def forget(db: Db, turn: int) -> None:
    db.run("DELETE FROM changes WHERE turn = ?", turn)
