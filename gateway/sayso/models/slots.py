"""The model's slots, each held for one request."""

import asyncio
import heapq
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count

BACKGROUND_HANDICAP = 20
"""A background request queues as if this many had come before it: behind people, but never for ever."""


class Slots:
    """First come, first served. A conversation has one request at a time, so they take turns."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._tickets = count()
        self._queue: list[tuple[int, int, asyncio.Future[None]]] = []

    @asynccontextmanager
    async def hold(self, *, background: bool) -> AsyncIterator[None]:
        ticket = next(self._tickets)
        mine = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queue, (ticket + BACKGROUND_HANDICAP * background, ticket, mine))
        self._hand_out()
        try:
            await mine
            yield
        finally:
            if not mine.cancel() and not mine.cancelled():
                self._free += 1
                self._hand_out()

    def _hand_out(self) -> None:
        while self._free and self._queue:
            *_, waiter = heapq.heappop(self._queue)
            if not waiter.done():
                self._free -= 1
                waiter.set_result(None)
