"""Unfolds one part of a request into its wishes: a sum that has to come first, or one for each line or file. Pure."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from sayso.agent import clauses, matching, spelling
from sayso.agent.clauses import Clause
from sayso.agent.guidebook import rule
from sayso.agent.progress import Progress


@dataclass(frozen=True)
class Wish:
    """One thing to be done, which one call fulfils."""

    words: str
    """As the person wrote them."""
    tools: Sequence[str]
    """Those that can fulfil it, the likeliest first."""
    kind: str = ""
    """The table says what each kind means."""
    first: Sequence[str] = ()
    """The tools that may have to prepare it."""
    alone: bool = False
    """It is only implied, and gives way to any wish that is spelled out."""
    tip: str = ""
    lines: Sequence[str] = ()
    """The lines of a file among which is the one that it is about."""

    def repeats(self, other: "Wish") -> bool:
        """As the second clause of "work it out, what is the total" does."""
        is_once_enough = (
            self.tools[0] in ("calculate", "remember")
            or (self.lines and self.lines == other.lines)
            or (self.kind == "send" and re.search(rule("pronoun"), self.words.lower()))
        )
        return self.tools == other.tools and bool(is_once_enough)


@dataclass(frozen=True)
class Unfolding:
    """Goes by the whole request, and by the files that came along with it."""

    progress: Progress
    offered: Collection[str]
    clauses: Sequence[Clause]
    known: Collection[Clause]
    """The clauses that are questions, or fit an entry of the table."""

    def wishes_in(self, row: Sequence[Clause], entry: Mapping[str, Any]) -> Iterator[Wish]:
        """`row` is a clause that fits the table's `entry`, with the unknown clauses after it."""
        words = self.progress.words[row[0].start : row[-1].end]
        if self._needs_a_sum(" ".join(it.plain for it in row), entry):
            yield Wish(words, ["calculate"], "sum")
        if not entry.get("tools") or entry.get("kind") == "sum":
            return
        details = {key: entry[key] for key in ("kind", "first", "alone", "tip") if key in entry}
        wish = Wish(words, entry["tools"], **details)
        source = clauses.source(words)
        is_a_file = re.search(r"(?i)\w\.[a-z]|\b(?:files?|datei\w*)\b", words.removesuffix(source))
        if wish.kind == "delete" and not is_a_file and matching.named(source, self.progress.files):
            wish = replace(wish, tools=["edit_file"], kind="strike")
        if wish.kind in ("strike", "tick", "delete") and (lines := self._lines_meant(row, wish.kind)):
            yield from (replace(wish, lines=it) for it in lines)
        elif wish.kind in ("delete", "send", "move"):
            yield from self._for_each_object(wish, row)
        else:
            yield wish

    def _needs_a_sum(self, words: str, entry: Mapping[str, Any]) -> bool:
        """Only once there are numbers to work with."""
        progress, cues = self.progress, rule("arithmetic")
        if "calculate" not in self.offered or not re.search(r"\d", progress.in_sight):
            return False
        has_a_table = any(re.search(r"\.[ct]sv$", it) for it in progress.texts)
        has_a_column = len(re.findall(r"(?m)\d.*$", "\n".join(progress.texts.values()))) > 1
        if has_a_column and not progress.has_attachment and re.search(cues["of_a_column"], words):
            return entry.get("kind", "sum") in ("sum", "write") or not entry["tools"]
        is_of_a_table = has_a_table and not progress.has_attachment and re.search(cues["of_a_table"], words)
        known = "\n".join([progress.request, *progress.memories]).lower()
        is_at_a_rate = re.search(cues["rate"], known) and re.search(cues["at_a_rate"], progress.request)
        is_implied = is_of_a_table or is_at_a_rate or re.search(cues["words"], words)
        return entry.get("kind") == "sum" if entry else bool(is_implied)

    def _lines_meant(self, row: Sequence[Clause], kind: str) -> list[list[str]]:
        """For each entry of a list that is to go, the lines that may be it. "It" may have been named before."""
        files = self.progress.files
        is_about_a_file = spelling.paths_in(row[0].plain) or matching.named(row[0].plain, files)
        if kind == "delete" and is_about_a_file:
            return []
        names = matching.named(clauses.destination(row[-1].plain), files) or files
        text = "\n".join(line for it in names for line in matching.entries(files[it]))
        sources = [[it.text for it in row]]
        if re.search(rule("standing_for"), row[0].plain):
            earlier = [it for it in self.clauses if it.end <= row[0].start]
            nearest = [it.text for it in takewhile(lambda it: it not in self.known, reversed(earlier))][::-1]
            sources += [
                nearest,
                [it.text for it in earlier if it not in self.known],
                self.progress.memories,
            ]
        for texts in sources:
            found = dict.fromkeys(tuple(matching.best_lines(words, text)) for words in texts)
            if distinct := [list(it) for it in found if it]:
                return distinct
        return []

    def _for_each_object(self, wish: Wish, row: Sequence[Clause]) -> Iterator[Wish]:
        """ "Delete the draft and the log" is two wishes."""
        others = [it for it in row[1:] if it.is_an_object]
        yield replace(wish, words=row[0].text) if others else wish
        verb = row[0].plain.partition(" ")[0]
        yield from (replace(wish, words=f"{verb} {it.text}") for it in others)
