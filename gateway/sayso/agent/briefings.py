"""Puts what plugins have to say into the headings of a person's messages.

The system prompt and the tools stay the same for everybody, and a standing line stays with the message that it
first came with. So the server's cache loses only the last turn, unless a standing line is withdrawn.
"""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from cachetools import LRUCache

from sayso.agent.history import Transcript
from sayso.api.briefings import Briefer, Briefing
from sayso.api.tools import Scope
from sayso.models import estimate_tokens
from sayso.registry import contained
from sayso.screening import Redactor, visible
from sayso.screening.quoting import defuse
from sayso.store import Store, transcript
from sayso.store.transcript import Entry

log = logging.getLogger(__name__)

PATIENCE = 2  # seconds
OF_THE_ROOM = 0.25
REMEMBERED_CHATS = 500


@dataclass(frozen=True)
class _Briefed:
    """The briefings of a turn, each with the id of the entry that carries it."""

    turn: int = 0
    places: Mapping[Briefing, int] = field(default_factory=dict)


class Briefings:
    """Asks the plugins once for each turn. Their lines are never stored, so what a plugin forgets is gone."""

    def __init__(self, briefers: Sequence[Briefer], store: Store, redactor: Redactor) -> None:
        self._briefers = briefers
        self._store = store
        self._redactor = redactor
        self._latest: LRUCache[int, _Briefed] = LRUCache(REMEMBERED_CHATS)

    async def ask(self, opening: Entry, scope: Scope, room: int) -> None:
        """Get the briefings for a turn, unless it has them. `room` is the tokens that all entries may take."""
        briefed = self._latest.get(scope.conversation, _Briefed())
        if briefed.turn == opening.turn:
            return
        briefings = await self._gather(scope, opening, room)
        if taint := max((it.taint for it in briefings), default=0):
            await self._store.write(transcript.raise_taint, opening.id, taint)
        places = {it: briefed.places.get(it, opening.id) if it.standing else opening.id for it in briefings}
        self._latest[scope.conversation] = _Briefed(opening.turn, places)

    def added_to(self, entries: Transcript, scope: Scope) -> Transcript:
        """The entries with the briefings. One whose message has left the context moves to the oldest message."""
        first = next((it.id for it, _ in entries if it.role == "user"), 0)
        carried: dict[int, list[Briefing]] = {}
        for briefing, place in self._latest.get(scope.conversation, _Briefed()).places.items():
            carried.setdefault(max(place, first), []).append(briefing)
        return [
            (self._headed(it, carried[it.id]) if it.id in carried else it, calls) for it, calls in entries
        ]

    async def _gather(self, scope: Scope, opening: Entry, room: int) -> list[Briefing]:
        message = opening.content.partition("\n")[2]
        given = [it for briefer in self._briefers for it in await _consult(briefer, scope, message)]
        totals = accumulate(estimate_tokens(it.text) for it in given)
        return [it for it, total in zip(given, totals, strict=True) if total <= room * OF_THE_ROOM]

    def _headed(self, entry: Entry, briefings: Sequence[Briefing]) -> Entry:
        topics: dict[str, list[str]] = {}
        for it in briefings:
            line = visible(defuse(" ".join(self._redactor.own(it.text).split())))
            topics.setdefault(it.topic, []).append(f"<quoted>{line}</quoted>" if it.taint else line)
        heading, newline, rest = entry.content.partition("\n")
        added = "".join(f" [{topic}: {' | '.join(lines)}]" for topic, lines in topics.items())
        return entry.model_copy(update={"content": heading + added + newline + rest})


async def _consult(briefer: Briefer, scope: Scope, message: str) -> Sequence[Briefing]:
    try:
        async with asyncio.timeout(PATIENCE):
            with contained():
                return list(await briefer.brief(scope, message))
    except Exception:
        log.exception("%s gave no briefing, so the turn goes on without it", type(briefer).__name__)
        return ()
