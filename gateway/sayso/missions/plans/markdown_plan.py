"""Markdown plans: the steps are a numbered list, a checklist or the subheadings."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from textwrap import dedent

from markdown_it import MarkdownIt

from sayso.missions.plans.plan import Written
from sayso.store.missions import Step

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[([ xX])\]\s+)?")
_STEPS_HEADING = re.compile(
    r"\W*(?:\d+\W+)?(?:(?:next|the|action|implementation|nächste) )?"
    r"(?:steps|schritte|tasks|aufgaben|to-?dos?|checklist\w*|plan|ablauf|vorgehen)\W*",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"\W*(?:\d+\W+)?(?:overview|summary|goals?|objectives?|context|background|notes?|risks?|prerequisites|assumptions"
    r"|überblick|zusammenfassung|ziele?|kontext|hintergrund|hinweise|notizen|risiken|voraussetzungen)\W*",
    re.IGNORECASE,
)
_NUMBERED_HEADING = re.compile(r"\W*(?:(?:step|schritt|phase)\s+)?\d+\b", re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    line: int
    end: int
    level: int
    text: str


@dataclass(frozen=True)
class Item:
    line: int
    end: int
    numbered: bool
    section: str
    list_start: int


@dataclass
class Outline:
    """The top-level blocks of a document. Lines count from 0."""

    lines: list[str]
    headings: list[Heading] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    fences: list[tuple[int, str, str]] = field(default_factory=list)
    """The line, language and content of each."""


def outline(text: str) -> Outline:
    found, tokens = Outline(text.split("\n")), _BLOCKS.parse(text)
    list_start = 0
    for index, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "heading_open" and token.level == 0:
            found.headings.append(
                Heading(start, end, int(token.tag[1]), tokens[index + 1].content.strip("* "))
            )
        elif token.type.endswith("_list_open") and token.level == 0:
            list_start = start
        elif token.type == "list_item_open" and token.level == 1:
            section = found.headings[-1].text if found.headings else ""
            found.items.append(Item(start, end, token.markup in ".)", section, list_start))
        elif token.type == "fence" and token.level == 0:
            found.fences.append((start, token.info.strip().lower(), token.content))
    return found


def steps_in(document: Outline, offset: int, *, titled: bool) -> list[Written]:
    """With `titled`, the title stands in the front matter, so that the first heading may be a step."""
    headings = document.headings
    below = headings if titled and headings and headings[0].level > 1 else headings[1:]
    asides = {it.text for it in below if _ASIDE.fullmatch(it.text)}
    items = [it for it in document.items if it.section not in asides]
    section = next((it for it in below if _STEPS_HEADING.fullmatch(it.text)), None)
    if section:
        end = next(
            (it.line for it in below if it.line > section.line and it.level <= section.level),
            len(document.lines),
        )
        if any(section.line < line < end for line in [it.line for it in below] + [it.line for it in items]):
            below = [it for it in below if section.line < it.line < end]
            items = [it for it in items if section.line < it.line < end]
    chosen = [it for it in below if it.text not in asides]
    numbered = [it for it in chosen if _NUMBERED_HEADING.match(it.text)]
    listed = [it for it in items if it.numbered] or [it for it in items if _box(document, it)]
    if not listed and not chosen and (section or _is_introduced(document, items)):
        listed = [it for it in items if it.list_start == items[0].list_start]
    with_lists = {it.section for it in listed}
    only_details = len(chosen) > 1 and with_lists < {it.text for it in chosen}  # of some steps
    if listed and len(numbered) < 2 and not only_details:
        return [_from_item(document, item, offset) for item in listed]
    chosen = numbered if len(numbered) > 1 else chosen
    level = min((it.level for it in chosen), default=0)
    ends = [it.line for it in headings if it.level <= level] + [len(document.lines)]
    following = dict(pairwise(ends))
    return [
        Written(
            offset + it.line + 1,
            Step("", "\n".join([it.text, *document.lines[it.end : following[it.line]]]).strip()),
        )
        for it in chosen
        if it.level == level
    ]


def _is_introduced(document: Outline, items: list[Item]) -> bool:
    """A plain list counts after a line that says `Steps:`."""
    before = [line for line in document.lines[: items[0].line] if line.strip()] if items else []
    return bool(before and _STEPS_HEADING.fullmatch(before[-1]))


def _box(document: Outline, item: Item) -> str:
    marker = _MARKER.match(document.lines[item.line])
    return (marker and marker[1]) or ""


def _from_item(document: Outline, item: Item, offset: int) -> Written:
    """A box that is ticked already is skipped."""
    first, *rest = document.lines[item.line : item.end]
    marker = _MARKER.match(first + " ")
    task = f"{first[marker.end() if marker else 0 :]}\n{dedent(chr(10).join(rest))}".strip()
    return Written(
        offset + item.line + 1, Step("", task, state="skipped" if _box(document, item).strip() else "pending")
    )
