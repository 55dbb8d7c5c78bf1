"""Whether Sayso's cost grows with its age, with the number of chats or files, or with heavy work in another chat."""

import asyncio
import random
import re
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

from sayso.testing import call, eventually
from scripts.benchmarks.contestants import USERS, sayso
from scripts.benchmarks.stage import ANSWER, OWNER, Stage, staged
from tests import pictures
from tests.process import ROOT
from tests.servers.telegram import Sent

STORED = 1_000_000
CHATS = 50
COPIES = {
    "inbox": {"uid": "'old' || n || '-' || uid", "message_id": "'old' || n"},
    "turns": {},
    "entries": {"turn": "turn + :step * n"},
    "outbox": {},
    "parts": {"message": "message + :step * n", "sent_id": "'old' || n || sent_id", "sent_at": "sent_at - n"},
}
"""The rows that an answered message leaves, and the columns in which each copy of them differs."""


async def age() -> dict[str, float]:
    """Two gateways take turns, so that the machine's moods hit both alike."""
    async with staged(sayso) as young, staged(sayso) as old:
        for stage in young, old:
            await stage.start()
            await stage.seconds_for(USERS[:CHATS])
            await stage.stop()
        _multiply(old.home / "data" / "sayso.sqlite3")
        for stage in young, old:
            await stage.start()
            await stage.seconds_for(OWNER)
        delays = [(await young.delay(), await old.delay()) for _ in range(40)]
    empty, full = map(median, zip(*delays, strict=True))
    return {"Delay with an empty store, ms": empty, "Delay with a million stored messages, ms": full}


def _multiply(file: Path) -> None:
    """Copy each chat's one exchange until there are a million, all compacted out of the model's context."""
    numbers = f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {STORED // CHATS})"
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("PRAGMA cache_size = -1000000")
        for table, differing in COPIES.items():
            names = [name for _, name, *_ in db.execute(f"PRAGMA table_info({table})") if name != "id"]
            values = [differing.get(name, name) for name in names]
            db.execute(
                f"""{numbers} INSERT INTO {table} ({", ".join(names)})
                SELECT {", ".join(values)} FROM numbers CROSS JOIN {table} ORDER BY n, id""",
                {"step": CHATS},
            )
        db.execute("UPDATE conversations SET first_entry = (SELECT max(id) + 1 FROM entries)")
        assert db.execute("SELECT count(*) FROM inbox").fetchone()[0] >= STORED


async def chats() -> dict[str, float]:
    """Ten rounds of 50, each with other chats, answer as many messages on as long a history as one round of 500."""
    async with staged(sayso) as stage:
        await stage.start()
        await stage.seconds_for(USERS)
        few, many = [], []
        for _ in range(5):
            groups = (USERS[at : at + CHATS] for at in range(0, len(USERS), CHATS))
            few.append(sum([await asyncio.sleep(0.2) or await stage.seconds_for(it) for it in groups]))
            many.append(await asyncio.sleep(0.2) or await stage.seconds_for(USERS))
    return {
        "Answers a second, 50 chats at once": len(USERS) / median(few),
        "Answers a second, 500 chats at once": len(USERS) / median(many),
    }


async def files() -> dict[str, float]:
    """Each message is compared with the first 1,000 names of the working folder, and with 200 small files."""
    async with staged(sayso) as stage:
        await stage.start_and_answer()
        words = sorted(set(re.findall("[a-z]{3,}", (ROOT / "README.md").read_text())))
        chance, delays, made = random.Random(1), {}, 0
        for count in 0, 50, 1000, 10_000:
            for number in range(made, count):
                file = stage.home / "workspace" / words[number % 20] / f"{chance.choice(words)}-{number}.txt"
                file.parent.mkdir(exist_ok=True)
                file.write_text(" ".join(chance.choices(words, k=150)))
            made = count
            delays[f"Delay beside {count:,} files, ms"] = median([await stage.delay() for _ in range(20)])
    return delays


async def memory() -> dict[str, float]:
    """A request holds its chat's context, so memory can be flat only once that is full, after about 18,000 messages."""
    async with staged(sayso) as stage:
        await stage.start()
        sizes = {}
        for count in range(CHATS, 100_001, CHATS):
            await stage.seconds_for(USERS[:CHATS])
            if count == 1000 or not count % 20_000:
                sizes[f"Memory after {count:,} messages, MiB"] = stage.memory()
    return sizes


async def button() -> dict[str, float]:
    async with staged(sayso) as stage:
        await stage.start()
        telegram, busy = stage.telegram, USERS[1:5]
        telegram.write("/run mkdir asked")
        card = (await eventually(lambda: [it for it in telegram.messages() if it.buttons]))[0]
        card = replace(card)  # Its buttons, as they were before the first press.

        page = pictures.encoded(
            pictures.page("\n".join(["The quick brown fox jumps over the lazy dog."] * 30))
        )
        for user in [*busy] * 3:
            telegram.send_photo(page, user=user)
        reading = await _presses_until(stage, card, lambda: all(ANSWER in telegram.texts(it) for it in busy))

        for number in range(10):
            (stage.home / "workspace" / f"{number}.log").write_text(
                "INFO größe: all is well here\n" * 650_000
            )
        stage.model.will(call("search", pattern=r"err\w+ \d+"))
        telegram.write("search", user=USERS[5])
        searching = await _presses_until(stage, card, lambda: ANSWER in telegram.texts(USERS[5]))
    return {
        f"Button while {what}, {name} of {len(times)} presses, ms": pick(times)
        for what, times in (("12 pictures are read", reading), ("200 MB are searched", searching))
        for name, pick in (("median", median), ("slowest", max))
    }


async def _presses_until(stage: Stage, card: Sent, done: Callable[[], bool]) -> list[float]:
    times, acknowledged = [], asyncio.Event()
    stage.telegram.on_acknowledged = acknowledged.set
    while not done():
        acknowledged.clear()
        start = time.perf_counter()
        stage.telegram.press(card, 2)
        await acknowledged.wait()
        times.append((time.perf_counter() - start) * 1000)
        await asyncio.sleep(0.05)
    return times


if __name__ == "__main__":
    for measure in age, chats, files, memory, button:
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            for figure, value in asyncio.run(measure()).items():
                print(f"{figure:70}{value:8.1f}", flush=True)
