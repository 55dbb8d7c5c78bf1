"""`sayso new-adapter`"""

from sayso import Cli, Manifest, Wording, hookimpl

say = Wording(__name__)


@hookimpl
def sayso_manifest() -> Manifest:
    return Manifest(say("summary"))


@hookimpl
def sayso_cli(cli: Cli) -> None:
    from sayso_scaffold.command import new_adapter

    cli.command("new-adapter")(new_adapter)
