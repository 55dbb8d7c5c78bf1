"""A strict stand-in for signal-cli-rest-api in json-rpc mode."""

import asyncio
import json
import re
import time
from base64 import b64decode, b64encode
from collections import deque
from dataclasses import dataclass

from aiohttp import WSCloseCode, web

from sayso.testing import Driver, eventually

NUMBER = "+12025550100"
GROUP = "IP6dAmA++qi6hTr+aWcGpabheFfED7adntYkL2U+MrE="
GROUP_RECIPIENT = "group." + b64encode(GROUP.encode()).decode()
LINK = "sgnl://linkdevice?uuid=example&pub_key=example"

_LIMITED = "Failed to send message due to rate limiting. Use the attached challenge tokens to lift it."
REFUSALS = {
    "rate": (429, {"error": _LIMITED, "challenge_tokens": [""]}),
    "captcha": (429, {"error": _LIMITED, "challenge_tokens": ["", "a-token"]}),
    "500": (500, {"error": "Internal error"}),
    "unexplained": (400, {"error": "Failed to send message"}),
    "unregistered": (400, {"error": 'Failed to send message: Unregistered user "someone"'}),
    "untrusted": (400, {"error": "Failed to send message due to untrusted identities"}),
    "unlinked": (400, {"error": f"User {NUMBER} is not registered."}),
}
_SEND_KEYS = {
    "message",
    "number",
    "recipients",
    "text_mode",
    "base64_attachments",
    "quote_author",
    "quote_timestamp",
}
_STYLES = {"**": "bold", "*": "italic", "~": "strike", "`": "code", "||": "spoiler"}
_TOKEN = re.compile(r"\\(\*\*?|\|\|?|[~`])|(\*\*?|\|\||[~`])|(.)", re.DOTALL)


def as_read(styled):
    """The text, and each style with its words. As in the service, a marker goes even in code or unpaired."""
    text, styles, opened = "", [], []
    for escaped, marker, character in _TOKEN.findall(styled):
        text += escaped + character
        if marker and opened and opened[-1][0] == marker:
            styles.append((_STYLES[marker], text[opened.pop()[1] :]))
        elif marker:
            opened.append((marker, len(text)))
    return text, tuple(styles)


@dataclass(frozen=True)
class Account:
    number: str
    uuid: str
    name: str = "Example"
    hidden: bool = False
    """Frames leave the number out."""

    def named(self, prefix):
        number = None if self.hidden else self.number
        return {prefix: number or self.uuid, f"{prefix}Number": number, f"{prefix}Uuid": self.uuid}


@dataclass(frozen=True)
class Sent:
    """A message that has reached someone."""

    timestamp: int
    to: str
    """Their UUID, or `GROUP_RECIPIENT`."""
    text: str
    """As they read it."""
    styles: tuple[tuple[str, str], ...]
    body: dict
    file: tuple[str, bytes] | None = None


