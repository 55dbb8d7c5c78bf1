"""The database of a data folder: many readers, and one writer thread that batches commits."""

import asyncio
import logging
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby, product
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Concatenate, ParamSpec, TypeVar

from sayso.api.errors import SaysoError
from sayso.store import clock, lending, migrate
from sayso.store.db import Db
from sayso.store.events import Event, Topic
from sayso.store.failures import CannotStore, StoreDamaged, ends_transaction, is_disk_trouble
from sayso.wording import say

log = logging.getLogger(__name__)

FILE_NAME = "sayso.sqlite3"
LARGEST_BATCH = 200
READERS_CACHE = 256  # KiB. Each thread has its own, and every write makes it useless.

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class _Job:
    """A write that waits for the writer's thread, and later its result."""

    change: Callable[[Any], Any]
    """It takes the writer's `Db` or, if it is a plugin's, a connection of its own."""
    done: asyncio.Future[Any]
    is_plugins: bool
    result: Any = None
    error: BaseException | None = None


class Store:
    """Sayso's database. Read through `db`, and change it by giving a function to `write`.

    That function runs in the writer's thread. Once its changes are on disk, the listeners hear its events.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / FILE_NAME
        self.damage: StoreDamaged | None = None
        """Set by the first read or write that finds the file damaged, and never cleared."""
        self._disk_trouble: CannotStore | None = None
        self._clock_reading = 0.0
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._listeners: list[Callable[[Event], None]] = []
        self._followers: list[Callable[[Db, Event], None]] = []
        self._readers: dict[int, Db] = {}
        self._writer: Db | None = None
        self._thread: threading.Thread | None = None

    @property
    def problem(self) -> CannotStore | None:
        """Why nothing can be stored now: the file is damaged, or the last commit failed for trouble with the disk."""
        return self.damage or self._disk_trouble

    def open(self) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.chmod(0o700)
            if not self.file.exists():
                self.file.touch(mode=0o600)
            self._writer = Db(self.file, on_damage=self._note_damage)
            self.migrate(migrate.CORE, migrate.core_scripts())
            self._writer.run("PRAGMA journal_mode = WAL")
        except (OSError, sqlite3.Error) as error:
            raise SaysoError(say("cannot_open_store", file=self.file, error=error)) from error

    def migrate(self, owner: str, scripts: Sequence[str]) -> None:
        """Call before the first `write`."""
        assert self._writer
        migrate.migrate(self._writer, owner, scripts, self.folder / "backups")

    def close(self) -> None:
        """Finishes the writes that were asked for."""
        if self._thread:
            self._jobs.put(None)
            self._thread.join()
        for db in filter(None, [*self._readers.values(), self._writer]):
            db.connection.close()
        self._readers, self._writer, self._thread = {}, None, None

    @property
    def db(self) -> Db:
        """The calling thread's connection for reading."""
        thread = threading.get_ident()
        if thread not in self._readers:
            self._readers[thread] = Db(self.file, read_only=True, on_damage=self._note_damage)
            self._readers[thread].run(f"PRAGMA cache_size = -{READERS_CACHE}")
        return self._readers[thread]

    async def write(self, change: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `change` as one transaction, waiting out a full disk. Cancelling does not take it back.

        If it meets damage, it waits until Sayso is stopped. A caller that went on would do its work again and
        again, such as asking a model or sending a message, without ever recording it.
        """
        try:
            return await self.write_unless_damaged(lambda db: change(db, *args, **kwargs))
        except StoreDamaged:
            return await asyncio.Future()

    async def write_unless_damaged(self, change: Callable[[Db], T]) -> T:
        """Like `write`, but raises `StoreDamaged`."""
        return await self._until_there_is_room(change, is_plugins=False)

    async def write_or_fail(
        self, change: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Like `write`, but tries once, and raises `CannotStore`."""
        return await self._submit(lambda db: change(db, *args, **kwargs), is_plugins=False)

    @contextmanager
    def listen(self, listener: Callable[[Event], None]) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def follow(self, follower: Callable[[Db, Event], None]) -> None:
        """Let `follower` take the step that an event calls for inside the transaction that emitted the event.

        That saves a flush to disk, and is only a shortcut. The event is published all the same, so if the
        follower does nothing, or fails and is rolled back, the usual listener takes the step.
        """
        self._followers.append(follower)

    async def until(self, condition: Callable[[], T | None]) -> T:
        """Wait until `condition`, which is tried after each event, gives something true."""
        changed = asyncio.Event()
        with self.listen(lambda _: changed.set()):
            while not (found := condition()):
                changed.clear()
                await changed.wait()
            return found

    async def next_event(self, wanted: Event | Topic, *, within: float | None = None) -> None:
        """Wait for one event, or any of a topic, but no longer than `within` seconds."""
        happened = asyncio.Event()
        with (
            self.listen(lambda event: happened.set() if wanted in (event, event.topic) else None),
            suppress(TimeoutError),
        ):
            async with asyncio.timeout(within):
                await happened.wait()

    def query(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        """Read for a plugin. This, `transact` and `days_ago` make the store the `Database` that plugins are given."""
        return lending.query(self.db, sql, *parameters)

    async def transact(self, change: Callable[[sqlite3.Connection], T]) -> T:
        return await self._until_there_is_room(change, is_plugins=True)

    def days_ago(self, days: float) -> float:
        return clock.days_ago(self.db, days)

    async def _until_there_is_room(self, change: Callable[[Any], T], *, is_plugins: bool) -> T:
        while True:
            try:
                return await self._submit(change, is_plugins=is_plugins)
            except StoreDamaged:
                raise
            except CannotStore:
                await asyncio.sleep(1)

    def _submit(self, change: Callable[[Any], T], *, is_plugins: bool) -> asyncio.Future[T]:
        loop = asyncio.get_running_loop()
        if not self._thread:
            self._thread = threading.Thread(target=self._serve, args=[loop], name="sayso-store", daemon=True)
            self._thread.start()
        done: asyncio.Future[T] = loop.create_future()
        self._jobs.put(_Job(change, done, is_plugins))
        return done

    def _serve(self, loop: asyncio.AbstractEventLoop) -> None:
        def announce(jobs: list[_Job], events: list[Event]) -> None:
            with suppress(RuntimeError):  # The loop has closed, and nobody waits.
                loop.call_soon_threadsafe(self._publish, jobs, events)

        closing = False
        while not closing:
            batch = [self._jobs.get()]
            while len(batch) < LARGEST_BATCH and not self._jobs.empty():
                batch.append(self._jobs.get())
            closing = None in batch
            for is_plugins, group in groupby(filter(None, batch), lambda job: job.is_plugins):
                if is_plugins:
                    for job in group:
                        self._lend(job)
                        announce([job], [])
                else:
                    announce(jobs := list(group), self._commit(jobs, self._followers))

    def _lend(self, job: _Job) -> None:
        try:
            job.result = lending.transact(self.file, job.change, self._note_damage)
        except lending.Failed as failed:
            job.error = failed.error
        except Exception as error:
            job.error = self._explain(error)

    def _commit(self, jobs: list[_Job], followers: Sequence[Callable[[Db, Event], None]]) -> list[Event]:
        db = self._writer
        assert db
        db.events = []
        try:
            db.run("BEGIN IMMEDIATE")
            reading = self._clock_reading
            if not clock.is_unremarkable(reading):
                reading = _attempt(db, clock.follow)[0] or 0
            before = db.connection.total_changes
            for job in jobs:
                job.result, job.error = _attempt(db, job.change)
            for event, follower in product(dict.fromkeys(db.events), followers):
                _attempt(db, follower, event)
            db.run("COMMIT")
            self._clock_reading = reading
        except Exception as error:
            with suppress(sqlite3.Error):
                db.connection.rollback()
            if not is_disk_trouble(error) and (len(jobs) > 1 or followers):
                # One step has spoilt the transaction. Taken one by one, the others get through.
                return [event for job in jobs for event in self._commit([job], ())]
            for job in jobs:
                job.error = self._explain(error)
            return []
        if self._disk_trouble and db.connection.total_changes > before:
            log.info("The store can be written again.")
            self._disk_trouble = None
        return db.events

    def _explain(self, error: Exception) -> Exception:
        """What a job is told of the error that ended its transaction."""
        if not is_disk_trouble(error):
            return error
        if not self._disk_trouble:
            log.error(
                "Cannot write to %s (%s). Nothing is acknowledged until there is room.", self.file, error
            )
        self._disk_trouble = CannotStore(say("cannot_store", folder=self.folder, error=error))
        return CannotStore(self._disk_trouble.reason)

    def _note_damage(self, damage: StoreDamaged) -> None:
        if not self.damage:
            self.damage = damage

    def _publish(self, jobs: list[_Job], events: list[Event]) -> None:
        for job in jobs:
            if job.done.cancelled():
                continue
            if job.error:
                job.done.set_exception(_fit_for_a_future(job.error))
            else:
                job.done.set_result(job.result)
        for event in dict.fromkeys(events):
            for listener in tuple(self._listeners):
                try:
                    listener(event)
                except Exception:
                    log.exception("A listener failed at %s", event)


def _attempt(db: Db, change: Callable[..., T], *arguments: object) -> tuple[T | None, Exception | None]:
    """Run `change` in a savepoint, and return its result or its error. An error that ends the transaction is raised."""
    try:
        with savepoint(db):
            return change(db, *arguments), None
    except Exception as error:
        if ends_transaction(error) or not db.connection.in_transaction:
            raise
        return None, error


def _fit_for_a_future(error: BaseException) -> Exception:
    """asyncio refuses `StopIteration`, and `SystemExit` would end the event loop."""
    if isinstance(error, Exception) and not isinstance(error, StopIteration):
        return error
    wrapped = RuntimeError(f"a transaction raised {type(error).__name__}")
    wrapped.__cause__ = error
    return wrapped


@contextmanager
def savepoint(db: Db) -> Iterator[None]:
    """If the block fails, take back its changes and events but keep the transaction."""
    emitted = len(db.events)
    db.run("SAVEPOINT step")
    try:
        yield
    except Exception:
        del db.events[emitted:]
        if db.connection.in_transaction:
            db.run("ROLLBACK TO step")
        raise
    finally:
        if db.connection.in_transaction:
            db.run("RELEASE step")
