"""The routes of signal-cli-rest-api that Sayso uses. Every failure leaves as one of the core's errors."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote

import aiohttp
import signalbot

from sayso import NeedsOperator, RetryLater, SendError, Sink, Unreadable
from sayso_signal.client import Client
from sayso_signal.failures import failure
from sayso_signal.settings import say

OLDEST_VERSION = signalbot.MIN_SIGNAL_CLI_REST_API_VERSION
FIRST_WITH_MANUAL_RECEIVE = "0.102"
QUICK = aiohttp.ClientTimeout(10)


def is_older(version: str, than: object) -> bool:
    """A build without a number, such as `unset`, is taken to be new."""
    found, wanted = (re.match(r"(\d+)\.(\d+)", str(it)) for it in (version, than))
    return bool(found and wanted and [*map(int, found.groups())] < [*map(int, wanted.groups())])


class Service:
    """The signal-cli-rest-api server, as Sayso calls it."""

    def __init__(self, url: str, number: str = "") -> None:
        self._client = Client(url, number)
        self._url = url
        self._number = number
        self._http: aiohttp.ClientSession | None = None
        self._users = 0

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[aiohttp.ClientSession]:
        """Connections are shared, and kept for as long as any such block lasts."""
        http = self._http = self._http or aiohttp.ClientSession(raise_for_status=_raise_with_reason)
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
        if is_older(version, OLDEST_VERSION):
            raise NeedsOperator(say("too_old", version=version, oldest=OLDEST_VERSION))
        return version

    async def accounts(self) -> list[str]:
        """Their numbers. Version 0.101 lists just those; later ones list objects, which may have no number."""
        listed = await self._get("/v1/accounts") or []
        return [str(number) for it in listed if (number := it.get("number") if isinstance(it, dict) else it)]

    async def own_uuid(self) -> str:
        known = await self._get(f"/v1/identities/{self._number}") or []
        return next((str(it.get("uuid") or "") for it in known if it.get("number") == self._number), "")

    async def link_address(self) -> str:
        """What a phone has to scan to link the service as one of its devices."""
        return str((await self._get("/v1/qrcodelink/raw?device_name=Sayso"))["device_link_uri"])

    async def parse(self, frame: str) -> object:
        return await self._client.parse(frame)

    async def send(self, recipient: str, message: signalbot.SendMessage) -> str:
        """The message's timestamp. In a group, a member who was not reached is no failure."""
        async with self.connected() as http:
            timestamp, missed = await self._client.send(http, recipient, message)
        if missed and not recipient.startswith("group."):
            raise failure(400, missed[0])
        return timestamp

    async def show_typing(self, recipient: str) -> None:
        await self._typing("PUT", recipient)

    async def reaches(self, recipient: str) -> bool:
        """Find out with the one message that nobody sees, which says that typing has stopped."""
        try:
            await self._typing("DELETE", recipient)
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

    async def _typing(self, method: str, recipient: str) -> None:
        url = f"{self._url}/v1/typing-indicator/{self._number}"
        async with self.connected() as http, http.request(method, url, json={"recipient": recipient}):
            pass

    def _attachment(self, attachment_id: str) -> str:
        return f"{self._url}/v1/attachments/{quote(attachment_id, safe='')}"

    async def _get(self, path: str) -> Any:
        async with self.connected() as http, http.get(self._url + path, timeout=QUICK) as response:
            return await response.json(content_type=None)


async def _raise_with_reason(response: aiohttp.ClientResponse) -> None:
    if not response.ok:
        raise failure(response.status, await response.text(errors="replace"))
