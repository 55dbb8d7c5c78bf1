"""Questions in the terminal."""

from collections.abc import Sequence

import typer

from sayso.api.wording import Words, render
from sayso.cli.session import CliSession
from sayso.wording import say


async def ask(session: CliSession, question: Words, default: str = "", *, secret: bool = False) -> str:
    from prompt_toolkit import PromptSession

    hint = f" [{'•••' if secret else default}]" if default else ""
    try:
        typed = await PromptSession[str]().prompt_async(
            f"{render(question, session.language).rstrip(': ')}{hint}: ", is_password=secret
        )
    except (EOFError, KeyboardInterrupt):
        raise typer.Abort from None
    return typed.strip() or default


async def confirm(session: CliSession, question: Words, *, default: bool) -> bool:
    while True:
        answer = await ask(session, question, render(say("yes" if default else "no"), session.language))
        if answer[0].lower() in "yjn":
            return answer[0].lower() != "n"


async def choose(session: CliSession, question: Words, choices: Sequence[Words]) -> int:
    """The index of the choice."""
    session.say(question)
    numbers = [str(number) for number in range(1, len(choices) + 1)]
    for number, choice in zip(numbers, choices, strict=True):
        session.say(f"  {number}. {render(choice, session.language)}")
    while (answer := await ask(session, say("your_choice"))) not in numbers:
        pass
    return numbers.index(answer)


def show_qr(data: str) -> None:
    import segno

    segno.make(data, micro=False).terminal(compact=True, border=2)


def harmless(text: str) -> str:
    """A stranger's name must not steer the terminal."""
    return "".join(filter(str.isprintable, text))[:80]
