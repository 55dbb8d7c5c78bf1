"""Private messages on IRC, for Sayso."""

import asyncio
import re
from uuid import uuid4

from pydantic import Field, SecretStr

from sayso.sdk.adapters import (
    Adapter,
    AdapterSettings,
    Chat,
    Inbox,
    Incoming,
    NeedsOperator,
    Part,
    RetryLater,
    Sender,
    Undeliverable,
)
from sayso.sdk.plugins import Manifest, Plugin, hookimpl

LINE = re.compile(r"(?::(?P<nick>[^! ]+)\S* )?(?P<command>\S*)(?P<middle>.*?)(?: :(?P<text>.*))?", re.DOTALL)
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f]")


class IrcSettings(AdapterSettings):
    host: str
    port: int = 6697
    tls: bool = True
    nick: str = Field("sayso", pattern=r"^\S+$")
    password: SecretStr | None = None
    pause: float = Field(0.5, ge=0, le=1)  # seconds between lines: servers throw out whoever floods

    @classmethod
    def account(cls, written: str) -> str:
        return written.strip().lower()


class IrcAdapter:
    name = "irc"

    def __init__(self, settings: IrcSettings) -> None:
        self.settings = settings
        self.writer: asyncio.StreamWriter | None = None  # set while the server has accepted us
        self.receipts: dict[str, asyncio.Event] = {}
        self.absent: set[str] = set()

    async def run(self, inbox: Inbox) -> None:
        it = self.settings
        async with asyncio.timeout(30):
            reader, writer = await asyncio.open_connection(it.host, it.port, ssl=it.tls)
        try:
            if it.password:
                put(writer, f"PASS :{it.password.get_secret_value()}")
            put(writer, f"NICK {it.nick}")
            put(writer, "USER sayso 0 * :Sayso")
            while raw := await next_line(reader):
                if line := LINE.fullmatch(raw.decode(errors="replace").rstrip("\r\n")):
                    await self.handle(line, writer, inbox)
                if self.writer:
                    inbox.alive()
            raise RetryLater("The IRC server closed the connection.")
        finally:
            self.writer = None
            writer.close()

    async def handle(self, line: re.Match[str], writer: asyncio.StreamWriter, inbox: Inbox) -> None:
        nick, text = (line["nick"] or "").lower(), line["text"] or ""
        match line["command"], line["middle"].lower().split():
            case "001", _:  # welcome
                self.writer = writer
            case "PING", _:
                put(writer, f"PONG :{text}")
            case "PONG", words if receipt := self.receipts.get(text or words[-1]):
                receipt.set()
            case "401", [_, absent]:  # no such nickname
                self.absent.add(absent)
            case (("432" | "433" | "464" | "465" | "ERROR"), _) if not self.writer:
                raise NeedsOperator(f"The IRC server says: {text}. Check the section adapters.irc.")
            case "PRIVMSG", [to] if to == self.settings.nick.lower() and not text.startswith("\x01"):
                await inbox.accept([Incoming(uuid4().hex, Chat(nick), Sender(nick), text)])

    def fits(self, markdown: str) -> bool:
        lines = markdown.split("\n")
        return len(lines) <= 15 and all(len(line.encode()) <= 400 for line in lines)

    async def send(self, chat: Chat, part: Part) -> str:
        if part.file:
            raise Undeliverable("IRC cannot carry files.")
        if not (writer := self.writer):
            raise RetryLater("Not connected to IRC.")
        self.absent.discard(chat.id)
        for number, line in enumerate(part.text.split("\n")):
            await asyncio.sleep(self.settings.pause if number else 0)
            put(writer, f"PRIVMSG {chat.id} :{line or ' '}")
        self.receipts[part.id] = asyncio.Event()
        try:
            put(writer, f"PING :{part.id}")  # The server works in order: its PONG is our receipt.
            await self.receipts[part.id].wait()
        finally:
            del self.receipts[part.id]
        if chat.id in self.absent:
            raise RetryLater(f"{chat.id} is not online.", until_contact=True)
        return part.id


async def next_line(reader: asyncio.StreamReader) -> bytes:
    async with asyncio.timeout(600):  # Servers ping more often.
        return await reader.readline()


def put(writer: asyncio.StreamWriter, line: str) -> None:
    """Send one line. A control character could start another command, or hide text by its colour."""
    writer.write(CONTROL.sub("?", line).encode() + b"\r\n")


@hookimpl
def sayso_manifest() -> Manifest:
    return Manifest("Chat on IRC", section="adapters.irc", settings=IrcSettings, opt_in=True)


@hookimpl
def sayso_adapters(plugin: Plugin[IrcSettings]) -> list[Adapter]:
    return [IrcAdapter(plugin.settings)]
