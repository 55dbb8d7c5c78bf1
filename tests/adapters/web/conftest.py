from contextlib import AsyncExitStack

import pytest

from tests.adapters.web.visitor import Site, Visitor


@pytest.fixture
def settings():
    """The section `adapters.web`. Parametrise it to change that."""
    return {}


@pytest.fixture
def config():
    """The rest of the config."""
    return {}


@pytest.fixture
def site(tmp_path, settings):
    return Site(tmp_path / "data", **settings)


@pytest.fixture
async def gateway(start, site, config):
    gateway = await start(config | site.config)
    await site.listening()
    return gateway


@pytest.fixture
async def visit(gateway, site):
    """Makes visitors, who have not signed in yet."""
    async with AsyncExitStack() as stack:
        yield lambda **options: stack.enter_async_context(Visitor(site, **options))


@pytest.fixture
async def stranger(visit):
    return await visit()


@pytest.fixture
async def visitor(visit):
    return await (await visit()).sign_in()
