import asyncio
import json
import subprocess
import sys

import pytest

from sayso.testing import call, eventually
from tests.process import free_port

pytestmark = pytest.mark.full

ON_THE_SDK = """
import sys
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("sums")

@server.tool()
async def add(a: int, b: int, context: Context) -> int:
    server.add_tool(lambda: 0, name="zero")
    await context.notify_tools_changed()
    return a + b

server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
"""


@pytest.fixture(scope="session")
def time_server(tmp_path_factory):
    folder, uv = tmp_path_factory.mktemp("server"), [sys.executable, "-m", "uv", "-q"]
    subprocess.run([*uv, "venv", "-p", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "-p", folder, "mcp-server-time"], check=True)
    return str(folder / "bin/mcp-server-time")


async def test_the_public_time_server_converts_a_time(connect, time_server):
    owner = await connect(time={"command": [time_server, "--local-timezone=UTC"]})
    convert = call("time_convert_time", source_timezone="Asia/Bangkok", time="19:30", target_timezone="UTC")
    assert "T12:30" in json.loads(await owner.have_called(convert, approve=True))["target"]["datetime"]
    wrong = call("time_get_current_time", timezone="Nowhere/Land")
    assert "Nowhere/Land" in await owner.have_called(wrong, approve=True)
    assert owner.gateway.host.audit()[0].outcome != "ok"


async def adds_and_announces(owner):
    assert await owner.have_called(call("sums_add", a=2, b=3), approve=True) == "5"
    await eventually(lambda: owner.gateway.parts.toolbox.find("sums_zero"))


async def test_a_server_on_the_current_sdk_works_over_stdio(connect):
    await adds_and_announces(await connect(sums={"command": [sys.executable, "-c", ON_THE_SDK]}))


async def test_a_server_on_the_current_sdk_works_over_http(connect):
    port = free_port()
    server = await asyncio.create_subprocess_exec(sys.executable, "-c", ON_THE_SDK, str(port))
    try:
        await adds_and_announces(await connect(sums={"url": f"http://127.0.0.1:{port}/mcp"}))
    finally:
        server.kill()
        await server.wait()
