"""`sayso setup`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayso.api.errors import ConfigError, SaysoError
from sayso.api.plugins import Cli
from sayso.cli import pair, prompts
from sayso.cli.session import CliSession
from sayso.registry import Installed, Registry
from sayso.wording import say

if TYPE_CHECKING:
    from sayso.cli.interview import Questions, Sheet


def add_commands(cli: Cli) -> None:
    cli.command("setup")(setup)


async def setup(
    session: CliSession,
    workspace: Annotated[Path | None, typer.Option(metavar="DIR")] = None,
    language: Annotated[str | None, typer.Option(help="auto, en or de.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    platform: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Set this platform up. Repeatable.")
    ] = None,
    values: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Answer any question, as in adapters.telegram.token=123:abc."
        ),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Ask nothing: take flags, present values and defaults.")
    ] = False,
) -> None:
    """Walk through workspace, language, model and platforms, and write the config."""
    from sayso.cli.interview import Questions, Sheet

    if wrong := [it for it in values or () if "=" not in it]:
        raise ConfigError(say("setup_not_key_value", text=wrong[0][:20]))
    flags = {"workspace": workspace and workspace.absolute(), "language": language, "model.name": model}
    given = {key: str(it) for key, it in flags.items() if it} | dict(it.split("=", 1) for it in values or ())
    sheet = Sheet(session, given, interactive=sys.stdin.isatty() and not yes)
    for key, answer in given.items():
        sheet.checked(key, answer)
    platforms = [it for it in session.registry.installed if it.is_platform]
    if unknown := set(platform or ()) - {it.name for it in platforms}:
        raise ConfigError(
            say("setup_unknown_platform", name=unknown.pop(), known=", ".join(it.name for it in platforms))
        )

    await _basics(session, sheet, Questions(sheet))
    for it in session.registry.installed:
        if it.manifest.setup and not it.manifest.opt_in:
            await _plugin(session, sheet, it)
    named = [
        it
        for it in platforms
        if it.name in (platform or ()) or any(key.startswith(f"{it.manifest.section}.") for key in given)
    ]
    done = [
        it
        for it in platforms
        if await _is_wanted(session, sheet, it, named) and await _plugin(session, sheet, it)
    ]
    sheet.save(given)

    checked = CliSession(session.config_file, Registry())
    checked.say(say("setup_saved", file=checked.installation.sources.file))
    pairable = any(_lets_nobody_in_by_default(it) for it in done)
    if pairable and sheet.interactive and await prompts.confirm(checked, say("setup_pair_now"), default=True):
        await pair.pair(checked, None, wait=True)
    else:
        checked.say(say("setup_next" if done else "setup_next_chat"))


async def _basics(session: CliSession, sheet: "Sheet", questions: "Questions") -> None:
    async def can_be_made(folder: str) -> None:
        try:
            place = session.config_file.parent / Path(folder).expanduser()
            place.resolve().mkdir(parents=True, exist_ok=True)
        except (OSError, RuntimeError) as error:
            raise SaysoError(say("cannot_open_store", file=folder, error=error)) from None

    session.speak(sheet.present("language"))
    session.speak(await questions.ask("language", say("setup_language")))
    await questions.ask("workspace", say("setup_workspace"), default="~/sayso-workspace", check=can_be_made)
    await questions.ask("model.provider", say("setup_provider"))
    sheet.save(questions.answers)


async def _is_wanted(session: CliSession, sheet: "Sheet", it: Installed, named: list[Installed]) -> bool:
    if named or not sheet.interactive:
        return it in named
    present = sheet.sources.get(it.key) is not None
    question = say("setup_change" if present else "setup_platform", name=it.name, summary=it.manifest.summary)
    return await prompts.confirm(session, question, default=False)


async def _plugin(session: CliSession, sheet: "Sheet", it: Installed) -> bool:
    """False if the person skipped it. A model that is away does not hold up the rest."""
    from sayso.cli.interview import Questions, Skipped
    from sayso.config.saving import save_values

    questions = Questions(sheet, it)
    try:
        if it.manifest.setup:
            await it.manifest.setup(questions)
    except Skipped:
        return False
    except SaysoError as error:
        if it.manifest.opt_in or any(key.startswith("model.") for key in sheet.given):
            raise
        session.complain(error.reason)
        return False
    own = {
        key: answer
        for key, answer in sheet.given.items()
        if it.key and key.startswith(f"{it.manifest.section}.")
    }
    sheet.save(own | questions.answers)
    if it.manifest.opt_in:
        save_values(session.config_file, {}, sections=[it.manifest.section])
    return True


def _lets_nobody_in_by_default(it: Installed) -> bool:
    allow = it.manifest.settings.model_fields.get("allow")
    return bool(allow and not allow.get_default(call_default_factory=True))
