"""Waiting for whichever comes first."""

import asyncio
from collections.abc import Coroutine
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")


async def first_of(*rivals: Coroutine[Any, Any, T]) -> T:
    """The result, or the error, of the first to end. The others have been cancelled by then."""
    tasks = [asyncio.create_task(it) for it in rivals]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    return next(task for task in tasks if task in done).result()


async def forever() -> NoReturn:
    """For a rival that has done its part and must not win."""
    while True:
        await asyncio.Event().wait()
