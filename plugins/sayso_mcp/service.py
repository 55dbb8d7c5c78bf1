"""Keeps the configured servers' tools on offer."""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from sayso import Effects, Host, Level, Plugin, Result, Scope, Tool, ToolContext, render
from sayso_mcp import say
from sayso_mcp.listing import Listed, schema_for
from sayso_mcp.settings import McpSettings

if TYPE_CHECKING:
    from sayso_mcp.connection import Connection

log = logging.getLogger(__name__)

MOST_TOOLS = 100
GRACE = 30  # seconds beyond a server's own limits, which explain themselves better than the gate's

_LISTING = TypeAdapter(list[Listed])


class Servers:
    """A server's last listing is saved, so that its tools exist while it starts or is down."""

    def __init__(self, plugin: Plugin[McpSettings]) -> None:
        self._plugin = plugin
        self._settings = plugin.settings.servers
        self._tools: dict[str, list[Tool]] = {name: [] for name in self._settings}
        self._connections: dict[str, Connection] = {}
        self._loaded = asyncio.Event()

    async def serve(self, host: Host) -> None:
        for name in self._settings:
            with suppress(OSError, ValueError):
                self._offer(host, name, _LISTING.validate_json(self._file(name).read_bytes()))
        await asyncio.to_thread(import_module, "sayso_mcp.connection")  # The SDK is slow to import.
        from sayso_mcp.connection import Connection

        async with asyncio.TaskGroup() as tasks:
            for name, settings in self._settings.items():
                self._connections[name] = Connection(name, settings, host, partial(self._update, host, name))
                tasks.create_task(self._connections[name].keep())
            self._loaded.set()

    def overview(self, language: str) -> str:
        lines = []
        for name, tools in self._tools.items():
            problem = self._connections[name].problem if name in self._connections else say("starting")
            state = problem or say("connected", count=len(tools))
            lines.append(render(say("state", server=name, state=state), language))
        return "\n".join(lines)

    async def _update(self, host: Host, server: str, listing: list[Listed]) -> None:
        settings = self._settings[server]
        if unknown := {*settings.only, *settings.levels} - {it.name for it in listing}:
            log.warning("The config names tools that the MCP server %s lacks: %s", server, sorted(unknown))
        self._offer(host, server, listing)
        with suppress(OSError):
            await asyncio.to_thread(self._file(server).write_bytes, _LISTING.dump_json(listing))

    def _offer(self, host: Host, server: str, listing: list[Listed]) -> None:
        only = self._settings[server].only
        chosen = [it for it in listing if it.name in only or not only]
        if len(chosen) > MOST_TOOLS:
            log.warning(
                "Only %d tools of the MCP server %s are offered. Choose with `only`.", MOST_TOOLS, server
            )
        self._tools[server] = [self._tool(server, it) for it in chosen[:MOST_TOOLS]]
        host.offer([tool for tools in self._tools.values() for tool in tools])

    def _tool(self, server: str, listed: Listed) -> Tool:
        settings = self._settings[server]
        level = settings.level_of(listed.name)

        def effects(scope: Scope, /, **arguments: Any) -> Effects:
            return Effects(level, say("why", server=server))

        async def run(context: ToolContext, /, **arguments: Any) -> Result:
            await self._loaded.wait()
            return await self._connections[server].call(listed.name, arguments)

        return Tool(
            schema_for(server, listed),
            effects,
            run,
            output="outside",
            read_only=level is Level.L0,
            timeout=settings.start_timeout + settings.timeout + GRACE,
        )

    def _file(self, server: str) -> Path:
        return self._plugin.folder / f"{server}.json"
