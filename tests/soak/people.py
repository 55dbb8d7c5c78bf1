"""A person who writes in bursts, answers requests, and waits until all is answered."""

import asyncio
import re
from contextlib import suppress

from tests.soak.verdict import Seen, judge

CARD = re.compile(r"Approval required \[#(\w+)\].*?echo (\w+)", re.DOTALL)
TOO_LATE = re.compile(r"#(\w+) is already closed")
LONGEST_BURST = 8


class Person:
    def __init__(self, platform, number, chance, workspace):
        self.written = []
        self.choices = {}
        """Whether they approved, by the name of the call."""
        self.spawned = []
        """The names of their background commands."""
        self.violations = []
        self._platform, self._number, self._chance, self._workspace = platform, number, chance, workspace
        self._shown = []
        self._cards = []
        self._news = asyncio.Event()

    def see(self, sent, life):
        """The text is noted now, since an edit may change it."""
        self._shown.append((sent, sent.text, life))
        if card := CARD.match(sent.text):
            self._cards.append((sent, *card.groups()))
        self._news.set()

    def verdict(self):
        unconfirmed = set(map(id, self._platform.server.unconfirmed))
        seen = [Seen(text, life, id(sent) not in unconfirmed) for sent, text, life in self._unprompted()]
        verdict = judge(self.written, list(self._without_late_excuses(seen)))
        verdict.violations += self.violations
        if self._platform.drops_repeats:
            verdict.violations += [
                f"{it} on {self._platform.name}" for it in verdict.counts if "doubled" in it
            ]
        for name, approved in self.choices.items():
            runs, reported = self._runs(name), f"Finished: {name} ran" in {it.text for it in seen}
            if runs > approved:
                verdict.violations.append(f"ran {'twice' if approved else 'after a denial'}: {name}")
            if reported and not runs:
                verdict.violations.append(f"reported as run, but did not: {name}")
            verdict.counts["calls approved" if approved else "calls denied"] += 1
            verdict.counts["calls run"] += runs
        for name in self.spawned:
            runs, end = self._runs(name), self._end_of(name)
            if runs > 1 or (end and runs != (end == "ran")):
                verdict.violations.append(
                    f"ran {runs} times in the background, but its end was '{end}': {name}"
                )
            verdict.counts[f"background commands that {'ran' if runs else 'a kill ended'}"] += 1
        return verdict

    def _end_of(self, name):
        """What the person has heard of a background command's end, if anything."""
        told = re.compile(rf"(?:Finished|Ended): {name} (\w+)|(?!⏳).* echo {name} ")
        return next((it[1] or "lost" for _, text, _ in self._shown if (it := told.match(text))), None)

    def _without_late_excuses(self, seen):
        """Once a background command's message has its answer, word of an interruption answers no further one."""
        answered = set()
        for it in seen:
            answered |= {name for name in self.spawned if it.text == f"Finished: {name}"}
            if not any(f" echo {name} " in it.text for name in answered):
                yield it

    def _unprompted(self):
        """Each press that had to be repeated may be told that it came too late. That is no double."""
        spare = self._platform.presses.copy()
        for shown in self._shown:
            if (late := TOO_LATE.match(shown[1])) and spare[late[1]]:
                spare[late[1]] -= 1
            else:
                yield shown

    async def talk(self, messages, calls):
        """A call ends its burst, since whatever they wrote after seeing its request would withdraw it."""
        verbs = ["log"] * calls + ["spawn", "watch"] * (calls // 2)
        # Only every other message has a verb, so that a plain one can follow "watch".
        planned = dict(zip(self._chance.sample(range(0, messages - 1, 2), len(verbs)), verbs, strict=True))
        for index in range(messages):
            verb, name = planned.get(index), f"{self._platform.name}{self._number}n{index}"
            self.written.append(name)
            self.spawned += [name] * (verb == "spawn")
            await self._platform.write(self._number, f"{verb} {name}" if verb else name)
            is_last = index == messages - 1 or planned.get(index - 1) == "watch"
            if verb == "watch":
                await asyncio.sleep(self._chance.uniform(0, 0.5))
            elif verb or is_last or not self._chance.randrange(LONGEST_BURST):
                await self._wait_for_answers()

    async def _wait_for_answers(self):
        while self.verdict().answered < len(self.written) or not all(map(self._end_of, self.spawned)):
            self._news.clear()
            while self._cards:
                await self._decide(*self._cards.pop(0))
            with suppress(TimeoutError):
                async with asyncio.timeout(0.25):
                    await self._news.wait()

    async def _decide(self, card, code, name):
        if name in self.choices:
            return
        await asyncio.sleep(self._chance.uniform(0, 0.3))
        if self._runs(name):
            self.violations.append(f"ran unapproved: {name}")
        self.choices[name] = approve = self._chance.random() < 0.7
        await self._platform.choose(self._number, card, code, approve)
        if self._chance.random() < 0.3:  # A second press must neither repeat the call nor overturn a denial.
            await self._platform.choose(self._number, card, code, True)

    def _runs(self, name):
        log = self._workspace / f"{name}.log"
        return len(log.read_text().splitlines()) if log.exists() else 0
