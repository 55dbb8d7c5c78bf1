"""kill -9 at seeded random moments, while messages and approvals flow on all three platforms."""

import asyncio
import random
import re
import sqlite3
from contextlib import closing, suppress

import pytest

from sayso.testing import call, eventually
from tests.servers.ollama import Death, echo
from tests.whole.test_kill import DRIVERS, restart


def accepted(sayso, platform):
    """The Signal service drops what comes while nobody listens, so only what Sayso has stored is owed an answer."""
    with closing(sqlite3.connect(sayso.data_dir / "sayso.sqlite3")) as db:
        sql = "SELECT json_extract(body, '$.text') FROM inbox WHERE platform = ? ORDER BY id"
        return [text for (text,) in db.execute(sql, [platform])]


@pytest.mark.parametrize("kills", [4, pytest.param(40, marks=[pytest.mark.full, pytest.mark.timeout(900)])])
async def test_nothing_is_lost_reordered_run_twice_or_run_after_a_denial(serve, kills):
    chance, over = random.Random(kills), asyncio.Event()
    sayso, model, *phones = await serve(*DRIVERS)

    def answer(body):
        last = body["messages"][-1]
        if chance.random() < 0.02:
            return ["half", Death()]
        wanted = re.search(r"log (\w+)", last["content"]) if last["role"] == "user" else None
        return call("shell_exec", command=f"echo {wanted[1]} >> {wanted[1]}.log") if wanted else echo(body)

    async def talk(phone, platform):
        written, denied = [], []

        def shown(pattern):
            return re.findall(pattern, "\n".join(phone.shown()))

        while not over.is_set():
            for _ in range(5):
                written.append(f"{platform}{len(written)}")
                await phone.write(written[-1])
            name, verb = f"{platform}{len(written)}x", chance.choice(["approve", "deny"])
            denied += [name] * (verb == "deny")
            await phone.write(f"log {name}")
            with suppress(AssertionError):  # Signal may have dropped it.
                codes = await eventually(lambda name=name: shown(rf"\[#(\w+)\][^#]*echo {name}"), seconds=20)
                while not shown(rf"(?:Approved|Denied)[^#]*#{codes[0]}|#{codes[0]}[^#]*(?:Approved|Denied)"):
                    await phone.write(f"/{verb} {codes[0]}")
                    await asyncio.sleep(0.3)
        await phone.write("the end")
        await eventually(lambda: shown("Echo: the end"), seconds=60)
        owed = [it for it in written if platform != "signal" or it in accepted(sayso, platform)]
        answers = shown(rf"Echo: ({platform}\d+)\b")
        explained = len(shown("set it aside|could not answer"))
        assert list(dict.fromkeys(answers)) == [it for it in owed if it in answers]
        assert len(set(owed) - set(answers)) <= explained
        assert (
            len(answers) - len(set(answers)) <= kills
        )  # Only a part that was in flight at a kill may be doubled.
        assert not [name for name in denied if (sayso.workspace / f"{name}.log").exists()]

    async def kill():
        for _ in range(kills):
            before = len(model.requests)
            await eventually(lambda before=before: len(model.requests) > before, seconds=90)
            await asyncio.sleep(chance.uniform(0, 1.2))
            await restart(sayso)
        before = len(model.requests)
        await eventually(lambda: len(model.requests) > before + 20, seconds=90)
        over.set()

    model.default = answer
    await asyncio.gather(kill(), *map(talk, phones, ["telegram", "whatsapp", "signal"]))
    logs = list(sayso.workspace.glob("*.log"))
    assert logs
    assert all(log.read_text() in ("", f"{log.stem}\n") for log in logs)
    assert (await sayso.command("audit", "verify")).returncode == 0
    with closing(sqlite3.connect(sayso.data_dir / "sayso.sqlite3")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
