"""What the model is told about a mission before it decides. Pure, and small however large the graph is."""

from collections import Counter
from collections.abc import Callable, Sequence

from sayso.missions.graph import DECIDED_RETRIES, Graph
from sayso.models import estimate_tokens
from sayso.screening import enclose
from sayso.store.missions import Mission, Step

MOST_TOKENS = 1900
LAST_DECISIONS = 5


def observe(mission: Mission, graph: Graph, now: float) -> str:
    """Each try shows half as much as the one before. The first fits unless the texts are in a costly script."""
    counts = Counter[str](step.state for step in graph.steps)
    tries = (_observation(mission, graph, counts, now, 1 / shrink) for shrink in (1, 2, 4, 16))
    return next(
        text for index, text in enumerate(tries) if index == 3 or estimate_tokens(text) <= MOST_TOKENS
    )


def _observation(mission: Mission, graph: Graph, counts: Counter[str], now: float, scale: float) -> str:
    limits, progress = graph.limits, graph.progress

    def cut(text: str, length: int, *, tail: bool = False) -> str:
        length = max(int(length * scale), 12)
        kept = " ".join((text[-length:] if tail else text[:length]).split())
        return kept if len(text) <= length else f"…{kept}" if tail else f"{kept}…"

    def named(step: Step) -> str:
        return f"- {cut(step.id, 40)}: {cut(step.task, 80)}" + (
            f" (run: {cut(step.run, 80)})" if step.run else ""
        )

    def failed(step: Step) -> str:
        tries = (
            f"attempt {step.attempts} of {step.retries + DECIDED_RETRIES + 1}"
            + ", denied or refused" * step.refused
        )
        return f"{named(step)}, {tries}\n{enclose('tool_output', cut(step.error, 300, tail=True))}"

    def finished(step: Step) -> str:
        return f"{named(step)}\n{enclose('model_response', cut(step.result, 300))}"

    def section(title: str, steps: Sequence[Step], line: Callable[[Step], str], most: int) -> str:
        shown = steps[: max(int(most * scale), 1)]
        rest = [f"({len(steps) - len(shown)} more left out)"] if len(steps) > len(shown) else []
        return (
            "\n".join([f"{title} ({len(steps)}):", *map(line, shown), *rest]) if steps else f"{title}: none"
        )

    settled = counts["done"] + counts["skipped"]
    return "\n".join(
        [
            f"Objective: {cut(mission.title, 200)}",
            f"Mission {mission.id}, {mission.state}, {now - progress.started_at:.0f} s elapsed",
            f"Progress: {settled} of {len(graph.steps)} steps ({counts['done']} done, {counts['skipped']} skipped); "
            f"{counts['pending'] - len(graph.ready)} wait for other steps and are left out",
            section("Ready", graph.ready, named, 8),
            section("Running", graph.running, named, 4),
            section("Failed", graph.failed, failed, 3),
            section("New results", [step for step in graph.steps if step.unreviewed], finished, 3),
            "Last decisions:"
            + ("".join(f"\n- {cut(it, 100)}" for it in progress.decisions[-LAST_DECISIONS:]) or " none"),
            f"Limits: {len(graph.running)} of {limits.concurrency} steps at once, "
            f"decision {progress.iterations + 1} of "
            f"{limits.max_iterations}, {progress.tokens} of {limits.token_budget} tokens, "
            f"{progress.added} of {limits.max_added_steps} added steps",
            f"Weigh next: {_advice(graph)}",
        ]
    )


def _advice(graph: Graph) -> str:
    if graph.failed:
        return (
            "a step failed. Would it work again (retry) or changed (modify_params), "
            "can the rest do without it (skip_agent), or is this the end (complete)?"
        )
    if graph.ready:
        return "is the plan still right? Then execute_agent on a ready step."
    return "no step is left. If the objective is met, complete."
