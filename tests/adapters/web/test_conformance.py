import secrets

import pytest

from sayso.testing import AdapterConformance, Driver, eventually
from tests.adapters.web.visitor import Visitor


class WebDriver(Driver):
    has_strangers = False
    failures = ()

    def __init__(self, visitor):
        self.visitor = visitor

    def config(self):
        return self.visitor.site.config

    async def write(self, text, *, stranger=False):
        if not self.visitor.key:
            await self.visitor.sign_in()
        self.last = text, secrets.token_hex(8)
        await self.redeliver()

    async def redeliver(self):
        assert (await self.visitor.post(self.last[0], message_id=self.last[1])).status == 204

    def shown(self):
        return self.visitor.texts()

    async def choose(self, number):
        await self.visitor.site.listening()
        card = (await eventually(lambda: self.visitor.state["requests"]))[-1]["card"]
        await self.visitor.press(card["code"], card["choices"][number - 1]["key"])


class TestWeb(AdapterConformance):
    @pytest.fixture
    async def driver(self, site):
        async with Visitor(site) as visitor:
            yield WebDriver(visitor)
