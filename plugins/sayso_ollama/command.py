"""The arguments of `sayso model`. The work is imported only once the command runs."""

from typing import Annotated

import typer

from sayso import Session
from sayso_ollama.settings import PROVIDER, say


def model(
    session: Session,
    name: Annotated[
        str, typer.Argument(help="Use this model from now on, such as qwen3:14b.", show_default=False)
    ] = "",
    start: Annotated[bool, typer.Option("--start", help="Start a local Ollama if none answers.")] = False,
    reachable: Annotated[
        bool, typer.Option("--reachable", help="Print nothing; exit 1 if Ollama does not answer.")
    ] = False,
) -> None:
    """Make sure that Ollama has a model, and fetch one if not."""
    settings = session.core.model
    if settings.provider != PROVIDER:
        if not reachable:
            session.say(say("other_provider", provider=settings.provider))
        return

    from sayso_ollama import providing, starting

    if reachable:
        raise typer.Exit(0 if starting.answers(settings) else 1)
    assert session.plugin, "only an opt-in plugin is ever off"
    if start and not starting.answers(settings):
        starting.start(session, session.plugin.folder)
    providing.provide(session, session.plugin.folder, name.strip())
