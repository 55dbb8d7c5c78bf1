"""The gateway's side: delivers to whichever clients are attached to a chat."""

import asyncio
import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

from sayso import (
    Attachment,
    Chat,
    Host,
    Inbox,
    NeedsOperator,
    Part,
    Plugin,
    Request,
    RetryLater,
    SaysoError,
    Sink,
    Undeliverable,
    Unreadable,
    render,
)
from sayso_terminal import sockets
from sayso_terminal.approval import card
from sayso_terminal.protocol import Hello, Preview, Refused, Show, Wire
from sayso_terminal.settings import HISTORY_FILE, TerminalSettings, say
from sayso_terminal.visit import Visit

log = logging.getLogger(__name__)

LOOK_EVERY = 5
PATIENCE = 1  # seconds to wait for a client before looking whether another has come


class TerminalAdapter:
    """It is a service too, for the `Host` that tells it a chat's mode and when the chat has settled."""

    name = "terminal"
    preview_interval = 0.05
    typing_delay = typing_interval = 3600.0

    def __init__(self, plugin: Plugin[TerminalSettings]) -> None:
        self._plugin = plugin
        self._visits: set[Visit] = set()
        self._host: Host | None = None
        self._has_host = asyncio.Event()

    async def serve(self, host: Host) -> None:
        self._host = host
        self._has_host.set()
        await asyncio.Event().wait()

    async def run(self, inbox: Inbox) -> None:
        await self._has_host.wait()
        path = sockets.socket_of(self._plugin)
        try:
            async with sockets.listen(path, lambda wire: self._attend(wire, inbox)):
                while path.is_socket():
                    inbox.alive()
                    await asyncio.sleep(LOOK_EVERY)
        except OSError as error:
            raise NeedsOperator(say("cannot_listen", path=path, error=error.strerror or error)) from error
        raise RetryLater(say("socket_removed", path=path))

    def fits(self, markdown: str) -> bool:
        return True

    def format_approval(self, request: Request) -> Sequence[Part]:
        return [card(request)]

    async def send(self, chat: Chat, part: Part) -> str:
        """A request's card is quoted by its code, which a client knows even if another one showed it."""
        await self._show(chat, Show(part))
        return part.code or part.id

    async def edit(self, chat: Chat, sent_id: str, part: Part) -> None:
        await self._show(chat, Show(part, replaces=sent_id))

    async def typing(self, chat: Chat, message_id: str) -> None:
        """The prompt shows work from the chat's state. Having this spares the person "Still working"."""

    async def preview(self, chat: Chat, markdown: str) -> None:
        for visit in self._attached_to(chat):
            if not visit.wire.is_congested:
                visit.wire.send(Preview(markdown))

    async def forget(self, chat: Chat) -> None:
        (self._plugin.folder / HISTORY_FILE).unlink(missing_ok=True)

    async def download(self, file: Attachment, into: Sink) -> None:
        """An attachment's id is its path."""

        def copy() -> None:
            with Path(file.id).open("rb") as source:
                shutil.copyfileobj(source, into)

        if not Path(file.id).is_file():
            raise Unreadable(say("no_such_file", path=file.id))
        try:
            await asyncio.to_thread(copy)
        except OSError as error:
            raise Unreadable(say("cannot_read", path=file.id, error=error.strerror)) from error

    async def _show(self, chat: Chat, frame: Show) -> None:
        """Return once one client has shown it. A client that is suspended is waited for."""
        while visits := self._attached_to(chat):
            receipts = [visit.show(frame) for visit in visits]
            done, _ = await asyncio.wait(receipts, timeout=PATIENCE, return_when=asyncio.FIRST_COMPLETED)
            if not done:
                raise RetryLater(say("not_shown_yet"), delay=0)
            if shown := next(filter(None, (it.result() for it in done)), None):
                if shown.problem:
                    raise Undeliverable(shown.problem, bad_markup=True)
                return
        raise RetryLater(say("nobody_attached"), until_contact=True)

    def _attached_to(self, chat: Chat) -> list[Visit]:
        return [it for it in self._visits if it.address.chat == chat and it.is_attached]

    async def _attend(self, wire: Wire, inbox: Inbox) -> None:
        assert self._host
        frames, visit = wire.frames(), None
        try:
            if isinstance(hello := await anext(frames, None), Hello):
                self._visits.add(visit := Visit(wire, hello, inbox, self._host))
                await visit.attend(frames)
        except* SaysoError as errors:
            error = errors.exceptions[0]
            assert isinstance(error, SaysoError)
            wire.send(Refused(render(error.reason, self._plugin.core.language)))
        except* Exception:
            log.exception("A terminal client was dropped")
        finally:
            self._visits -= {visit}
