"""The web page: a chat, and a view of requests, health, missions and the audit log."""

from sayso import Adapter, Cli, Manifest, Plugin, Service, hookimpl
from sayso_web.onboarding import check, setup
from sayso_web.schema import MIGRATIONS
from sayso_web.settings import SECTION, WebSettings, say


@hookimpl
def sayso_manifest() -> Manifest:
    return Manifest(
        say("summary"),
        section=SECTION,
        settings=WebSettings,
        opt_in=True,
        migrations=MIGRATIONS,
        setup=setup,
        check=check,
    )


@hookimpl
def sayso_adapters(plugin: Plugin[WebSettings]) -> list[Adapter]:
    from sayso_web.adapter import WebAdapter

    return [plugin.once(WebAdapter)]


@hookimpl
def sayso_services(plugin: Plugin[WebSettings]) -> list[Service]:
    from sayso_web.adapter import WebAdapter

    return [plugin.once(WebAdapter)]


@hookimpl
def sayso_cli(cli: Cli) -> None:
    from sayso_web.cli import web

    cli.command("web")(web)
