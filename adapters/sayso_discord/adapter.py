"""The connection, and the calls that the core makes."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import aiohttp

from sayso import (
    Attachment,
    Chat,
    Drafts,
    Inbox,
    Part,
    Request,
    RetryLater,
    Sink,
    Unreadable,
    VoiceFormat,
    first_of,
)
from sayso_discord import approval, markup, messages
from sayso_discord.client import Client
from sayso_discord.receiving import Receiver
from sayso_discord.settings import DiscordSettings, say

CONNECTING = 10  # seconds for which a call waits for the sign-in


class DiscordAdapter:
    """One bot, in all of its servers and private chats."""

    name = "discord"
    voice_format: VoiceFormat = "ogg"  # It goes as a file, which the apps play in place.
    typing_delay = 0.5
    typing_interval = 9.0
    preview_interval = 1.5  # A channel takes about five calls of a kind in five seconds.

    def __init__(self, settings: DiscordSettings) -> None:
        self._settings = settings
        self._client: Client | None = None
        self._signed_in = asyncio.Event()
        self._drafts = Drafts(self._post, self.edit, self._delete)

    async def run(self, inbox: Inbox) -> None:
        client = Client(self._settings)
        receiver = Receiver(client, inbox, (*self._settings.allow, *self._settings.guests))
        async with client.signed_in():
            self._client = client
            self._signed_in.set()
            try:
                await first_of(client.listen(), receiver.run())
            finally:
                self._client = None
                self._signed_in.clear()
        raise RetryLater(say("not_connected"))

    def fits(self, markdown: str) -> bool:
        return markup.fits(markdown)

    def format_approval(self, request: Request) -> Sequence[Part]:
        return approval.format_approval(request)

    async def send(self, chat: Chat, part: Part) -> str:
        return await self._drafts.send(chat, part)

    async def edit(self, chat: Chat, sent_id: str, part: Part) -> None:
        await messages.edit(await self._connected(), chat, sent_id, part)

    async def download(self, file: Attachment, into: Sink) -> None:
        """Its address is signed and lasts about a day, so it needs no token."""
        try:
            async with aiohttp.request("GET", file.id, raise_for_status=True) as response:
                async for chunk in response.content.iter_any():
                    into.write(chunk)
        except aiohttp.ClientError as error:
            raise Unreadable(
                say("download_failed", reason=getattr(error, "status", type(error).__name__))
            ) from None

    async def typing(self, chat: Chat, message_id: str) -> None:
        client = await self._connected()
        await client.call(client.http.send_typing(client.channel_of(chat).id))

    async def preview(self, chat: Chat, markdown: str) -> None:
        if self._settings.previews:
            await self._drafts.preview(chat, markdown)

    async def _connected(self) -> Client:
        with suppress(TimeoutError):
            async with asyncio.timeout(CONNECTING):
                await self._signed_in.wait()
        if not self._client:
            raise RetryLater(say("not_connected"))
        return self._client

    async def _post(self, chat: Chat, part: Part) -> str:
        return await messages.post(await self._connected(), chat, part)

    async def _delete(self, chat: Chat, sent_id: str) -> None:
        await messages.delete(await self._connected(), chat, sent_id)
