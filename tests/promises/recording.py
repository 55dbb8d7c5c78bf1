"""Leaves a data folder in mid-work: `python -m tests.promises.recording`, once for each new format version.

A stored folder is never recorded again or edited. Every later release has to open it.
"""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sayso.store.migrate import core_scripts
from sayso.testing import Gateway, call, eventually

STORED = Path(__file__).with_name("stored")
CONFIG = {"gate": {"approval_timeout": 100 * 365 * 86400}}
PLAN = "{title: Report, steps: [{run: echo 42 things}, {task: Write it up}]}"


async def record(gateway):
    owner, user = gateway.user(), gateway.user("user")
    await owner.say("My favourite fish is the swordfish")
    await owner.have_called(call("remember", text="The bike is in the cellar."))
    await owner.have_called(call("cron", when="every day 08:00", reminder="Water the plants"))
    (gateway.workspace / "notes.txt").write_text("before")
    await owner.have_called(call("write_file", path="notes.txt", content="after"))
    await owner.say("Here is the list", files={"list.txt": b"milk and eggs"})
    await owner.have_called(call("mkdir", path="asked"))

    gateway.model.will(lambda _: asyncio.Event().wait())
    await user.post(f"/mission {PLAN}")
    await eventually(lambda: "Write it up" in gateway.model.last)


async def main():
    with TemporaryDirectory(prefix="sayso-") as folder:
        async with Gateway(Path(folder), CONFIG) as gateway:
            await record(gateway)
        with closing(sqlite3.connect(gateway.data_dir / "sayso.sqlite3")) as db:
            db.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024; VACUUM")
        shutil.copytree(
            gateway.data_dir,
            STORED / f"format-{len(core_scripts())}",
            ignore=shutil.ignore_patterns("gateway.*"),
        )


if __name__ == "__main__":
    asyncio.run(main())
