"""`sayso run`"""

import asyncio
import os
import signal
import threading

from sayso.api.plugins import Cli
from sayso.cli.session import CliSession

LATEST_EXIT = 4.5
"""Seconds after the signal. The store is safe at any moment, so a stuck thread is left behind."""


def add_commands(cli: Cli) -> None:
    cli.command("run")(run)


async def run(session: CliSession) -> None:
    """Serve every configured adapter until interrupted."""
    stop = asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with session.gateway(log_to_file=False):
        await stop.wait()
        deadline = threading.Timer(LATEST_EXIT, os._exit, [0])
        deadline.daemon = True
        deadline.start()
