"""What the chat shows, kept across reloads and restarts, within bounds."""

import asyncio
import json
import secrets
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import filetype
from pydantic import BaseModel

from sayso import Attachment, File, Plugin, file_size
from sayso_web.approval import Card
from sayso_web.markup import Node
from sayso_web.settings import WebSettings

MOST_FILE_BYTES = 500 * 1024**2
SHOWN_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class Offer(BaseModel, frozen=True):
    """A file from Sayso."""

    id: str
    name: str
    size: int
    size_text: str
    picture: str = ""
    """Its content type, if its bytes are those of a picture that cannot hold a script."""


class Entry(BaseModel, frozen=True):
    author: Literal["person", "sayso"]
    text: str = ""
    markup: tuple[Node, ...] = ()
    card: Card | None = None
    offer: Offer | None = None
    attachments: tuple[Attachment, ...] = ()


@dataclass(frozen=True)
class Stored:
    """An entry of the history, with what the store adds to it."""

    id: int
    key: str
    time: float
    entry: Entry


class History:
    """The card of a request that is among `open_codes` stays, whatever the bounds."""

    def __init__(self, plugin: Plugin[WebSettings], open_codes: Callable[[], Collection[str]]) -> None:
        self._open_codes = open_codes
        self._plugin = plugin
        self._database = plugin.database

    @property
    def folder(self) -> Path:
        return self._plugin.folder / "sent"

    def versions(self) -> dict[int, int]:
        """Every entry's id, oldest first, and how often it was edited."""
        rows = self._database.query("SELECT id, version FROM web_history ORDER BY id")
        return {row["id"]: row["version"] for row in rows}

    def load(self, ids: Iterable[int]) -> list[Stored]:
        return [found for it in ids for found in self._where("id", it)]

    def after(self, entry: int) -> list[Stored]:
        rows = self._database.query("SELECT * FROM web_history WHERE id > ? ORDER BY id", entry)
        return [_stored(row) for row in rows]

    def offer(self, file: str) -> Offer | None:
        return next((it.entry.offer for it in self._where("file", file)), None)

    async def keep(self, file: File) -> Offer:
        """Copy a file that is being sent, for an entry to offer."""
        return await asyncio.to_thread(self._copy, file)

    async def add(self, key: str, entry: Entry) -> Stored:
        """Returns what is stored under `key`, which after a repeat is the first entry."""
        file, size = (entry.offer.id, entry.offer.size) if entry.offer else ("", 0)
        as_json, trim = entry.model_dump_json(exclude_defaults=True), self._trimming()

        def insert(db: sqlite3.Connection) -> tuple[Stored, list[str]]:
            sql = "INSERT OR IGNORE INTO web_history (key, time, file, size, entry) VALUES (?, ?, ?, ?, ?)"
            added = db.execute(sql, (key, time.time(), file, size, as_json)).rowcount
            row = db.execute("SELECT * FROM web_history WHERE key = ?", (key,)).fetchone()
            return _stored(row), trim(db) if added else [file]

        stored, unused = await self._database.transact(insert)
        self._remove_files(unused)
        return stored

    async def replace(self, key: str, entry: Entry) -> bool:
        sql = "UPDATE web_history SET entry = ?, version = version + 1 WHERE key = ?"
        values = entry.model_dump_json(exclude_defaults=True), key
        return bool(await self._database.transact(lambda db: db.execute(sql, values).rowcount))

    async def remove(self, ids: Collection[int]) -> None:
        def delete(db: sqlite3.Connection) -> list[str]:
            sql = "DELETE FROM web_history WHERE id = ? RETURNING file"
            return [row[0] for it in ids for row in db.execute(sql, (it,)).fetchall()]

        self._remove_files(await self._database.transact(delete))

    async def sweep(self) -> None:
        """Drop what has grown old, and copies whose entry a crash has kept from being stored."""
        self._remove_files(await self._database.transact(self._trimming()))
        settled = time.time() - 3600
        old = [it.name for it in self.folder.glob("*") if it.stat().st_mtime < settled]
        self._remove_files(name for name in old if not self.offer(name))

    def _trimming(self) -> Callable[[sqlite3.Connection], list[str]]:
        """A step of a transaction that drops what is out of bounds, and returns the files that go with it."""
        settings = self._plugin.settings
        sql = """DELETE FROM web_history WHERE id IN (
            SELECT id FROM (SELECT id, time, size, row_number() OVER newer AS place, sum(size) OVER newer AS bytes
                FROM web_history WINDOW newer AS (ORDER BY id DESC))
            WHERE place > ? OR time < ? OR (size AND bytes - size > ?))
            AND coalesce(json_extract(entry, '$.card.code'), '') NOT IN (SELECT value FROM json_each(?))
            RETURNING file"""
        oldest, spared = self._database.days_ago(settings.keep_days), json.dumps(list(self._open_codes()))
        values = settings.keep_messages, oldest, MOST_FILE_BYTES, spared
        return lambda db: [row[0] for row in db.execute(sql, values).fetchall()]

    def _where(self, column: Literal["id", "file"], value: object) -> list[Stored]:
        rows = self._database.query(f"SELECT * FROM web_history WHERE {column} = ?", value)
        return [_stored(row) for row in rows]

    def _copy(self, file: File) -> Offer:
        data, name = file.read(), secrets.token_hex(16)
        self.folder.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(data)
        picture = _picture_type(data[:8192])
        return Offer(id=name, name=file.name, size=len(data), size_text=file_size(len(data)), picture=picture)

    def _remove_files(self, names: Iterable[str]) -> None:
        for name in filter(None, names):
            (self.folder / name).unlink(missing_ok=True)


def _picture_type(head: bytes) -> str:
    """Text can start with `GIF` too, but only a picture's header has a null byte."""
    kind: str = filetype.guess_mime(head) if b"\0" in head else ""
    return kind if kind in SHOWN_PICTURES else ""


def _stored(row: sqlite3.Row) -> Stored:
    return Stored(row["id"], row["key"], row["time"], Entry.model_validate_json(row["entry"]))
