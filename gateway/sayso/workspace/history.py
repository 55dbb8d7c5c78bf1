"""Keeps the record of changes and the workspace in step, through crashes, and within a budget of disk."""

import asyncio
import errno
import shutil
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from sayso.config.schema import KeepSettings
from sayso.store import Store, history
from sayso.store.changes import Change
from sayso.store.clock import days_ago
from sayso.store.history import HISTORY_FOLDER, ChangeSet
from sayso.workspace import applying
from sayso.workspace.locks import PathLocks
from sayso.workspace.paths import Territory
from sayso.workspace.shelf import Shelf, remove_folder
from sayso.workspace.upgrading import take_over_checkpoints

LEAST_DAYS = 7
LEFT_FREE = 256 * 1024**2  # bytes of the disk, or a twentieth of a small one
NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}

T = TypeVar("T")


class History:
    """Applies sets of changes, and keeps the old contents that /undo needs."""

    def __init__(self, store: Store, keep: KeepSettings) -> None:
        self.folder = store.folder / HISTORY_FOLDER
        self.locks = PathLocks()
        self._store = store
        self._keep = keep
        self._budget = int(keep.history_megabytes * 1024**2)

    def shelf(self, territory: Territory) -> Shelf:
        return Shelf(self.folder, territory)

    def has_room(self, size: int) -> bool:
        """Whether so many bytes can be kept without giving up anything of the last seven days."""
        if not size:
            return True
        recent = history.bytes_kept(self._store.db, days_ago(self._store.db, LEAST_DAYS))
        return size <= min(self._budget - recent, spare_space(self._store.folder))

    async def apply(self, change_set: ChangeSet) -> list[Change]:
        """Make the changes of a set that is stored as `applying`. Returns those that could not be made."""
        return await to_the_end(self._apply(change_set))

    async def resume(self, territory: Territory) -> None:
        """Call it at the start, before any call runs."""
        await take_over_checkpoints(self._store, territory)
        for change_set in history.being_applied(self._store.db):
            await self.apply(change_set)

    async def drop(self, change_set: ChangeSet) -> None:
        """A trial that is not applied leaves no trace."""
        await self._store.write(history.drop, change_set)
        await self._remove([change_set.folder])

    async def trim(self) -> None:
        """Keep to the budget, by giving up what is oldest. The last seven days stay."""
        while history.bytes_kept(self._store.db) > self._budget:
            if not await self._expire_oldest(days_ago(self._store.db, LEAST_DAYS)):
                break

    async def sweep(self) -> None:
        """Give up what is older than the config keeps, and remove the folders that no row names."""
        while await self._expire_oldest(days_ago(self._store.db, self._keep.checkpoint_days)):
            pass
        await self.trim()
        in_use, yesterday = history.folders(self._store.db), days_ago(self._store.db, 1)
        old = [it.name for it in self.folder.glob("*") if it.stat().st_mtime < yesterday]
        await self._remove([name for name in old if name not in in_use])

    async def _apply(self, change_set: ChangeSet) -> list[Change]:
        steps = await asyncio.to_thread(lambda: history.steps_of(self._store.db, change_set.id))
        made = await self._make([it.change for it in steps], change_set.folder)
        failed = {step.id: step.change for step, worked in zip(steps, made, strict=True) if not worked}
        await self._store.write(history.complete, change_set, failed)
        (self.folder / change_set.folder / applying.JOURNAL).unlink(missing_ok=True)
        with suppress(OSError):  # It stays if it holds anything.
            (self.folder / change_set.folder).rmdir()
        await self.trim()
        return [it for it in failed.values() if not it.minor]

    async def _make(self, changes: Sequence[Change], folder: str) -> list[bool]:
        """If the disk has no room for the journal, wait as the store does, and then go on as after a crash."""
        while True:
            try:
                return await asyncio.to_thread(applying.apply, changes, self.folder, folder)
            except OSError as error:
                if error.errno not in NO_ROOM:
                    raise
            await asyncio.sleep(1)

    async def _expire_oldest(self, before: float) -> bool:
        folders = await self._store.write(history.expire_oldest, before)
        await self._remove(folders)
        return bool(folders)

    async def _remove(self, folders: Sequence[str]) -> None:
        for name in folders:
            await asyncio.to_thread(remove_folder, self.folder / name)


def spare_space(folder: Path) -> int:
    """The bytes that Sayso may still use on a folder's disk. Below 0, it has used too many."""
    disk = shutil.disk_usage(folder)
    return disk.free - min(LEFT_FREE, disk.total // 20)


async def to_the_end(work: Coroutine[Any, Any, T]) -> T:
    """Let `work` finish even if the caller is cancelled meanwhile, as by /stop. The cancellation comes after it."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([task])
        raise
