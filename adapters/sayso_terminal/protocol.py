"""What the adapter and its clients tell each other: a frame a line, as its type's name and its JSON."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, get_args

from pydantic import TypeAdapter

from sayso import Attachment, Part, Request, SaysoError
from sayso_terminal.settings import say

# From a client


@dataclass(frozen=True)
class Hello:
    """The first frame. `language` is a hint."""

    chat: str
    language: str = ""


@dataclass(frozen=True)
class Write:
    """The person's message. It is sent again, with the same id, until `Done` says that it is stored."""

    id: str
    text: str
    written_at: float
    attachments: tuple[Attachment, ...] = ()
    quotes: str = ""
    """The code of the request that it replies to."""


@dataclass(frozen=True)
class Settle:
    """Asks for a fresh `State` and a `Done`, once Sayso has no more to say."""

    id: str


@dataclass(frozen=True)
class Shown:
    """The part with this id is on the screen, or else cannot be shown because of `problem`."""

    id: str
    problem: str = ""


# From the adapter


@dataclass(frozen=True)
class Welcome:
    """The gateway's greeting to a client that has just attached."""

    language: str
    commands: Mapping[str, str]
    model: str
    waiting: tuple[Request, ...]
    """Requests that were shown before this client came, and are still open."""


@dataclass(frozen=True)
class Mission:
    id: int
    state: str

    @property
    def is_over(self) -> bool:
        return self.state in ("succeeded", "failed", "cancelled")


@dataclass(frozen=True)
class State:
    """How things stand in the client's chat."""

    mode: str = "write"
    yolo: bool = False
    folder: str = ""
    busy: bool = False
    requests: tuple[str, ...] = ()
    """The codes of those that have been shown and are open, oldest first."""
    missions: tuple[Mission, ...] = ()
    processes: int = 0
    """How many commands run in the background."""


@dataclass(frozen=True)
class Show:
    """A part for the client to show."""

    part: Part
    replaces: str = ""


@dataclass(frozen=True)
class Preview:
    markdown: str


@dataclass(frozen=True)
class Done:
    """Confirms the `Write` or `Settle` that has this id."""

    id: str


@dataclass(frozen=True)
class Refused:
    """The last frame of a connection that cannot go on."""

    reason: str


Frame = Hello | Write | Settle | Shown | Welcome | State | Show | Preview | Done | Refused

_TYPES = {kind.__name__.encode(): kind for kind in get_args(Frame)}


class Wire:
    """One end of a connection. A broken one drops what is sent, and ends `frames`."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    @property
    def is_congested(self) -> bool:
        return self._writer.transport.get_write_buffer_size() > 0

    def send(self, frame: Frame) -> None:
        if not self._writer.is_closing():
            name = type(frame).__name__.encode()
            self._writer.write(b"%s %s\n" % (name, _codec(name).dump_json(frame)))

    async def frames(self) -> AsyncIterator[Frame]:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                yield _decode(await self._reader.readuntil(b"\n"))

    def close(self) -> None:
        self._writer.close()


def _decode(line: bytes) -> Frame:
    name, _, body = line.partition(b" ")
    try:
        frame: Frame = _codec(name).validate_json(body)
    except (KeyError, ValueError):
        raise SaysoError(say("other_version")) from None
    return frame


@cache
def _codec(name: bytes) -> TypeAdapter[Any]:
    return TypeAdapter(_TYPES[name])
