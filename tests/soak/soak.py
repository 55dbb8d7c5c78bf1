"""A real `sayso run` serves several platforms while it is killed and everything around it fails.

The seed fixes what people do and the order of the faults. Where in its work each one hits Sayso is left to the clock.
"""

import asyncio
import inspect
import random
import resource
import sqlite3
import time
from collections import Counter
from contextlib import AsyncExitStack, closing, suppress
from dataclasses import dataclass

import psutil

from sayso.testing import eventually
from tests.process import SAYSO, Installed
from tests.servers.ollama import Death, OllamaServer
from tests.soak import agent
from tests.soak.people import Person
from tests.soak.platforms import Signal, Telegram, WhatsApp


@dataclass(frozen=True)
class Size:
    people: int
    """On each platform."""
    messages: int
    """Of each person, calls included."""
    calls: int
    """Those that ask. For every two of them there is also a background command, and a turn that is steered."""
    kills: int
    rounds: int
    """How often each fault strikes."""
    stalls_first: bool = False
    """A stalled send holds its chat for up to 20 seconds, unless a later kill ends it."""


@dataclass
class Outcome:
    counts: Counter
    violations: list


class Soak:
    def __init__(self, folder, size, seed, *, patience=90, program=(SAYSO,), receive_mode="manual", more=()):
        self._folder, self._size, self._program, self._patience = folder, size, program, patience
        self._chance = random.Random(seed)
        self._platforms = [kind(size.people) for kind in (*more, Telegram, WhatsApp, Signal)]
        self._platforms[-1].server.receive_mode = receive_mode
        self._people = {}
        self._counts = Counter()
        self._heard_at = self._started_at = time.monotonic()

    async def run(self):
        async with AsyncExitStack() as stack:
            await self._set_up(stack)
            work = [asyncio.create_task(it) for it in (self._talk(), self._wreak_havoc())]
            stack.callback(lambda: [it.cancel() for it in work])
            while not all(it.done() for it in work) and time.monotonic() - self._heard_at < self._patience:
                done, _ = await asyncio.wait(work, timeout=1, return_when=asyncio.FIRST_EXCEPTION)
                for it in done:
                    it.result()
            return await self._outcome()

    async def _set_up(self, stack):
        self._model = await stack.enter_async_context(OllamaServer())
        self._model.default = self._reply
        for platform in self._platforms:
            await stack.enter_async_context(platform.server)
            await platform.gather()
            platform.server.on_sent = lambda sent, platform=platform: self._show(platform, sent)
        config = {
            "model": {"url": self._model.url, "warm": False, "parallel": 8},
            "adapters": {it.name: it.settings() for it in self._platforms},
        }
        self.sayso = await stack.enter_async_context(Installed(self._folder, config, program=self._program))
        self._people = {
            (it, number): Person(it, number, random.Random(self._chance.random()), self.sayso.workspace)
            for it in self._platforms
            for number in it.people
        }

    def _show(self, platform, sent):
        self._heard_at = time.monotonic()
        self._people[platform, platform.reader_of(sent)].see(sent, self._counts["kills"])

    def _reply(self, body):
        self._model.requests.clear()
        return agent.reply(body)

    async def _talk(self):
        await asyncio.gather(
            *(it.talk(self._size.messages, self._size.calls) for it in self._people.values())
        )

    async def _wreak_havoc(self):
        """Spreads the faults over the messages, so that a slow machine meets as many as a quick one."""
        faults = {f"{it.name}: {name}": how for it in self._platforms for name, how in it.faults().items()}
        faults["model dies in mid-stream"] = lambda: self._model.will(["Ech", Death()])
        if hasattr(resource, "prlimit"):
            faults["full disk"] = self._fill_disk
        plan = [*faults.items()] * self._size.rounds + [("kills", self._kill)] * self._size.kills
        self._chance.shuffle(plan)
        if self._size.stalls_first:
            plan.sort(key=lambda it: "stalled" not in it[0])
        total = 0.9 * self._size.messages * len(self._people)
        for number, (name, strike) in enumerate(plan, 1):
            while self._messages() < total * number / len(plan):
                await asyncio.sleep(0.01)
            await asyncio.sleep(self._chance.uniform(0, 0.05))
            if inspect.isawaitable(struck := strike()):
                await struck
            self._counts[name] += name != "kills"

    def _messages(self):
        return sum(len(it.written) for it in self._people.values())

    async def _kill(self):
        await self.sayso.kill()
        await asyncio.sleep(0.2)  # What it had sent by then still arrives.
        self._counts["kills"] += 1
        self._started_at = time.monotonic()
        await self.sayso.start()

    async def _fill_disk(self):
        """For a moment, no file of Sayso's can be written. Unlike a small tmpfs, this needs no privileges."""
        process = psutil.Process(self.sayso.process.pid)
        await eventually(lambda: self._heard_at > self._started_at, seconds=self._patience)  # It has started.
        process.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
        await asyncio.sleep(self._chance.uniform(0.3, 1.5))
        for it in (
            process,
            *process.children(recursive=True),
        ):  # One that began meanwhile has inherited the limit.
            with suppress(psutil.NoSuchProcess):
                it.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))

    async def _outcome(self):
        counts, violations = self._counts + Counter(messages=self._messages()), []
        for person in self._people.values():
            verdict = person.verdict()
            counts += verdict.counts
            violations += verdict.violations + [
                f"unanswered: {it}" for it in person.written[verdict.answered :]
            ]
        for platform in self._platforms:
            violations += getattr(platform.server, "violations", [])
        if (audit := await self.sayso.command("audit", "verify")).returncode:
            violations.append(f"audit: {audit.stdout}{audit.stderr}")
        with closing(sqlite3.connect(self.sayso.data_dir / "sayso.sqlite3")) as db:
            violations += [f"store: {it}" for (it,) in db.execute("PRAGMA integrity_check") if it != "ok"]
        return Outcome(counts, violations)
