"""The time to a real model's first word, and how much of each prompt the server's cache serves.

It starts an Ollama of its own, since only the server's log says what was cached. `ollama` must be on the PATH.
"""

import asyncio
import os
import re
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import typer

from sayso import Chat
from sayso.testing import Gateway, MemoryAdapter, eventually

PATIENCE = 900  # seconds
FILES = {"shopping.txt": "bread\ntea\n", "notes/trip.md": "The train leaves at 07:52.\n"}
CHAT = (
    "what is the capital of portugal",
    "and how many people live there, roughly",
    "nice. name one dish i should try",
    "is that vegetarian",
    "how do you say thank you there",
    "thanks, that helps",
)

_CACHED = re.compile(r'msg="loading cache slot".* prompt=(\d+) used=(\d+)')


class Watching(MemoryAdapter):
    """Notes when the first words of an answer would be shown."""

    preview_interval = 0.01
    first_word = 0.0

    async def preview(self, chat: Chat, markdown: str) -> None:
        self.first_word = self.first_word or time.monotonic()


@contextmanager
def own_ollama(log: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    environment = os.environ | {"OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1", "OLLAMA_DEBUG": "1"}
    with (
        log.open("w") as file,
        subprocess.Popen(["ollama", "serve"], env=environment, stderr=file, stdout=file) as it,
    ):
        try:
            while it.poll() is None and "inference compute" not in log.read_text():
                time.sleep(0.1)
            yield f"http://{address}"
        finally:
            it.terminate()


async def measure(folder: Path, model: str, url: str, log: Path) -> None:
    settings = {"provider": "ollama", "name": model, "url": url, "parallel": 1, "timeout": PATIENCE}
    async with Gateway(folder, {"model": settings}, adapter=(adapter := Watching())) as gateway:
        user = gateway.user()
        for name, text in FILES.items():
            (gateway.workspace / name).parent.mkdir(exist_ok=True)
            (gateway.workspace / name).write_text(text)

        def requests() -> list[tuple[int, int]]:
            return [(int(whole), int(cached)) for whole, cached in _CACHED.findall(log.read_text())]

        async def say(text: str) -> tuple[float, float]:
            """The seconds to the first word, and the cached share of all the turn's prompts."""
            known, adapter.first_word, start = len(requests()), 0, time.monotonic()
            await user.post(text)
            await gateway.host.settled(user.address)
            whole, cached = map(sum, zip(*requests()[known:] or [(1, 0)], strict=True))
            return (adapter.first_word or time.monotonic()) - start, cached / whole

        def show(what: str, seconds: float, share: float) -> None:
            print(f"{what:45}{seconds:6.1f} s {share:7.1%} from the cache", flush=True)

        show("Cold, with the model still to be loaded", *await say("hello"))
        seconds, shares = zip(*[await say(it) for it in CHAT], strict=True)
        show(f"In a chat, median of {len(CHAT)}", median(seconds), median(shares))
        show("In a chat, the worst", max(seconds), min(shares))
        known = len(user.parts)
        await gateway.host.start_turn("job", user.address, "Name a colour.", conversation="job")
        await eventually(lambda: len(user.parts) > known, seconds=PATIENCE)
        show("After a job", *await say("which river runs through that city"))
        await say("/run frobnicate --status")
        for _ in gateway.host.requests():
            await say("no")
        show("After the judge", *await say("what is the capital of spain"))
        await say("/new")
        show("The first message after /new", *await say("hello again"))


def main(model: str) -> None:
    with TemporaryDirectory() as folder, own_ollama(log := Path(folder) / "ollama.log") as url:
        asyncio.run(measure(Path(folder), model, url, log))


if __name__ == "__main__":
    typer.run(main)
