"""The gateway's side, against a client that speaks the protocol."""

import asyncio
import secrets
import socket
import stat
import time
from contextlib import AsyncExitStack

import pytest

from sayso import Address, Chat, Sender
from sayso.testing import AdapterConformance, Driver, Gateway, eventually
from sayso_terminal import sockets
from sayso_terminal.protocol import Hello, Refused, Show, Shown, Welcome, Write

HERE = Address("terminal", Chat("main"), Sender("local"))


class Client(Driver):
    """It reconnects whenever its connection ends."""

    has_strangers = False
    failures = ("later", "undeliverable")

    def __init__(self, data_dir, chat="main", *, confirms=True):
        self.path = data_dir / "plugins/terminal/socket"
        self.chat = chat
        self.confirms = confirms
        self.frames = []
        self.wire = self.last = self.failure = self.refused = None

    async def __aenter__(self):
        self.task = asyncio.create_task(self.stay_attached())
        return self

    async def __aexit__(self, *_):
        self.task.cancel()
        await asyncio.wait([self.task])

    def config(self):
        return {"adapters": {"terminal": {}}}

    async def write(self, text, *, stranger=False):
        self.last = Write(secrets.token_hex(), text, time.time())
        await self.redeliver()

    async def redeliver(self):
        (await eventually(lambda: self.wire)).send(self.last)

    def shown(self):
        return [it.part.text for it in self.frames if isinstance(it, Show)]

    def fail_next(self, failure):
        self.failure = failure

    async def stay_attached(self):
        while True:
            if wire := await sockets.connect(self.path):
                try:
                    await self.attend(wire)
                finally:
                    self.wire = None
                    wire.close()
            await asyncio.sleep(0.01)

    async def attend(self, wire):
        wire.send(Hello(self.chat))
        async for frame in wire.frames():
            if isinstance(frame, Welcome):
                self.wire = wire
            if isinstance(frame, Show):
                failure, self.failure = self.failure, None
                if failure == "later":
                    return
                if failure or frame.part.id == self.refused:
                    self.refused = frame.part.id
                    wire.send(Shown(frame.part.id, "the disk is full"))
                    continue
                if self.confirms:
                    wire.send(Shown(frame.part.id))
            self.frames.append(frame)


class TestConformance(AdapterConformance):
    @pytest.fixture
    async def driver(self, tmp_path):
        async with Client(tmp_path / "data") as client:
            yield client


@pytest.fixture
async def attach(tmp_path):
    async with AsyncExitStack() as stack:
        yield lambda *args, **more: stack.enter_async_context(Client(tmp_path / "data", *args, **more))


async def test_the_terminal_is_an_owner_without_any_config(gateway):
    assert gateway.host.person(HERE).role == "owner"


async def test_only_the_owner_can_open_the_socket(served):
    path = served.data_dir / "plugins/terminal/socket"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700


async def test_what_comes_while_nobody_is_attached_is_held_for_the_next_client(gateway, attach):
    for word in "one", "two":
        await gateway.host.send(word, HERE, word)
    await eventually(lambda: gateway.host.status().undelivered)
    client = await attach()
    await eventually(lambda: client.shown() == ["one", "two"])


async def test_a_part_that_a_client_never_showed_goes_to_the_next(gateway, attach):
    suspended = await attach(confirms=False)
    await suspended.write("hello")
    await eventually(suspended.shown)
    awake = await attach()
    await eventually(lambda: awake.shown() == ["Echo: hello"])
    assert suspended.shown() == ["Echo: hello"]


async def test_clients_see_their_own_chat_and_no_other(gateway, attach):
    first, second, elsewhere = await attach(), await attach(), await attach("other")
    await eventually(lambda: first.wire and second.wire)
    await first.write("here")
    await elsewhere.write("there")
    await eventually(lambda: first.shown() and second.shown() and elsewhere.shown())
    assert first.shown() == second.shown() == ["Echo: here"]
    assert elsewhere.shown() == ["Echo: there"]


async def test_a_data_folder_with_a_long_path_works(tmp_path):
    folder = tmp_path / ("ü" * 60) / ("x" * 100)
    async with Gateway(folder) as gateway, Client(gateway.data_dir) as client:
        await client.write("far away")
        await eventually(lambda: client.shown() == ["Echo: far away"])


async def test_a_socket_left_by_a_crash_is_replaced(tmp_path, start, attach, monkeypatch):
    (folder := tmp_path / "data/plugins/terminal").mkdir(parents=True)
    monkeypatch.chdir(folder)
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind("socket")
    await start()
    client = await attach()
    await client.write("back")
    await eventually(lambda: client.shown() == ["Echo: back"])


async def test_a_client_of_another_version_is_told_and_harms_nobody(served, attach):
    wire = await sockets.connect(served.data_dir / "plugins/terminal/socket")
    wire.send(Hello("main"))
    wire._writer.write(b'Teleport {"to": "mars"}\n')
    *_, last = [frame async for frame in wire.frames()]
    wire.close()
    assert last == Refused("The running Sayso is of another version than this command. Restart it.")
    client = await attach()
    await client.write("still there")
    await eventually(lambda: client.shown() == ["Echo: still there"])


async def test_markdown_that_a_client_cannot_draw_comes_again_as_plain_text(served):
    wire = await sockets.connect(served.data_dir / "plugins/terminal/socket")
    wire.send(Hello("main"))
    wire.send(Write("1", "hello", time.time()))
    shows = (frame async for frame in wire.frames() if isinstance(frame, Show))
    first = (await anext(shows)).part
    wire.send(Shown(first.id, "RecursionError"))
    second = (await anext(shows)).part
    wire.close()
    assert [(it.text, it.markdown) for it in (first, second)] == [
        ("Echo: hello", True),
        ("Echo: hello", False),
    ]
