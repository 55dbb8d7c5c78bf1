"""A mission's steps: what is ready, what is allowed, and what a decision makes of them. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from sayso.config.schema import MissionSettings
from sayso.missions.decisions import Action, Complete, Execute, Modify, Retry, Skip, Spawn
from sayso.store.missions import Progress, Step

DECIDED_RETRIES = 2  # beyond a step's own


@dataclass(frozen=True)
class Graph:
    steps: Sequence[Step]
    progress: Progress
    limits: MissionSettings
    agents: Collection[str] = ()

    @cached_property
    def by_id(self) -> dict[str, Step]:
        return {step.id: step for step in self.steps}

    @cached_property
    def ready(self) -> list[Step]:
        settled = {step.id for step in self.steps if step.state in ("done", "skipped")}
        return [
            step for step in self.steps if step.state == "pending" and settled.issuperset(step.depends_on)
        ]

    @cached_property
    def running(self) -> list[Step]:
        return [step for step in self.steps if step.state == "running"]

    @cached_property
    def failed(self) -> list[Step]:
        return [step for step in self.steps if step.state == "failed"]

    @property
    def startable(self) -> list[Step]:
        return self.ready[: max(self.limits.concurrency - len(self.running), 0)]

    @property
    def has_a_choice(self) -> bool:
        """After a failure, and after an agent's result as soon as something can be done about it."""
        wanted = self.limits.decide == "always" or any(step.unreviewed for step in self.steps)
        mending = any(step.added for step in self.running)  # A failure is weighed again once that is done.
        return (bool(self.failed) and not mending) or (wanted and bool(self.startable or not self.running))

    @property
    def succeeded(self) -> bool:
        return not any(step.error for step in self.steps)

    def objection(self, action: Action) -> str | None:
        """Why the model may not do this."""
        if isinstance(action, Complete):
            return f"Step {self.running[0].id} is still running." if self.running else None
        if isinstance(action, Spawn):
            return self._objection_to_spawning(action)
        if not (step := self.by_id.get(action.agent_id)):
            return f"There is no step {action.agent_id!r}."
        if isinstance(action, Execute):
            if step not in self.ready:
                return f"Step {step.id} is not ready: it is {step.state}, or waits for another step."
            at_limit = f"{self.limits.concurrency} steps are running, which is the limit."
            return None if self.startable else at_limit
        if step.state not in (("failed",) if isinstance(action, Retry) else ("pending", "failed")):
            return f"Step {step.id} is {step.state}, so {action.action} does not apply to it."
        if not isinstance(action, Skip) and step.refused:
            return f"Step {step.id} was denied or refused. Skip it, or complete."
        if not isinstance(action, Skip) and step.attempts > step.retries + DECIDED_RETRIES:
            return f"Step {step.id} has had all of its {step.attempts} attempts."
        return None

    def reviewed(self) -> list[Step]:
        return [replace(step, unreviewed=False) if step.unreviewed else step for step in self.steps]

    def after(self, action: Action) -> list[Step]:
        """The steps once a legal decision is applied. Starting a step is left to the caller."""
        taint = max((step.taint for step in self.steps), default=0)  # The model has seen every result.
        steps = self.reviewed()
        match action:
            case Complete():
                return [_given_up(step) if step.state == "pending" else step for step in steps]
            case Spawn():
                name = next(it for number in count(1) if (it := f"added-{number}") not in self.by_id)
                new = Step(name, action.task, tuple(action.depends_on), action.run or None, action.agent)
                return [*steps, replace(new, added=True, taint=taint)]
            case Execute():
                return steps
        return [_changed(step, action, taint) if step.id == action.agent_id else step for step in steps]

    def _objection_to_spawning(self, action: Spawn) -> str | None:
        if self.progress.added >= self.limits.max_added_steps:
            return f"No more than {self.limits.max_added_steps} steps may be added."
        if unknown := [name for name in action.depends_on if name not in self.by_id]:
            return f"There is no step {unknown[0]!r} to depend on."
        if action.agent and action.agent not in self.agents:
            return f"There is no agent {action.agent!r}. There are: {', '.join(self.agents)}."
        return None


def _given_up(step: Step) -> Step:
    return replace(step, state="skipped", why=step.why or "dropped")


def _changed(step: Step, action: Skip | Retry | Modify, taint: int) -> Step:
    if isinstance(action, Skip):
        return _given_up(step)
    if isinstance(action, Retry):
        return replace(step, state="pending", refused=False)
    params = dict(action.params)
    task = str(params.pop("task", None) or step.task)
    run = params.pop("run", None) or params.pop("command", None) or step.run
    return replace(
        step, state="pending", task=task, run=run and str(run), params={**step.params, **params}, taint=taint
    )
