"""Offers the tools of MCP servers, and /mcp."""

import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from sayso import Command, Finding, Manifest, Plugin, SaysoError, Scope, Service, Wording, Words, hookimpl
from sayso_mcp.settings import McpSettings, ServerSettings

if TYPE_CHECKING:
    from sayso_mcp.service import Servers

say = Wording(__name__)


@hookimpl
def sayso_manifest() -> Manifest:
    return Manifest(say("summary"), section="tools.mcp", settings=McpSettings, opt_in=True, check=_check)


@hookimpl
def sayso_services(plugin: Plugin[McpSettings]) -> list[Service]:
    if not plugin.settings.servers:
        return []
    if not find_spec("mcp"):
        raise SaysoError(say("problem_and_fix", problem=say("no_sdk"), fix=say("no_sdk_fix")))
    return [plugin.once(_servers)]


@hookimpl
def sayso_commands(plugin: Plugin[McpSettings]) -> list[Command]:
    async def mcp(scope: Scope, _: str) -> Words:
        return plugin.once(_servers).overview(scope.person.language)

    usable = plugin.settings.servers and find_spec("mcp")
    return [Command("mcp", say("mcp_summary"), mcp, at_once=True)] if usable else []


def _servers(plugin: Plugin[McpSettings]) -> "Servers":
    from sayso_mcp.service import Servers

    return Servers(plugin)


async def _check(plugin: Plugin[McpSettings]) -> list[Finding]:
    """A program is only looked for, since the gateway may be running it. An address is tried."""
    servers = plugin.settings.servers
    if servers and not find_spec("mcp"):
        return [Finding("error", say("no_sdk"), say("no_sdk_fix"))]
    findings = []
    for name, server in servers.items():
        fix = say("check_fix", server=name)
        try:
            state = await _try_address(server) if server.url else _locate(server, plugin.core.workspace)
        except SaysoError as error:
            findings.append(Finding("error", say("state", server=name, state=error.reason), fix))
        else:
            findings.append(Finding("ok", say("state", server=name, state=state)))
    return findings


async def _try_address(server: ServerSettings) -> Words:
    from sayso_mcp.connection import count_tools

    return say("connected", count=await count_tools(server))


def _locate(server: ServerSettings, workspace: Path) -> Words:
    program, path = server.argv[0], server.environment.get("PATH")
    if not (found := shutil.which(workspace / program if "/" in program else program, path=path)):
        raise SaysoError(say("not_found", program=program))
    return say("found", program=found)
