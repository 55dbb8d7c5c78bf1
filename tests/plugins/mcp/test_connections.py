import json
import sys

import psutil
import pytest

from sayso.testing import call, eventually
from tests.plugins.processes import is_running
from tests.process import Installed, free_port
from tests.servers.mcp_server import serve_http

TOKEN = "the-servers-token"


async def pid_of(owner, server="notes"):
    return json.loads(await owner.have_called(call(f"{server}_about")))["pid"]


async def overview_with(owner, *phrases):
    while True:
        said = await owner.say("/mcp")
        if all(phrase in said for phrase in phrases):
            return said


async def findings(gateway):
    (it,) = [it for it in gateway.parts.registry.active if it.name == "mcp"]
    return [(finding.state, str(finding.text)) for finding in await it.manifest.check(it.plugin)]


async def test_a_server_that_dies_in_a_call_is_restarted_and_takes_no_other_down(connect, stdio):
    owner = await connect(notes=stdio | {"level": "L0"}, other=stdio | {"level": "L0"})
    await eventually(lambda: owner.gateway.parts.toolbox.find("other_about"))
    first, other = await pid_of(owner), await pid_of(owner, "other")
    assert "Whether the call took effect is unknown" in await owner.have_called(call("notes_die"))
    assert await pid_of(owner) != first
    assert await pid_of(owner, "other") == other


async def test_a_call_without_an_answer_ends_and_only_a_frozen_server_is_replaced(connect, stdio):
    owner = await connect(notes=stdio | {"level": "L0", "timeout": 1})
    first = await pid_of(owner)
    assert "did not answer within 1 seconds" in await owner.have_called(call("notes_ignore"))
    assert await pid_of(owner) == first
    assert "did not answer within 1 seconds" in await owner.have_called(call("notes_freeze"))
    await eventually(lambda: not is_running(first))
    await overview_with(owner, "connected")
    assert await pid_of(owner) != first


async def test_servers_that_cannot_start_are_explained_and_the_rest_works(connect, stdio):
    owner = await connect(
        notes=stdio,
        absent={"command": "no-such-program --stdio"},
        broken={
            "command": sys.executable,
            "args": ["-IS", "-c", "raise SystemExit('Bad key k3y-k3y.')"],
            "secrets": {"KEY": "k3y-k3y"},
        },
        mute={"command": "sleep 300", "start_timeout": 0.2},
    )
    await overview_with(
        owner,
        "notes: connected, tools: 9",
        "absent: the program no-such-program was not found",
        "broken: it ended with exit code 1. Bad key [redacted].",
        "mute: it did not answer in time",
    )
    assert [state for state, _ in await findings(owner.gateway)] == ["ok", "error", "ok", "ok"]


async def test_an_open_approval_survives_a_restart_and_the_old_server_does_not(connect, stdio):
    owner = await connect(notes=stdio | {"levels": {"about": "L0"}})
    first = await pid_of(owner)
    await owner.have_called(call("notes_echo", text="still here"))
    await owner.gateway.restart()
    await owner.say(f"/approve {owner.request.code}")
    assert "still here" in owner.gateway.model.last
    assert not is_running(first)


@pytest.mark.full
async def test_a_server_dies_with_a_killed_sayso(tmp_path, stdio):
    config = {"tools": {"mcp": {"servers": {"notes": stdio}}}, "model": {"warm": False}}
    config["model"]["url"] = f"http://127.0.0.1:{free_port()}"
    async with Installed(tmp_path, config) as sayso:
        await eventually((sayso.data_dir / "plugins/mcp/notes.json").exists)
        children = psutil.Process(sayso.process.pid).children()
        (server,) = [it.pid for it in children if stdio["command"][-1] in it.cmdline()]
        await sayso.kill()
        await eventually(lambda: not is_running(server))


async def test_over_http_a_forgotten_session_costs_no_call_and_repeats_none(connect):
    async with serve_http(TOKEN) as http:
        owner = await connect(wiki={"url": http.url, "token": TOKEN, "level": "L0"})
        assert await owner.have_called(call("wiki_echo", text="one")) == "one"
        http.sessions.clear()
        assert await owner.have_called(call("wiki_echo", text="two")) == "two"
        assert len(http.server.calls) == 2
        assert await findings(owner.gateway) == [("ok", "MCP server wiki: connected, tools: 9")]


async def test_an_http_server_that_goes_away_fails_calls_until_it_is_back(connect):
    port = free_port()
    async with serve_http(TOKEN, port) as http:
        owner = await connect(wiki={"url": http.url, "token": TOKEN, "level": "L0"})
    assert "The connection to the MCP server wiki was lost" in await owner.have_called(
        call("wiki_echo", text="1")
    )
    assert "did not run: it cannot be reached" in await owner.have_called(call("wiki_echo", text="2"))
    async with serve_http(TOKEN, port):
        await overview_with(owner, "connected")
        assert await owner.have_called(call("wiki_echo", text="3")) == "3"


async def test_a_wrong_token_is_named_as_the_cause(start):
    async with serve_http(TOKEN) as http:
        gateway = await start(
            {"tools": {"mcp": {"servers": {"wiki": {"url": http.url, "token": "a-wrong-one"}}}}}
        )
        expected = "MCP server wiki: it refused access (HTTP 401); check its token"
        await overview_with(gateway.user(), expected)
        assert await findings(gateway) == [("error", expected)]
