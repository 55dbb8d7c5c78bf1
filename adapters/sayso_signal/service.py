"""signal-cli-rest-api, through signalbot. Every failure leaves as one of the core's errors.

`SignalBot` itself downloads for strangers, loses frames behind a bad one and stops the whole event loop, so
this uses the client beneath it. Those names are private, which is why signalbot's version is pinned.
"""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote

import aiohttp
import signalbot
from signalbot._client import SignalAPI
from signalbot._generated import TypingIndicatorRequest
from websockets.exceptions import ConnectionClosed

from sayso import NeedsOperator, RetryLater, SendError, Sink, Unreadable
from sayso_signal.failures import failure
from sayso_signal.settings import say

OLDEST_VERSION = signalbot.MIN_SIGNAL_CLI_REST_API_VERSION
QUICK = aiohttp.ClientTimeout(10)


class Service:
    def __init__(self, url: str, number: str = "") -> None:
        scheme, _, address = url.partition("://")
        mode = signalbot.ConnectionMode(f"{scheme}_only")
        self._api = SignalAPI(address, number, download_attachments=False, connection_mode=mode)
        self._url = url
        self._number = number
        self._http: aiohttp.ClientSession | None = None
        self._users = 0

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[aiohttp.ClientSession]:
        """Connections are shared, and kept for as long as any such block lasts."""
        http = self._http = self._http or aiohttp.ClientSession(raise_for_status=_raise_with_reason)
        self._api._sessions._session = http  # signalbot's own would drop the reason for a refusal.
        self._users += 1
        try:
            yield http
        except (signalbot.SignalAPIError, aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise RetryLater(say("no_answer", url=self._url)) from error
        finally:
            self._users -= 1
            if not self._users:
                self._http = None
                await http.close()

    async def verify(self) -> str:
        """The service's version, if it is fit to use. In another mode, listening would use messages up."""
        about = await self._get("/v1/about")
        if not isinstance(about, dict) or not str(about.get("mode")).startswith("json-rpc"):
            raise NeedsOperator(say("wrong_mode", url=self._url))
        version = str(about.get("version"))
        found = re.match(r"(\d+)\.(\d+)", version)
        if found and (int(found[1]), int(found[2])) < OLDEST_VERSION.release[:2]:
            raise NeedsOperator(say("too_old", version=version, oldest=OLDEST_VERSION))
        return version

    async def accounts(self) -> list[str]:
        return [str(it) for it in await self._get("/v1/accounts") or []]

    async def own_uuid(self) -> str:
        known = await self._get(f"/v1/identities/{self._number}") or []
        return next((str(it.get("uuid") or "") for it in known if it.get("number") == self._number), "")

    async def link_address(self) -> str:
        """What a phone has to scan to link the service as one of its devices."""
        return str((await self._get("/v1/qrcodelink/raw?device_name=Sayso"))["device_link_uri"])

    async def listen(self, keep: Callable[[str], object]) -> None:
        """Until the connection closes, in whatever way. Raises only if it cannot be opened."""
        try:
            async for frame in self._api.messages.receive():
                keep(frame)
        except signalbot.ReceiveError as error:
            if not isinstance(error.__cause__, ConnectionClosed):
                raise RetryLater(say("no_answer", url=self._url)) from error

    async def parse(self, frame: str) -> object:
        """One of signalbot's kinds of message; None for a receipt and the like."""
        try:
            return await signalbot.parse(self._api, frame)
        except signalbot.UnknownMessageFormatError:
            return None

    async def send(self, recipient: str, message: signalbot.SendMessage) -> str:
        """The message's timestamp. In a group, a member who was not reached is no failure."""
        async with self.connected():
            [sent] = await self._api.messages.send(await message.to_generated(self._number, [recipient]))
        if sent.errors and sent.errors.recipients and not recipient.startswith("group."):
            raise failure(400, sent.errors.recipients[0].reason or "")
        return sent.timestamp

    async def show_typing(self, recipient: str) -> None:
        async with self.connected():
            (await self._api.messages.start_typing(TypingIndicatorRequest(recipient=recipient))).release()

    async def reaches(self, recipient: str) -> bool:
        """Tried with the one message that nobody sees: that typing has stopped."""
        try:
            async with self.connected():
                (await self._api.messages.stop_typing(TypingIndicatorRequest(recipient=recipient))).release()
        except SendError:
            return False
        return True

    async def download(self, attachment_id: str, into: Sink) -> None:
        """signalbot would read it into memory whole, whatever its size."""
        try:
            async with self.connected() as http, http.get(self._attachment(attachment_id)) as response:
                async for chunk in response.content.iter_any():
                    into.write(chunk)
        except SendError as error:
            raise Unreadable(say("download_failed")) from error

    async def delete(self, attachment_id: str) -> None:
        async with self.connected() as http, http.delete(self._attachment(attachment_id), timeout=QUICK):
            pass

    def _attachment(self, attachment_id: str) -> str:
        return f"{self._url}/v1/attachments/{quote(attachment_id, safe='')}"

    async def _get(self, path: str) -> Any:
        async with self.connected() as http, http.get(self._url + path, timeout=QUICK) as response:
            return await response.json(content_type=None)


async def _raise_with_reason(response: aiohttp.ClientResponse) -> None:
    if not response.ok:
        raise failure(response.status, await response.text(errors="replace"))
