"""Lays a mission's steps out in columns, each step to the right of all that it waits for. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from statistics import fmean
from typing import NamedTuple

from sayso import StepView

Needs = dict[str, list[str]]
"""For each step, the steps that feed it."""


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
    rows = _rows(_occupants(needs, column))
    spots = {step: Spot(column[step], rows[column[step]][step]) for step in needs}

    def edge(source: str, target: str) -> Edge:
        lane = (Spot(at, rows[at][source]) for at in range(column[source], column[target]))
        return Edge(source, target, (*lane, spots[target]))

    edges = tuple(edge(source, step) for step, sources in needs.items() for source in sources)
    return Graph(spots, edges, len(rows), max(map(len, rows), default=0))


def _occupants(needs: Needs, column: Mapping[str, int]) -> list[Needs]:
    """A column holds its own steps, and a lane for each earlier step whose edges pass through it."""
    columns: list[Needs] = [{} for _ in set(column.values())]
    for step, sources in needs.items():
        columns[column[step]][step] = sources
        for source in sources:
            for between in range(column[source] + 1, column[step]):
                columns[between][source] = [source]
    return columns


def _rows(columns: Sequence[Needs]) -> list[dict[str, float]]:
    """Each column is centred, and sorted by the mean row of what feeds it, so that few edges cross."""
    height = max(map(len, columns), default=0)
    rows: list[dict[str, float]] = []
    for occupants in columns:
        pull = {name: fmean(rows[-1][it] for it in fed) if fed else 0 for name, fed in occupants.items()}
        top = (height - len(pull)) / 2
        rows.append({name: top + place for place, name in enumerate(sorted(pull, key=pull.__getitem__))})
    return rows
