"""Translates between Signal and the core."""

import asyncio
import logging
import mimetypes
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from signalbot import SendMessage, TextMode

from sayso import (
    Attachment,
    Chat,
    Chores,
    File,
    Inbox,
    Part,
    Request,
    SendError,
    Sink,
    Undeliverable,
    VoiceFormat,
)
from sayso_signal import approval, markup
from sayso_signal.failures import Unexplained
from sayso_signal.frames import Account
from sayso_signal.receiving import Receiver
from sayso_signal.service import Service
from sayso_signal.settings import SignalSettings
from sayso_signal.spool import Spool

log = logging.getLogger(__name__)

LARGEST_FILE = 100 * 1024**2
MOST_UNEXPLAINED = 3
KEEP_DOWNLOADED = 600
"""Seconds for which the service keeps an original, in case Sayso dies while it reads its copy."""


class SignalAdapter:
    name = "signal"
    voice_format: VoiceFormat = "aac"  # Signal's own voice notes are AAC, and its iPhone app plays no Opus.
    typing_delay = 0.5
    typing_interval = 10.0

    def __init__(self, settings: SignalSettings, folder: Path) -> None:
        self._service = Service(settings.api_url, settings.number)
        self._account = Account(settings.number, settings.only_note_to_self)
        self._spool = Spool(settings.api_url, settings.number, folder / "spool")
        self._receiver = Receiver(
            self._service, self._spool, self._account, signal_keeps=settings.manual_receive
        )
        self._unexplained: Counter[str] = Counter()
        self._chores = Chores()

    async def run(self, inbox: Inbox) -> None:
        try:
            async with self._service.connected():
                await self._receiver.run(inbox)
        except asyncio.CancelledError:
            if count := self._spool.only_in_memory:
                log.error(
                    "Sayso stops with %d frames from Signal that could not be stored. They are lost.", count
                )
            await self._chores.cancel()
            raise

    def fits(self, markdown: str) -> bool:
        return markup.fits(markdown)

    def format_approval(self, request: Request) -> Sequence[Part]:
        return approval.format_approval(request)

    async def send(self, chat: Chat, part: Part) -> str:
        """A refusal without a reason is final only if it keeps coming while the chat can be reached."""
        refusals = self._unexplained.pop(part.id, 0)
        try:
            return await self._send(chat, await _message(part))
        except Unexplained as error:
            if await self._service.reaches(chat.id):
                refusals += 1
            if refusals >= MOST_UNEXPLAINED:
                raise Undeliverable(error.reason) from None
            self._unexplained[part.id] = refusals
            raise

    async def typing(self, chat: Chat, message_id: str) -> None:
        if not self._account.has_id(chat.id):
            await self._service.show_typing(chat.id)

    async def download(self, file: Attachment, into: Sink) -> None:
        await self._service.download(file.id, into)
        self._chores.start(self._delete_later(file), "Deleting an attachment")

    async def _send(self, chat: Chat, message: SendMessage) -> str:
        if not self._account.has_id(chat.id):
            return await self._service.send(chat.id, message)
        async with self._receiver.writing_to_self:
            sent_id = await self._service.send(chat.id, message)
            self._receiver.written_to_self.append(sent_id)
        return sent_id

    async def _delete_later(self, file: Attachment) -> None:
        await asyncio.sleep(KEEP_DOWNLOADED)
        with suppress(SendError):
            await self._service.delete(file.id)


async def _message(part: Part) -> SendMessage:
    """The mode is always stated, since the service can be set to style by default."""
    rendered = markup.from_markdown(part.text) if part.markdown else markup.Rendered(part.text)
    author, _, timestamp = part.reply_to.rpartition(":")
    return SendMessage(
        text=rendered.text,
        text_mode=TextMode.STYLED if rendered.styled else TextMode.NORMAL,
        base64_attachments=[await asyncio.to_thread(_data_uri, part.file)] if part.file else None,
        quote_author=author or None,
        quote_timestamp=int(timestamp) if author else None,
    )


def _data_uri(file: File) -> str:
    """The service splits this at semicolons and uses the name as a path."""
    data = file.for_upload(LARGEST_FILE)
    content_type = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
    name = re.sub(r"[;,/\\\x00-\x1f]", "_", file.name)
    return f"data:{content_type};filename={name};base64,{b64encode(data).decode()}"
