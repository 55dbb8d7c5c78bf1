"""`sayso web`"""

from typing import Annotated

import typer

from sayso import ConfigError, Session
from sayso_web.access import LINK_LIFETIME, Access
from sayso_web.port import is_served
from sayso_web.settings import DEFAULT_LISTEN, SECTION, WebSettings, say


async def web(
    session: Session,
    enable: Annotated[bool, typer.Option("--enable", help="Turn the page on in the config.")] = False,
    sign_out: Annotated[bool, typer.Option("--sign-out", help="End every sign-in and unused link.")] = False,
    qr: Annotated[bool, typer.Option("--qr", help="Also show the link as a QR code.")] = False,
) -> None:
    """Print a one-time link to the web page."""
    if not (plugin := session.plugin):
        if not enable:
            raise ConfigError(say("is_off", file=session.config_file, listen=DEFAULT_LISTEN))
        session.save({f"{SECTION}.listen": DEFAULT_LISTEN})
        session.say(say("turned_on", file=session.config_file))
        return
    access = Access(plugin.folder)
    if sign_out:
        session.say(say("signed_out", count=access.sign_out_all()))
        return
    settings: WebSettings = plugin.settings
    served = await is_served(settings.endpoint)  # Raises if the link would lead to another program.
    link = f"{settings.base_url}/login?token={access.new_link()}"
    session.say(say("link", link=link, minutes=LINK_LIFETIME // 60))
    if qr:
        import segno

        segno.make(link).terminal(compact=True)
    if not served:
        session.say(say("not_running"))
