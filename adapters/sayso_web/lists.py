"""What a command lists for the page's person, such as their changes or memories, in their language."""

from dataclasses import dataclass, replace

from pydantic import BaseModel, Field

from sayso import Address, Host, Item, ItemAction, render
from sayso_web.approval import Line, diff_lines


class Wanted(BaseModel, frozen=True):
    """The page's request for one command's list."""

    command: str
    limit: int = Field(20, ge=1, le=100_000)


@dataclass(frozen=True)
class Shown:
    """One item of a list, as the page shows it."""

    id: str
    title: str
    notes: list[str]
    mark: str
    time: float | None
    diff: list[Line]
    output: str
    actions: list[ItemAction]


@dataclass(frozen=True)
class Listing:
    shown: list[Shown]
    has_more: bool


def listing(host: Host, address: Address, language: str, wanted: Wanted) -> Listing:
    found = host.items(address, wanted.command, limit=wanted.limit + 1)
    return Listing([_shown(it, language) for it in found[: wanted.limit]], len(found) > wanted.limit)


def _shown(item: Item, language: str) -> Shown:
    return Shown(
        item.id,
        render(item.title, language),
        [render(it, language) for it in item.notes],
        render(item.mark, language),
        item.time,
        list(diff_lines(item.diff)) if item.diff else [],
        item.output,
        [replace(it, label=render(it.label, language)) for it in item.actions],
    )
