"""What comes along with a message, so that the model need not call `recall`."""

import asyncio
import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from heapq import nlargest
from itertools import accumulate, pairwise
from zoneinfo import ZoneInfo

from sayso.sdk.memory import Briefing, Past, PastChat
from sayso.sdk.tools import Scope
from sayso_memory.meanings import Meanings
from sayso_memory.memories import Memories, Memory
from sayso_memory.passages import Passage, Passages, ids_of
from sayso_memory.threads import in_thread
from sayso_memory.words import MOST_WORDS, share_within, telling

log = logging.getLogger(__name__)

KNOWN = "What you know about the user"
SAID = "The user said in earlier chats"
ELSEWHERE = "Not shown, but recall finds it"
MOST_STANDING, STANDING_ROOM = 8, 600  # facts, and their characters
MOST_MATCHING, MATCHING_ROOM = 5, 1200
MOST_SAID, SAID_ROOM = 3, 900
LATEST_SAID = 200  # passages of a chat that are looked at
MOST_TRACED = 12  # words; a longer message brings its own context
LOOKED_AT = 2000  # characters of a message
PATIENCE = 0.25  # seconds, which only a warm worker meets
LONGEST_SEARCH = 1.5  # seconds; after an upgrade, there may be months to index first
CLOSE = 1.5  # standard deviations

_ONLY_A_QUESTION = re.compile(r"[^.!:,;]*\?")
_ASKS = re.compile(r"\?|\b(?:how|wh(?:at|en|ere|ich|o)s?|wann|was|welche\w?|wer|wie|wo)\b", re.IGNORECASE)
_LOOKS_BACK = re.compile(
    r"\b(?:again|agn|earlier|the other day|from before|last (?:time|week)|did i (?:tell|say|mention)"
    r"|(?:i|we|you|u) (?:told|said|mentioned|sent|made)|noch ?mal|neulich|vorhin|letztens|letzte woche)\b",
    re.IGNORECASE,
)
_OF_ONESELF = re.compile(
    r"\b(?:i|we|our|usual|ich|wir|unser\w*)\b|\b(?:wh\w+|how|w[aeio]\w+)\b.*\b(?:my|me|mein\w*|mi(?:r|ch))\b",
    re.IGNORECASE,
)
_ORDERS = re.compile(
    r"\W*(?:please|pls|can|add|put|send|remind|delete|remove|make|move|rename|write|save|start|wh\w+|how"
    r"|bitte|kannst|schreib|setz|schick|erinner|lösch|mach|was|wie|wo|wann)e?\b",
    re.IGNORECASE,
)
_CORRECTS = re.compile(
    r"\W*(?:oh |ah |ach )?(?:no|nope|wait|actually|sorry|oops|scra(?:p|tch) that|correction|nee?|nein|doch)\b",
    re.IGNORECASE,
)
_BEARS_ON_EVERYTHING = re.compile(
    r"\b(?:always|never|prefer\w*|call me|my name|name is|lives? in|answers?|repl(?:y|ies)"
    r"|allerg\w+|vegan\w*|vegetari\w+"
    r"|immer|nie|niemals|bevorzug\w+|lieber|nenn\w* mich|ich heiße|wohn[et] in|antwort\w*|duze?n?)\b",
    re.IGNORECASE,
)


