"""The subcommands. They are registered on every start, so the client is imported only when one runs."""

from typing import Annotated

import typer

from sayso import Session
from sayso_terminal.settings import MAIN_CHAT


async def chat(
    session: Session,
    name: Annotated[
        str, typer.Option("--chat", metavar="NAME", help="Each name is a conversation of its own.")
    ] = MAIN_CHAT,
) -> None:
    """Chat in the terminal. Piped lines are sent one by one, each once the last has been dealt with."""
    from sayso_terminal.client.chat import converse
    from sayso_terminal.client.running import run

    raise typer.Exit(await run(session, name, converse))
