import pytest

from tests.servers.whatsapp import WhatsAppDriver


@pytest.fixture
async def driver():
    async with WhatsAppDriver() as driver:
        yield driver


@pytest.fixture
def server(driver):
    return driver.server


@pytest.fixture
async def gateway(driver, start):
    return await start(driver.config())
