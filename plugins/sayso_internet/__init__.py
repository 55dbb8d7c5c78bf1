"""The web: web_fetch, web_search and, with Playwright and a Chromium, browser."""

from sayso import Finding, Manifest, Plugin, Service, Tool, Wording, hookimpl
from sayso_internet.settings import InternetSettings

say = Wording(__name__)


@hookimpl
def sayso_manifest() -> Manifest:
    return Manifest(say("summary"), section="tools.internet", settings=InternetSettings, check=_check)


@hookimpl
def sayso_tools(plugin: Plugin[InternetSettings]) -> list[Tool]:
    from sayso_internet.browser import is_available
    from sayso_internet.tools import web_tools

    if not is_available(plugin.settings):
        return web_tools(plugin.settings)

    from sayso_internet.browser.service import Browser
    from sayso_internet.browser.tool import browser_tool

    return [*web_tools(plugin.settings), browser_tool(plugin.once(Browser), plugin.settings.timeout)]


@hookimpl
def sayso_services(plugin: Plugin[InternetSettings]) -> list[Service]:
    from sayso_internet.browser import is_available

    if not is_available(plugin.settings):
        return []

    from sayso_internet.browser.service import Browser

    return [plugin.once(Browser)]


async def _check(plugin: Plugin[InternetSettings]) -> list[Finding]:
    from sayso_internet.checks import check_browser, check_search

    return [*await check_search(plugin.settings), *check_browser(plugin.settings)]
