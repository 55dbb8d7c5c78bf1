"""A plan as it was read, and the checks that are the same in every format."""

from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from sayso.api.wording import Words
from sayso.store.missions import Step
from sayso.wording import say

LARGEST = 1024 * 1024
MOST_STEPS = 1000

Format = Literal["yaml", "markdown", "markdown_frontmatter"]


@dataclass(frozen=True)
class Written:
    """A step with its line. Without `depends_on`, it follows the step before."""

    line: int
    step: Step
    depends_on: tuple[str, ...] | None = None


@dataclass
class Plan:
    format: Format
    content: str
    title: str = ""
    written: list[Written] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    errors: list[Words] = field(default_factory=list)
    warnings: list[Words] = field(default_factory=list)

    @property
    def can_run(self) -> bool:
        return bool(self.steps) and not self.errors

    def fail(self, line: int, key: str, /, **values: object) -> None:
        self.errors.append(say("at_line", line=line, problem=say(key, **values)))

    def warn(self, line: int, problem: Words) -> None:
        self.warnings.append(say("at_line", line=line, problem=problem))


def link(plan: Plan, first_line: int) -> Plan:
    """Give each step its id and dependencies, and find what is wrong with the graph."""
    if not plan.title:
        plan.fail(first_line, "plan_no_title")
    if len(plan.written) > MOST_STEPS:
        plan.fail(plan.written[MOST_STEPS].line, "plan_too_many_steps", limit=MOST_STEPS)
        return plan
    named, lines = {it.step.id for it in plan.written}, dict[str, int]()
    for number, it in enumerate(plan.written, 1):
        name = it.step.id or (str(number) if str(number) not in named else f"step-{number}")
        if name in lines:
            plan.fail(it.line, "plan_duplicate_id", id=name, first=lines[name])
        if not it.step.task:
            plan.fail(it.line, "plan_no_task")
        lines.setdefault(name, it.line)
        before = tuple(step.id for step in plan.steps[-1:] if step.id != name)
        plan.steps.append(
            replace(it.step, id=name, depends_on=before if it.depends_on is None else it.depends_on)
        )
    for it, step in zip(plan.written, plan.steps, strict=True):
        for unknown in (name for name in step.depends_on if name not in lines):
            plan.fail(it.line, "plan_unknown_dependency", id=step.id, dependency=unknown)
    _find_cycles(plan, lines)
    if not plan.steps and not plan.errors:
        plan.warnings.append(say("plan_no_steps"))
    return plan


def _find_cycles(plan: Plan, lines: dict[str, int]) -> None:
    graph = {step.id: step.depends_on for step in reversed(plan.steps)}
    for _ in range(20):
        try:
            return TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycle = error.args[1][:0:-1]
            start = min(range(len(cycle)), key=lambda index: lines[cycle[index]])
            cycle = [*cycle[start:], *cycle[: start + 1]]
            plan.fail(lines[cycle[0]], "plan_cycle", cycle=" → ".join(cycle))
            graph[cycle[0]] = ()
    return None
