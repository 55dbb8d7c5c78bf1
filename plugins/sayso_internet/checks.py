"""The findings for `sayso doctor`."""

from sayso import Finding, ToolError
from sayso_internet import say
from sayso_internet.browser import find_chromium, has_playwright
from sayso_internet.settings import InternetSettings


async def check_search(settings: InternetSettings) -> list[Finding]:
    """Only the owner's own server is asked."""
    if not settings.searxng_url:
        return []
    from sayso_internet.search import search

    try:
        await search("weather", "en", settings)
    except ToolError as error:
        return [Finding("error", error.reason, say("searxng_fix"))]
    return [Finding("ok", say("searxng_works"))]


def check_browser(settings: InternetSettings) -> list[Finding]:
    """The browser is optional, so nothing is said until part of it has been set up."""
    if not settings.browser or not (settings.chromium or has_playwright()):
        return []
    if not has_playwright():
        return [Finding("error", say("no_playwright"), say("playwright_fix"))]
    if chromium := find_chromium(settings):
        return [Finding("ok", say("chromium_found", path=chromium))]
    return [Finding("error" if settings.chromium else "warning", say("no_chromium"), say("chromium_fix"))]
