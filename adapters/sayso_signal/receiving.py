"""Listens without pause and stores behind it, since the service never repeats a frame."""

import asyncio
import json
import logging
import time
from collections import deque
from contextlib import suppress
from itertools import islice

from sayso import Inbox, Incoming, RetryLater, SendError, first_of
from sayso_signal.frames import Account, read
from sayso_signal.service import Service
from sayso_signal.settings import say

log = logging.getLogger(__name__)

RECONNECT = 0.2
"""The least seconds between two attempts. There is no back-off: whatever arrives meanwhile is lost."""
RETRY_STORING = 0.5
LARGEST_BATCH = 100
HEARTBEAT = 30


class Receiver:
    def __init__(self, service: Service, account: Account) -> None:
        self.writing_to_self = asyncio.Lock()
        """Held until the timestamp of a note to self is in `written_to_self`, by which its echo is known."""
        self.written_to_self: deque[str] = deque(maxlen=1000)
        self._service = service
        self._account = account
        self._backlog: deque[str] = deque()
        """Frames that are not stored yet. It outlasts a run."""
        self._arrived = asyncio.Event()
        self._cannot_store = False

    async def run(self, inbox: Inbox) -> None:
        try:
            await self._service.verify()
            await first_of(self._listen(), self._store(inbox), self._watch(inbox))
        except RetryLater as error:
            raise RetryLater(error.reason, delay=RECONNECT) from error
        finally:
            await self._offer(inbox)

    async def _listen(self) -> None:
        while True:
            started = time.monotonic()
            await self._service.listen(self._keep)
            await asyncio.sleep(started + RECONNECT - time.monotonic())

    def _keep(self, frame: str) -> None:
        self._backlog.append(frame)
        self._arrived.set()

    async def _store(self, inbox: Inbox) -> None:
        while True:
            self._arrived.clear()
            await self._offer(inbox)
            await (asyncio.sleep(RETRY_STORING) if self._backlog else self._arrived.wait())

    async def _offer(self, inbox: Inbox) -> None:
        """Store the backlog, as far as that is possible now."""
        while frames := list(islice(self._backlog, LARGEST_BATCH)):
            batch = [message for frame in frames if (message := await self._read(frame))]
            try:
                await inbox.accept(batch)
            except Exception as error:
                if not self._cannot_store:
                    log.warning("Messages cannot be stored, so they wait in memory.", exc_info=error)
                self._cannot_store = True
                return
            self._cannot_store = False
            for _ in frames:
                self._backlog.popleft()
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
        """The service lets anyone listen to any number, so an open connection alone proves little."""
        with suppress(SendError):
            self._account.uuid = self._account.uuid or await self._service.own_uuid()
        await asyncio.sleep(RECONNECT)  # By now, a connection that is refused has ended the run.
        while True:
            try:
                accounts = await self._service.accounts()
            except SendError:
                log.debug("The service did not list its accounts.", exc_info=True)
            else:
                if self._account.number not in accounts:
                    raise RetryLater(say("not_linked", number=self._account.number))
                inbox.alive()
            await asyncio.sleep(HEARTBEAT)
