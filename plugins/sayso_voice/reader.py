"""Has a worker transcribe a recording. The gateway itself never loads Whisper or a decoder."""

import asyncio
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress

from pydantic import TypeAdapter

from sayso import Finding, Pictures, Reading, Received, Text, Unreadable
from sayso_voice import say
from sayso_voice.jobs import Heard, Job
from sayso_voice.settings import VoiceSettings

_PASSED_ON = (
    *("HOME", "PATH", "LANG", "TMPDIR", "PYTHONPATH", "LD_LIBRARY_PATH", "XDG_CACHE_HOME"),
    *("HF_", "CUDA_", "OMP_", "SSL_CERT_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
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
        length = f"{'only the first ' * heard.cut}{minutes}:{seconds:02}"
        return Reading("Voice note" if file.voice else "Audio", heard.text, (length,), spoken=True)


async def check(settings: VoiceSettings) -> Finding:
    heard = await _run(Job(settings))
    if heard.problem in ("", "not_downloaded"):
        return Finding("ok", say(heard.problem or "ready", model=settings.model))
    return Finding("error", say("unusable", reason=_explain(heard, settings)), say("fix_settings"))


def _explain(heard: Heard, settings: VoiceSettings) -> Text:
    return say(heard.problem, model=settings.model, language=settings.language, detail=heard.detail)


async def _run(job: Job) -> Heard:
    env = {name: value for name, value in os.environ.items() if name.upper().startswith(_PASSED_ON)}
    worker = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "sayso_voice.worker"),
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        env=env | {"HF_HUB_DISABLE_TELEMETRY": "1"},
    )
    try:
        answer, _ = await worker.communicate(TypeAdapter(Job).dump_json(job))
    finally:
        with suppress(ProcessLookupError):
            worker.kill()
        await worker.wait()
    return Heard(problem="crashed") if worker.returncode else TypeAdapter(Heard).validate_json(answer)