class SignalServer:
    """Use it with `async with`. It hands each frame over once, and takes no acknowledgement.

    With the `receive_mode` "manual", Signal keeps what arrives while nobody listens. With "on-start", which is the
    service's default, that is dropped. No route tells the mode.

    `faults` says what happens to the next sends: a key of `REFUSALS`, "stall" (no answer), "drop" (the connection
    is cut), "drop_after" (cut once the message is out), ("partly", REASON) for an error inside a 201, or None.
    """

    def __init__(self):
        self.url = ""
        self.accounts = {}
        self.own = self.account(100)
        self.linked = [NUMBER]
        self.about = {
            "build": 2,
            "capabilities": {},
            "mode": "json-rpc",
            "version": "0.102",
            "versions": ["v1", "v2"],
        }
        self.sent = []
        self.on_sent = lambda sent: None
        self.unconfirmed = []
        """Those that were shown although the connection was cut before the answer."""
        self.attempts = 0
        self.faults = deque()
        self.offline = False
        """The service runs but cannot reach Signal."""
        self.echoes = False
        """A note to self comes back as a frame, ahead of the answer to the send."""
        self.typing = []
        self.attachments = {}
        self.downloaded = []
        self.violations = []
        """Requests that the service would have refused as malformed."""
        self.receive_mode = "manual"
        self.at_signal = deque()
        """Frames that the service has not fetched yet."""
        self.fetched = []
        """Frames that Signal no longer has, whether or not anyone took them from the service."""
        self.last_frame = None
        self.connections = 0
        self._listeners = {}
        self._port = 0
        self._clock = 0

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def start(self):
        """After `stop`, it comes back on the same port."""
        app = web.Application(middlewares=[self._guard], client_max_size=200 * 1024**2)
        app.add_routes(
            [
                web.get("/v1/about", _answering(lambda: self.about)),
                web.get("/v1/accounts", _answering(self._accounts)),
                web.get("/v1/identities/{number}", _answering(self._identities)),
                web.get("/v1/qrcodelink/raw", self._link),
                web.get("/v1/receive/{number}", self._receive),
                web.post("/v2/send", self._send),
                web.put("/v1/typing-indicator/{number}", self._typing),
                web.delete("/v1/typing-indicator/{number}", self._typing),
                web.get("/v1/attachments/{id}", self._attachment),
                web.delete("/v1/attachments/{id}", self._attachment),
            ]
        )
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port).start()
        self._port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self._port}"

    async def stop(self):
        await self.disconnect()
        await self._runner.cleanup()

    def settings(self, **more):
        """The section `adapters.signal`."""
        manual = self.receive_mode == "manual"
        return {"number": NUMBER, "api_url": self.url, "manual_receive": manual, **more}

    def account(self, index):
        """One of any number of people. 143 has the number +1 202 555 0143."""
        return self.register(
            Account(f"+1202555{index:04}", f"00000000-0000-4000-8000-{index:012}", f"Example {index}")
        )

    def register(self, account):
        self.accounts |= {account.number: account, account.uuid: account}
        return account

    def shown(self, account=None):
        return [it.text for it in self.sent if not account or it.to == account.uuid]

    # The connection

    @property
    def is_heard(self):
        return bool(self._listeners)

    async def heard(self):
        await eventually(lambda: self._listeners, seconds=60)

    async def disconnect(self, code=None):
        """Close with a code or, without one, cut the connection."""
        listeners, self._listeners = self._listeners, {}
        for socket, transport in listeners.items():
            await socket.close(code=WSCloseCode(code)) if code else transport.abort()

    async def push(self, frame, *, wait=True):
        """A frame, or any text, reaches Signal: with `wait`, once somebody listens."""
        if wait:
            await self.heard()
        self.last_frame = frame
        self.at_signal.append(frame)
        await self.fetch()

    async def fetch(self):
        while self.at_signal:
            sockets = [it for it in self._listeners if not it.closed]
            if not sockets and self.receive_mode == "manual":
                return
            self.fetched.append(frame := self.at_signal.popleft())
            for socket in sockets:
                try:
                    await socket.send_str(frame if isinstance(frame, str) else json.dumps(frame))
                except ConnectionError:
                    self._listeners.pop(socket, None)

    # What people do. Each waits for a listener unless told not to, and returns the message's timestamp.

    async def write(self, account, text, *, group=False, wait=True, **more):
        if wait:
            await self.heard()
        frame = self.frame(account, dataMessage=self.content(text, group=group, **more))
        await self.push(frame, wait=wait)
        return frame["envelope"]["timestamp"]

    async def sync(self, destination, text, *, group=False, **more):
        """The account's owner writes on their phone: to a contact, to a group, or to `own` for Note to Self."""
        await self.heard()
        sent = (destination.named("destination") if destination else {}) | self.content(
            text, group=group, **more
        )
        await self.push(self.frame(self.own, syncMessage={"sentMessage": sent}))
        return sent["timestamp"]

    def attachment(self, data, content_type, name=None, *, voice=False):
        self.attachments[attachment_id := f"attachment{self._now()}"] = data
        described = {"contentType": content_type, "filename": name, "size": len(data), "isVoiceNote": voice}
        return {"id": attachment_id, **described}

    def quote(self, author, timestamp, text, attachments=()):
        """A quoted picture comes as a thumbnail of its own."""
        files = [
            {"contentType": it, "filename": None, "thumbnail": self.attachment(b"small", it)}
            for it in attachments
        ]
        return {"id": timestamp, **author.named("author"), "text": text, "attachments": files}

    def reaction(self, author, timestamp, emoji, *, removed=False):
        return {
            "emoji": emoji,
            **author.named("targetAuthor"),
            "targetSentTimestamp": timestamp,
            "isRemove": removed,
        }

    def mention(self, account, start=0):
        number = None if account.hidden else account.number
        return {
            "name": number or account.uuid,
            "number": number,
            "uuid": account.uuid,
            "start": start,
            "length": 1,
        }

    def content(self, text, *, group=False, **more):
        info = {"groupInfo": {"groupId": GROUP, "groupName": "Example", "revision": 3, "type": "DELIVER"}}
        plain = {"timestamp": self._now(), "message": text, "expiresInSeconds": 0, "viewOnce": False}
        return plain | (info if group else {}) | more

    def frame(self, account, **kind):
        """It bears the time of the newest `content`."""
        times = dict.fromkeys(
            ["timestamp", "serverReceivedTimestamp", "serverDeliveredTimestamp"], self._clock
        )
        source = {**account.named("source"), "sourceName": account.name, "sourceDevice": 1}
        return {"envelope": source | times | kind, "account": NUMBER}

    def _now(self):
        self._clock = max(self._clock + 1, int(time.time() * 1000) + 1)
        return self._clock

    # The REST API

    @web.middleware
    async def _guard(self, request, handler):
        try:
            return await handler(request)
        except (AssertionError, LookupError, TypeError, ValueError) as error:
            self.violations.append(f"{request.path}: {error!r}")
            return web.json_response({"error": "Couldn't process request - invalid request"}, status=400)

    def _accounts(self):
        """Up to 0.101, these were bare numbers. Since then, an account may also have none."""
        if self.about["version"] == "0.101":
            return self.linked
        return [{"number": it, "aci": self.own.uuid} for it in ["", *self.linked]]

    def _identities(self):
        return [{"number": it.number, "uuid": it.uuid, "status": "TRUSTED_UNVERIFIED"} for it in [self.own]]

    async def _link(self, request):
        assert request.query["device_name"]
        return web.json_response({"device_link_uri": LINK})

    async def _receive(self, request):
        assert self.about["mode"] == "json-rpc", "in this mode, the call would have used up waiting messages"
        socket = web.WebSocketResponse(timeout=1, compress=False)
        await socket.prepare(request)
        self.connections += 1
        if request.match_info["number"] in self.linked:  # Otherwise the socket stays open, and deaf for good.
            self._listeners[socket] = request.transport
        try:
            await self.fetch()
            async for _ in socket:
                pass
        finally:
            self._listeners.pop(socket, None)
        return socket

    def _recipient(self, written):
        return written if written == GROUP_RECIPIENT else self.accounts[written].uuid

    async def _send(self, request):
        body = json.loads(await request.read())
        assert body.keys() <= _SEND_KEYS
        assert ("quote_author" in body) == ("quote_timestamp" in body)
        assert "quote_author" not in body or body["quote_author"] in self.accounts
        [to] = map(self._recipient, body["recipients"])
        text, styles = (
            (body["message"], ()) if body.get("text_mode") == "normal" else as_read(body["message"])
        )
        assert len(text.encode()) <= 2000, "so long that it would arrive as an attachment"
        [file] = [_decoded(it) for it in body.get("base64_attachments", [])] or [None]
        assert text.strip() or file, "an empty message"
        self.attempts += 1
        fault = self.faults.popleft() if self.faults else None
        fault = "unlinked" if body["number"] not in self.linked else "unexplained" if self.offline else fault
        answer = {"timestamp": str(timestamp := self._now())}
        if fault in REFUSALS:
            return web.json_response(REFUSALS[fault][1] | {"account": NUMBER}, status=REFUSALS[fault][0])
        if fault == "stall":
            await asyncio.Event().wait()
        if isinstance(fault, tuple):
            answer["errors"] = {"recipients": [{"uuid": to, "reason": fault[1]}]}
        if fault in (None, "drop_after") or (isinstance(fault, tuple) and to == GROUP_RECIPIENT):
            self.sent.append(sent := Sent(timestamp, to, text, styles, body, file))
            self.unconfirmed += [sent] if fault == "drop_after" else []
            self.on_sent(sent)
        if self.echoes and to == self.own.uuid:
            sent = self.own.named("destination") | {"timestamp": timestamp, "message": text}
            await self.push(self.frame(self.own, syncMessage={"sentMessage": sent}), wait=False)
            await asyncio.sleep(0.02)
        if fault in ("drop", "drop_after"):
            request.transport.abort()
        return web.json_response([answer], status=201)

    async def _typing(self, request):
        to = self._recipient(json.loads(await request.read())["recipient"])
        if self.offline:
            return web.json_response(REFUSALS["unexplained"][1], status=400)
        self.typing += [to] if request.method == "PUT" else []
        return web.Response(status=204)

    async def _attachment(self, request):
        if (attachment_id := request.match_info["id"]) not in self.attachments:
            return web.json_response({"error": "No attachment with that name found"}, status=404)
        if request.method == "DELETE":
            del self.attachments[attachment_id]
            return web.Response(status=204)
        self.downloaded.append(attachment_id)
        return web.Response(body=self.attachments[attachment_id])


