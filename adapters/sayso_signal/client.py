"""The client beneath signalbot's `SignalBot`. This is the only module that uses signalbot's private names.

The public class cannot keep Sayso's promises. It stops the whole event loop when it stops, and reports a refused send
without the reason. So its version is pinned, and tests/adapters/signal/test_client.py fails if one of these names
changes its meaning.
"""

import aiohttp
import signalbot
from signalbot._client import SignalAPI


class Client:
    def __init__(self, url: str, number: str) -> None:
        scheme, _, address = url.partition("://")
        mode = signalbot.ConnectionMode(f"{scheme}_only")
        self._api = SignalAPI(address, number, download_attachments=False, connection_mode=mode)
        self._number = number

    async def send(
        self, http: aiohttp.ClientSession, recipient: str, message: signalbot.SendMessage
    ) -> tuple[str, list[str]]:
        """The message's timestamp, and the reason for each reader that it did not reach.

        It goes through the caller's session, since signalbot's own discards the body of a refusal.
        """
        request = await message.to_generated(self._number, [recipient])
        self._api._sessions._session = http
        [sent] = await self._api.messages.send(request)
        missed = (sent.errors and sent.errors.recipients) or []
        return sent.timestamp, [it.reason or "" for it in missed]

    async def parse(self, frame: str) -> object:
        """One of signalbot's kinds of message; None for a receipt and the like."""
        try:
            return await signalbot.parse(self._api, frame)
        except signalbot.UnknownMessageFormatError:
            return None
