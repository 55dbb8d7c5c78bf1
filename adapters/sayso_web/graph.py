"""Lays a mission's steps out in columns, each step to the right of all that it waits for. Pure."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from statistics import fmean
from typing import NamedTuple

from sayso import StepView


class Spot(NamedTuple):
    column: int
    row: float


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    path: tuple[Spot, ...]
    """A spot in each column that it touches. Those between its ends hold no step."""


@dataclass(frozen=True)
class Graph:
    spots: Mapping[str, Spot]
    edges: tuple[Edge, ...]
    columns: int
    rows: int


def lay_out(steps: Sequence[StepView]) -> Graph:
    known = {step.id for step in steps}
    needs = {step.id: [it for it in dict.fromkeys(step.depends_on) if it in known] for step in steps}
    column: dict[str, int] = {}
    for step in TopologicalSorter(needs).static_order():
        column[step] = max((column[it] + 1 for it in needs[step]), default=0)

    # A column holds its own steps, and a lane for each earlier step whose edges pass through it.
    feeders: dict[int, dict[str, list[str]]] = defaultdict(dict)
    for step, sources in needs.items():
        feeders[column[step]][step] = sources
        for source in sources:
            for between in range(column[source] + 1, column[step]):
                feeders[between][source] = [source]

    height = max(map(len, feeders.values()), default=0)
    rows: list[dict[str, float]] = []
    for index in range(len(feeders)):
        pull = {it: fmean(rows[-1][it] for it in fed) if fed else 0 for it, fed in feeders[index].items()}
        top = (height - len(pull)) / 2
        rows.append({it: top + place for place, it in enumerate(sorted(pull, key=pull.__getitem__))})

    spots = {step: Spot(column[step], rows[column[step]][step]) for step in needs}
    edges = tuple(
        Edge(it, step, (*(Spot(at, rows[at][it]) for at in range(column[it], column[step])), spots[step]))
        for step, sources in needs.items()
        for it in sources
    )
    return Graph(spots, edges, len(rows), height)
