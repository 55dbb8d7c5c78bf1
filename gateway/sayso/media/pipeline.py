"""Fetches an attachment, finds out what it is, and has it read."""

import asyncio
import logging
import secrets
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from sayso.api.adapters import Downloading
from sayso.api.errors import SaysoError, Unreadable
from sayso.api.messages import Attachment
from sayso.api.readers import Reader, Received
from sayso.api.text import file_size
from sayso.api.workers import Workers
from sayso.config.schema import MediaSettings
from sayso.media.content import PICTURES, content_type
from sayso.media.description import Description, safe_name
from sayso.media.looking import Looker
from sayso.media.pictures import PictureReader
from sayso.media.readers import Choice
from sayso.models import Models
from sayso.screening import scan
from sayso.store.attachments import MEDIA_FOLDER
from sayso.wording import say

log = logging.getLogger(__name__)

SCANNED = 100_000  # Text beyond this reaches the model only through a tool, whose output is scanned.
AT_ONCE = 4


class Media:
    """Takes in attachments, and gives a `Description` of each."""

    def __init__(
        self,
        settings: MediaSettings,
        data_dir: Path,
        readers: Sequence[Reader],
        workers: Workers,
        models: Models,
    ) -> None:
        self._pictures = PictureReader(settings, workers)
        self.looker = Looker(settings, self._pictures, models)
        self._settings = settings
        self._kept = data_dir / MEDIA_FOLDER
        self._incoming = data_dir / "incoming"
        self.readers = Choice(
            readers, self._pictures, self.describe_picture, self._incoming, settings.max_megabytes
        )
        self._downloads = asyncio.Semaphore(AT_ONCE)

    def discard_unfinished(self) -> None:
        """Originals that a crash has left behind still have their metadata."""
        shutil.rmtree(self._incoming, ignore_errors=True)

    async def take_in(
        self, adapter: object, file: Attachment, language: str, *, forwarded: bool, model: str = ""
    ) -> Description:
        """Never fails: an attachment that cannot be read is described as such, with a notice."""
        original, name = self._incoming / secrets.token_hex(12), safe_name(file.name)
        try:
            self._incoming.mkdir(exist_ok=True)
            self._kept.mkdir(exist_ok=True)
            await self._download(adapter, file, original)
            kind = await asyncio.to_thread(content_type, original, voice=file.voice)
            if kind in PICTURES:
                described = await self.describe_picture(original, self._kept / original.name, name, model)
                return await self.readers.reread(described, self._kept, language)
            return await self._describe_file(Received(original, kind, name, file.voice, language), forwarded)
        except Exception as error:
            if not isinstance(error, SaysoError):
                log.warning("An attachment could not be read", exc_info=error)
            reason = error.reason if isinstance(error, SaysoError) else type(error).__name__
            notice = say(
                "attachment_failed", name=name if file.name else say("the_attachment"), reason=reason
            )
            return Description(
                "Attachment", ("could not be read; the user has been told why",), notices=[notice]
            )
        finally:
            original.unlink(missing_ok=True)

    async def describe_picture(
        self, file: Path, save_as: Path | None, name: str = "file", model: str | None = None
    ) -> Description:
        """Raises `Unreadable`. See `Looker.describe`."""
        self._check_size(file.stat().st_size)
        return await self.looker.describe(file, save_as, name, model)

    async def _describe_file(self, file: Received, forwarded: bool) -> Description:
        """A file that no reader takes, or that its reader fails on, can still be saved."""
        size = file_size(file.path.stat().st_size)
        described = Description(
            "File", (file.name, file.content_type, size), name=file.name, file=file.path.name
        )
        try:
            if self.readers.for_type(file.content_type):
                described = await self._read(file, described, forwarded)
            elif file.voice:
                raise Unreadable(say("no_voice_reader"))
        except Unreadable as error:
            notice = say("attachment_failed", name=file.name, reason=error.reason)
            described = replace(
                described, notes=("It could not be read; the user has been told why.",), notices=[notice]
            )
        file.path.rename(self._kept / file.path.name)
        findings = await asyncio.to_thread(scan, f"{file.name.replace('_', ' ')}\n{described.text[:SCANNED]}")
        return replace(described, findings=findings)

    async def _read(self, file: Received, plain: Description, forwarded: bool) -> Description:
        reading = await self.readers.read(file)
        return replace(
            plain,
            kind=reading.kind,
            facts=(*([] if file.voice else [file.name]), *reading.facts, plain.facts[-1]),
            label="Transcript" if reading.spoken else "Text",
            text=reading.text,
            notes=() if reading.text else ("No text was found in it.",),
            own_words=reading.spoken and file.voice and not forwarded,
            notices=[say("transcript", text=reading.text or "—")] if reading.spoken else [],
        )

    async def _download(self, adapter: object, file: Attachment, target: Path) -> None:
        if not isinstance(adapter, Downloading):
            raise Unreadable(say("no_downloads"))
        self._check_size(file.size or 0)
        try:
            async with self._downloads, asyncio.timeout(self._settings.download_timeout):
                with target.open("wb") as out:
                    await adapter.download(file, _Capped(out, self._check_size))
        except TimeoutError:
            raise Unreadable(
                say("download_too_slow", seconds=f"{self._settings.download_timeout:g}")
            ) from None

    def _check_size(self, size: int) -> None:
        if size > self._settings.max_megabytes * 1024**2:
            raise Unreadable(say("file_too_large", limit=f"{self._settings.max_megabytes:g}"))


class _Capped:
    """A file that checks the size limit before each write."""

    def __init__(self, file: BinaryIO, check: Callable[[int], None]) -> None:
        self._file = file
        self._check = check

    def write(self, data: bytes, /) -> int:
        self._check(self._file.tell() + len(data))
        return self._file.write(data)
