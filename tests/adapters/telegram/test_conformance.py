import pytest

from sayso.testing import AdapterConformance
from tests.servers.telegram import TelegramDriver


class TestTelegram(AdapterConformance):
    @pytest.fixture
    async def driver(self):
        async with TelegramDriver() as driver:
            yield driver
