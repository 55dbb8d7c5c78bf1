"""Runs a client from start to exit status: its link, its terminal and the signals."""

import asyncio
import io
import os
import signal
import sys
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any

from sayso import Plugin, Session, first_of
from sayso_terminal.client.link import Link
from sayso_terminal.client.pipe import Pipe
from sayso_terminal.client.terminal import Terminal
from sayso_terminal.settings import TerminalSettings

Work = Callable[[Terminal], Coroutine[Any, Any, int]]

SIGNALLED = 128  # plus the signal's number, as shells report it
LAST_WORDS = 3  # seconds for an interrupt to take effect


async def run(session: Session, chat: str, work: Work) -> int:
    plugin = session.plugin
    assert plugin, "The terminal is always on."
    async with AsyncExitStack() as gateway:
        link = Link(session, plugin, chat, gateway)
        terminal = _terminal(link, plugin)

        async def once_attached() -> int:
            await link.attached()
            return await first_of(terminal.run(), work(terminal))

        try:
            return await first_of(_signalled(terminal), link.keep_up(terminal), once_attached())
        except BrokenPipeError:  # The reader has gone. What it did not get is kept for the next one.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return SIGNALLED + signal.SIGPIPE


def _terminal(link: Link, plugin: Plugin[TerminalSettings]) -> Terminal:
    if os.isatty(0) and os.isatty(1) and os.environ.get("TERM") not in ("dumb", "unknown"):
        from sayso_terminal.client.screen import Screen

        return Screen(link, plugin)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    return Pipe(link, plugin)


async def _signalled(terminal: Terminal) -> int:
    """SIGINT stops the work too. After the others it carries on, now or at the next start."""
    loop, caught = asyncio.get_running_loop(), asyncio.Queue[int]()
    for it in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(it) != signal.SIG_IGN:  # as under nohup
            loop.add_signal_handler(it, caught.put_nowait, it)
    number = await caught.get()
    if number == signal.SIGINT and terminal.link.is_at_work:
        terminal.on_interrupt()
        with suppress(TimeoutError):
            async with asyncio.timeout(LAST_WORDS):
                await terminal.link.settled()
    return SIGNALLED + number
