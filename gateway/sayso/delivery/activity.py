"""Shows that work is under way: typing, a line of progress, and previews of the answer."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import asynccontextmanager, contextmanager

from sayso.agent.previews import Previews
from sayso.api.adapters import Adapter, Streaming
from sayso.api.chores import Chores
from sayso.api.requests import first_chunk
from sayso.delivery.progress import ProgressLine
from sayso.delivery.sending import Delivery
from sayso.store import Store, outbox, requests
from sayso.store.conversations import Conversation
from sayso.store.transcript import Turn
from sayso.wording import say

log = logging.getLogger(__name__)

PATIENCE = 45  # seconds after which a platform with no typing indicator is sent "still working"
TIMEOUT = 5


class Activity:
    """Shows in one conversation's chat that Sayso is at work, in whichever ways the platform allows."""

    def __init__(
        self,
        store: Store,
        delivery: Delivery,
        previews: Previews,
        adapter: Adapter | None,
        conversation: Conversation,
    ) -> None:
        self._store = store
        self._delivery = delivery
        self._previews = previews
        self._adapter = None if conversation.background else adapter
        self._conversation = conversation
        self._text = ""
        self._previewing = False
        self._line: ProgressLine | None = None

    @asynccontextmanager
    async def of_turn(self, turn: Turn) -> AsyncIterator[None]:
        """Show typing and a line of progress for the length of the block, in which a turn is worked on.

        If the block is cancelled, the line stays, and the next block for that turn goes on with it.
        """
        if not self._adapter:
            yield
            return
        editable = self._adapter.name in self._delivery.editing
        self._line = ProgressLine(self._store, self._previews.redactor, self._conversation, turn.id, editable)
        keeping_up = asyncio.create_task(self._line.keep_up())
        try:
            with self.shown(turn.reply_to):
                yield
        finally:
            keeping_up.cancel()
        await self._line.close()

    @contextmanager
    def shown(self, message_id: str) -> Iterator[None]:
        over = asyncio.Event()  # An adapter's library may swallow the cancellation.
        indicator = asyncio.create_task(self._indicate(message_id, over))
        try:
            yield
        finally:
            over.set()
            indicator.cancel()
            self._text = ""

    def on_text(self, text: str) -> None:
        """The answer so far; empty when there is no more to preview."""
        self._text = text
        streaming = self._delivery.streaming.get(self._adapter.name) if self._adapter else None
        if text and streaming and not self._previewing:
            self._previewing = True
            _sending.start(self._preview(streaming), "A preview")

    async def _indicate(self, message_id: str, over: asyncio.Event) -> None:
        if self._adapter and (adapter := self._delivery.typing.get(self._adapter.name)):
            await asyncio.sleep(adapter.typing_delay)
            while not over.is_set():
                if not requests.open_in(self._store.db, self._conversation.id):
                    await _quietly(adapter.typing(self._conversation.place, message_id))
                await asyncio.sleep(adapter.typing_interval)
        elif self._adapter:
            await asyncio.sleep(PATIENCE)
            has_a_line = self._line and self._line.has_been_shown
            if not has_a_line and not requests.open_in(self._store.db, self._conversation.id):
                await self._store.write(outbox.tell, self._conversation, say("still_working"))

    async def _preview(self, adapter: Streaming) -> None:
        """Keep showing the answer so far, until there is no more of it.

        This takes the chat's lock, as a send does, and is never cancelled. So no preview arrives after its
        answer.
        """
        assert self._adapter
        shown = ""
        while self._text not in ("", shown):  # More may have come while the last preview was on its way.
            await asyncio.sleep(adapter.preview_interval)
            if not self._text:
                break
            async with self._delivery.lock(self._conversation.chat):
                shown = self._text
                if text := self._previews.of(shown):
                    preview = first_chunk(text, self._adapter.fits)
                    await _quietly(adapter.preview(self._conversation.place, preview))
        self._previewing = False


_sending = Chores()


async def _quietly(action: Awaitable[None]) -> None:
    try:
        async with asyncio.timeout(TIMEOUT):
            await action
    except Exception:
        log.debug("Typing or a preview failed", exc_info=True)
