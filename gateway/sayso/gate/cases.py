"""Gathers what the policy needs to know about a call."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sayso.api.errors import Denied, ToolError
from sayso.api.tools import Effects, Level, Scope, Tool
from sayso.api.wording import Words
from sayso.config import Config
from sayso.gate import fingerprints, weighing
from sayso.gate.classify import Classifier, is_about_files
from sayso.gate.judge import Judge
from sayso.gate.policy import Situation, decide
from sayso.gate.risk import Risk
from sayso.gate.situations import situation_of
from sayso.gate.toolbox import Toolbox
from sayso.processes.sandbox import Sandbox
from sayso.processes.sandbox.cell import TMP, is_temporary
from sayso.store import Store, conversations, history, transcript
from sayso.store.transcript import Call, Decision
from sayso.wording import say
from sayso.workspace.files import GuardedFiles
from sayso.workspace.history import History
from sayso.workspace.paths import Territory
from sayso.workspace.totals import Creations
from sayso.workspace.watching import Watch

LARGE_MOVE = 32 * 1024**2  # bytes


@dataclass(frozen=True)
class Case:
    """What the gate knows about one call: what it would do, how risky that is, and what is to happen."""

    scope: Scope
    call: Call
    effects: Effects
    territory: Territory
    """The workspace, with the folders that are lent to the call's turn."""
    risk: Risk
    situation: Situation
    decision: Decision
    wants_trial: bool = False
    """The command is to be tried on a copy first. Until then, `decision` rests only on the command's text."""
    warning: Words = ""
    """Why it cannot be undone, if it cannot."""
    tool: Tool | None = None
    """None for a call that another program runs."""
    arguments: Mapping[str, Any] = field(default_factory=dict)

    @property
    def beyond_undo(self) -> list[str]:
        """What /undo cannot take back: changed paths outside the workspace, and actions such as a push."""
        outside = (str(path) for path in self.risk.touched.changed if not self.territory.root_of(path))
        return [*outside, *self.risk.irreversible]

    def plan_watch(self) -> Watch:
        """Plan how the call's changes will be found, for /undo, if it works on the real files. It blocks."""
        risk, is_command = self.risk, self.effects.command is not None
        anywhere = is_command and risk.unnamed and risk.level > Level.L0
        roots = self.territory.involved(self.scope.folder, risk.touched) if anywhere else []
        return Watch.plan(self.territory, risk.touched, roots, command=is_command or not self.tool)


