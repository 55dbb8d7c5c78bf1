"""A connection to SQLite that returns rows as typed objects, and collects the events of a transaction."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_jsonable_python

from sayso.api.errors import SaysoError
from sayso.store.events import Event, Topic
from sayso.store.failures import StoreDamaged, code_of, is_damage
from sayso.wording import say


class Row(BaseModel):
    """The base of the classes that a query's rows are read into. Their fields are named after the columns."""

    model_config = ConfigDict(frozen=True, defer_build=True)


RESTORED_AT = "restored at"  # a key in the table `facts`
LARGEST_IDLE_JOURNAL = 64 * 1024**2
STEPS_BETWEEN_LOOKS = 10_000  # of SQLite's virtual machine, which takes well under a millisecond for them

_PLAIN = {int, float, bool, NoneType}
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))

R = TypeVar("R", bound=Row)


class Db:
    """One connection to the store. If SQLite reports damage, it calls `on_damage` and raises `StoreDamaged`."""

    def __init__(
        self,
        file: Path,
        *,
        read_only: bool = False,
        on_damage: Callable[[StoreDamaged], None] = lambda _: None,
        factory: type[sqlite3.Connection] = sqlite3.Connection,
        cached_statements: int = 256,
    ) -> None:
        self.file = file
        self.events: list[Event] = []
        self._on_damage = on_damage
        self.connection = sqlite3.connect(
            file,
            isolation_level=None,
            timeout=30,
            check_same_thread=False,
            factory=factory,
            cached_statements=cached_statements,
        )
        self.connection.row_factory = sqlite3.Row
        try:
            with self.naming_damage():
                self.connection.executescript(
                    "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                    f"PRAGMA query_only = {read_only}; PRAGMA journal_size_limit = {LARGEST_IDLE_JOURNAL};"
                )
        except BaseException:
            self.connection.close()
            raise

    def emit(self, topic: Topic, subject: int) -> None:
        self.events.append(Event(topic, subject))

    @contextmanager
    def one_view(self) -> Iterator[None]:
        """Within the block, every read sees the database as it was at the first."""
        self.run("BEGIN")
        try:
            yield
        finally:
            self.run("ROLLBACK")

    @contextmanager
    def naming_damage(self) -> Iterator[None]:
        """Turn SQLite's reports of damage into `StoreDamaged`, for a block that uses `connection` directly."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            self._raise_if_damage(error)
            raise

    @contextmanager
    def limited_to(self, seconds: float) -> Iterator[None]:
        """SQL that is still running once the block has taken this long is cut off with a `SaysoError`."""
        deadline = time.monotonic() + seconds
        self.connection.set_progress_handler(lambda: time.monotonic() > deadline, STEPS_BETWEEN_LOOKS)
        try:
            yield
        except sqlite3.OperationalError as error:
            if code_of(error) == sqlite3.SQLITE_INTERRUPT:
                raise SaysoError(say("sql_too_slow", seconds=seconds)) from error
            raise
        finally:
            with suppress(sqlite3.ProgrammingError):  # The block has closed the connection.
                self.connection.set_progress_handler(None, 0)

    def check(self, *, quickly: bool = False) -> None:
        """Read every page, and raise `StoreDamaged` if one is wrong. `quickly` compares no index with its table."""
        if (verdict := str(self.value(f"PRAGMA {'quick' if quickly else 'integrity'}_check(1)"))) != "ok":
            raise self._damaged(verdict.splitlines()[-1])

    def run(self, sql: str, *parameters: object) -> int:
        """Returns the number of rows changed."""
        return self._execute(sql, parameters)[0].rowcount

    def rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        return self._execute(sql, parameters)[1]

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        _, rows = self._execute(sql, parameters)
        return rows[0][0] if rows else None

    def all(self, kind: type[R], sql: str, *parameters: object) -> list[R]:
        cursor, rows = self._execute(sql, parameters)
        names = (
            [column[0] for column in cursor.description] if rows else []
        )  # `dict(row)` searches for each name.
        return [kind.model_validate(dict(zip(names, row, strict=True))) for row in rows]

    def first(self, kind: type[R], sql: str, *parameters: object) -> R | None:
        return next(iter(self.all(kind, sql, *parameters)), None)

    def one(self, kind: type[R], sql: str, *parameters: object) -> R:
        (row,) = self.all(kind, sql, *parameters)
        return row

    def insert(self, table: str, /, **values: object) -> int:
        marks = ", ".join("?" * len(values))
        cursor, _ = self._execute(
            f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", list(values.values())
        )
        return cursor.lastrowid or 0

    def update(self, table: str, row: int, /, **values: object) -> None:
        self.run(
            f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in values)} WHERE id = ?",
            *values.values(),
            row,
        )

    def fact(self, name: str) -> str | None:
        fact: str | None = self.value("SELECT value FROM facts WHERE name = ?", name)
        return fact

    def note(self, name: str, value: object) -> None:
        self.run("REPLACE INTO facts VALUES (?, ?)", name, value)

    def _execute(self, sql: str, parameters: Sequence[object]) -> tuple[sqlite3.Cursor, list[sqlite3.Row]]:
        try:
            cursor = self.connection.execute(
                sql, [it if type(it) in _PLAIN else _storable(it) for it in parameters]
            )
            return cursor, cursor.fetchall()
        except sqlite3.DatabaseError as error:
            self._raise_if_damage(error)
            raise

    def _raise_if_damage(self, error: sqlite3.DatabaseError) -> None:
        if is_damage(error):
            raise self._damaged(str(error)) from error

    def _damaged(self, detail: str) -> StoreDamaged:
        damage = StoreDamaged(say("store_damaged", file=self.file, error=detail))
        self._on_damage(damage)
        return damage


def as_json(value: object) -> str:
    return _ENCODER.encode(to_jsonable_python(value))


def _storable(value: object) -> object:
    if value is None or isinstance(value, int | float | bytes):
        return value
    text = str(value) if isinstance(value, str | Path) else as_json(value)
    return text if text.isascii() else text.encode(errors="replace").decode()  # It may hold a lone surrogate.
