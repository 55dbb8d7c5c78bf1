"""The terminal when a script is on either end: plain text, unwrapped, and no prompt."""

import asyncio
import os
import re
import sys
from collections import deque
from contextlib import suppress
from typing import NoReturn

from sayso import Part, Plugin, SaysoError, decode_text
from sayso_terminal.client.link import Link
from sayso_terminal.client.neutral import neutralise
from sayso_terminal.client.racing import forever
from sayso_terminal.client.terminal import Terminal
from sayso_terminal.settings import TerminalSettings, say

BLOCK = 2**20


class Pipe(Terminal):
    is_typed = False

    def __init__(self, link: Link, plugin: Plugin[TerminalSettings]) -> None:
        super().__init__(link, plugin)
        self._lines: deque[str] = deque()
        self._unfinished = b""
        self._ended = sys.stdin is None

    async def run(self) -> NoReturn:
        await forever()

    async def print_part(self, part: Part) -> None:
        await asyncio.to_thread(print, neutralise(part.text), flush=True)

    async def read_line(self) -> str | None:
        while not (self._lines or self._ended):
            block = await _read(sys.stdin.fileno())
            self._unfinished += block
            self._ended = not block
            if self._ended or block.endswith(b"\n"):
                self._lines += _lines_of(self._unfinished)
                self._unfinished = b""
        return self._lines.popleft() if self._lines else None


def _lines_of(data: bytes) -> list[str]:
    if not (decoded := decode_text(data)):
        raise SaysoError(say("input_not_text"))
    return re.findall(r"[^\r\n]+", decoded[0])


async def _read(descriptor: int) -> bytes:
    """Wait without a thread, which could not be cancelled."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    with suppress(OSError):  # A file cannot be waited for, and need not be.
        loop.add_reader(descriptor, readable.set)
        try:
            await readable.wait()
        finally:
            loop.remove_reader(descriptor)
    return os.read(descriptor, BLOCK)
