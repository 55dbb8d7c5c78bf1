"""One line that says what a long turn is doing. It is edited in place, or sent rarely where that cannot be done."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass

from sayso.api.messages import Part
from sayso.api.wording import Words, render
from sayso.gate.records import summary
from sayso.screening import Redactor
from sayso.store import Db, Store, outbox, requests, transcript
from sayso.store.conversations import Conversation
from sayso.store.transcript import Call
from sayso.wording import say

FIRST_AFTER = 10.0  # seconds
BETWEEN_LOOKS = 5.0
BETWEEN_MESSAGES = 300.0
FEW_CALLS = 3  # With fewer, and none running, the turn is about to answer, and only the model is slow.


@dataclass(frozen=True)
class ProgressLine:
    """The chat message that says what one turn is doing. It names only calls that the gate has cleared."""

    store: Store
    redactor: Redactor
    conversation: Conversation
    turn: int
    editable: bool

    async def keep_up(self) -> None:
        """Run until cancelled."""
        began, shown = time.monotonic(), ""
        await asyncio.sleep(FIRST_AFTER)
        while True:
            line = self._line(transcript.calls_of(self.store.db, self.turn), time.monotonic() - began)
            is_new = line not in ("", shown)
            if is_new and await self.store.write(self._show_unless_over, line):
                shown = line
            await asyncio.sleep(BETWEEN_MESSAGES if is_new and not self.editable else BETWEEN_LOOKS)

    async def close(self) -> None:
        """Call it when the turn has ended or waits for its person, so that the line does not claim that it runs."""
        db = self.store.db
        if self.editable and self.has_been_shown:
            ended = transcript.get_turn(db, self.turn).state != "open"
            count = _count(transcript.calls_of(db, self.turn))
            await self.store.write(
                self._show, say("progress_ended" if ended else "progress_waits", count=count)
            )

    @property
    def has_been_shown(self) -> bool:
        return outbox.has_subject(self.store.db, self._subject)

    @property
    def _subject(self) -> str:
        return f"turn:{self.turn}"

    def _line(self, calls: Sequence[Call], seconds: float) -> str:
        """The line's text. Of nested calls, such as Claude Code makes, it names the inner one, which says more."""
        running = [it for it in calls if it.state == "started"]
        if running:
            call = summary(running[-1].tool, running[-1].arguments)
            words = say("progress_running", call=call, count=_count(calls))
        elif _count(calls) >= FEW_CALLS:
            words = say("progress_thinking", count=_count(calls))
        else:
            return ""
        minutes = f" · {seconds // 60:.0f} min" if seconds >= 60 else ""
        return self.redactor.own(render(words, self.conversation.language)) + minutes

    def _show_unless_over(self, db: Db, line: str) -> bool:
        """An open request has to stay the last thing said, for a bare "yes" to answer it."""
        if not transcript.is_running(db, self.turn) or requests.open_in(db, self.conversation.id):
            return False
        self._show(db, line)
        return True

    def _show(self, db: Db, words: Words) -> None:
        part = Part(render(words, self.conversation.language), progress=True)
        outbox.add(db, self.conversation, "live" if self.editable else "text", part, subject=self._subject)


def _count(calls: Sequence[Call]) -> int:
    return sum(it.state == "started" or (it.state == "done" and it.outcome != "skipped") for it in calls)
