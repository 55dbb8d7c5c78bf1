"""Keeps one server connected, and makes calls on it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx2
from mcp import Client, MCPError, types
from mcp.client.session import MessageHandlerFnT
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError, SessionNotFoundError

from sayso import Host, Result, SaysoError, ToolError, Words
from sayso_mcp import say
from sayso_mcp.listing import Listed
from sayso_mcp.results import as_result
from sayso_mcp.settings import ServerSettings
from sayso_mcp.transports import over_http, over_stdio

log = logging.getLogger(__name__)

FIRST_PAUSE = 0.2
LONGEST_PAUSE = 60.0
STEADY = 30  # seconds of connection after which a restart is quick again
SETTLING = 0.2  # seconds between listings, however often a server announces a change
MOST_PAGES = 50


@dataclass
class _Attempt:
    """One try at connecting, and the connection that came of it."""

    settled: asyncio.Event = field(default_factory=asyncio.Event)
    client: Client | None = None
    over: asyncio.Event = field(default_factory=asyncio.Event)


class Connection:
    def __init__(
        self,
        name: str,
        settings: ServerSettings,
        host: Host,
        on_tools: Callable[[list[Listed]], Awaitable[None]],
    ) -> None:
        self.problem: Words = say("starting")
        """Empty while it is connected."""
        self._name = name
        self._settings = settings
        self._host = host
        self._on_tools = on_tools
        self._attempt = _Attempt()
        self._wanted = asyncio.Event()
        self._in_doubt = asyncio.Event()

    async def keep(self) -> None:
        """Reconnect for ever. A call cuts the pause short."""
        pause = FIRST_PAUSE
        while True:
            attempt, started = self._attempt, time.monotonic()
            try:
                await self._serve(attempt)
            except Exception as error:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise asyncio.CancelledError from error
                if (problem := explain(error)) != self.problem:
                    log.warning("The MCP server %s is down, and will be tried again: %s", self._name, problem)
                self.problem = problem
            finally:
                self._attempt = _Attempt()
                self._wanted.clear()
                attempt.settled.set()
                attempt.over.set()
            if attempt.client and time.monotonic() - started > STEADY:
                pause = FIRST_PAUSE
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._wanted.wait()
            pause = min(pause * 2, LONGEST_PAUSE)

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> Result:
        """A call is sent again only where the server has said that it did not take it."""
        try:
            try:
                return await self._call(tool, arguments)
            except SessionNotFoundError:
                return await self._call(tool, arguments)
        except RequestTimeoutError:
            self._in_doubt.set()
            seconds = f"{self._settings.timeout:g}"
            raise ToolError(say("too_slow", server=self._name, seconds=seconds)) from None
        except ConnectionClosedError:
            raise ToolError(say("lost", server=self._name)) from None
        except (MCPError, ValueError, RuntimeError) as error:
            raise ToolError(say("rejected", server=self._name, message=str(error))) from None

    async def _call(self, tool: str, arguments: Mapping[str, Any]) -> Result:
        attempt = self._attempt
        self._wanted.set()
        await attempt.settled.wait()
        if not attempt.client or attempt.over.is_set():
            raise ToolError(say("unavailable", server=self._name, problem=self.problem))
        try:
            return as_result(await attempt.client.call_tool(tool, dict(arguments), self._settings.timeout))
        except (ConnectionClosedError, SessionNotFoundError):
            self._in_doubt.set()
            with suppress(TimeoutError):  # so that the next call meets the next connection
                async with asyncio.timeout(2):
                    await attempt.over.wait()
            raise

    async def _serve(self, attempt: _Attempt) -> None:
        """Listing the tools anew also shows whether a server that is in doubt still answers."""
        settings = self._settings
        transport = over_http(settings) if settings.url else over_stdio(settings, self._host)
        async with (
            asyncio.timeout(settings.start_timeout) as limit,
            _client(transport, self._on_message) as client,
            asyncio.TaskGroup() as tasks,
        ):
            tasks.create_task(self._listen(client))
            while True:
                self._in_doubt.clear()
                await self._on_tools(await _list_tools(client))
                limit.reschedule(None)
                attempt.client, self.problem = client, ""
                attempt.settled.set()
                await asyncio.sleep(SETTLING)
                await self._in_doubt.wait()
                limit.reschedule(asyncio.get_running_loop().time() + settings.timeout)

    async def _on_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._in_doubt.set()

    async def _listen(self, client: Client) -> None:
        """Newer servers announce changes only to those who subscribe."""
        with suppress(ListenNotSupportedError, SubscriptionLost, MCPError):
            async with client.listen(tools_list_changed=True) as changes:
                async for _ in changes:
                    self._in_doubt.set()


async def count_tools(settings: ServerSettings) -> int:
    """Try a server's address once. Raises `SaysoError`."""
    try:
        async with asyncio.timeout(min(settings.start_timeout, 10)), _client(over_http(settings)) as client:
            return len(await _list_tools(client))
    except Exception as error:
        raise SaysoError(explain(error)) from None


def explain(error: BaseException) -> Words:
    """Without the server's address, which may hold a key."""
    match error:
        case BaseExceptionGroup():
            return explain((error.subgroup(SaysoError) or error).exceptions[0])
        case SaysoError():
            return error.reason
        case TimeoutError():
            return say("silent")
        case FileNotFoundError():
            return say("not_found", program=error.filename)
        case httpx2.HTTPError():
            return say("unreachable", kind=type(error).__name__)
    return f"{type(error).__name__}: {error}"[:300]


def _client(transport: Any, on_message: MessageHandlerFnT | None = None) -> Client:
    """It offers the server nothing: no sampling, no questions to the person, no roots."""
    return Client(transport, message_handler=on_message, cache=None, validate_tool_results=False)


async def _list_tools(client: Client) -> list[Listed]:
    if not client.server_capabilities.tools:
        return []
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return [
        Listed(name=it.name, description=it.description or "", parameters=it.input_schema) for it in tools
    ]
