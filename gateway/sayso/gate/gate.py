"""Takes one stored call one step further. Every way to run a tool ends here."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from sayso.api.errors import Denied
from sayso.api.models import ToolCall
from sayso.api.readers import Readers
from sayso.api.tools import Effects, Level, Result, Scope
from sayso.api.wording import render
from sayso.gate import output
from sayso.gate.asking import Asking
from sayso.gate.background import Background
from sayso.gate.cases import Case, Cases
from sayso.gate.context import Clock
from sayso.gate.keeping import Keeping
from sayso.gate.records import Done, Records
from sayso.gate.rehearsal import Rehearser
from sayso.gate.running import Running
from sayso.gate.toolbox import InvalidCall
from sayso.gate.trials import Trials
from sayso.screening import Redactor
from sayso.store import conversations, history, processes, requests, transcript
from sayso.store.transcript import Call, Decision, Outcome, Turn
from sayso.wording import say

NOT_RUN: dict[Outcome, str] = {
    "denied": "The user denied this call. It did not run. Do not try it again or in another way.",
    "expired": "The user did not answer in time. It did not run.",
    "withdrawn": "It did not run: the user did not approve it. Follow what they write next.",
    "skipped": "It did not run, because the turn ended or the user wrote again.",
    "stopped": "The user stopped this call. It may have run in part.",
    "interrupted": "Sayso was restarted while this call ran. Whether it took effect is unknown.",
}
NOT_APPLIED: dict[Outcome, str] = {
    "denied": "The user denied this command's changes. Do not try it again or in another way.",
    "expired": "The user did not answer in time.",
    "withdrawn": "The user did not approve this command's changes. Follow what they write next.",
    "skipped": "This command's changes were not approved before the turn moved on.",
    "stopped": "The user stopped this command.",
    "failed": "A restart of Sayso interrupted this command. It can safely be run again.",
}
AFTER_A_DENIAL = "It did not run, because the user denied an earlier call on the same files."


class Gate:
    """Decides whether a call may run, asks the person if need be, and then runs it.

    `Cases` works out what the call would do and how risky that is. `Trials` may first run a command on a copy
    of the workspace. `Asking` gets the person's approval. At last `Running` runs the call, or `Trials` applies
    its changes to the real files.
    """

    def __init__(
        self, cases: Cases, redactor: Redactor, readers: Callable[[str], Readers], background: Background
    ) -> None:
        config, store, sandbox = cases.config, cases.store, cases.sandbox
        self.toolbox = cases.toolbox
        self.territory = cases.classifier.territory
        self._store = store
        self._cases = cases
        self._background = background
        self._redactor = redactor
        self._keeping = Keeping(store, cases.history, sandbox.scratch, cases.toolbox, redactor)
        self._running = Running(
            store,
            sandbox,
            self._keeping,
            redactor,
            config.agent.max_output,
            readers,
            self._authorise,
            background,
        )
        self._trials = Trials(config.gate, store, cases, self._running, sandbox, cases.history)
        rehearser = Rehearser(cases.classifier, sandbox)
        self._asking = Asking(store, cases, self._trials, rehearser, config.gate.approval_timeout)

    async def advance(self, scope: Scope, turn: Turn, call: Call, is_overtaken: Callable[[], bool]) -> None:
        """Take a call as far as it can go: to its end, or to a request. Call this again once that has closed.

        Rating a call can take long. If `is_overtaken` then says that the person has written in the meantime,
        the call is left as it was, so that their message is read first.
        """
        records = self._records(scope.conversation)
        if call.state == "started" and await self._background.bring_in(call):
            return None
        if call.state == "started" and not self._is_repeatable(call):
            return await self.abandon(scope.conversation, call, "interrupted")
        if call.state == "asking" and (refusal := self._asking.refusal(call)):
            return await self.abandon(scope.conversation, call, refusal)
        if scope.person.role == "guest":  # Before any tool code runs: an error would tell them something.
            decision = Decision(Level.L3, render(say("why_guest"), scope.person.language), "rule", "refused")
            return await self._store.write(records.refuse, call, decision)
        # "Work in this folder" takes effect before the case is built, so that this call can be undone too.
        if call.decision and call.decision.offer == "folder":
            await self._store.write(records.accept_offer, call, call.decision)
        try:
            case = await self._cases.of_call(scope, call)
        except Exception as error:
            outcome: Outcome = "invalid" if isinstance(error, InvalidCall) else "failed"
            return await self._store.write(
                records.finish, call, Done(outcome, self._running.explain(scope, error))
            )
        if is_overtaken():
            return None
        if self._asking.builds_on_a_denial(case):
            return await self._store.write(records.finish, call, Done("skipped", Result(AFTER_A_DENIAL)))
        work = self._carry_out(records, case)
        return await (work if case.effects.command is None else self._background.attend(case, work))

    async def recover(self) -> None:
        """Record what background commands had changed when Sayso died. Call it at the start."""
        for process in processes.live(self._store.db):
            await self._keeping.after_crash(transcript.get_call(self._store.db, process.call), self.territory)

    async def _carry_out(self, records: Records, case: Case) -> None:
        async with self._background.in_front(case) if case.wants_trial else AsyncExitStack() as held:
            if case.wants_trial:
                if not (tried := await self._trials.attempt(records, case, held)):
                    return None
                case = tried
            cleared = await self._asking.clear(records, case)
            if cleared and cleared.decision.tried:
                return await self._trials.apply(records, cleared, held)
        if cleared.decision.hindered if cleared else case.decision.action == "refused":
            await self._trials.drop(case.call, case.scope.person.language)
        return await self._running.run(records, cleared) if cleared else None

    async def abandon(self, conversation: int, call: Call, outcome: Outcome) -> None:
        """End a call that will not run, or not to its end. What it changed so far can still be undone."""
        await self._background.give_up(call)
        records, db = self._records(conversation), self._store.db
        call, language = transcript.get_call(db, call.id), records.conversation.language
        territory = self.territory.with_folders(transcript.get_turn(db, call.turn).folders)
        change_set, decision = history.of_call(db, call.id), call.decision
        if change_set and change_set.state == "made":
            outcome, result = await asyncio.to_thread(self._trials.ending, call, territory, language)
        elif decision and decision.tried:  # It has had no effect, so nothing is unknown about it.
            outcome = "failed" if outcome == "interrupted" else outcome
            result = Result(f"{await self._trials.drop(call, language)}\n{NOT_APPLIED[outcome]}")
        elif change_set:
            result = Result(f"{await self._trials.drop(call, language)}\n{NOT_RUN[outcome]}")
        else:
            await self._keeping.after_crash(call, territory)
            return await self._store.write(records.finish, call, Done(outcome, Result(NOT_RUN[outcome])))
        limit = self._cases.config.agent.max_output
        done = await asyncio.to_thread(
            output.screen, self.toolbox.find(call.tool), outcome, result, self._redactor, limit
        )
        return await self._store.write(records.finish, call, done)

    @asynccontextmanager
    async def _authorise(
        self, scope: Scope, turn: int, clock: Clock, name: str, arguments: Mapping[str, Any], effects: Effects
    ) -> AsyncIterator[None]:
        """Decide on a call that another program, such as Claude Code, makes inside the block, and record it.

        That program cannot be resumed later, so this waits for the person's answer instead of returning.
        """
        call = await self._store.write(transcript.add_call, turn, None, ToolCall(name, arguments))
        try:
            async with clock.paused():
                cleared = await self._wait_until_cleared(scope, call, effects)
        except asyncio.CancelledError:
            await self.abandon(scope.conversation, call, "withdrawn")
            raise
        records = self._records(scope.conversation)
        outcome: Outcome = "failed"
        try:
            async with self._keeping.around(records, cleared):
                yield
            outcome = "ok"
        except asyncio.CancelledError:
            outcome = "interrupted"
            raise
        finally:
            await self._store.write(records.finish, call, Done(outcome, Result("")))

    async def _wait_until_cleared(self, scope: Scope, call: Call, effects: Effects) -> Case:
        records, store = self._records(scope.conversation), self._store
        while not (
            cleared := await self._asking.clear(records, await self._cases.of_effects(scope, call, effects))
        ):
            call = transcript.get_call(store.db, call.id)
            if call.state == "done":
                raise Denied(call.result)
            try:
                await store.until(lambda: not requests.open_in(store.db, scope.conversation))
            except asyncio.CancelledError:
                await store.write(requests.close_in, scope.conversation, "withdrawn")
                raise
            if refusal := self._asking.refusal(call):
                await self.abandon(scope.conversation, call, refusal)
                raise Denied(NOT_RUN[refusal])
        return cleared

    def _is_repeatable(self, call: Call) -> bool:
        """Whether a call that a crash interrupted may simply run again. Only a read that ran unasked may."""
        tool = self.toolbox.find(call.tool)
        unasked = call.decision and call.decision.level is Level.L0 and call.decision.action == "ran"
        delegated = any(
            it.entry is None and it.id > call.id for it in transcript.calls_of(self._store.db, call.turn)
        )
        return bool(tool and unasked and not delegated and tool.output != "model")

    def _records(self, conversation: int) -> Records:
        return Records(conversations.get(self._store.db, conversation), self._redactor)
