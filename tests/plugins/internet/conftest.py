import pytest

from tests.servers.pages import Site


@pytest.fixture
async def site():
    """The one that the config allows."""
    async with Site() as site:
        yield site


@pytest.fixture
async def private():
    """One that the config does not allow, so nothing may reach it."""
    async with Site() as site:
        yield site


@pytest.fixture
def online(start, site):
    async def with_settings(**settings):
        return (await start({"tools": {"internet": {"allow_private": [site.host], **settings}}})).user()

    return with_settings


@pytest.fixture
async def owner(online):
    return await online()
