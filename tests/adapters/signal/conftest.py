import pytest

from tests.servers.signal import SignalDriver


@pytest.fixture
async def driver():
    async with SignalDriver() as driver:
        yield driver


@pytest.fixture
def server(driver):
    return driver.server


@pytest.fixture
async def gateway(driver, start):
    return await start(driver.config())
