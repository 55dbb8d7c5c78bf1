"""Asks the owner's SearXNG, or else the public engines through ddgs."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass

import aiohttp
from pydantic import BaseModel, ValidationError

from sayso import ToolError
from sayso_internet import say
from sayso_internet.download import HEADERS, read_at_most
from sayso_internet.settings import InternetSettings

MOST_HITS = 6
LONGEST_EXCERPT = 300
ENGINE_SECONDS = 5  # ddgs goes on to other engines after this.
REGIONS = {"en": "us-en", "de": "de-de"}


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    excerpt: str


class _SearxngResult(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class _SearxngAnswer(BaseModel):
    results: list[_SearxngResult]
    unresponsive_engines: list[object] = []


async def search(query: str, language: str, settings: InternetSettings) -> list[Hit]:
    try:
        async with asyncio.timeout(settings.timeout):
            if settings.searxng_url:
                return _tidy(await _searxng(query, settings.searxng_url, settings.max_bytes))
            return _tidy(await asyncio.to_thread(_ddgs, query, REGIONS[language]))
    except TimeoutError:
        raise ToolError(say("search_too_slow", seconds=settings.timeout)) from None


async def _searxng(query: str, url: str, limit: int) -> list[Hit]:
    """The owner chose this address, so it may be private. Its redirects are not followed."""
    parameters = {"q": query, "format": "json"}
    try:
        async with (
            aiohttp.ClientSession(headers=HEADERS) as session,
            session.get(f"{url}/search", params=parameters, allow_redirects=False) as response,
        ):
            if response.status != 200:
                problem = "searxng_no_json" if response.status == 403 else "searxng_status"
                raise ToolError(say(problem, status=response.status))
            answer = _SearxngAnswer.model_validate_json(await read_at_most(response, limit))
    except aiohttp.ClientError:
        raise ToolError(say("searxng_unreachable")) from None
    except ValidationError:
        raise ToolError(say("searxng_something_else")) from None
    if answer.unresponsive_engines and not answer.results:
        raise ToolError(say("engines_failed"))
    return [Hit(it.title or "", it.url or "", it.content or "") for it in answer.results]


def _ddgs(query: str, region: str) -> list[Hit]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        found = DDGS(timeout=ENGINE_SECONDS).text(query, region=region, max_results=MOST_HITS)
    except DDGSException as error:
        if str(error).startswith("No results"):
            return []
        raise ToolError(say("engines_failed")) from None
    return [Hit(it.get("title", ""), it.get("href", ""), it.get("body", "")) for it in found]


def _tidy(hits: Iterable[Hit]) -> list[Hit]:
    on_the_web = {it.url: it for it in hits if it.url.startswith(("https://", "http://"))}
    return [Hit(_line(it.title), it.url, _line(it.excerpt)) for it in on_the_web.values()][:MOST_HITS]


def _line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_EXCERPT else f"{line[:LONGEST_EXCERPT]}…"
