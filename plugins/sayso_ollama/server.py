"""How to reach an Ollama server, what it says about a model, and what its failures mean."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from typing import Any

import aiohttp
import httpx
from aiohttp.http import HttpProcessingError
from httpx_aiohttp import AiohttpTransport
from ollama import AsyncClient, ListResponse, ResponseError

from sayso import ModelError, ModelSettings, retry_delay
from sayso_ollama.abilities import Abilities
from sayso_ollama.settings import say

PATIENCE = 10  # seconds for a question that needs no model
LONGEST_PROBLEM = 300
NOT_ABOUT_THE_ROUTE = (401, 429, 502, 503, 504)
NEVER_CONNECTED = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)
MALFORMED = (ValueError, TypeError, AttributeError)
"""What the library raises where the server's answer is not JSON, or not an object of the right shape."""


class Busy(ResponseError):
    """A refusal that says when to come back."""

    delay: float | None = None


async def _heed_retry_after(response: httpx.Response) -> None:
    """A hook for httpx, because the library's own error leaves out the headers."""
    if response.is_error and (header := response.headers.get("retry-after")):
        await response.aread()
        error = Busy(response.text, response.status_code)
        error.delay = retry_delay(header)
        raise error


async def abilities_of(client: AsyncClient, name: str) -> Abilities:
    """A proxy may pass on only the chat route. Then the model's refusals tell what it cannot do."""
    try:
        return Abilities.of(await client.show(name))
    except ResponseError as error:
        if is_missing(error) or error.status_code in NOT_ABOUT_THE_ROUTE:
            raise
    except MALFORMED:
        pass
    return Abilities()


def client_options(settings: ModelSettings, *, timeout: float | None = None) -> dict[str, Any]:
    """The arguments of the library's clients. Prompts for a local server never take a detour through a proxy."""
    secure = settings.url.startswith("https")
    key = settings.api_key and settings.api_key.get_secret_value()
    return {
        "host": settings.url,
        "headers": {"authorization": f"Bearer {key}"} if key else {},
        "timeout": timeout,
        "trust_env": not settings.is_local,
        # httpx checks every idle connection in every request, so few are kept.
        "limits": httpx.Limits(max_connections=None, max_keepalive_connections=8),
        # Loading the certificates costs time and memory, and plain HTTP needs none.
        "verify": ssl.create_default_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    }


def chat_client(settings: ModelSettings) -> AsyncClient:
    """The client for all of a model's answers.

    A request costs far less through aiohttp than through httpx's own transport. But the latter follows the proxy
    settings, and copes better with what a proxy may send, so a server on another machine keeps it. Through
    aiohttp, a chunk whose framing is corrupt is noticed only when `model.timeout` runs out.
    """
    options = client_options(settings)
    if is_on_this_machine(settings):
        options["transport"] = AiohttpTransport(verify=options["verify"], limits=options["limits"])
    return AsyncClient(**options, event_hooks={"response": [_heed_retry_after]})


def is_on_this_machine(settings: ModelSettings) -> bool:
    with suppress(ValueError, httpx.InvalidURL):
        host = httpx.URL(settings.url).host
        return host == "localhost" or ip_address(host).is_loopback
    return False


def names_in(listed: ListResponse) -> list[str]:
    return [short_name(it.model) for it in listed.models if it.model]


def short_name(name: str) -> str:
    """Ollama ignores case, and takes a name without a tag to mean `latest`."""
    return name.lower().removesuffix(":latest")


def is_missing(error: ResponseError) -> bool:
    """It is the model that was not found, rather than the route."""
    return error.status_code == httpx.codes.NOT_FOUND and str(error.error).startswith("model")


@contextmanager
def explained(settings: ModelSettings) -> Iterator[None]:
    """Turn whatever the library raises into a `ModelError` that says what to do."""
    url, section = settings.address, settings.section
    try:
        yield
    except ResponseError as error:
        raise _refusal(error, settings) from None
    except httpx.ProxyError as error:
        raise ModelError(say("proxy_failed", url=url, problem=str(error))) from None
    except (ConnectionError, httpx.ConnectError, httpx.TimeoutException) as error:
        # Outside a stream, the library puts a bare `ConnectionError` in the place of the error that has the reason.
        reason = error.__context__ if type(error) is ConnectionError else error
        raise _lost_connection(reason or error, settings) from None
    except (httpx.TransportError, HttpProcessingError):
        raise ModelError(say("broke_off"), transient=True) from None
    except (*MALFORMED, httpx.InvalidURL, httpx.HTTPError, aiohttp.ClientError) as error:
        raise ModelError(say("not_ollama", url=url, section=section)) from error


def _lost_connection(error: BaseException, settings: ModelSettings) -> ModelError:
    """The aiohttp transport reports a connection that was dropped like one that could not be made."""
    if "[SSL" in str(error):
        return ModelError(say("insecure", url=settings.address, problem=str(error)))
    cause = error.__cause__
    if isinstance(cause, aiohttp.ClientConnectionError) and not isinstance(cause, NEVER_CONNECTED):
        return ModelError(say("broke_off"), transient=True)
    key = "no_local_server" if is_on_this_machine(settings) else "no_remote_server"
    return ModelError(say(key, url=settings.address, section=settings.section), transient=True)


def _refusal(error: ResponseError, settings: ModelSettings) -> ModelError:
    status, problem = error.status_code, " ".join(str(error.error).split())[:LONGEST_PROBLEM]
    if is_missing(error):
        return ModelError(say("no_model", name=settings.name))
    if status in (httpx.codes.NOT_FOUND, httpx.codes.METHOD_NOT_ALLOWED):
        return ModelError(say("not_ollama", url=settings.address, section=settings.section))
    if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        return ModelError(say("no_access", url=settings.address, section=settings.section))
    if "memory" in problem:
        return ModelError(say("no_memory", name=settings.name, problem=problem, section=settings.section))
    lasting = httpx.codes.is_client_error(status) and status != httpx.codes.TOO_MANY_REQUESTS
    delay = error.delay if isinstance(error, Busy) else None
    return ModelError(say("refused", problem=problem or status), transient=not lasting, delay=delay)
