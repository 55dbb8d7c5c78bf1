"""The page's steps in `sayso setup` and `sayso doctor`."""

from sayso import Endpoint, Finding, Interview, NeedsOperator, Plugin, SaysoError
from sayso_web.port import is_served
from sayso_web.settings import DEFAULT_LISTEN, WebSettings, is_loopback, say


async def check(plugin: Plugin[WebSettings]) -> list[Finding]:
    settings = plugin.settings
    try:
        served = await is_served(settings.endpoint)
    except NeedsOperator as error:
        return [Finding("error", error.reason, say("fix_listen"))]
    findings = [Finding("ok", say("served" if served else "can_serve", url=settings.base_url))]
    if not (is_loopback(settings.endpoint.host) or settings.base_url.startswith("https:")):
        warning = say("unencrypted", listen=settings.listen)
        findings.append(Finding("warning", warning, say("fix_unencrypted")))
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
