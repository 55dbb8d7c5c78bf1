"""Who has the page's port: nobody, Sayso or another program."""

import asyncio
import errno

from sayso import Endpoint, PortUnavailable

KEY = "adapters.web.listen"
SERVER = "Sayso"
"""The page's `Server` header."""


async def is_served(endpoint: Endpoint) -> bool:
    """True if Sayso answers there, and False if it could. Raises `PortUnavailable` otherwise."""
    loop = asyncio.get_running_loop()
    try:
        server = await loop.create_server(asyncio.Protocol, *endpoint, start_serving=False)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and await _answers(endpoint):
            return True
        raise PortUnavailable(endpoint, KEY, error) from None
    server.close()
    return False


async def _answers(endpoint: Endpoint) -> bool:
    import aiohttp

    url, timeout = f"{endpoint.local_url}/healthz", aiohttp.ClientTimeout(3)
    try:
        async with aiohttp.request("GET", url, allow_redirects=False, timeout=timeout) as response:
            return response.headers.get("Server") == SERVER
    except (aiohttp.ClientError, TimeoutError):
        return False
