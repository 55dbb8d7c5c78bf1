"""Which of the CLI's conversations a follow-up continues."""

import sqlite3
import time
from dataclasses import dataclass

from sayso import Database, Scope

_THIS = "person = ? AND conversation = ? AND epoch = ? AND folder = ?"


@dataclass(frozen=True)
class Continuity:
    """The folder counts too, since the CLI finds a conversation only from the folder where it began."""

    database: Database
    scope: Scope
    lifetime: float

    def session(self) -> str | None:
        sql = f"SELECT session FROM claude_code_sessions WHERE {_THIS} AND used_at > ?"
        rows = self.database.query(sql, *self._key, time.time() - self.lifetime)
        return str(rows[0]["session"]) if rows else None

    async def remember(self, session: str) -> None:
        def change(db: sqlite3.Connection) -> None:
            now = time.time()
            db.execute("DELETE FROM claude_code_sessions WHERE used_at < ?", [now - self.lifetime])
            row = [*self._key, session, now]
            db.execute("REPLACE INTO claude_code_sessions VALUES (?, ?, ?, ?, ?, ?)", row)

        await self.database.transact(change)

    async def forget(self) -> None:
        sql = f"DELETE FROM claude_code_sessions WHERE {_THIS}"
        await self.database.transact(lambda db: db.execute(sql, self._key).rowcount)

    @property
    def _key(self) -> tuple[str, int, int, str]:
        return self.scope.person.id, self.scope.conversation, self.scope.epoch, str(self.scope.folder)