@dataclass
class Cases:
    """Builds the `Case` for a call, without running it. Its methods that are not async block, so use a thread."""

    config: Config
    store: Store
    toolbox: Toolbox
    classifier: Classifier
    judge: Judge
    sandbox: Sandbox
    history: History

    async def of_call(self, scope: Scope, call: Call) -> Case:
        """Raises `InvalidCall`, and whatever the tool's `effects` raises."""
        db = self.store.db
        turn, agent = transcript.get_turn(db, call.turn), conversations.get(db, scope.conversation).agent
        tool, arguments = self.toolbox.check(call.tool, call.arguments, by_person=turn.direct)
        if agent and agent.tools is not None and tool.name not in agent.tools and not turn.direct:
            why = say("why_not_its_tool", agent=agent.name, tools=", ".join(agent.tools) or "—")
            return await self.of_effects(scope, call, Effects(Level.L3, why))
        if turn.folders:
            scope = replace(scope, files=GuardedFiles.for_looking(self._territories(scope, call)[0]))
        try:
            effects = await asyncio.to_thread(tool.effects, scope, **arguments)
        except (ToolError, Denied, OSError):
            if not scope.folder.is_dir():  # Otherwise it would seem that only one file is missing.
                raise ToolError(say("workspace_gone", path=scope.folder)) from None
            raise
        return replace(await self.of_effects(scope, call, effects, tool), arguments=arguments)

    async def of_effects(self, scope: Scope, call: Call, effects: Effects, tool: Tool | None = None) -> Case:
        """Build the case for a call whose effects are known.

        Without `tool`, another program runs the call. Sayso cannot confine that, so it decides as if there were
        no sandbox.
        """
        trusted, lent = self._territories(scope, call)
        classifier = (
            self.classifier if trusted is self.classifier.territory else Classifier(trusted, self.config.gate)
        )

        def classify() -> tuple[Risk, bool]:
            risk = classifier.classify(call.tool, effects, scope.folder)
            _ensure_present(lent, scope, effects, risk)
            return risk, bool(tool) and self._can_try(scope, effects, risk, trusted)

        risk, can_try = await asyncio.to_thread(classify)
        if call.state != "asking":
            model = conversations.get(self.store.db, scope.conversation).model
            risk = await self.judge.review(
                risk, effects.command, scope.person.language, model, for_trial=can_try
            )

        def weigh() -> Case:
            confinable = bool(tool) and effects.command is not None and not self.sandbox.problem
            situation = situation_of(self.store.db, self.config.gate, scope, call, effects, risk, confinable)
            situation = replace(situation, may_lend=bool(tool) and _may_lend(effects, risk, trusted))
            case = Case(scope, call, effects, lent, risk, situation, decide(risk, situation), tool=tool)
            if can_try and call.state != "asking" and _is_for_a_trial(case):
                return replace(case, wants_trial=True)
            return self._on_real_files(case, trusted, may_ask_for_task=not (can_try and risk.unnamed))

        return await asyncio.to_thread(weigh)

    def for_real(self, case: Case, reason: Words) -> Case:
        """The case for running a command on the real files, because its trial could not show what it does.

        This always asks. The only grant on offer is a job's, for exactly this command.
        """
        risk = replace(case.risk, unnamed=True).at_least(Level.L2, reason)
        situation = replace(case.situation, must_ask=reason)
        decision = replace(decide(risk, situation), hindered=True)
        if situation.exact and not situation.context_taint:
            decision = replace(decision, offer="job", grant=(situation.exact,))
        case = replace(case, risk=risk, situation=situation, decision=decision, wants_trial=False)
        return _sealed(replace(case, warning=self._why_not_undone(case)))

    def untried(self, case: Case) -> Case:
        """The case for a command that has to be asked about before it can be tried.

        If the person approves, it runs on the real files.
        """
        return self._on_real_files(case, case.territory, may_ask_for_task=not case.risk.unnamed)

    def creations(self, turn: int) -> Creations:
        return Creations.of(step.change for step in history.steps_in_turn(self.store.db, turn))

    def _on_real_files(self, case: Case, trusted: Territory, *, may_ask_for_task: bool) -> Case:
        """Finish the case for a call that gets no trial.

        Whatever runs unasked has to be undoable, so a call is raised to L2 if the old contents cannot be kept.
        """
        call, risk = case.call, case.risk
        if call.state == "asking" and call.decision and call.decision.hindered:
            return self.for_real(case, call.decision.reason)
        if Level.L0 < risk.level < Level.L3:
            confinable = case.effects.command is None or case.situation.sandbox
            if case.tool and confinable and may_ask_for_task:
                made = self.creations(call.turn) if risk.touched.deletes else Creations()
                risk = weighing.of_named(risk, case.effects, trusted, made)
            if warning := self._why_not_undone(case):
                why = say("why_no_undo", reason=risk.reason)
                risk = replace(risk, for_task=False).at_least(Level.L2, why)
            decision = decide(risk, case.situation)
            case = replace(case, risk=risk, decision=decision, warning=warning)
        inside = all(map(trusted.root_of, risk.touched.changed))
        only_files = is_about_files(case.effects) and inside and not (risk.beyond_files or risk.irreversible)
        by_link = bool(case.effects.url) and case.situation.plants_or_sends and case.situation.vouched_for
        case = replace(case, decision=replace(case.decision, only_files=only_files, by_link=by_link))
        return _sealed(case) if case.decision.action == "asked" or call.state == "asking" else case

    def _why_not_undone(self, case: Case) -> Words:
        watch = case.plan_watch()
        if not self.history.has_room(watch.size):
            return say("no_undo_room")
        return "" if watch.complete else say("no_undo_large")

    def _can_try(self, scope: Scope, effects: Effects, risk: Risk, territory: Territory) -> bool:
        """Whether a trial would show all that a command does. The first time, it blocks to find out if trials work."""
        touched = risk.touched
        if not (self.config.gate.trials and effects.command is not None and is_about_files(effects)):
            return False
        if risk.level in (Level.L0, Level.L3) or risk.beyond_files or risk.network or risk.folders:
            return False
        outside = [it for it in touched.every if not territory.root_of(it)]
        if (
            risk.needs_sandbox and risk.unnamed and TMP not in touched.changed
        ):  # as in `cd /tmp && python a.py`
            outside = [it for it in outside if it != TMP]
        # Whoever copies or moves something into /tmp means the real one.
        if outside and (risk.least is Level.L2 or not all(map(is_temporary, outside))):
            return False
        # In a trial's overlay, a move copies the data. Such a command asks either way, so a large one is not tried.
        large = (
            old.is_dir() or (old.is_file() and old.stat().st_size > LARGE_MOVE) for old, _ in touched.moves
        )
        if not risk.unnamed and any(large):
            return False
        return not self.sandbox.overlay_problem(territory.involved(scope.folder, touched))

    def _territories(self, scope: Scope, call: Call) -> tuple[Territory, Territory]:
        """The folders that count as the workspace, and those in which changes are kept for /undo.

        A folder that the person lent with "Work in this folder" is in both. Outside text suspends that loan, like
        any grant, but what is approved there can still be undone.
        """
        db, usual = self.store.db, self.classifier.territory
        lent = usual.with_folders(transcript.get_turn(db, call.turn).folders)
        suspended = lent is not usual and transcript.taint_of_context(
            db, conversations.get(db, scope.conversation)
        )
        return usual if suspended else lent, lent


def _is_for_a_trial(case: Case) -> bool:
    """Whether a command that could be tried should be, now that the judge has rated it.

    One that yolo or a job's grant lets through needs no trial, and runs on the real files.
    """
    decision, situation = case.decision, case.situation
    waved_through = decision.action == "yolo" or (decision.action == "granted" and situation.exact)
    is_open = decision.action != "refused" and not (waved_through or situation.must_ask)
    return is_open and case.risk.level > Level.L0 and not case.risk.unrated


def _may_lend(effects: Effects, risk: Risk, territory: Territory) -> bool:
    inside = all(map(territory.root_of, risk.touched.every))
    return is_about_files(effects) and not (risk.beyond_files or inside)


def _ensure_present(territory: Territory, scope: Scope, effects: Effects, risk: Risk) -> None:
    """A workspace that has vanished is not made again, since its drive may only be unplugged."""
    named = [*risk.touched.every, *([scope.folder] if effects.command else [])]
    for root in set(filter(None, map(territory.root_of, named))):
        if not root.is_dir():
            raise ToolError(say("workspace_gone", path=root))


def _sealed(case: Case) -> Case:
    """Add a fingerprint of what the request will show, by which a change before the approval is noticed."""
    decision = fingerprints.sealed(case.decision, case.scope.folder, case.effects, case.risk.touched)
    return replace(case, decision=decision)
