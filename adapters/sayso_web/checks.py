"""The page's steps in `sayso setup` and `sayso doctor`."""

import asyncio
import errno
import os

from sayso import Endpoint, Finding, Interview, NeedsOperator, Plugin, SaysoError
from sayso_web.settings import DEFAULT_LISTEN, WebSettings, is_loopback, say

SERVER = "Sayso"
"""The page's `Server` header."""


def cannot_listen(endpoint: Endpoint, error: OSError) -> NeedsOperator:
    reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or str(error)
    return NeedsOperator(say("cannot_listen", listen=str(endpoint), reason=reason))


async def is_served(endpoint: Endpoint) -> bool:
    """True if Sayso answers there, and False if it could. Raises `NeedsOperator` otherwise."""
    try:
        server = await asyncio.get_running_loop().create_server(
            asyncio.Protocol, *endpoint, start_serving=False
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE and await _answers(endpoint):
            return True
        raise cannot_listen(endpoint, error) from None
    server.close()
    return False


async def _answers(endpoint: Endpoint) -> bool:
    import aiohttp

    try:
        async with aiohttp.request(
            "GET", f"{endpoint.local_url}/healthz", allow_redirects=False, timeout=aiohttp.ClientTimeout(3)
        ) as response:
            return response.headers.get("Server") == SERVER
    except (aiohttp.ClientError, TimeoutError):
        return False


def is_unencrypted(settings: WebSettings) -> bool:
    return not (is_loopback(settings.endpoint.host) or settings.base_url.startswith("https:"))


async def check(plugin: Plugin[WebSettings]) -> list[Finding]:
    settings = plugin.settings
    try:
        served = await is_served(settings.endpoint)
    except NeedsOperator as error:
        return [Finding("error", error.reason, say("fix_listen"))]
    findings = [Finding("ok", say("served" if served else "can_serve", url=settings.base_url))]
    if is_unencrypted(settings):
        findings.append(
            Finding("warning", say("unencrypted", listen=settings.listen), say("fix_unencrypted"))
        )
    return findings


async def setup(interview: Interview) -> None:
    async def is_usable(listen: str) -> None:
        try:
            endpoint = Endpoint.parse(listen)
        except ValueError:
            raise SaysoError(say("not_an_endpoint", listen=listen, example=DEFAULT_LISTEN)) from None
        await is_served(endpoint)

    await interview.ask("listen", say("ask_listen"), default=DEFAULT_LISTEN, check=is_usable)
    interview.tell(say("after_setup"))
