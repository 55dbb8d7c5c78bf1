import pytest

from sayso import Effects, hookimpl, tool
from tests.servers.ollama import OllamaServer


class Indexed:
    """A plugin whose tools are only named in the prompt."""

    @hookimpl
    def sayso_tools(self):
        async def shout(context, text: str):
            return text.upper()

        async def search_loudly(context, text: str):
            return text.upper()

        return [tool(lambda scope, text: Effects())(it) for it in (shout, search_loudly)]


@pytest.fixture
async def server():
    async with OllamaServer() as server:
        yield server


@pytest.fixture
def connect(start, server):
    """Starts a gateway on the stand-in, and gives its owner."""

    async def connect(config=None, **model):
        gateway = await start(
            {"model": {"provider": "ollama", "url": server.url, **model}, **(config or {})},
            plugins={"indexed": Indexed()},
        )
        return gateway.user()

    return connect


@pytest.fixture
async def owner(connect):
    return await connect()
