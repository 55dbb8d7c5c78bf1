"""The real `sayso` command, with the terminal as its chat."""

import asyncio

import pytest

from sayso.testing import call, eventually
from tests.plugins.processes import is_running
from tests.process import Installed
from tests.servers.ollama import OllamaServer


@pytest.mark.full
async def test_the_cli_and_its_command_die_with_a_killed_sayso(tmp_path, cli):
    cli.will(["Bash", {"command": "tail -f /dev/null & echo $! > pid.tmp; mv pid.tmp pid; wait"}])
    async with (
        OllamaServer(call("claude_code", task="Run it.", access="full")) as ollama,
        Installed(tmp_path, cli.config() | {"model": {"url": ollama.url, "warm": False}}) as sayso,
    ):
        await eventually((sayso.data_dir / "plugins/terminal/socket").is_socket)
        chat = asyncio.create_task(sayso.command("chat", stdin="Run it.\nyes\nyes\n"))
        await eventually((sayso.workspace / "pid").exists)
        pids = (sayso.workspace / "pid").read_text(), cli.launches[0]["pid"]
        assert all(map(is_running, pids))
        await sayso.kill()
        await eventually(lambda: not any(map(is_running, pids)))
        await chat
