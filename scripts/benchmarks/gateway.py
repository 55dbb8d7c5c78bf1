"""Start, memory, delay and rate of a real `sayso run`, from outside, beside the floor."""

import asyncio
import os
import sys
import time
from pathlib import Path
from statistics import median
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

import psutil

from tests.process import SAYSO, Installed
from tests.servers.ollama import OllamaServer
from tests.servers.telegram import TelegramServer

USERS = range(1001, 1501)
IDLE = float(os.environ.get("BENCH_IDLE", "60"))
PAUSE = float(os.environ.get("BENCH_PAUSE", "1.1"))


async def answered(telegram: TelegramServer, users: range) -> float:
    """Seconds from all of these users writing at once to the last answer."""
    waiting, done = set(users), asyncio.get_running_loop().create_future()

    def on_sent(sent) -> None:
        waiting.discard(int(sent.chat))
        if not waiting and not done.done():
            done.set_result(time.perf_counter())

    telegram.on_sent, start = on_sent, time.perf_counter()
    for user in users:
        telegram.write("hello", user=user)
    return await asyncio.wait_for(done, 120) - start


async def measure(name: str, folder: Path) -> dict[str, float]:
    async with TelegramServer() as telegram, OllamaServer() as model:
        config = telegram.config(allow=USERS) | {
            "model": {"url": model.url, "parallel": 50},
            "log": {"level": "error"},
        }
        floor = [
            sys.executable,
            Path(__file__).with_name("floor.py"),
            config["adapters"]["telegram"]["token"],
            telegram.url,
            model.url,
        ]
        command = (
            floor if name == "floor" else [SAYSO, "run", "--config", Installed(folder, config).config_file]
        )
        starts, process = [], None
        try:
            for _ in range(3):
                if process:
                    await asyncio.sleep(0.5)  # so that the last update has been confirmed
                    process.terminate()
                    await process.wait()
                env = {"HOME": str(folder), "PATH": os.defpath}
                process = await asyncio.create_subprocess_exec(*command, env=env, stdout=DEVNULL)
                starts.append(await answered(telegram, USERS[:1]))
            await asyncio.sleep(IDLE)
            tree = [root := psutil.Process(process.pid), *root.children(recursive=True)]
            memory = sum(it.memory_info().rss for it in tree) / 1024**2
            delays = [await asyncio.sleep(PAUSE) or await answered(telegram, USERS[:1]) for _ in range(40)]
            await answered(telegram, USERS)  # Now every chat is known.
            rates = {
                count: median(
                    [
                        count / (await asyncio.sleep(0.5) or await answered(telegram, USERS[:count]))
                        for _ in range(3)
                    ]
                )
                for count in (50, 500)
            }
        finally:
            if process:
                process.kill()
                await process.wait()
    return {
        "Delay added to a message, median ms": median(delays) * 1000,
        **{f"Answers a second, {count} chats": rate for count, rate in rates.items()},
        "Start to first answer, s": median(starts),
        "Idle memory, MiB": memory,
    }


async def main() -> None:
    with TemporaryDirectory() as scratch:
        floor, ours = [await measure(name, Path(scratch, name)) for name in ("floor", "sayso")]
    print(f"{'':40}{'floor':>8}{'Sayso':>8}{'ratio':>8}")
    for figure, theirs in floor.items():
        print(f"{figure:40}{theirs:8.1f}{ours[figure]:8.1f}{ours[figure] / theirs:8.2f}")


if __name__ == "__main__":
    asyncio.run(main())