def standing(facts: Iterable[Memory]) -> list[Memory]:
    """Who somebody is and how they like things comes first, then what they dictated, then what is newest."""
    own = (it for it in facts if not it.taint and len(it.text) <= STANDING_ROOM // 2)
    ranked = sorted(own, key=lambda it: (not _BEARS_ON_EVERYTHING.search(it.text), it.noted, -it.id))
    return ranked[: _fitting((it.text for it in ranked[:MOST_STANDING]), STANDING_ROOM)]


@dataclass(frozen=True)
class Reminding:
    """The plugin's `Briefer`."""

    past: Past
    memories: Memories
    passages: Passages
    meanings: Meanings

    async def brief(self, scope: Scope, message: str) -> Sequence[Briefing]:
        if scope.address.chat.is_group or scope.person.role == "guest":
            return ()
        facts, message = self.memories.all(scope), message[:LOOKED_AT]
        always = standing(facts)
        lines = [Briefing(KNOWN, _line(it, scope), standing=True) for it in always]
        try:
            async with asyncio.timeout(LONGEST_SEARCH):
                matching = await self._matching(scope, message, set(facts) - set(always))
                lines += [Briefing(KNOWN, _line(it, scope), taint=it.taint) for it in matching]
                lines += await self._from_past(scope, message)
        except TimeoutError:
            log.warning("Memory was too slow, so a message goes to the model without all that matches it")
        return lines

    async def _matching(self, scope: Scope, message: str, facts: set[Memory]) -> list[Memory]:
        """Outside text makes the gate ask, so it takes a shared word to come along."""
        if not facts:
            return []
        found = [it for it in await in_thread(self.memories.search, scope, message) if it in facts]
        meant = await by_meaning(self.meanings, message, [it for it in facts if not it.taint], PATIENCE)
        best = list(dict.fromkeys([*found[:3], *meant, *found]))[:MOST_MATCHING]
        return best[: _fitting((it.text for it in best), MATCHING_ROOM)]

    async def _from_past(self, scope: Scope, message: str) -> list[Briefing]:
        """What matches and is not in the prompt anyway: the person's unnoted words, and a pointer to the rest."""

        def out_of_sight(chat: PastChat) -> int:
            here = (chat.address.platform, chat.address.chat, chat.person)
            is_here = here == (scope.address.platform, scope.address.chat, scope.person.id)
            return chat.before_context if is_here and not scope.background else chat.latest

        limits = {it.id: last for it in self.past.chats(scope) if (last := out_of_sight(it))}
        if not limits:
            return []
        if max(limits.values()) > self.passages.indexed:
            await self.passages.catch_up()
        said = await in_thread(self._best_unnoted, limits, message)
        trace = await in_thread(self._best_trace, limits, message)
        zone = ZoneInfo(scope.person.timezone)
        lines = [Briefing(SAID, f'{_day(it, zone)} "{it.text}"') for it in said]
        if trace and trace not in said:
            what = "a message" if trace.speaker == "person" else "something that the user sent"
            lines.append(Briefing(ELSEWHERE, f"{what} on {_day(trace, zone)}"))
        return lines

    def _best_trace(self, limits: dict[int, int], message: str) -> Passage | None:
        """A small model never calls `recall` unless it is told that there is something to find."""
        words, among = telling(message), [ids_of(it) for it in limits]
        if len(words) > MOST_TRACED:
            return None
        shared = Counter(it for word in words for it in self.passages.with_word(word, among))
        least = 1 if _LOOKS_BACK.search(message) else max(1 if _ASKS.search(message) else 2, len(words) / 3)
        best = nlargest(
            LATEST_SAID, (it for it in shared if shared[it] >= least), key=lambda it: (shared[it], it)
        )
        found = (
            it
            for it in self.passages.get(best)
            if it.said <= limits[it.chat] and it.speaker != "sayso" and _tells_more(it, message)
        )
        return max(found, key=lambda it: (shared[it.id], it.speaker == "person", it.said), default=None)

    def _best_unnoted(self, limits: dict[int, int], message: str) -> list[Passage]:
        """A question tells nothing, and would match best when it is asked again.

        A correction seldom repeats the words of what it corrects, and "that list from the other day" has none.
        Where nothing matches a message about oneself, the latest statements stand in for the facts that they will be.
        """
        unnoted = {chat: self.passages.unnoted(chat, LATEST_SAID) for chat in limits}
        among = [range(it[0].id, it[-1].id + 1) for it in unnoted.values() if it]
        told = {
            it.id: it
            for chat, last in limits.items()
            for it in unnoted[chat]
            if it.said <= last and not _ONLY_A_QUESTION.fullmatch(it.text)
        }
        scores: dict[int, float] = {}
        for word in telling(message)[:MOST_WORDS]:
            found = self.passages.with_word(word, among) & told.keys()
            scores |= {it: scores.get(it, 0) + 1 / len(found) for it in found}
        if not scores and _LOOKS_BACK.search(message):
            scores = dict.fromkeys(told, 0)
        elif not scores and _OF_ONESELF.search(message):
            scores = {at: 0 for at, it in told.items() if " " in it.text and not _ORDERS.match(it.text)}
        for earlier, later in pairwise(told.values()):
            if earlier.id in scores and earlier.chat == later.chat and _CORRECTS.match(later.text):
                scores[later.id] = scores[earlier.id]
        best = [
            told[it]
            for it in sorted(scores, key=lambda it: (scores[it], told[it].said), reverse=True)[:MOST_SAID]
        ]
        best = best[: _fitting((it.text for it in best), SAID_ROOM)]
        return sorted(best, key=lambda it: it.said)


async def by_meaning(meanings: Meanings, query: str, facts: Sequence[Memory], within: float) -> list[Memory]:
    """Those that are clearly closer to the query than the others, the closest first."""
    if not facts:
        return []
    ids = [it.id for it in facts]
    closeness = await meanings.closeness(query, (), also=ids, within=within)
    return sorted((it for it in facts if closeness.get(it.id, 0) >= CLOSE), key=lambda it: -closeness[it.id])


def _tells_more(passage: Passage, message: str) -> bool:
    return not _ONLY_A_QUESTION.fullmatch(passage.text) and share_within(passage.text, message) < 1


def _day(passage: Passage, zone: ZoneInfo) -> date:
    return datetime.fromtimestamp(passage.at, zone).date()


def _line(fact: Memory, scope: Scope) -> str:
    day = fact.day(scope.person)
    return f"#{fact.id} {fact.text}" + (f" ({day})" if day else "")


def _fitting(texts: Iterable[str], room: int) -> int:
    """How many of the first texts fit into so many characters."""
    return sum(total <= room for total in accumulate(map(len, texts)))
