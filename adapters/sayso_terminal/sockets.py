"""The Unix socket in the data folder, which only its owner can open."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sayso import Plugin
from sayso_terminal.protocol import Wire

LONGEST_PATH = 100  # bytes; macOS has room for 103 and Linux for 107
LONGEST_FRAME = 2**30


def socket_of(plugin: Plugin[Any]) -> Path:
    return plugin.folder / "socket"


@asynccontextmanager
async def listen(path: Path, attend: Callable[[Wire], Awaitable[None]]) -> AsyncIterator[None]:
    """Attend to each client for the length of the block.

    The caller holds the data folder's lock, so a socket that is already there is left from a crash.
    """
    visits: set[asyncio.Future[None]] = set()

    def on_connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        visits.add(visit := asyncio.ensure_future(attend(Wire(reader, writer))))
        visit.add_done_callback(visits.discard)
        visit.add_done_callback(lambda _: writer.close())

    path.parent.chmod(0o700)
    path.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        with _short(path) as address:
            listener.bind(address)
        path.chmod(0o600)
        server = await asyncio.start_unix_server(on_connect, sock=listener, limit=LONGEST_FRAME)
        try:
            yield
        finally:
            server.close()
            path.unlink(missing_ok=True)
            for visit in visits:
                visit.cancel()
            await asyncio.gather(*visits, return_exceptions=True)


async def connect(path: Path) -> Wire | None:
    """None if nobody listens."""
    try:
        with _short(path) as address:
            return Wire(*await asyncio.open_unix_connection(address, limit=LONGEST_FRAME))
    except (FileNotFoundError, ConnectionError):
        return None


@contextmanager
def _short(path: Path) -> Iterator[str]:
    """A name for `path` that fits in a socket address: if need be, through a passing link to its folder."""
    if len(os.fsencode(path)) <= LONGEST_PATH:
        yield str(path)
        return
    with TemporaryDirectory(prefix="sayso-", dir="/tmp") as folder:  # TMPDIR can be too long itself.
        link = Path(folder, "link")
        link.symlink_to(path.parent.absolute())
        yield str(link / path.name)
