"""A small program that holds the connection to the service, and outlives a crash of Sayso.

The service hands each frame over once and takes no acknowledgement. So this writes each frame to a file before it
passes it on, and Sayso deletes that file once the message is stored. When its input closes, as it does even after
`kill -9`, it hangs up and reads the connection to its end. The next listener begins with the files that are left.

Its input is one line, with the address and the folder. Its output has a line for each frame, with the file's name and
the frame, and `null` once it is connected. All lines are JSON. It imports nothing of Sayso's, so that it starts fast.
"""

import asyncio
import fcntl
import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

RECONNECT = 0.2
"""The least seconds between two attempts. There is no back-off, since a service may drop what arrives meanwhile."""
PATIENCE = 2  # seconds for hanging up


async def serve(address: str, folder: Path) -> None:
    loop, ending = asyncio.get_running_loop(), asyncio.Event()

    def end() -> None:
        loop.remove_reader(sys.stdin)
        ending.set()

    loop.add_reader(sys.stdin, end)
    loop.add_signal_handler(signal.SIGTERM, end)
    files = _take_over(folder)
    while not ending.is_set():
        started = loop.time()
        async with connect(address, max_size=None, close_timeout=PATIENCE) as socket:
            _pass_on(None)
            hanging_up = asyncio.create_task(_hang_up(socket, ending))
            with suppress(ConnectionClosed):
                async for frame in socket:
                    _keep(next(files), str(frame))
            hanging_up.cancel()
        if not ending.is_set():
            await asyncio.sleep(started + RECONNECT - loop.time())


def _take_over(folder: Path) -> Iterator[Path]:
    """Wait for the listener before this one to finish, and pass on what it has left. Gives the files to come."""
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
    left = sorted(folder.glob("[0-9]*-*"))
    for file in left:
        with suppress(FileNotFoundError):  # Sayso has stored it just now.
            _pass_on([file.name, file.read_text("utf-8", errors="replace")])
    first = int(left[-1].name.partition("-")[0]) + 1 if left else 0
    return (folder / f"{it:012}-{os.getpid()}" for it in count(first))


async def _hang_up(socket: ClientConnection, ending: asyncio.Event) -> None:
    await ending.wait()
    await socket.close()


def _keep(file: Path, frame: str) -> None:
    """On a full disk, the frame still reaches Sayso, which holds it in memory."""
    try:
        file.write_text(frame, "utf-8")
    except OSError:
        with suppress(OSError):
            file.unlink()
    _pass_on([file.name, frame])


def _pass_on(news: list[str] | None) -> None:
    line = f"{json.dumps(news)}\n".encode()
    with suppress(BrokenPipeError):  # Sayso has died.
        while line:
            line = line[os.write(sys.stdout.fileno(), line) :]


if __name__ == "__main__":
    where, into = json.loads(sys.stdin.readline())
    try:
        asyncio.run(serve(where, Path(into)))
    except (OSError, WebSocketException) as error:
        sys.exit(f"Signal's service cannot be listened to: {error}")
