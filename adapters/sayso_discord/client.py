"""discord.py's client, signed in and raising the core's failures."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import TypeVar

import discord
from discord.gateway import DiscordWebSocket
from discord.http import Route
from yarl import URL

from sayso import Chat, NeedsOperator, RetryLater, first_of
from sayso_discord.failures import REFUSALS, translated
from sayso_discord.pauses import GlobalPause
from sayso_discord.settings import DiscordSettings, say

T = TypeVar("T")

TIMEOUT = 60
LONGEST_OWN_WAIT = 10
"""Seconds of a rate limit that discord.py sits out. The core, which can store a wait, does the longer ones."""
BETWEEN_SESSIONS = 5  # seconds, as Discord demands
SPARE_SESSIONS = 50  # of the 1,000 that a bot may start in a day. At the last, Discord revokes its token.

discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # Sayso joins no voice channel.


class Client(discord.Client):
    """Nothing that it sends can ping anyone."""

    def __init__(self, settings: DiscordSettings) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, messages=True, message_content=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            http_trace=GlobalPause(),
        )
        self._settings = settings
        self.http.max_ratelimit_timeout = LONGEST_OWN_WAIT  # The constructor takes no less than 30.
        Route.BASE = settings.api_url  # discord.py has no setting for this.

    @asynccontextmanager
    async def signed_in(self) -> AsyncIterator[None]:
        """For calls only. `listen` opens the gateway."""
        async with self:
            await self.call(self._log_in())
            yield

    async def _log_in(self) -> None:
        async with asyncio.timeout(TIMEOUT):
            await self.login(self._settings.token.get_secret_value())

    def check_app(self) -> None:
        """Raises `NeedsOperator` if a setting in the developer portal keeps messages or presses from Sayso."""
        if not (
            self.application_flags.gateway_message_content
            or self.application_flags.gateway_message_content_limited
        ):
            raise NeedsOperator(say("missing_intent"))
        if self.application and self.application.interactions_endpoint_url:
            raise NeedsOperator(say("endpoint_set"))

    async def listen(self) -> None:
        """For one session, which discord.py resumes by itself if its connection breaks."""
        self.check_app()
        _, url, sessions = await self.call(self.http.get_bot_gateway())
        if sessions["remaining"] < SPARE_SESSIONS:
            raise RetryLater(say("few_sessions"), delay=sessions["reset_after"] / 1000)
        DiscordWebSocket.DEFAULT_GATEWAY = URL(url)
        await first_of(self.call(self.connect(reconnect=False)), self._watch_session())

    async def call(self, request: Awaitable[T]) -> T:
        """Wait for one of discord.py's calls, and raise its failure as one of the core's."""
        try:
            with translated():
                return await request
        except RuntimeError:
            if not self.is_closed():
                raise
            raise RetryLater(say("not_connected")) from None  # It was closed between two of its attempts.

    def channel_of(self, chat: Chat) -> discord.PartialMessageable:
        """To Discord, a thread is a channel of its own."""
        return self.get_partial_messageable(int(chat.thread or chat.id))

    async def _watch_session(self) -> None:
        """Raises once it is lost. Left alone, discord.py would start new ones until Discord revokes the token."""

        def is_lost() -> bool:
            # After a refusal, `connect` raises by itself, and names the cause.
            return bool(self.ws and not self.ws.session_id and self.ws.socket.close_code not in REFUSALS)

        await self.wait_for("disconnect", check=is_lost)
        raise RetryLater(say("session_lost"), delay=BETWEEN_SESSIONS)
