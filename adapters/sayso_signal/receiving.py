"""Takes frames from the spool and stores them.

Reading never waits for storing. Where Signal keeps messages while nobody listens, Sayso listens only while
it can store.
"""

import asyncio
import json
import logging
import time
from collections import deque
from contextlib import suppress

from sayso import Inbox, Incoming, RetryLater, SaysoError, SendError, first_of
from sayso_signal.frames import Account, read
from sayso_signal.listener import RECONNECT
from sayso_signal.service import Service
from sayso_signal.settings import say
from sayso_signal.spool import Spool

log = logging.getLogger(__name__)

RETRY_STORING = 0.5
LULL = 1.0
"""Seconds without a frame, after which hanging up is unlikely to catch one inside the service."""
LARGEST_BATCH = 100
HEARTBEAT = 30


class Receiver:
    """Turns the frames of one account into messages for the core."""

    def __init__(self, service: Service, spool: Spool, account: Account, *, signal_keeps: bool) -> None:
        self.writing_to_self = asyncio.Lock()
        """Held until the timestamp of a note to self is in `written_to_self`, by which its echo is known."""
        self.written_to_self: deque[str] = deque(maxlen=1000)
        self._service = service
        self._account = account
        self._signal_keeps = signal_keeps
        self._spool = spool
        self._cannot_store = False

    async def run(self, inbox: Inbox) -> None:
        try:
            await self._service.verify()
            await self._has_account()
            with suppress(SendError):
                self._account.uuid = self._account.uuid or await self._service.own_uuid()
            if self._signal_keeps:
                await self._require_room(inbox)
            await first_of(self._spool.listen(), self._store(inbox), self._watch(inbox))
        except RetryLater as error:
            raise RetryLater(error.reason, delay=error.delay or RECONNECT) from error
        finally:
            await self._offer(inbox)

    async def _require_room(self, inbox: Inbox) -> None:
        """Prove with a real write that the store takes one. The cursor has no other use on Signal."""
        await self._offer(inbox)
        try:
            await inbox.accept([], cursor=str(time.time()))
        except SaysoError as error:
            raise _no_room() from error
        if self._spool.oldest(1):
            raise _no_room()

    async def _store(self, inbox: Inbox) -> None:
        spool = self._spool
        while True:
            spool.arrived.clear()
            await self._offer(inbox)
            if self._cannot_store and self._signal_keeps and time.monotonic() - spool.last_arrival > LULL:
                raise _no_room()
            await (asyncio.sleep(RETRY_STORING) if spool.oldest(1) else spool.arrived.wait())

    async def _offer(self, inbox: Inbox) -> None:
        """Store the frames, as far as that is possible now."""
        while frames := self._spool.oldest(LARGEST_BATCH):
            batch = [message for frame in frames.values() if (message := await self._read(frame))]
            try:
                await inbox.accept(batch)
            except Exception as error:
                if not self._cannot_store:
                    log.warning("Messages cannot be stored, so they wait.", exc_info=error)
                self._cannot_store = True
                return
            self._cannot_store = False
            for name in frames:
                self._spool.drop(name)
            if batch:
                inbox.alive()

    async def _read(self, frame: str) -> Incoming | None:
        try:
            raw = json.loads(frame)
            message = read(await self._service.parse(frame), raw["envelope"], self._account)
        except Exception as error:
            log.warning("Skipped a frame that made no sense (%s).", type(error).__name__)
            return None
        if not message or raw["account"] not in (self._account.number, self._account.uuid):
            return None
        if self._account.has_id(message.chat.id):
            async with self.writing_to_self:
                return None if message.message_id in self.written_to_self else message
        return message

    async def _watch(self, inbox: Inbox) -> None:
        await self._spool.connected.wait()
        while True:
            if await self._has_account():
                inbox.alive()
            await asyncio.sleep(HEARTBEAT)

    async def _has_account(self) -> bool:
        """Raises if the service lacks the account, and is False if it does not say.

        An open connection proves little: the service accepts one for any number, and then passes nothing on.
        """
        try:
            accounts = await self._service.accounts()
        except SendError:
            log.debug("The service did not list its accounts.", exc_info=True)
            return False
        if self._account.number not in accounts:
            raise RetryLater(say("not_linked", number=self._account.number))
        return True


def _no_room() -> RetryLater:
    return RetryLater(say("no_room"), delay=RETRY_STORING)
