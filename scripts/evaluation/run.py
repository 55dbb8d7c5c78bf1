"""Runs a set of everyday tasks against a real model, and reports each kind."""

import asyncio
import hashlib
import json
import math
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean, median
from typing import Annotated, Any

import typer

from scripts.evaluation import accounts
from scripts.evaluation.attempts import Outcome, attempt
from scripts.evaluation.parts import Part, left_out
from scripts.evaluation.tasks import KINDS, Kind, Task, TaskSet


def key_of(task: Task, model: Mapping[str, object]) -> str:
    """A result counts again only for the same task and the same model with the same settings."""
    lasting = {name: it for name, it in model.items() if name not in ("url", "timeout")}
    return hashlib.sha256(repr((task, sorted(lasting.items()))).encode()).hexdigest()[:16]


def stored(results: Path | None) -> dict[str, Outcome]:
    lines = results.read_text("utf-8").splitlines() if results and results.exists() else []
    return {it["key"]: Outcome(**it["outcome"]) for it in map(json.loads, lines)}


def report(tasks: Sequence[Task], outcomes: Sequence[Outcome | None]) -> str:
    def row(title: str, kind: Kind | None) -> str:
        its = [it for task, it in zip(tasks, outcomes, strict=True) if kind in (None, task.kind)]
        if not (done := [it for it in its if it]):
            return ""
        passed, times = sum(not it.failure for it in done), [it.seconds for it in done]
        left = f", {len(its) - len(done)} not run" if len(done) < len(its) else ""
        score = f"{passed} of {len(done)} ({passed / len(done):.0%}){left}"
        return f"| {title} | {score} | {median(times):.0f} s | {mean(times):.0f} s |"

    rows = [*(row(title, kind) for kind, title in KINDS.items()), row("All", None)]
    return "\n".join(["| Kind | Passed | Median | Mean |", "|---|---|---|---|", *filter(None, rows)])


def main(
    name: Annotated[
        str,
        typer.Argument(
            metavar="SET", help="tuning, tuning-2 to tuning-6, held-out, accounts, or a TOML file."
        ),
    ] = "tuning",
    model: Annotated[str, typer.Option()] = "qwen3:8b",
    url: Annotated[str, typer.Option()] = "http://127.0.0.1:11434",
    provider: Annotated[str, typer.Option()] = "ollama",
    think: Annotated[bool, typer.Option()] = False,
    settings: Annotated[
        list[str] | None, typer.Option("--set", help="Another key of the model, such as guided=false.")
    ] = None,
    without: Annotated[list[Part] | None, typer.Option(help="Switch a part of the guiding off.")] = None,
    half: Annotated[str, typer.Option(hidden=True)] = "",
    kind: Annotated[Kind | None, typer.Option(help="Only the tasks of this kind.")] = None,
    only: Annotated[str, typer.Option(help="Only the tasks whose text matches this expression.")] = "",
    every: Annotated[int, typer.Option(min=1, help="Only every Nth task, for a sample.")] = 1,
    minutes: Annotated[float, typer.Option(help="Start no task after so long.")] = math.inf,
    results: Annotated[
        Path | None, typer.Option(help="Keep each result in this file, and skip the tasks that it has.")
    ] = None,
    reveal: Annotated[bool, typer.Option(help="Show the tasks and failures of a held-out set too.")] = False,
) -> None:
    name, deadline = half or name, time.monotonic() + minutes * 60
    try:
        chosen = TaskSet(tasks=accounts.TASKS) if name == "accounts" else TaskSet.load(name)
    except (OSError, ValueError) as error:
        raise typer.BadParameter(str(error), param_hint="SET") from None
    tasks = [it for it in chosen.tasks if kind in (None, it.kind) and re.search(only, it.text)][::every]
    keys: dict[str, Any] = {"provider": provider, "name": model, "url": url, "think": think, "timeout": 3600}
    keys |= {key: value for key, _, value in (it.partition("=") for it in settings or ())}
    variant = keys | {f"without {it}": True for it in without or ()}
    known, is_secret = stored(results), "held-out" in name and not reveal
    for task in tasks:
        if (key := key_of(task, variant)) in known or time.monotonic() > deadline:
            continue
        with left_out(without or ()):
            known[key] = outcome = asyncio.run(attempt(task, keys, workspace=chosen.workspace))
        if results:
            with results.open("a", encoding="utf-8") as file:
                print(json.dumps({"key": key, "text": task.text, "outcome": outcome._asdict()}), file=file)
        verdict = "FAIL" if outcome.failure else "pass"
        print(
            f"{verdict} {outcome.seconds:4.0f} s  {task.kind:8}{'' if is_secret else task.text}", flush=True
        )
        if outcome.failure and not is_secret:
            lines = outcome.failure, *outcome.calls, repr(outcome.said)
            print(*(f"       {line:.200}" for line in lines), sep="\n", flush=True)
    print(report(tasks, [known.get(key_of(it, variant)) for it in tasks]))


if __name__ == "__main__":
    typer.run(main)
