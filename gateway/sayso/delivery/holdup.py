"""Decides when a part that does not get through stops holding up its chat.

An outage looks the same as a part that the platform cannot take, but in an outage everything has to wait in order.
A short notice to the chat tells the two apart: a part gives way, and is later given up, only once that has arrived.
"""

import time
from collections.abc import Awaitable, Callable

from sayso.api.errors import NeedsOperator, RetryLater, Undeliverable
from sayso.api.wording import Words
from sayso.registry import describe
from sayso.store.outbox import StoredPart
from sayso.wording import say

PATIENCE_WITH_FILES = 20  # seconds
PATIENCE_WITH_TEXTS = 60
LAST_TRIES_OF_FILES = 2  # after the notice
LAST_TRIES_OF_TEXTS = 6


class Holdup:
    """Follows the attempts at one part, to tell when it should let others pass, and when to give it up.

    `tell` sends words to the part's chat without queueing them, and returns whether they arrived.
    """

    def __init__(self, stored: StoredPart, tell: Callable[[Words], Awaitable[bool]]) -> None:
        self._file = stored.part.file
        self._tell = tell
        self._patience = PATIENCE_WITH_FILES if self._file else PATIENCE_WITH_TEXTS
        self._last_tries = LAST_TRIES_OF_FILES if self._file else LAST_TRIES_OF_TEXTS
        self._waiting_since: float | None = None
        self._failure: Exception | None = None
        self._failures = 0
        self._failures_at_notice: int | None = None

    def note_attempt(self) -> None:
        self._waiting_since = self._waiting_since or time.monotonic()

    def note_failure(self, error: Exception) -> None:
        """If the platform names a time to wait, or needs its operator, the part is not at fault."""
        if isinstance(error, NeedsOperator) or (isinstance(error, RetryLater) and error.delay is not None):
            self._waiting_since = self._failure = None
        else:
            self._failure, self._failures = error, self._failures + 1

    async def gives_way(self, *, others_wait: bool) -> bool:
        """Whether later parts may now pass this one. It is called every second or so, and sends the notice when due.

        A slow upload that has not failed and holds nothing up causes no notice.
        """
        overdue = self._waiting_since and time.monotonic() - self._waiting_since >= self._patience
        if self._failures_at_notice is None and overdue and (self._failure or others_wait):
            self._waiting_since = time.monotonic()
            if await self._tell(
                say("file_is_late", name=self._file.name) if self._file else say("part_is_late")
            ):
                self._failures_at_notice = self._failures
        if self._failures_at_notice is None:
            return False
        # An outage may have ended just before the notice. So a text keeps its place until an attempt
        # that began after the notice has failed too.
        return bool(self._file) or self._failures_since_notice() > 1

    async def reported_loss(self) -> Undeliverable | None:
        """Called after a failure. Returns why the part is given up, once its person has been told of that."""
        if not self._failure or self._failures_since_notice() < self._last_tries:
            return None
        reason = describe(self._failure)
        if self._file:
            reason = say("file_not_sent", name=self._file.name, reason=reason)
        return Undeliverable(reason) if await self._tell(say("undeliverable", reason=reason)) else None

    def _failures_since_notice(self) -> int:
        return 0 if self._failures_at_notice is None else self._failures - self._failures_at_notice
