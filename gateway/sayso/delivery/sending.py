"""Empties the outbox: each chat in order, chats side by side, through outages and restarts."""

import asyncio
import logging
import secrets
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from weakref import WeakValueDictionary

from sayso.api.adapters import Adapter, Editing, Forgetting, Streaming, Typing
from sayso.api.errors import NeedsOperator, RetryLater, SendError, Undeliverable
from sayso.api.messages import Chat, Part
from sayso.api.speech import Speaker, Voicing
from sayso.api.wording import Words, render
from sayso.delivery import layout, outcomes
from sayso.delivery.holdup import Holdup
from sayso.delivery.outages import Outages, back_off
from sayso.delivery.speaking import Speaking
from sayso.registry import contained, describe
from sayso.store import Db, Store, conversations, outbox
from sayso.store.lanes import Lanes
from sayso.store.outbox import Queued, StoredPart
from sayso.wording import say

log = logging.getLogger(__name__)

SEND_TIMEOUT = 20
UPLOAD_TIMEOUT = 300
SHORT_TEXT = 1500  # Splitting anything longer could keep the event loop busy.
MOST_CRASHES = 3
LOOK_EVERY = 1  # seconds, at a part that is slow to get through
IN_FLIGHT = 0.25
"""Seconds by which an answer may overtake the platform's confirmation of the message that it answers."""


