"""The two ways to reach a server. The SDK's own stdio transport is not used, since Sayso must start the process."""

import asyncio
from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
import httpx2
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from sayso import Complaints, Host, SaysoError
from sayso_mcp import say
from sayso_mcp.settings import ServerSettings

LAST_WORDS = 1  # seconds for a server that has closed its output to exit

Streams = tuple[MemoryObjectReceiveStream[SessionMessage | Exception], MemoryObjectSendStream[SessionMessage]]


@asynccontextmanager
async def over_http(settings: ServerSettings) -> AsyncIterator[object]:
    async def check_access(response: httpx2.Response) -> None:
        if response.request.method == "POST" and response.status_code in (401, 403):
            raise SaysoError(say("unauthorised", status=response.status_code))

    timeout = httpx2.Timeout(settings.start_timeout, read=None)
    client = await asyncio.to_thread(  # It loads the certificates.
        httpx2.AsyncClient,
        headers=settings.http_headers,
        timeout=timeout,
        event_hooks={"response": [check_access]},
    )
    async with client, streamable_http_client(settings.url, http_client=client) as streams:
        yield streams


@asynccontextmanager
async def over_stdio(settings: ServerSettings, host: Host) -> AsyncIterator[Streams]:
    """The block ends with a `SaysoError` as soon as the server does."""

    async def read_to_the_end(process: Process) -> None:
        await _read(process, to_client)
        with anyio.move_on_after(LAST_WORDS):
            await process.wait()
        last = complaints.last_line
        for secret in filter(None, (it.get_secret_value() for it in settings.secrets.values())):
            last = last.replace(secret, "[redacted]")
        raise SaysoError(say("exited", code=process.returncode, complaint=last))

    complaints = Complaints()
    to_client, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
    with to_client, incoming, outgoing, from_client:
        async with (
            host.spawn(settings.argv, env=settings.environment) as process,
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(complaints.follow, process)
            tasks.start_soon(read_to_the_end, process)
            tasks.start_soon(_write, process, from_client)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()


async def _read(process: Process, to_client: MemoryObjectSendStream[SessionMessage | Exception]) -> None:
    assert process.stdout
    while not process.stdout.at_eof():
        # Servers print banners and logs here too.
        with suppress(ValueError, anyio.BrokenResourceError):
            line = (await process.stdout.readline()).decode(errors="replace")
            await to_client.send(SessionMessage(jsonrpc_message_adapter.validate_json(line, by_name=False)))


async def _write(process: Process, from_client: MemoryObjectReceiveStream[SessionMessage]) -> None:
    assert process.stdin
    async for it in from_client:
        with suppress(ConnectionError):  # The reader reports the end.
            process.stdin.write(f"{it.message.model_dump_json(by_alias=True, exclude_unset=True)}\n".encode())
            await process.stdin.drain()
