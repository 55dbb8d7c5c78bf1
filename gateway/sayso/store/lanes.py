"""Turns the store's events into work: one task for each key that has some, and none for the others."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from sayso.store.failures import StoreDamaged

log = logging.getLogger(__name__)

PAUSE_AFTER_BUG = 5


class Lanes:
    """Runs a task for each woken key, such as a chat's id, which calls `step(key)` until that returns False."""

    def __init__(self, step: Callable[[int], Awaitable[bool]]) -> None:
        self._step = step
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._woken: set[int] = set()
        self._closed = False

    def wake(self, key: int) -> None:
        self._woken.add(key)
        if key not in self._tasks and not self._closed:
            self._tasks[key] = asyncio.create_task(self._run(key))
            self._tasks[key].add_done_callback(lambda _: self._ended(key))

    def interrupt(self, key: int) -> None:
        """Cancel the key's running step, and start its lane again."""
        if (task := self._tasks.get(key)) and not task.cancelling():
            task.cancel()
        self.wake(key)

    async def close(self, grace: float = 0) -> None:
        """Give the present steps `grace` seconds, then cancel them."""
        self._closed = True
        if grace and self._tasks:
            await asyncio.wait(self._tasks.values(), timeout=grace)
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _run(self, key: int) -> None:
        self._woken.discard(key)
        try:
            while await self._step(key):
                pass
        except StoreDamaged:
            return  # Trying again cannot help, and the damage is reported elsewhere.
        except Exception:
            log.exception("A step failed, and will be tried again")
            await asyncio.sleep(PAUSE_AFTER_BUG)
            self._woken.add(key)

    def _ended(self, key: int) -> None:
        del self._tasks[key]
        if key in self._woken:
            self.wake(key)
