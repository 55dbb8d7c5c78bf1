"""What a request asks for, and in which order, as far as its English or German wording shows. Pure.

The expressions are in `prompts/wishes.toml`. This is only a guess, so it decides nothing that the gate decides.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

from sayso.agent import clauses, language, matching, spelling
from sayso.agent.clauses import Clause
from sayso.agent.guidebook import rule
from sayso.agent.progress import Progress

FEW_WORDS = 4
LEAST_SHORT_WORDS = 0.2  # of a message whose language is not known

_NEVER = "(?!)"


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
class Wording:
    """The request of a turn, read as a row of wishes such as "zip my notes" and "send them"."""

    progress: Progress
    offered: Collection[str]

    def has(self, words: str) -> bool:
        return bool(re.search(words, self.progress.request))

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses.split(self.progress.words)

    @cached_property
    def questions(self) -> list[Clause]:
        """A question mark alone is enough, unless the message may be a plea, as "And the log?" may."""
        if found := [it for it in self.clauses if it.is_question]:
            return found
        may_be_a_plea = self.progress.invites_a_change or self.has(rule("polite")) or self.has(rule("asking"))
        marked = [it for it in self.clauses if self.progress.words[it.end :].startswith("?")]
        return [] if may_be_a_plea or any(self._entries.values()) else marked[-1:]

    @cached_property
    def wishes(self) -> list[Wish]:
        found: list[Wish] = []
        for wish in (wish for row in self._rows for wish in self._wishes_in(row)):
            found += (
                []
                if any(wish.repeats(it) for it in (found[-1:] if wish.kind == "send" else found))
                else [wish]
            )
        found = [it for it in found if not it.alone] or found[:1]
        return found or ([Wish(self.progress.words, ["remember"], "fact")] if self._is_news else [])

    @property
    def is_legible(self) -> bool:
        """Whether a word that is missing from it means anything. In another language or in speech, it does not."""
        if "] Transcript: " in self.progress.opening and not self.progress.words:
            return False
        if known := language.language_of(self.progress.request):
            return known in ("English", "German")
        words = re.findall(r"[^\W\d_]+", self.progress.request)
        is_plain = all(re.fullmatch("[a-zäöüß]+", it) for it in words)
        short = sum(it in language.SHORT_WORDS for it in words)
        return is_plain and (
            short >= min(2, LEAST_SHORT_WORDS * len(words)) or bool(self.wishes or self.questions)
        )

    @property
    def is_understood(self) -> bool:
        """No clause may be an order in words that the table lacks."""
        unknown = [it for it in self.clauses if not (self._is_known(it) or re.match(rule("aside"), it.plain))]
        return bool(self.wishes or self.questions) and not unknown and (self.only_asks or not self.is_hedged)

    @property
    def is_hedged(self) -> bool:
        """It has an exception, a condition or second thoughts, or is about code. So its verbs may mislead."""
        return bool(re.search(rule("hedging"), ", ".join(it.unquoted.lower() for it in self.clauses)))

    @property
    def starts_unknown(self) -> bool:
        """An order that the table lacks comes first, as in "polish the letter and send it"."""
        first = next((at for at, it in enumerate(self.clauses) if self._is_known(it)), 0)
        is_an_order = not re.match(rule("aside"), self.clauses[first - 1].plain) if first else False
        return is_an_order and self.clauses[first].is_joined

    @property
    def loose_end(self) -> str:
        """A last clause that may be one more order, in words that the table lacks and that no call has taken up."""
        taken_up = " ".join(str(it) for call in self.progress.made for it in call.arguments.values())
        loose = [it for it in self.clauses[1:] if it.is_joined and not self._is_known(it) and " " in it.plain]
        loose = [it for it in loose if not matching.share_a_word(it.plain, taken_up)]
        return loose[-1].text if loose and len(self.progress.made) <= max(1, len(self.wishes)) else ""

    @property
    def is_a_statement(self) -> bool:
        """It tells something, and asks for nothing. A single word, such as "oops", tells nothing either way."""
        telling = [it for it in self.clauses if " " in it.plain]
        is_plain = not (
            self.wishes or self.questions or self.progress.invites_a_change or self.has(rule("polite"))
        )
        return is_plain and bool(telling) and all(re.match(rule("aside"), it.plain) for it in telling)

    @property
    def only_asks(self) -> bool:
        return bool(self.questions) and all(it.kind == "sum" for it in self.wishes)

    @property
    def _is_news(self) -> bool:
        """It is marked as something to keep in mind, or corrects such a message."""
        progress = self.progress
        if self.questions or "?" in progress.request or progress.has_attachment or not self.clauses:
            return False
        corrects = "remember" in progress.tools_before and self.has(rule("correcting"))
        is_marked = self.has(rule("news")) and len(progress.request.split()) > FEW_WORDS
        return "remember" in self.offered and not self.has(rule("no_news")) and (corrects or is_marked)

    @property
    def _rows(self) -> list[list[Clause]]:
        """Each known clause with the unknown ones after it, as in "add eggs", "milk to the list"."""
        rows: list[list[Clause]] = []
        for it in self.clauses:
            if self._is_known(it):
                rows.append([it])
            elif rows:
                rows[-1].append(it)
        return rows

    def _is_known(self, clause: Clause) -> bool:
        return clause in self.questions or self._entries[clause] is not None

    @cached_property
    def _entries(self) -> dict[Clause, Mapping[str, Any] | None]:
        """The entry of the table that each clause fits, if it begins a wish."""
        entries: dict[Clause, Mapping[str, Any] | None] = {}
        last: Clause | None = None
        for it in self.clauses:
            entry = next(self._fitting(it), None)
            if entry and last and _goes_on(it, entry, last, entries[last] or {}):
                entry = None
            entries[it], last = entry, it if entry else last
        return entries

    def _fitting(self, clause: Clause) -> Iterator[Mapping[str, Any]]:
        if clause.is_question or clause.is_negated:
            return
        for it in rule("wishes"):
            is_worded = clause.starts_with(it.get("verb", _NEVER)) or re.search(
                it.get("words", _NEVER), clause.plain
            )
            is_possible = not it["tools"] or it["tools"][0] in self.offered
            if is_worded and is_possible and re.search(it.get("beside", ""), self.progress.opening):
                yield it

    def _wishes_in(self, row: Sequence[Clause]) -> Iterator[Wish]:
        words, entry = self.progress.words[row[0].start : row[-1].end], self._entries[row[0]] or {}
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
        is_at_a_rate = re.search(cues["rate"], known) and self.has(cues["at_a_rate"])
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
            nearest = [it.text for it in takewhile(lambda it: not self._is_known(it), reversed(earlier))][
                ::-1
            ]
            sources += [
                nearest,
                [it.text for it in earlier if not self._is_known(it)],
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


def _goes_on(clause: Clause, entry: Mapping[str, Any], last: Clause, of_last: Mapping[str, Any]) -> bool:
    """As the second half does in "remind me to call Bo and send the form" and "put figs and rye on the list"."""
    if of_last.get("kind") == "remind" and " to " in last.plain and clause.is_joined:
        return not re.search(rule("after_a_reminder"), clause.plain)
    is_the_same = entry.get("kind") == of_last.get("kind") and not clauses.destination(last.plain)
    is_the_same &= clause.is_joined or entry.get("kind") == "write"
    return is_the_same and not clause.starts_with(entry.get("verb", _NEVER))
