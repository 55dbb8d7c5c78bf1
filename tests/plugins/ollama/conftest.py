import pytest

from tests.plugins.providers.fakes import Indexed
from tests.servers.ollama import OllamaServer


@pytest.fixture
async def server():
    async with OllamaServer() as server:
        yield server


@pytest.fixture
def connect(start, server):
    """Starts a gateway on the stand-in, and gives its owner."""

    async def connect(config=None, **model):
        config = {"model": {"provider": "ollama", "url": server.url, **model}, **(config or {})}
        return (await start(config, plugins={"indexed": Indexed()})).user()

    return connect


@pytest.fixture
async def owner(connect):
    return await connect()
