"""How to reach the server, what it says about its models, and what its failures mean."""

import json
import re
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
from pydantic import AliasChoices, AliasPath, BaseModel, Field

from sayso import ModelError, ModelSettings, Wording

say = Wording("sayso_openai")

LONGEST_PROBLEM = 300


@dataclass
class Refusal(Exception):
    """An error in the server's own words. One that comes inside a stream counts as a 500."""

    status: int
    problem: str

    @classmethod
    def of(cls, status: int, body: str) -> "Refusal":
        with suppress(ValueError):
            match json.loads(body):
                case {"error": {"message": str(said)}} | {"error": str(said)} | {"message": str(said)}:
                    body = said
        return cls(status, " ".join(body.split())[:LONGEST_PROBLEM])


class NeedsKey(ModelError):
    """The server wants an API key, or another one."""


class Served(BaseModel):
    """An entry of `/v1/models`."""

    id: str
    owned_by: str | None = None
    context: int | None = Field(
        None, validation_alias=AliasChoices("max_model_len", "context_length", AliasPath("meta", "n_ctx"))
    )

    @property
    def is_llama_cpp(self) -> bool:
        return self.owned_by == "llamacpp"


class _Listing(BaseModel):
    data: list[Served]


class _LlamaProperties(BaseModel):
    context: int = Field(validation_alias=AliasPath("default_generation_settings", "n_ctx"))


def base_url(url: str) -> str:
    """People copy the address with `/v1`, without it, or with the whole route."""
    url = url.rstrip("/").removesuffix("/chat/completions")
    return url if re.search(r"/v\d\w*(/|$)", httpx.URL(url).path) else f"{url}/v1"


def address(settings: ModelSettings) -> str:
    """The server's URL, without a password that it may hold."""
    scheme, _, rest = settings.url.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}"


def connect(settings: ModelSettings, *, timeout: float | None = None) -> httpx.AsyncClient:
    """Prompts never take a detour through a proxy."""
    secure = settings.url.startswith("https")
    key = settings.api_key and settings.api_key.get_secret_value()
    return httpx.AsyncClient(
        base_url=base_url(settings.url),
        headers={"Authorization": f"Bearer {key}"} if key else {},
        timeout=timeout,
        trust_env=False,
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=4),
        # Loading the certificates costs time and memory, and plain HTTP needs none.
        verify=ssl.create_default_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )


async def accepted(response: httpx.Response) -> httpx.Response:
    if not response.is_success:
        await response.aread()
        raise Refusal.of(response.status_code, response.text)
    return response


async def models_of(client: httpx.AsyncClient) -> list[Served]:
    return _Listing.model_validate_json((await accepted(await client.get("models"))).content).data


def find(name: str, models: Sequence[Served]) -> Served | None:
    """llama.cpp with a single model answers to any name."""
    if len(models) == 1 and models[0].is_llama_cpp:
        return models[0]
    return next((it for it in models if it.id in (name, f"{name}:latest")), None)


async def context_of(client: httpx.AsyncClient, model: Served) -> int | None:
    """The tokens that the server allows a request, if it says."""
    if model.is_llama_cpp and not model.context:
        with suppress(ValueError):
            return (
                _LlamaProperties.model_validate_json((await client.get("../props")).content).context or None
            )
    return model.context


@contextmanager
def explained(settings: ModelSettings) -> Iterator[None]:
    """Turn any failure of a request into a `ModelError` that says what to do."""
    url = address(settings)
    try:
        yield
    except Refusal as refusal:
        raise _explain(refusal, settings) from None
    except (httpx.ConnectError, httpx.TimeoutException) as error:
        if "SSL" in str(error):
            raise ModelError(say("insecure", url=url, problem=str(error))) from None
        raise ModelError(say("no_server", url=url), transient=True) from None
    except httpx.TransportError:
        raise ModelError(say("broke_off"), transient=True) from None
    except (ValueError, httpx.InvalidURL, httpx.HTTPError):
        raise ModelError(say("not_compatible", url=url)) from None


def _explain(refusal: Refusal, settings: ModelSettings) -> ModelError:
    status, problem, url = refusal.status, refusal.problem, address(settings)
    if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        return NeedsKey(say("no_access", url=url))
    if status == httpx.codes.NOT_FOUND and "model" in problem.lower() and "/models" not in problem:
        return ModelError(say("no_model", name=settings.name, url=url))
    if status in (httpx.codes.NOT_FOUND, httpx.codes.METHOD_NOT_ALLOWED) or httpx.codes.is_redirect(status):
        return ModelError(say("not_compatible", url=url))
    if re.search(r"context (length|size|window)", problem):
        return ModelError(say("overflow", problem=problem))
    if re.search("support tools|tool-choice|--jinja", problem):
        return ModelError(say("no_tools", problem=problem))
    passing = httpx.codes.is_server_error(status) or status == httpx.codes.TOO_MANY_REQUESTS
    return ModelError(say("refused", problem=problem or status), transient=passing)
