"""What a request asks for, and in which order, as far as its English or German wording shows. Pure.

The expressions are in `prompts/wishes.toml`. This is only a guess, so it decides nothing that the gate decides.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sayso.agent import clauses, language, matching
from sayso.agent.clauses import Clause
from sayso.agent.guidebook import rule
from sayso.agent.progress import Progress
from sayso.agent.unfolding import Unfolding, Wish

FEW_WORDS = 4
LEAST_SHORT_WORDS = 0.2  # of a message whose language is not known

_NEVER = "(?!)"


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
        unfolding = Unfolding(self.progress, self.offered, self.clauses, [row[0] for row in self._rows])
        for wish in (
            it for row in self._rows for it in unfolding.wishes_in(row, self._entries[row[0]] or {})
        ):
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


def _goes_on(clause: Clause, entry: Mapping[str, Any], last: Clause, of_last: Mapping[str, Any]) -> bool:
    """As the second half does in "remind me to call Bo and send the form" and "put figs and rye on the list"."""
    if of_last.get("kind") == "remind" and " to " in last.plain and clause.is_joined:
        return not re.search(rule("after_a_reminder"), clause.plain)
    is_the_same = entry.get("kind") == of_last.get("kind") and not clauses.destination(last.plain)
    is_the_same &= clause.is_joined or entry.get("kind") == "write"
    return is_the_same and not clause.starts_with(entry.get("verb", _NEVER))
