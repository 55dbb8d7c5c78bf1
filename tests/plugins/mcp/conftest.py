import sys

import pytest

from sayso.testing import eventually
from tests.process import ROOT


@pytest.fixture
def stdio():
    return {"command": [sys.executable, "-IS", str(ROOT / "tests/servers/mcp_server.py")]}


@pytest.fixture
def connect(start):
    """Starts a gateway with these servers, and returns its owner once the first has offered its tools."""

    async def connect(config=None, **servers):
        gateway = await start({"tools": {"mcp": {"servers": servers}}, **(config or {})})
        first = next(iter(servers))
        await eventually(lambda: any(it.name.startswith(f"{first}_") for it in gateway.parts.toolbox))
        return gateway.user()

    return connect
