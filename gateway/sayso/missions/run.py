"""One mission within one transaction: load it, move it on, save it."""

import time
from collections.abc import Mapping
from dataclasses import replace

from sayso.agent import account
from sayso.api.commands import Agent
from sayso.api.models import ToolCall
from sayso.api.requests import Request
from sayso.api.wording import Words, render
from sayso.config.schema import MissionSettings
from sayso.gate.output import shorten
from sayso.missions import agents, questions, reports
from sayso.missions.decider import Advice
from sayso.missions.decisions import Action, Complete, Decision, Retry, Skip, Spawn, describe
from sayso.missions.graph import Graph
from sayso.missions.views import view_of
from sayso.screening import enclose, visible
from sayso.store import Db, conversations, erasing, history, inbox, missions, outbox, requests, transcript
from sayso.store.missions import Mission, Question, State, Step
from sayso.store.transcript import Call, Turn
from sayso.wording import say
from sayso.workspace.paths import Territory
from sayso.workspace.totals import net

SURE_ENOUGH = 0.5
KEPT_DECISIONS = 20
MOST_CHANGED = 20
SHELL = "shell_exec"


class Run:
    """Use it with `with`, which saves what has changed and updates the live message."""

    def __init__(
        self,
        db: Db,
        mission: Mission,
        limits: MissionSettings,
        profiles: Mapping[str, Agent],
        lifetime: float,
        territory: Territory,
    ) -> None:
        self._db = db
        self._mission = mission
        self._limits = limits
        self._profiles = profiles
        self._lifetime = lifetime
        self._territory = territory
        self._conversation = conversations.get(db, mission.conversation)
        self._loaded = missions.steps_of(db, mission.id)
        self.steps = list(self._loaded)
        self.state: State = mission.state
        self.progress = mission.progress
        self._closing: Words = ""

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error:
            return
        db, before, here = self._db, self._mission, self._conversation
        closing = self._closing_if_due()
        mission = before.model_copy(update={"state": self.state, "progress": self.progress})
        if (mission, self.steps) == (before, self._loaded):
            return
        missions.save_steps(db, mission.id, self._loaded, self.steps)
        missions.save(db, mission, self.state, self.progress)
        view = view_of(mission, self.steps, here.address)
        if self.progress.started_at and view != view_of(before, self._loaded, here.address):
            live = reports.progress(view, here.language)
            outbox.tell(db, here, live, kind="live", subject=f"mission:{mission.id}", taint=self._taint)
        if closing is not None:
            summary = reports.summary(view, self.steps, closing, here.language)
            self._tell(summary)
            self._let_origin_know("This mission has ended.", summary)

    def _closing_if_due(self) -> str | None:
        """Why it ended, if the summary is due now. That waits until stopped steps have recorded what they did."""
        if self.state in missions.UNFINISHED:
            return None
        self.steps = [replace(it, state="skipped") if it.state == "pending" else it for it in self.steps]
        closing = self.progress.closing
        if self._mission.state in missions.UNFINISHED and self.progress.started_at:
            closing = render(self._closing, self._conversation.language)
        waits = bool(self.graph.running)
        self.progress = replace(self.progress, closing=closing if waits else None)
        return None if waits else closing

    @property
    def graph(self) -> Graph:
        return Graph(self.steps, self.progress, self._limits, self._profiles)

    def advance(self) -> bool:
        """Take in results and answers, and start what is ready. True if the model now has to decide."""
        self._collect()
        self._take_answer()
        if self.state == "paused" and all(it.state in ("done", "skipped") for it in self.steps):
            self._finish()
        if self.state != "running":
            return False
        graph, asking = self.graph, self.progress.question
        if self.progress.tokens >= self._limits.token_budget:
            self._end_when_idle(say("mission_over_budget", limit=self._limits.token_budget))
        elif graph.has_a_choice and not asking and self.progress.iterations >= self._limits.max_iterations:
            self._end_when_idle(say("mission_over_iterations", limit=self._limits.max_iterations))
        elif graph.has_a_choice and not asking:
            return True
        elif not asking or (asking.step and self._limits.decide != "always"):
            self._start_ready()
        return False

    def follow(self, advice: Advice) -> None:
        """Act on the model's decision, or hand the choice to the person."""
        if advice.notice:
            self._tell(advice.notice)
        spent = self._limits.token_budget if advice.over_budget else self.progress.tokens + advice.tokens
        self.progress = replace(
            self.progress, tokens=spent, iterations=self.progress.iterations + (not advice.over_budget)
        )
        if self.state != "running" or advice.over_budget:
            return
        if advice.action and advice.action.confidence >= SURE_ENOUGH:
            self._apply(advice.action, "")
        else:
            self._ask_person(advice)

    def propose(self) -> None:
        self._ask(questions.whether_to_run(self._mission, self.steps, self._conversation.language))

    def begin(self) -> None:
        self.state, self.progress = "running", replace(self.progress, started_at=time.time())
        self._tell(
            say("mission_started", id=self._mission.id, title=self._mission.title, count=len(self.steps))
        )

    def cancel(self) -> None:
        requests.close_in(self._db, self._conversation.id, "withdrawn")
        self._collect()
        for step in self.graph.running:
            erasing.end_work_in(self._db, self._conversation.address, self._name(step))
            if not transcript.turn_of_errand(self._db, self._key(step)):
                self.steps[self.steps.index(step)] = replace(step, state="skipped")
        self.state, self.progress = "cancelled", replace(self.progress, question=None)

    def _collect(self) -> None:
        db, language = self._db, self._conversation.language
        for index, step in enumerate(self.steps):
            if step.state != "running":
                continue
            turn = transcript.turn_of_errand(db, self._key(step))
            if not turn:
                if not inbox.is_waiting(db, self._key(step)):  # It was set aside, or dropped.
                    lost = render(say("step_lost"), language)
                    self.steps[index] = replace(step, state="failed", error=lost, waiting=False)
            elif turn.state == "open":
                if step.waiting != bool(requests.open_in(db, turn.conversation)):
                    self.steps[index] = replace(step, waiting=not step.waiting)
            else:
                self.steps[index] = self._after(step, turn)
                self.progress = replace(self.progress, tokens=self.progress.tokens + turn.tokens)
                if turn.state == "stopped":
                    self._pause()

    def _after(self, step: Step, turn: Turn) -> Step:
        """The step once the turn of its attempt has ended."""
        calls = transcript.calls_of(self._db, turn.id)
        step = replace(
            step,
            waiting=False,
            notices=self._notices(step, calls),
            changed=self._changed(step, turn),
            taint=max(step.taint, transcript.taint_of_turn(self._db, turn.id)),
        )
        if turn.state == "done":
            return replace(step, state="done", result=turn.answer, error="", unreviewed=not step.run)
        error = turn.answer or render(say("stopped"), self._conversation.language)
        if turn.state == "stopped":
            if turn.direct and all(it.outcome in ("skipped", "withdrawn") for it in calls):
                return replace(step, state="pending")  # Its command never began.
            return replace(step, state="pending", error=error, why="stopped")
        outcomes = {it.outcome for it in calls}
        if denied := outcomes & {"denied", "refused", "expired"}:
            why = "expired" if denied == {"expired"} else step.why
            return replace(step, state="failed", error=error, refused=True, why=why)
        return replace(step, state="pending" if step.attempts <= step.retries else "failed", error=error)

    def _changed(self, step: Step, turn: Turn) -> tuple[str, ...]:
        made = account.files_among(net(it.change for it in history.steps_in_turn(self._db, turn.id)))
        names = (visible(self._territory.show(it.path)) for it in made[:MOST_CHANGED])
        return tuple(dict.fromkeys([*step.changed, *names]))[:MOST_CHANGED]

    def _take_answer(self) -> None:
        asked = self.progress.question
        request = asked and requests.get(self._db, asked.code)
        if not asked or (request and request.state == "open"):
            return
        self.progress = replace(self.progress, question=None)
        choice = request.choice if request else ""
        if choice == "run":
            self.begin()
        elif self.state == "proposed":
            self.cancel()
            if choice == "change" and self._conversation.parent:
                conversations.set_mode(self._db, self._conversation.parent, "plan")
                self._let_origin_know(
                    "The user wants changes to this plan.",
                    f"{self._mission.title}\n{reports.outline(self.steps)}",
                )
        elif choice == "stop":
            self.cancel()
            self.state, self._closing = "failed", say("mission_ended_by_you")
        elif not choice:
            self._pause()
        else:
            self._carry_out(choice, asked)

    def _carry_out(self, choice: str, asked: Question) -> None:
        common = {"reasoning": "the user's choice", "confidence": 1, "agent_id": asked.step}
        if choice == "continue":
            self.steps = self.graph.reviewed()
            self._start_ready()
        elif choice in ("retry", "skip"):
            kind, name = (Retry, "retry") if choice == "retry" else (Skip, "skip_agent")
            self._apply(kind.model_validate({"action": name, **common}), " (by the user)")
        elif not self.graph.objection(action := Decision.model_validate_json(asked.proposal).root):
            self._apply(action, " (accepted by the user)")

    def _apply(self, action: Action, remark: str) -> None:
        self.steps = self.graph.after(action)
        decisions = (*self.progress.decisions, describe(action) + remark)[-KEPT_DECISIONS:]
        self.progress = replace(
            self.progress, decisions=decisions, added=self.progress.added + isinstance(action, Spawn)
        )
        if isinstance(action, Complete):
            self._finish()
        elif self.state == "running" and not isinstance(action, Skip):
            named = self.steps[-1].id if isinstance(action, Spawn) else action.agent_id
            if self.graph.startable and self.graph.by_id[named] in self.graph.ready:
                self._start(self.graph.by_id[named])

    def _ask_person(self, advice: Advice) -> None:
        failed = next(iter(self.graph.failed), None)
        card = questions.how_to_go_on(self._mission, failed, advice, self._conversation.language)
        self._ask(card, failed.id if failed else "", advice.action.model_dump_json() if advice.action else "")

    def _ask(self, card: Request, step: str = "", proposal: str = "") -> None:
        code = requests.ask(self._db, self._conversation, "mission", card, self._lifetime)
        self.progress = replace(self.progress, question=Question(code, step, proposal))

    def _start_ready(self) -> None:
        if self.state != "running":
            return
        for step in self.graph.startable:
            self._start(step)
        if not self.graph.running and not self.progress.question:
            self._finish()

    def _start(self, step: Step) -> None:
        started = replace(step, state="running", attempts=step.attempts + 1, why="")
        earlier = [it for it in self.steps if it.id in step.depends_on]
        taint = max(self._mission.taint, step.taint, *(it.taint for it in earlier if not step.run))
        title = self._mission.title
        task = ToolCall(SHELL, {"command": step.run}) if step.run else agents.task_for(title, step, earlier)
        share = max((self._limits.token_budget - self.progress.tokens) // self._limits.concurrency, 1)
        profile = self._profiles.get(step.agent or "", agents.GENERAL)
        profile = replace(profile, prompt=f"{profile.prompt}\n{agents.RULES}")
        conversation = conversations.branch(self._db, self._conversation, self._name(step), profile)
        errand = inbox.Errand(
            task, taint, quiet=True, budget=share, model=step.model or self._conversation.model
        )
        inbox.add_errand(self._db, self._key(started), conversation, errand)
        self.steps[self.steps.index(step)] = started

    def _end_when_idle(self, why: Words) -> None:
        graph = self.graph
        if not graph.running:
            self._finish()
            if graph.ready or graph.failed:
                self.state, self._closing = "failed", why

    def _finish(self) -> None:
        requests.close_in(self._db, self._conversation.id, "withdrawn")
        self.state = "succeeded" if self.graph.succeeded else "failed"
        self.progress = replace(self.progress, question=None)

    def _pause(self) -> None:
        if self.state == "running":
            self.state = "paused"
            self._tell(say("mission_paused", id=self._mission.id))

    def _notices(self, step: Step, calls: list[Call]) -> str:
        return "\n".join(
            filter(None, [step.notices, *account.notice_lines(calls, self._conversation.language)])
        )

    def _let_origin_know(self, news: str, text: str) -> None:
        """So that the person can ask about it there."""
        if origin := self._conversation.parent:
            transcript.add_note(
                self._db,
                origin,
                f"[Sayso] {news}\n{enclose('tool_output', shorten(text, 4000))}",
                self._taint,
            )

    def _tell(self, words: Words) -> None:
        outbox.tell(self._db, self._conversation, words, taint=self._taint)

    @property
    def _taint(self) -> int:
        return max(self._mission.taint, *(step.taint for step in self.steps))

    def _name(self, step: Step) -> str:
        return f"{self._conversation.name}/{step.id}"

    def _key(self, step: Step) -> str:
        return f"{self._name(step)}/{step.attempts}"
