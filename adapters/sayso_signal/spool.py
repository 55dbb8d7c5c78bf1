"""Sayso's side of `listener`: the frames that have left the service, and are not stored yet."""

import asyncio
import json
import sys
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path
from subprocess import PIPE

from sayso import RetryLater
from sayso_signal import listener
from sayso_signal.settings import say

LONGEST_LINE = 64 * 1024**2
AFTER_A_REFUSAL = 2  # seconds, since each attempt starts a program


class Spool:
    """It outlasts a run of the adapter, and its files outlast Sayso."""

    def __init__(self, url: str, number: str, folder: Path) -> None:
        self.connected = asyncio.Event()
        self.arrived = asyncio.Event()
        self.last_arrival = 0.0
        self._url, self._number, self._folder = url, number, folder
        self._frames: dict[str, str] = {}

    @property
    def only_in_memory(self) -> int:
        """How many frames have no file, because the disk was full."""
        return sum(not (self._folder / it).exists() for it in self._frames)

    def oldest(self, most: int) -> dict[str, str]:
        """Each frame by its name."""
        return dict(islice(self._frames.items(), most))

    def drop(self, name: str) -> None:
        del self._frames[name]
        with suppress(OSError):  # A file that stays comes again, and the core knows a repeated message.
            (self._folder / name).unlink()

    async def listen(self) -> None:
        """Raises `RetryLater` once the service cannot be reached. If cancelled, it first takes what is on its way."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.connected.clear()
        # In a session of its own, it is spared a Ctrl-C and any other signal to Sayso's process group.
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", listener.__file__),
            stdin=PIPE,
            stdout=PIPE,
            limit=LONGEST_LINE,
            start_new_session=True,
        )
        assert process.stdin
        address = f"ws{self._url.removeprefix('http')}/v1/receive/{self._number}"
        process.stdin.write(f"{json.dumps([address, str(self._folder)])}\n".encode())
        reading = asyncio.create_task(self._read(process))
        try:
            await asyncio.shield(reading)
        finally:
            process.stdin.close()
            await asyncio.wait([reading], timeout=listener.PATIENCE + 1)
            reading.cancel()
        raise RetryLater(
            say("no_answer", url=self._url), delay=None if self.connected.is_set() else AFTER_A_REFUSAL
        )

    async def _read(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdout
        while (line := await process.stdout.readline()).endswith(b"\n"):
            if news := json.loads(line):
                name, frame = news
                self._frames.setdefault(name, frame)
                self.last_arrival = time.monotonic()
                self.arrived.set()
            else:
                self.connected.set()
        await process.wait()
