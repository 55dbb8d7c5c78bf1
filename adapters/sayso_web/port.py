"""Who has the page's port: nobody, Sayso or another program."""

import asyncio
import errno
import os

from sayso import Endpoint, NeedsOperator
from sayso_web.settings import say

SERVER = "Sayso"
"""The page's `Server` header."""


def cannot_listen(endpoint: Endpoint, error: OSError) -> NeedsOperator:
    reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or str(error)
    return NeedsOperator(say("cannot_listen", listen=str(endpoint), reason=reason))


async def is_served(endpoint: Endpoint) -> bool:
    """True if Sayso answers there, and False if it could. Raises `NeedsOperator` otherwise."""
    loop = asyncio.get_running_loop()
    try:
        server = await loop.create_server(asyncio.Protocol, *endpoint, start_serving=False)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and await _answers(endpoint):
            return True
        raise cannot_listen(endpoint, error) from None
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
