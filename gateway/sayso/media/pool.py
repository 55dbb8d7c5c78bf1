"""A few picture workers: started on demand, killed when they overrun, and let go when idle."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter

from sayso.api.errors import Unreadable
from sayso.config.schema import MediaSettings
from sayso.media import tesseract
from sayso.media.jobs import Job, Picture
from sayso.wording import say

IDLE_SECONDS = 20
LONGEST_ANSWER = 16 * 1024 * 1024
_PASSED_ON = ("PATH", "HOME", "LANG", "TESSDATA_PREFIX", "PYTHONPATH", "LD_LIBRARY_PATH")


class PicturePool:
    def __init__(self, settings: MediaSettings) -> None:
        self._settings = settings
        self._slots = asyncio.Semaphore(min(os.cpu_count() or 1, 2))
        self._idle: dict[Process, asyncio.Task[None]] = {}
        self._scratch: dict[Process, TemporaryDirectory[str]] = {}
        self._ready = False

    async def process(self, file: Path, save_as: Path | None = None) -> Picture:
        """Raises `Unreadable`. The time limit starts when a worker is free."""
        settings = self._settings
        if not self._ready and (problem := await asyncio.to_thread(tesseract.missing, settings.languages)):
            raise Unreadable(problem)
        self._ready = True
        job = Job(file, save_as, settings.languages, settings.max_megapixels * 1e6, settings.picture_timeout)
        async with self._slots:
            picture = await self._run(job)
        if picture.error == "too_large":
            raise Unreadable(
                say("picture_too_large", size=picture.detail, limit=f"{settings.max_megapixels:g}")
            )
        if picture.error:
            raise Unreadable(say("picture_broken"))
        return picture

    async def read(self, picture: bytes) -> str:
        """`Pictures.read`, for readers."""
        with TemporaryDirectory(prefix="sayso-") as folder:
            file = Path(folder, "page")
            await asyncio.to_thread(file.write_bytes, picture)
            return (await self.process(file)).text

    async def close(self) -> None:
        for timer in self._idle.values():
            timer.cancel()
        self._idle.clear()
        for worker in list(self._scratch):
            await self._kill(worker)

    async def _run(self, job: Job) -> Picture:
        worker = await self._take()
        assert worker.stdin
        assert worker.stdout
        answer = b""
        try:
            async with asyncio.timeout(job.seconds):
                worker.stdin.write(TypeAdapter(Job).dump_json(replace(job, file=job.file.absolute())) + b"\n")
                answer = await worker.stdout.readline()
        except TimeoutError:
            raise Unreadable(say("picture_too_slow", seconds=f"{job.seconds:g}")) from None
        finally:
            if answer:
                self._idle[worker] = asyncio.create_task(self._retire(worker))
            else:
                await self._kill(worker)
        return TypeAdapter(Picture).validate_json(answer) if answer else Picture(error="broken")

    async def _take(self) -> Process:
        while self._idle:
            worker, timer = self._idle.popitem()
            timer.cancel()
            if worker.returncode is None:
                return worker
            await self._kill(worker)
        scratch = TemporaryDirectory(prefix="sayso-")
        env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "sayso.media.worker"),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env=env | {"TMPDIR": scratch.name, "OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"},
            process_group=0,  # In a session of its own, Linux would give it a full share whatever its priority.
            limit=LONGEST_ANSWER,
        )
        self._scratch[worker] = scratch
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, worker.pid, 10)  # Chats stay quick while pictures are read.
        return worker

    async def _retire(self, worker: Process) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        del self._idle[worker]
        await self._kill(worker)

    async def _kill(self, worker: Process) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker.pid, signal.SIGKILL)
        if scratch := self._scratch.pop(worker, None):
            await worker.communicate()
            scratch.cleanup()
