from pathlib import Path

import pytest

from sayso.testing import call, eventually
from sayso_telegram.deferred import import_aiogram
from tests.servers.telegram import OWNER, TelegramServer

import_aiogram()  # before a test module imports it in the ordinary way


@pytest.fixture
async def server():
    async with TelegramServer() as server:
        yield server


@pytest.fixture
async def gateway(server, start):
    """Both the owner and the user 1002 are allowed."""
    return await start(server.config(allow=[OWNER, 1002]) | {"language": "auto"})


@pytest.fixture
def see(server):
    """Waits for a message of the bot's that contains some text."""

    async def see(text, chat=None):
        return (await eventually(lambda: [it for it in server.messages(chat) if text in it.text]))[-1]

    return see


@pytest.fixture
def ask_to_delete(server, gateway):
    """Returns the file, and the request as its reader sees it."""

    async def ask_to_delete(text="delete it", **where) -> tuple[Path, object]:
        file = gateway.workspace / "draft.txt"
        file.write_text("draft")
        gateway.model.will(call("delete_file", path=file.name))
        server.write(text, **where)
        await eventually(lambda: any(it.expires_at for it in gateway.host.requests()))
        return file, [it for it in server.messages() if it.buttons][-1]

    return ask_to_delete
