import json
import shlex
import sys

import pytest

from sayso.testing import call
from tests.process import ROOT


class StandIn:
    """The scripted CLI, and what it has been given."""

    def __init__(self, folder):
        self.folder = folder
        self.command = folder / "stand-in"
        argv = [sys.executable, "-IS", str(ROOT / "tests/servers/claude_cli.py"), str(folder)]
        self.command.write_text(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n')
        self.command.chmod(0o755)
        (folder / "log.jsonl").touch()
        self.will()

    def config(self, **settings):
        return {"tools": {"claude_code": {"command": str(self.command), **settings}}}

    def will(self, *steps):
        (self.folder / "steps.json").write_text(json.dumps(steps))

    def logged(self, kind):
        entries = map(json.loads, (self.folder / "log.jsonl").read_text().splitlines())
        return [entry for entry in entries if entry["kind"] == kind]

    @property
    def launches(self):
        return self.logged("launch")

    @property
    def answers(self):
        return self.logged("answer")


@pytest.fixture
def cli(tmp_path_factory):
    return StandIn(tmp_path_factory.mktemp("cli"))


@pytest.fixture
async def gateway(start, cli):
    return await start(cli.config())


@pytest.fixture
def delegate():
    """Has the model call claude_code, approves the launch if that asks, and returns all that was said."""

    async def delegate(user, task="Fix it.", **arguments):
        before = len(user.parts)
        user.gateway.model.will(call("claude_code", task=task, **arguments))
        if "Action: claude_code\n" in await user.say("Please have it done."):
            await user.say("yes")
        return "\n".join(user.texts[before:])

    return delegate
