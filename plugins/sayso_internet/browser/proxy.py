"""A SOCKS5 proxy that applies the address rule.

Every connection of a tab passes it: pages, redirects, frames, workers and WebSockets. Chromium hands over the
name, so the address that is checked is the one that is connected to.
"""

import asyncio
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from ipaddress import ip_address

from sayso import ToolError
from sayso_internet.addresses import look_up

CONNECT_SECONDS = 10

_NO_LOGIN = b"\5\0"
_CONNECT = b"\5\1\0"
_GRANTED = b"\5\0\0\1" + bytes(6)
_REFUSED = b"\5\2\0\1" + bytes(6)
_NAME, _IPV4 = 3, 1


@asynccontextmanager
async def filtering_proxy(
    allow_private: Sequence[str], servers: Sequence[int], on_failure: Callable[[str], None]
) -> AsyncIterator[str]:
    """Gives the proxy's address. `on_failure` is told why a connection was not made. `servers` may change."""

    async def attend(reader: StreamReader, writer: StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, UnicodeError):
            host, port = await _destination(reader, writer)
            try:
                far_reader, far_writer = await _connect(host, port, allow_private, tuple(servers))
            except ToolError as error:
                on_failure(str(error.reason))
                writer.write(_REFUSED)
                return
            writer.write(_GRANTED)
            await asyncio.gather(_relay(reader, far_writer), _relay(far_reader, writer))

    with closing(await asyncio.start_server(attend, "127.0.0.1", 0)) as server:
        yield f"socks5://127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def _destination(reader: StreamReader, writer: StreamWriter) -> tuple[str, int]:
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_LOGIN)
    if await reader.readexactly(3) != _CONNECT:
        raise EOFError
    (form,) = await reader.readexactly(1)
    if form == _NAME:
        (length,) = await reader.readexactly(1)
        host = (await reader.readexactly(length)).decode("ascii")
    else:
        host = str(ip_address(await reader.readexactly(4 if form == _IPV4 else 16)))
    return host, int.from_bytes(await reader.readexactly(2))


async def _connect(
    host: str, port: int, allow_private: Sequence[str], servers: Sequence[int]
) -> tuple[StreamReader, StreamWriter]:
    for address in await look_up(host, port, allow_private, servers):
        with suppress(OSError):
            async with asyncio.timeout(CONNECT_SECONDS):
                return await asyncio.open_connection(address, port)
    raise ToolError(f"No connection to {host}:{port} could be made.")


async def _relay(source: StreamReader, sink: StreamWriter) -> None:
    with closing(sink), suppress(OSError):
        while data := await source.read(65536):
            sink.write(data)
            await sink.drain()
