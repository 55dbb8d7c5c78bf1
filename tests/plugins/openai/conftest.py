import pytest

from tests.plugins.providers.fakes import Indexed
from tests.servers.openai import OpenAIServer


@pytest.fixture
async def server():
    async with OpenAIServer() as server:
        yield server


@pytest.fixture
def connect(start, server):
    """Starts a gateway on the stand-in, and gives its owner."""

    async def connect(**model):
        config = {"model": {"provider": "openai", "url": server.url, **model}}
        return (await start(config, plugins={"indexed": Indexed()})).user()

    return connect


@pytest.fixture
async def owner(connect):
    return await connect()
