"""Where a gateway is measured from outside: a Telegram stand-in, an instant model and its own process."""

import asyncio
import json
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from statistics import median
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from aiohttp import web

from scripts.benchmarks.contestants import USERS, Contestant
from tests.servers.ollama import Card, OllamaServer
from tests.servers.telegram import Sent, TelegramServer

ANSWER = "Pong"
OWNER = USERS[:1]
PAUSE = float(os.environ.get("BENCH_PAUSE", "1.1"))


class Telegram(TelegramServer):
    """It also takes the markup and the methods that only other gateways use."""

    on_acknowledged: Callable[[], None] = staticmethod(lambda: None)

    async def _answer(self, request: web.Request, method: str, fields: dict[str, Any]) -> web.Response:
        if fields.get("parse_mode") != "MarkdownV2":
            fields.pop("parse_mode", None)
        if method == "answerCallbackQuery":
            self.on_acknowledged()
        if method in ("setMessageReaction", "setMyShortDescription", "deleteMyCommands"):
            return web.json_response({"ok": True, "result": True})
        return await super()._answer(request, method, fields)


class Model(OllamaServer):
    """It answers in Ollama's API and in OpenAI's, and keeps only its first request."""

    def __init__(self) -> None:
        super().__init__()
        self.first: dict[str, Any] = {}
        self.seconds = 0.0
        self.context = 131072
        self.default = self._reply

    def routes(self) -> list[web.RouteDef]:
        return [*super().routes(), web.post("/v1/chat/completions", self._complete)]

    def _card(self, body: dict[str, Any]) -> Card:
        return Card(context=self.context)

    async def _reply(self, body: dict[str, Any]) -> str:
        self.first = self.first or body
        self.requests.clear()
        self.paths.clear()
        await asyncio.sleep(self.seconds)
        return ANSWER

    async def _complete(self, request: web.Request) -> web.Response:
        body = await request.json()
        message = {"role": "assistant", "content": await self._reply(body)}
        choice = {"index": 0, "delta" if body.get("stream") else "message": message, "finish_reason": "stop"}
        whole = {"id": "1", "created": 1, "model": body["model"], "choices": [choice]}
        if not body.get("stream"):
            return web.json_response(whole)
        return web.Response(
            text=f"data: {json.dumps(whole)}\n\ndata: [DONE]\n\n", content_type="text/event-stream"
        )


class Stage:
    def __init__(self, contestant: Contestant, home: Path, telegram: Telegram, model: Model) -> None:
        self.home, self.telegram, self.model = home, telegram, model
        self._command, self._environment = contestant(home, telegram.token, telegram.url, model.url)
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> None:
        environment = {"HOME": str(self.home), "PATH": os.defpath} | self._environment
        with (self.home / "output.log").open("a") as log:
            self._process = await asyncio.create_subprocess_exec(
                *self._command, env=environment, cwd=self.home, stdin=DEVNULL, stdout=log, stderr=log
            )

    async def start_and_answer(self) -> float:
        """The seconds to its first answer. The message waits for its first poll, since Hermes drops earlier ones."""
        began = time.perf_counter()
        self.telegram.polled.clear()
        await self.start()
        async with asyncio.timeout(180):
            await self.telegram.polled.wait()
        await self.seconds_for(OWNER)
        return time.perf_counter() - began

    async def stop(self, *, kill: bool = False) -> None:
        if self._process and self._process.returncode is None:
            for process in self._tree() if kill else [self._process]:
                with suppress(psutil.NoSuchProcess):
                    process.kill() if kill else process.terminate()
            await self._process.wait()

    def memory(self) -> float:
        """In MiB."""
        return sum(it.memory_info().rss for it in self._tree()) / 1024**2

    async def answers(
        self,
        users: Iterable[int],
        *,
        patience: float = 180,
        meanwhile: Callable[[], Awaitable[None]] | None = None,
    ) -> list[float]:
        """They all write at once. The seconds until each was answered, as far as they were."""
        waiting, times, done = set(users), [], asyncio.Event()

        def on_sent(sent: Sent) -> None:
            if ANSWER in sent.text and sent.chat in waiting:
                waiting.remove(sent.chat)
                times.append(time.perf_counter() - start)
            if not waiting:
                done.set()

        self.telegram.on_sent, start = on_sent, time.perf_counter()
        for user in sorted(waiting):
            self.telegram.write("hello", user=user)
        if meanwhile:
            await meanwhile()
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await done.wait()
        return times

    async def seconds_for(self, users: range) -> float:
        if len(times := await self.answers(users)) < len(users):
            raise TimeoutError((self.home / "output.log").read_text()[-2000:])
        return times[-1]

    async def delay(self) -> float:
        """Of one message after a pause, in ms."""
        await asyncio.sleep(PAUSE)
        return await self.seconds_for(OWNER) * 1000

    async def rate(self, chats: int, rounds: int = 7) -> float:
        seconds = [await asyncio.sleep(PAUSE) or await self.seconds_for(USERS[:chats]) for _ in range(rounds)]
        return chats / median(seconds)

    def _tree(self) -> list[psutil.Process]:
        assert self._process
        return [root := psutil.Process(self._process.pid), *root.children(recursive=True)]


@asynccontextmanager
async def staged(contestant: Contestant) -> AsyncIterator[Stage]:
    """Its process is not started yet."""
    with TemporaryDirectory() as home:
        async with Telegram() as telegram, Model() as model:
            stage = Stage(contestant, Path(home), telegram, model)
            try:
                yield stage
            finally:
                await stage.stop(kill=True)
