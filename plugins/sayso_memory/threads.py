"""The threads for the reads that memory makes with every message.

A thread that has read keeps a connection and its share of the heap, a few MiB in all. In the common pool, reads
this frequent would give every thread one. Searches that somebody asks for stay there, so they hold up no message.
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
