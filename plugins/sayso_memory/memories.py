"""The table of memories and its full-text index."""

import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from sayso import Database, Scope

MIGRATIONS = (
    """
    CREATE TABLE memory_notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        person TEXT NOT NULL,
        text TEXT NOT NULL,
        taint INTEGER NOT NULL,
        UNIQUE (person, text)
    );
    CREATE VIRTUAL TABLE memory_index USING fts5(
        text, content = memory_notes, content_rowid = id, tokenize = 'porter unicode61 remove_diacritics 2'
    );
    CREATE TRIGGER memory_added AFTER INSERT ON memory_notes BEGIN
        INSERT INTO memory_index (rowid, text) VALUES (new.id, new.text);
    END;
    """,
)
MOST_WORDS = 32
SHORTEST_PART = 4  # A shorter word is part of too many others.

_GAP = re.compile(r"[\s\x00-/:-@\[-`{-\x7f]+")


@dataclass(frozen=True)
class Memory:
    id: int
    text: str
    taint: int


def words_of(query: str) -> list[str]:
    """No ASCII punctuation is left, so a word in quotes cannot be query syntax."""
    return [word for word in _GAP.split(query) if any(map(str.isalnum, word))][:MOST_WORDS]


def _owners(scope: Scope) -> tuple[str, str]:
    """An account keeps what it stored before `[people]` gave its person a name."""
    return scope.person.id, f"{scope.address.platform}:{scope.address.sender.id}"


@dataclass(frozen=True)
class Memories:
    database: Database

    def all(self, scope: Scope) -> list[Memory]:
        """Oldest first."""
        sql = "SELECT id, text, taint FROM memory_notes WHERE person IN (?, ?) ORDER BY id"
        return [Memory(*row) for row in self.database.query(sql, *_owners(scope))]

    def search(self, scope: Scope, query: str, *, every_word: bool = False) -> list[Memory]:
        """Best first. Matches inside a word come last: `Termin` in `Zahnarzttermin`, or in unspaced scripts."""
        if not (words := words_of(query)):
            return []
        match = (" AND " if every_word else " OR ").join(f'"{word}"' for word in words)
        sql = """SELECT id, memory_notes.text, taint FROM memory_index JOIN memory_notes ON id = memory_index.rowid
            WHERE memory_index MATCH ? AND person IN (?, ?) ORDER BY rank, id DESC"""
        ranked = [Memory(*row) for row in self.database.query(sql, match, *_owners(scope))]
        enough = all if every_word else any
        inside = [it for it in self.all(scope) if enough(_is_inside(word, it.text) for word in words)]
        return list(dict.fromkeys(ranked + inside))

    def numbered(self, scope: Scope, written: str) -> list[Memory]:
        return [it for it in self.all(scope) if str(it.id) == written.strip().removeprefix("#")]

    def meant(self, scope: Scope, what: str) -> list[Memory]:
        """The memory with this number or this very text, or else those that have all of its words."""
        if what.strip().removeprefix("#").isdecimal():
            return self.numbered(scope, what)
        found = self.search(scope, what, every_word=True)
        return [it for it in found if it.text == what.strip()] or found

    async def add(self, scope: Scope, text: str, taint: int) -> int:
        """Returns its number. The same text is kept once, and is as trusted as its best source."""
        sql = """INSERT INTO memory_notes (person, text, taint) VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET taint = min(taint, excluded.taint) RETURNING id"""
        values = scope.person.id, text, taint
        rows = await self.database.transact(lambda db: db.execute(sql, values).fetchall())
        return int(rows[0]["id"])

    async def remove(self, memories: Sequence[Memory]) -> None:
        def erase(db: sqlite3.Connection) -> None:
            db.executemany("DELETE FROM memory_notes WHERE id = ?", [(it.id,) for it in memories])
            # Deleting from the index would only mark the words as deleted.
            db.execute("INSERT INTO memory_index (memory_index) VALUES ('rebuild')")

        await self.database.transact(erase)


def _is_inside(word: str, text: str) -> bool:
    telling = len(word) >= SHORTEST_PART or not any(letter.isascii() for letter in word)
    return telling and word.casefold() in text.casefold()
