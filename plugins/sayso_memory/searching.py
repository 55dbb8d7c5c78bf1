"""One search of a person's past: by words, by the days that it names, and by meaning."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from sayso.sdk.memory import Past
from sayso.sdk.tools import Scope
from sayso_memory import ranking
from sayso_memory.meanings import Meanings
from sayso_memory.passages import Passages, ids_of
from sayso_memory.periods import periods_in
from sayso_memory.ranking import Hit, Word
from sayso_memory.words import MOST_WORDS, telling

CANDIDATES = 150  # by words, and as many again for each period and by meaning
PATIENCE = 4  # seconds for the worker, which is enough to start it


@dataclass(frozen=True)
class Search:
    """Ranks the passages of whoever asks, and nobody else's."""

    past: Past
    passages: Passages
    meanings: Meanings

    async def __call__(self, scope: Scope, query: str) -> list[Hit]:
        known, zone = self.past.chats(scope), ZoneInfo(scope.person.timezone)
        if not (chats := [it.id for it in known]):
            return []
        if max(it.latest for it in known) > self.passages.indexed:
            await self.passages.catch_up()
        words, periods, ids = await asyncio.to_thread(self._by_words, query, chats, zone)
        among = [ids_of(it) for it in chats]
        meanings = await self.meanings.closeness(query, among, also=ids, best=CANDIDATES, within=PATIENCE)
        return await asyncio.to_thread(self._rank, query, ids, words, periods, meanings, zone)

    def _by_words(
        self, query: str, chats: Sequence[int], zone: ZoneInfo
    ) -> tuple[list[Word], list[set[int]], set[int]]:
        def start_of(day: date) -> float:
            return datetime.combine(day, time(), zone).timestamp()

        total, among = self.passages.count(chats), [ids_of(it) for it in chats]
        words = [Word.among(total, self.passages.with_word(it, among)) for it in telling(query)[:MOST_WORDS]]
        periods = [
            self.passages.between(start_of(it.first), start_of(it.last) + timedelta(1).total_seconds(), chats)
            for it in periods_in(query, datetime.now(zone).date())
        ]
        return words, periods, ranking.with_neighbours(ranking.best_by_words(words, periods, CANDIDATES))

    def _rank(
        self,
        query: str,
        ids: set[int],
        words: Sequence[Word],
        periods: Sequence[set[int]],
        meanings: Mapping[int, float],
        zone: ZoneInfo,
    ) -> list[Hit]:
        days = {
            it: datetime.fromtimestamp(it.at, zone).date() for it in self.passages.get(ids.union(meanings))
        }
        return ranking.rank(query, days, words, periods, meanings)
