"""The threads in which memory reads the store.

Each thread that reads keeps a connection and its share of the heap, a few MiB in all. Memory reads with every
message, so in the common pool it would in time make every thread do so.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_THREADS = ThreadPoolExecutor(2, "sayso-memory")


async def in_thread(read: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, read, *arguments)
