"""Has a worker transcribe a recording. The gateway itself never loads Whisper or a decoder."""

import asyncio
import os
import re
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Mapping
from contextlib import suppress

from pydantic import TypeAdapter

from sayso import Finding, Pictures, Reading, Received, Text, Unreadable
from sayso_voice import say
from sayso_voice.jobs import Heard, Job
from sayso_voice.settings import VoiceSettings

_PASSED_ON = re.compile(
    r"HOME|PATH|LANG|TMPDIR|PYTHONPATH|LD_LIBRARY_PATH|XDG_CACHE_HOME"
    r"|(HF|CUDA|OMP|SSL_CERT)_\w+|(HTTPS?|ALL|NO)_PROXY",
    re.IGNORECASE,
)


class Transcriber:
    def __init__(self, settings: VoiceSettings) -> None:
        self._settings = settings
        self._one_model = asyncio.Lock()

    async def read(self, file: Received, pictures: Pictures) -> Reading:
        async with self._one_model:
            heard = await _run(Job(self._settings, file.path, file.language))
        if heard.problem:
            raise Unreadable(_explain(heard, self._settings))
        minutes, seconds = divmod(round(heard.seconds), 60)
        clock = f"{minutes}:{seconds:02}"
        length = f"only the first {clock}" if heard.cut else clock
        return Reading("Voice note" if file.voice else "Audio", heard.text, (length,), spoken=True)


async def check(settings: VoiceSettings) -> Finding:
    heard = await _run(Job(settings))
    if heard.problem in ("", "not_downloaded"):
        return Finding("ok", say(heard.problem or "ready", model=settings.model))
    return Finding("error", say("unusable", reason=_explain(heard, settings)), say("fix_settings"))


def _explain(heard: Heard, settings: VoiceSettings) -> Text:
    return say(heard.problem, model=settings.model, language=settings.language, detail=heard.detail)


def worker_environment(own: Mapping[str, str]) -> dict[str, str]:
    """What it takes to fetch and run the model, and no more."""
    passed_on = {name: value for name, value in own.items() if _PASSED_ON.fullmatch(name)}
    return passed_on | {"HF_HUB_DISABLE_TELEMETRY": "1"}


async def _run(job: Job) -> Heard:
    argv = [sys.executable, "-P", "-m", "sayso_voice.worker"]
    worker = await asyncio.create_subprocess_exec(
        *argv, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=worker_environment(os.environ)
    )
    try:
        answer, _ = await worker.communicate(TypeAdapter(Job).dump_json(job))
    finally:
        with suppress(ProcessLookupError):
            worker.kill()
        await worker.wait()
    return Heard(problem="crashed") if worker.returncode else TypeAdapter(Heard).validate_json(answer)
