"""A gateway in the test's process, with a scripted model, and the real `sayso` command as its client."""

import asyncio
import os

import pexpect
import pytest

from sayso.testing import eventually
from tests.process import SAYSO, Installed


class Keyboard:
    """A command in a pseudo-terminal."""

    def __init__(self, arguments, cwd):
        self.child = pexpect.spawn(
            SAYSO,
            arguments,
            cwd=cwd,
            env=os.environ | {"TERM": "xterm", "NO_COLOR": ""},
            dimensions=(40, 100),
            encoding="utf-8",
            timeout=60,
        )
        self.child.delaybeforesend = None
        self.child.logfile_read = self
        self.output = ""

    def write(self, text):
        self.output += text

    def flush(self):
        pass

    def press(self, keys):
        self.child.send(keys)

    def enter(self, line):
        self.press(f"{line}\r")

    async def see(self, text):
        await asyncio.to_thread(self.child.expect_exact, text)

    async def status(self):
        await asyncio.to_thread(self.child.expect, pexpect.EOF)
        return await asyncio.to_thread(self.child.wait)


@pytest.fixture
def installed(tmp_path):
    """The config of the `gateway` fixture's folders. Without that fixture, nobody serves them."""
    return Installed(tmp_path, {"model": {"url": "http://127.0.0.1:9", "warm": False}})


@pytest.fixture
async def served(installed, gateway):
    await eventually((gateway.data_dir / "plugins/terminal/socket").is_socket)
    return gateway


@pytest.fixture
def pipe(installed):
    """Runs `sayso chat`, or another command, on piped input."""
    return lambda lines, *command: installed.command(*command or ["chat"], stdin=lines)


@pytest.fixture
def sit_down(installed, tmp_path):
    """Starts `sayso`, bare or with a command, in a pseudo-terminal and waits for its prompt."""
    keyboards = []

    async def start(*command):
        keyboards.append(Keyboard([*map(str, command), "--config", str(installed.config_file)], tmp_path))
        await keyboards[-1].see("›")
        return keyboards[-1]

    yield start
    for it in keyboards:
        it.child.close(force=True)
