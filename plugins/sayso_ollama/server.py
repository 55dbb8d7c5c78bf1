"""How to reach an Ollama server, what it says about a model, and what its failures mean."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any, Self

import httpx
from ollama import ListResponse, ResponseError, ShowResponse

from sayso import ModelError, ModelSettings
from sayso_ollama.settings import say

PATIENCE = 10  # seconds for a question that needs no model
LONGEST_PROBLEM = 300


@dataclass(frozen=True)
class Abilities:
    """What a model can do. The defaults are assumed where the server does not say."""

    tools: bool = True
    thinking: bool = True
    chat: bool = True
    context: int | None = None

    @classmethod
    def of(cls, shown: ShowResponse) -> Self:
        facts = shown.modelinfo or {}
        context = facts.get(f"{facts.get('general.architecture')}.context_length")
        if not (able := shown.capabilities):
            return cls(context=context)
        return cls("tools" in able, "thinking" in able, "completion" in able, context)

    def context_within(self, setting: int) -> int:
        return min(setting, self.context or setting)


def client_options(settings: ModelSettings, *, timeout: float | None = None) -> dict[str, Any]:
    """The arguments of the library's clients. Prompts never take a detour through a proxy."""
    secure = settings.url.startswith("https")
    key = settings.api_key and settings.api_key.get_secret_value()
    return {
        "host": settings.url,
        "headers": {"authorization": f"Bearer {key}"} if key else {},
        "timeout": timeout,
        "trust_env": False,
        # httpx checks every idle connection in every request, so few are kept.
        "limits": httpx.Limits(max_connections=None, max_keepalive_connections=4),
        # Loading the certificates costs time and memory, and plain HTTP needs none.
        "verify": ssl.create_default_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    }


def address(settings: ModelSettings) -> str:
    """The server's URL, without a password that it may hold."""
    scheme, _, rest = settings.url.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}"


def is_local(settings: ModelSettings) -> bool:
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
    url = address(settings)
    try:
        yield
    except ResponseError as error:
        raise _refusal(error, settings) from None
    except (ConnectionError, httpx.ConnectError, httpx.TimeoutException) as error:
        if "SSL" in str(error):
            raise ModelError(say("insecure", url=url, problem=str(error))) from None
        words = say("no_local_server" if is_local(settings) else "no_remote_server", url=url)
        raise ModelError(words, transient=True) from None
    except httpx.TransportError:
        raise ModelError(say("broke_off"), transient=True) from None
    except (ValueError, httpx.InvalidURL, httpx.HTTPError):
        raise ModelError(say("not_ollama", url=url)) from None


def _refusal(error: ResponseError, settings: ModelSettings) -> ModelError:
    status, problem = error.status_code, " ".join(str(error.error).split())[:LONGEST_PROBLEM]
    if is_missing(error):
        return ModelError(say("no_model", name=settings.name))
    if status in (httpx.codes.NOT_FOUND, httpx.codes.METHOD_NOT_ALLOWED):
        return ModelError(say("not_ollama", url=address(settings)))
    if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        return ModelError(say("no_access", url=address(settings)))
    if "memory" in problem:
        return ModelError(say("no_memory", name=settings.name, problem=problem))
    lasting = httpx.codes.is_client_error(status) and status != httpx.codes.TOO_MANY_REQUESTS
    return ModelError(say("refused", problem=problem or status), transient=not lasting)
