"""Files from the browser. They still carry their metadata, so each stays only until the core has fetched it."""

import asyncio
import os
import secrets
import shutil
from collections.abc import AsyncIterable, Iterable
from pathlib import Path

from sayso import Attachment, Plugin, SaysoError, Sink, Unreadable
from sayso_web.access import remove_older
from sayso_web.settings import WebSettings, say

UNFETCHED_LIFETIME = 86400


class TooLarge(SaysoError):
    """An upload is over the limit."""


class Uploads:
    def __init__(self, plugin: Plugin[WebSettings]) -> None:
        self._plugin = plugin

    @property
    def _folder(self) -> Path:
        return self._plugin.folder / "uploads"

    async def store(self, name: str, chunks: AsyncIterable[bytes]) -> Attachment:
        """Returns once the file is on disk. Its size is left out, so that the core always fetches it."""
        file, limit = Attachment(secrets.token_hex(16), name), self._plugin.settings.max_megabytes
        self._folder.mkdir(exist_ok=True)
        try:
            with (self._folder / file.id).open("wb") as out:
                async for chunk in chunks:
                    if out.tell() + len(chunk) > limit * 1024**2:
                        raise TooLarge(say("page_too_large", name=name, limit=f"{limit:g}"))
                    await asyncio.to_thread(out.write, chunk)
                out.flush()
                await asyncio.to_thread(os.fsync, out)
        except BaseException:
            self.discard([file])
            raise
        return file

    async def hand_over(self, file: Attachment, into: Sink) -> None:
        """Cancelled, as at a restart, it keeps the file for the next attempt."""
        try:
            with (self._folder / file.id).open("rb") as original:
                await asyncio.to_thread(shutil.copyfileobj, original, into)
        except FileNotFoundError:
            raise Unreadable(say("upload_gone")) from None
        except Exception:
            self.discard([file])
            raise
        self.discard([file])

    def discard(self, files: Iterable[Attachment]) -> None:
        for file in files:
            (self._folder / file.id).unlink(missing_ok=True)

    def sweep(self) -> None:
        """The core never fetches the files of a message that /stop has dropped."""
        remove_older(self._folder, UNFETCHED_LIFETIME)
