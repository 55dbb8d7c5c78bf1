from contextlib import AsyncExitStack

import pytest

from tests.process import Installed
from tests.servers.ollama import OllamaServer


@pytest.fixture
async def serve(tmp_path):
    async with AsyncExitStack() as stack:

        async def serve(*drivers):
            phones = [await stack.enter_async_context(driver()) for driver in drivers]
            model = await stack.enter_async_context(OllamaServer())
            adapters = {name: it for phone in phones for name, it in phone.config()["adapters"].items()}
            config = {"model": {"url": model.url, "warm": False}, "adapters": adapters}
            return await stack.enter_async_context(Installed(tmp_path, config)), model, *phones

        yield serve
