"""The subcommands. They are registered on every start, so the client is imported only when one runs."""

from pathlib import Path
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


async def run_plan(session: Session, file: Annotated[Path, typer.Argument(help="YAML or Markdown.")]) -> None:
    """Run a plan as a mission, and show its progress. Exits 0 only if it succeeds."""
    from sayso_terminal.client.plan import Plan
    from sayso_terminal.client.running import run

    plan = Plan.read(file)
    raise typer.Exit(1 if await run(session, plan.chat, plan.carry_out) else 0)