class Delivery:
    """Sends what is in the outbox. It cuts each message into parts, and tries each part until it has arrived.

    Every chat has a lane of its own, so its parts keep their order and a slow chat holds up no other.
    """

    def __init__(
        self,
        store: Store,
        adapters: Mapping[str, Adapter],
        outages: Outages,
        speakers: Sequence[Speaker] = (),
    ) -> None:
        self.lanes = Lanes(self._step)
        self.platforms = adapters.keys()
        # A check against a protocol is slow, so each adapter is checked only once.
        self.editing = {name: it for name, it in adapters.items() if isinstance(it, Editing)}
        self.streaming = {name: it for name, it in adapters.items() if isinstance(it, Streaming)}
        self.typing = {name: it for name, it in adapters.items() if isinstance(it, Typing)}
        self._store = store
        self._adapters = adapters
        self._outages = outages
        self._speaking = Speaking(store, speakers)
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._trying: set[asyncio.Task[None]] = set()
        self._aside: set[int] = set()
        """The parts that have given way. After a restart, they get their place in the queue back."""

    async def close(self, grace: float) -> None:
        await self.lanes.close(grace)
        await self._speaking.close()
        for task in self._trying:
            task.cancel()
        await asyncio.gather(*self._trying, return_exceptions=True)

    def next_part(self, db: Db, chat: int) -> StoredPart | None:
        return outbox.next_part(db, chat, but=self._aside)

    def lock(self, chat: int) -> asyncio.Lock:
        """A chat's lock, which is held from the start of a send until that send is recorded."""
        return self._locks.setdefault(chat, asyncio.Lock())

    async def catch_up(self, platform: str, place: Chat) -> None:
        """Wait a moment for a send that is under way, so that an answer to it finds it recorded."""
        chat = conversations.find_chat(self._store.db, platform, place)
        if chat and self.lock(chat).locked():
            with suppress(TimeoutError):
                async with asyncio.timeout(2 * IN_FLIGHT), self.lock(chat):
                    pass

    async def say_directly(self, platform: str, place: Chat, text: str) -> bool:
        """Make one attempt to send, bypassing the outbox and the store. Returns whether the text arrived."""
        try:
            async with asyncio.timeout(SEND_TIMEOUT):
                await self._adapters[platform].send(place, Part(text, id=secrets.token_hex(8)))
        except Exception as error:
            log.debug("A notice could not be sent", exc_info=error)
            return False
        return True

    async def failed_later(self, platform: str, sent_id: str, error: SendError) -> None:
        if not outbox.by_sent_id(self._store.db, platform, sent_id):
            await asyncio.sleep(IN_FLIGHT)  # The report may have overtaken the confirmation.
        if isinstance(error, NeedsOperator):
            self._outages.note(platform, error)
        await self._store.write_or_fail(outcomes.take_back, platform, sent_id, error)

    def lay_out_early(self, db: Db, chat: int) -> None:
        """Cut a short text into parts inside the transaction that queued it, which saves a flush to disk.

        If anything is ahead of the text, this does nothing, and the chat's lane lays it out as usual.
        """
        message = outbox.next_message(db, chat)
        if not message or message.kind != "text" or not _is_short(message) or outbox.next_part(db, chat):
            return
        if adapter := self._adapters.get(conversations.get_chat(db, chat).platform):
            outbox.lay_out(db, message, *layout.parts_of(db, adapter, message))

    async def _step(self, chat: int) -> bool:
        """Send a chat's next part, or lay out its next message. False means that there is nothing to do now."""
        if not outbox.has_unsent(db := self._store.db, chat):
            return False
        adapter = self._adapters.get(conversations.get_chat(db, chat).platform)
        if not adapter or outbox.is_held(db, chat):
            return False
        # In this order, a message that is laid out between the two reads is not overtaken by the next.
        message = outbox.next_message(db, chat)
        if part := self.next_part(db, chat):
            await self._deliver(adapter, part)
        elif message:
            if message.kind == "forget" and isinstance(adapter, Forgetting):
                await self._have_forgotten(adapter, message)
            try:
                parts, replaces = await self._lay_out(adapter, message)
            except Exception:
                log.exception("%s could not measure a message, so it goes whole", adapter.name)
                parts, replaces = [message.part], None
            await self._store.write(outbox.lay_out, message, parts, replaces)
            if message.kind == "spoken" and isinstance(adapter, Voicing):
                self._speaking.start(message, adapter.voice_format)
        return bool(part or message)

    async def _have_forgotten(self, adapter: Forgetting, message: Queued) -> None:
        place = conversations.get_chat(self._store.db, message.chat).place
        try:
            async with asyncio.timeout(SEND_TIMEOUT):
                await adapter.forget(place)
        except Exception as error:
            log.exception("An adapter could not erase its history of a chat")
            await self._store.write(outbox.tell, message, say("history_not_erased", reason=describe(error)))

    async def _lay_out(self, adapter: Adapter, message: Queued) -> tuple[Sequence[Part], str | None]:
        def lay_out() -> tuple[Sequence[Part], str | None]:
            return layout.parts_of(self._store.db, adapter, message)

        return lay_out() if _is_short(message) else await asyncio.to_thread(lay_out)

    async def _deliver(self, adapter: Adapter, stored: StoredPart) -> None:
        """Send a part. This returns once it is sent, held or given up, or has let the parts behind it pass."""
        db = self._store.db

        async def tell(words: Words) -> bool:
            place = conversations.get_chat(db, stored.chat).place
            return await self.say_directly(adapter.name, place, render(words, stored.language))

        holdup = Holdup(stored, tell)
        self._trying.add(trying := asyncio.create_task(self._keep_trying(adapter, stored, holdup)))
        trying.add_done_callback(self._trying.discard)
        while not (await asyncio.wait([trying], timeout=LOOK_EVERY))[0]:
            if await holdup.gives_way(others_wait=outbox.has_more_than(db, stored)):
                return self._set_aside(stored, trying)
        return trying.result()

    def _set_aside(self, stored: StoredPart, trying: asyncio.Task[None]) -> None:
        def ended(_: object) -> None:
            if not trying.cancelled() and (error := trying.exception()):
                log.error("A send failed, and will be tried again", exc_info=error)
            self._aside.discard(stored.id)
            self.lanes.wake(stored.chat)

        self._aside.add(stored.id)
        self._locks.pop(
            stored.chat, None
        )  # An upload may hold this lock for minutes, so the chat gets a new one.
        trying.add_done_callback(ended)

    async def _keep_trying(self, adapter: Adapter, stored: StoredPart, holdup: Holdup) -> None:
        """Try one part until it is sent, held or given up."""
        pauses, crashes = back_off(0.2, 30), 0
        failure: Exception
        if stored.not_before:
            await asyncio.sleep(stored.not_before - time.time())
        while True:
            try:
                holdup.note_attempt()
                with contained():
                    return await self._attempt(adapter, stored)
            except Undeliverable as error:
                return await self._store.write(outcomes.give_up, stored, error)
            except RetryLater as error:
                if error.until_contact:
                    return await self._store.write(outbox.hold, stored.chat)
                if error.delay is None:
                    self._outages.note(adapter.name, error)
                pause, failure = next(pauses) if error.delay is None else error.delay, error
            except Exception as error:
                crashes += not isinstance(error, SendError | TimeoutError | ConnectionError)
                self._outages.note(adapter.name, error)
                if crashes >= MOST_CRASHES:
                    return await self._store.write(outcomes.give_up, stored, Undeliverable(describe(error)))
                pause, failure = next(pauses), error
            holdup.note_failure(failure)
            if lost := await holdup.reported_loss():
                return await self._store.write(outcomes.record_lost, stored, lost)
            if pause > 1:  # A restart must not cut a rate limit's wait short.
                await self._store.write(outbox.postpone, stored, time.time() + pause)
            await asyncio.sleep(pause)

    async def _attempt(self, adapter: Adapter, stored: StoredPart) -> None:
        place = conversations.get_chat(self._store.db, stored.chat).place
        part = replace(
            stored.part, id=str(stored.id), reply_to=stored.part.reply_to if place.is_group else ""
        )
        async with nullcontext() if stored.id in self._aside else self.lock(stored.chat):
            started, sent_id = time.time(), None
            async with asyncio.timeout(UPLOAD_TIMEOUT if part.file else SEND_TIMEOUT):
                if stored.replaces and isinstance(adapter, Editing):
                    await adapter.edit(place, stored.replaces, part)
                else:
                    sent_id = str(await adapter.send(place, part))
            self._outages.pop(adapter.name, None)
            await self._store.write(
                outcomes.record_sent, stored, sent_id, max(started, time.time() - IN_FLIGHT)
            )


def _is_short(message: Queued) -> bool:
    return len(message.part.text) < SHORT_TEXT and message.kind != "request"