def _answering(value):
    async def handler(request):
        return web.json_response(value())

    return handler


def _decoded(data_uri):
    found = re.fullmatch(r"data:[\w.+-]+/[\w.+-]+;filename=([^;,/]+);base64,(.+)", data_uri)
    assert found, "a malformed attachment"
    return found[1], b64decode(found[2], validate=True)


class SignalDriver(Driver):
    """Use it with `async with`. It fails at the end if Sayso has made a malformed request."""

    def __init__(self):
        self.server = SignalServer()
        self.person = self.server.account(143)
        self.stranger = self.server.account(199)

    async def __aenter__(self):
        await self.server.start()
        return self

    async def __aexit__(self, *_):
        await self.server.stop()
        assert self.server.violations == []

    def config(self, **more):
        return {"adapters": {"signal": self.server.settings(**{"allow": ["+1 202 555 0143"], **more})}}

    async def write(self, text, *, stranger=False):
        await self.server.write(self.stranger if stranger else self.person, text)

    async def send_picture(self, data, caption="", *, as_file=""):
        content_type = "application/octet-stream" if as_file else "image/jpeg"
        picture = self.server.attachment(data, content_type, as_file or None)
        await self.server.write(self.person, caption or None, attachments=[picture])

    def shown(self):
        return self.server.shown()

    async def redeliver(self):
        """The service never repeats a frame, but a sender's phone may send a message again."""
        await self.server.push(self.server.last_frame)

    def fail_next(self, failure):
        self.server.faults.append(
            {"later": "rate", "undeliverable": "unregistered", "operator": "unlinked"}[failure]
        )
