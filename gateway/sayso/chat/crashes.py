"""Finds the message that crashes Sayso, so that it cannot do so for ever, and spares those that were only nearby.

All messages and turns that were being worked on ("in hand") at a crash share the blame for it. Those that were in
hand at two crashes are suspects, and are started one at a time after the restart. If Sayso crashes again, the
suspect that was started last gets the full blame. The most blamed goes first, so that none can wait at the end of
the line through crash after crash.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from operator import itemgetter

from sayso.store import Db, Store, facts, inbox, requests, transcript
from sayso.store.inbox import Lane, Waiting
from sayso.store.transcript import Turn

MOST_CRASHES = 3
LONGEST_ALONE = 10  # seconds, after which the next suspect begins as well


class Suspects:
    """The messages and turns that were being worked on when Sayso crashed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: set[str] = set()
        self._last_done: asyncio.Event | None = None

    def blame(self, db: Db, conversations: Sequence[int]) -> list[int]:
        """Count a crash against what these conversations had in hand. Returns those, the most blamed first."""
        in_hand = [(key, name, it) for key in conversations for name, it in _in_hand(db, key).items()]
        self._waiting = {name for _, name, it in in_hand if it.crashes}
        suspect, totals = facts.suspect(db), list[tuple[float, int]]()
        for key, name, it in in_hand:
            share = 1 if name == suspect and it.crashes else 1 / len(in_hand)
            totals.append((it.crashes + share, key))
            if isinstance(it, Turn):
                transcript.count_crash(db, it, share)
            else:
                inbox.count_crash(db, it, share)
        facts.note_suspect(db, "")
        return [key for _, key in sorted(totals, key=itemgetter(0), reverse=True)]

    @asynccontextmanager
    async def one_at_a_time(self, conversation: int, lane: Lane) -> AsyncIterator[None]:
        """Wrap the work on a lane's next message or turn. If that is a suspect, wait for the suspect before it."""
        if (name := _name(conversation, lane)) not in self._waiting:
            yield
            return
        self._waiting.remove(name)
        before, done = self._last_done, asyncio.Event()
        self._last_done = done
        try:
            if before:
                await before.wait()
            await self._store.write(facts.note_suspect, name)
            asyncio.get_running_loop().call_later(LONGEST_ALONE, done.set)
            yield
        finally:
            done.set()


def _in_hand(db: Db, conversation: int) -> dict[str, Turn | Waiting]:
    """The head of each lane. A turn that waits for its person is not in hand."""
    heads: dict[Lane, Sequence[Turn | Waiting]] = {
        "at_once": inbox.waiting(db, conversation, "at_once", limit=1)
    }
    if not (turn := transcript.open_turn(db, conversation)):
        heads["ordered"] = inbox.waiting(db, conversation, "ordered", limit=1)
    elif not requests.open_in(db, conversation):
        heads["ordered"] = [turn]
    return {_name(conversation, lane): it for lane, found in heads.items() for it in found}


def _name(conversation: int, lane: Lane) -> str:
    return f"{conversation} {lane}"
