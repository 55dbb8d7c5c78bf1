"""The past, cut into passages and indexed by its words."""

import asyncio
import json
import re
import sqlite3
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from sayso.sdk.memory import Past, Said
from sayso.sdk.plugins import Database
from sayso_memory.threads import in_thread
from sayso_memory.words import fts_term

PER_CHAT = 2**32
"""A chat has a range of ids, so that a search can keep to it, and a passage's neighbours are one id away."""
READ_AT_ONCE = 200
WRITTEN_AT_ONCE = 300  # passages, so that messages are never kept waiting for long
VERY_COMMON = 2000  # passages of all chats that have a word, with any ending
LONGEST_NOTABLE = 2000  # characters; a longer message was most likely pasted
MEMORY_TOOLS = frozenset({"remember", "forget"})

_PASSAGE = re.compile(r".{1,600}$|.{300,599}[.!?](?= )|.{300,600}(?= )|.{600}")
_COLUMNS = "id, said, speaker, name, text, at, taint"


@dataclass(frozen=True)
class Passage:
    """A message, or a piece of a long one or of an attachment, on one line."""

    id: int
    said: int
    speaker: str
    name: str
    text: str
    at: float
    taint: int

    @property
    def chat(self) -> int:
        return self.id // PER_CHAT


def ids_of(chat: int) -> range:
    return range(chat * PER_CHAT, (chat + 1) * PER_CHAT)


class Passages:
    """Reads block, so make the larger ones in a thread."""

    def __init__(self, database: Database, past: Past) -> None:
        self._database = database
        self._past = past
        self._indexing = asyncio.Lock()

    @property
    def indexed(self) -> int:
        """The id of the last `Said` that has been read."""
        return int(self._database.query("SELECT indexed FROM memory_state")[0][0])

    async def catch_up(self) -> None:
        """Index what has been said since. It may be cancelled at any point."""
        while True:
            async with self._indexing:
                if not (batch := await in_thread(self._next_batch)):
                    return
                await self._database.transact(partial(_insert, batch=batch))

    async def tidy(self) -> None:
        """Rid the index of the words of expired passages."""
        if self._database.query("SELECT 1 FROM memory_state WHERE untidy"):
            await self._database.transact(lambda db: db.execute("UPDATE memory_state SET untidy = 0").close())

    def with_word(self, word: str, among: Iterable[range]) -> set[int]:
        """A very common word is not searched as a prefix.

        For a prefix, FTS5 first gathers the matches in all chats, so that each search would grow with the store.
        """
        forms, sql = fts_term(word, as_prefix=False), "SELECT 1 FROM memory_words(?) LIMIT 1 OFFSET ?"
        term = forms if self._database.query(sql, forms, VERY_COMMON) else fts_term(word)
        sql = "SELECT json_group_array(rowid) FROM memory_words(?) WHERE rowid >= ? AND rowid < ?"
        found = (self._database.query(sql, term, it.start, it.stop) for it in among)
        return {it for rows in found for it in json.loads(rows[0][0])}

    def between(self, start: float, end: float, chats: Iterable[int]) -> set[int]:
        sql = "SELECT json_group_array(id) FROM memory_passages WHERE chat = ? AND at >= ? AND at < ?"
        return {it for chat in chats for it in json.loads(self._database.query(sql, chat, start, end)[0][0])}

    def count(self, chats: Iterable[int]) -> int:
        sql = "SELECT count(*) FROM memory_passages WHERE chat = ?"
        return sum(self._database.query(sql, chat)[0][0] for chat in chats)

    def get(self, ids: Iterable[int]) -> list[Passage]:
        """Those that exist."""
        sql = f"SELECT {_COLUMNS} FROM memory_passages WHERE id IN (SELECT value FROM json_each(?))"
        return [Passage(*row) for row in self._database.query(sql, json.dumps(list(ids)))]

    def unnoted(self, chat: int, latest: int = -1) -> list[Passage]:
        """The person's own words that have not been looked through for facts, oldest first."""
        sql = f"""SELECT {_COLUMNS} FROM memory_passages INDEXED BY memory_passages_unnoted
            WHERE chat = ? AND unnoted_since IS NOT NULL ORDER BY id DESC LIMIT ?"""
        return [Passage(*row) for row in reversed(self._database.query(sql, chat, latest))]

    def _next_batch(self) -> list[tuple[Said, list[str]]]:
        batch: list[tuple[Said, list[str]]] = []
        room = WRITTEN_AT_ONCE
        for said in self._past.since(self.indexed, READ_AT_ONCE):
            if room <= 0 and said.id != batch[-1][0].id:
                break
            pieces = [it.strip() for it in _PASSAGE.findall(" ".join(said.text.split()))]
            batch.append((said, pieces))
            room -= len(pieces)
        return batch


def mark_noted(db: sqlite3.Connection, passages: Iterable[Passage]) -> None:
    db.executemany(
        "UPDATE memory_passages SET unnoted_since = NULL WHERE id = ?", [(it.id,) for it in passages]
    )


def _insert(db: sqlite3.Connection, batch: Sequence[tuple[Said, list[str]]]) -> None:
    indexed, first_notable = db.execute("SELECT indexed, first_notable FROM memory_state").fetchone()
    for said, pieces in batch:
        if (
            said.id <= indexed
            or not db.execute("SELECT 1 FROM past_texts WHERE id = ?", [said.id]).fetchone()
        ):
            continue  # Since it was read, it has been erased, or written for a caller that was then cancelled.
        db.execute(
            "INSERT INTO memory_chats VALUES (?, 1) ON CONFLICT DO UPDATE SET stirred = 1", [said.chat]
        )
        ids = ids_of(said.chat)
        sql = "SELECT coalesce(max(id), ?1) FROM memory_passages WHERE id >= ?1 AND id < ?2"
        (last,) = db.execute(sql, [ids.start, ids.stop]).fetchone()
        unnoted_since = time.time() if said.id >= first_notable and _is_notable(said) else None
        shared = said.chat, said.id, said.by, said.name, said.at, said.taint, unnoted_since
        db.executemany(
            """INSERT INTO memory_passages (id, text, chat, said, speaker, name, at, taint, unnoted_since)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            [(number, piece, *shared) for number, piece in enumerate(pieces, last + 1)],
        )
    db.execute("UPDATE memory_state SET indexed = max(indexed, ?)", [batch[-1][0].id])


def _is_notable(said: Said) -> bool:
    """What a person had remembered is a fact already, and what they had forgotten must not come back."""
    return said.by == "person" and len(said.text) <= LONGEST_NOTABLE and MEMORY_TOOLS.isdisjoint(said.tools)
