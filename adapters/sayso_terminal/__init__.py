"""The terminal: an adapter on a Unix socket, and its clients `sayso chat` and `sayso plan run`."""

from sayso import Adapter, Cli, Manifest, Plugin, Service, hookimpl
from sayso_terminal.settings import TerminalSettings, say


@hookimpl
def sayso_manifest() -> Manifest:
    return Manifest(say("summary"), section="adapters.terminal", settings=TerminalSettings)


@hookimpl
def sayso_adapters(plugin: Plugin[TerminalSettings]) -> list[Adapter]:
    from sayso_terminal.adapter import TerminalAdapter

    return [plugin.once(TerminalAdapter)]


@hookimpl
def sayso_services(plugin: Plugin[TerminalSettings]) -> list[Service]:
    from sayso_terminal.adapter import TerminalAdapter

    return [plugin.once(TerminalAdapter)]


@hookimpl
def sayso_cli(cli: Cli) -> None:
    from sayso_terminal.cli import chat, run_plan

    cli.command("chat")(chat)
    cli.command("plan run")(run_plan)
