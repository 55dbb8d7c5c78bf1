"""`sayso doctor`"""

import asyncio
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from sayso.api.errors import SaysoError
from sayso.api.plugins import Cli, Finding, Plugin
from sayso.api.text import file_size
from sayso.api.wording import Words, render
from sayso.cli.options import AsJson
from sayso.cli.session import CliSession
from sayso.media import seeing
from sayso.models import ModelClient
from sayso.registry import Installed, describe
from sayso.store import members
from sayso.wording import say

CHECK_TIMEOUT = 40
LITTLE_SPACE = 1024**3
NO_SPACE = 1024**2
SIGNS = {"ok": "✓", "warning": "!", "error": "✗"}


def add_commands(cli: Cli) -> None:
    cli.command("doctor")(doctor)


async def doctor(
    session: CliSession,
    as_json: AsJson = False,
    trials: Annotated[
        bool, typer.Option("--trials", help="Only check that commands can be tried on a copy.")
    ] = False,
) -> None:
    """Check the config, OCR, the sandbox, each platform and the data folder, and try each model."""
    installation, states = session.installation, set[str]()

    def show(name: str, findings: Iterable[Finding]) -> None:
        for it in findings:
            states.add(it.state)
            report(session, name, it, as_json=as_json)

    if trials:
        show("sayso", await asyncio.to_thread(lambda: list(_trials(session))))
        raise typer.Exit("warning" in states)
    models, registry = installation.models(), installation.registry
    serving = {
        model: it
        for model in models
        for it, provider in registry.providers(model.settings)
        if provider.name == model.settings.provider
    }
    default = models.named()
    others = [it for it in registry.installed if it is not serving.get(default)]
    show(
        "sayso",
        await asyncio.to_thread(lambda: [*_machine(session), *_data(session), *_permissions(session)]),
    )
    for it, found in zip(
        others, await asyncio.gather(*(_plugin(it, it.plugin) for it in others)), strict=True
    ):
        show(it.name, found)
    async with aclosing(models):
        show("pictures", [await seeing.check(models, installation.config.media)])
        for model, it in serving.items():  # Last and one by one, since a model may first have to be loaded.
            name = it.name if model is default else model.settings.section
            show(name, found := await _plugin(it, it.seeing(model.settings)))
            only_looks = model is not default and model.name == installation.config.roles.pictures
            if not only_looks and not any(finding.state == "error" for finding in found):
                show(name, [await try_model(session, model, quietly=as_json)])
    raise typer.Exit("error" in states)


async def try_model(session: CliSession, model: ModelClient, *, quietly: bool = False) -> Finding:
    from sayso.agent.proof import prove

    if not quietly:
        session.say(say("proof_begins", name=model.settings.name))
    return await prove(model)


def report(session: CliSession, name: str, it: Finding, *, as_json: bool = False) -> None:
    text, fix = (
        session.installation.redactor.own(render(words, session.language)) for words in (it.text, it.fix)
    )
    if as_json:
        session.print_json({"name": name, "state": it.state, "text": text, "fix": fix})
    else:
        session.say(f"{SIGNS[it.state]} {name}: {text}" + (f"\n    → {fix}" if fix else ""))


async def _plugin(it: Installed, plugin: Plugin[Any] | None) -> list[Finding]:
    if plugin and it.missing:
        return [Finding("error", it.problem)]
    if it.problem:
        return [Finding("warning", it.problem, say("fix_plugin"))]
    if not (plugin and it.manifest.check):
        return []
    try:
        async with asyncio.timeout(CHECK_TIMEOUT):
            return await it.manifest.check(plugin)
    except Exception as error:
        return [Finding("error", describe(error), say("fix_check", section=it.manifest.section or it.name))]


def _machine(session: CliSession) -> Iterator[Finding]:
    from sayso.media import tesseract
    from sayso.media.pictures import has_second_engine

    config, file = session.installation.config, session.config_file
    yield Finding("ok", say("doctor_config" if file.exists() else "doctor_no_config", file=file))
    missing = tesseract.missing(config.media.languages)
    configured = "languages" in config.media.model_fields_set
    if missing:
        yield Finding("error" if configured else "warning", say("doctor_no_ocr"), missing)
    else:
        yield Finding("ok", say("doctor_ocr", languages=", ".join(config.media.languages)))
    if config.media.second_engine and has_second_engine():
        yield Finding("ok", say("doctor_second_engine"))
    elif config.media.second_engine:
        yield Finding("warning", say("doctor_one_engine"), say("fix_one_engine"))
    problem = session.parts.sandbox.problem
    yield (
        Finding("warning", say("doctor_no_sandbox"), problem)
        if problem
        else Finding("ok", say("status_sandbox"))
    )
    if not problem:
        yield from _trials(session)
    for folder in config.roots:
        nearest = _existing(folder)
        usable = nearest.is_dir() and os.access(nearest, os.W_OK) and folder in (nearest, config.workspace)
        if not usable:
            yield Finding("error", say("doctor_bad_folder", path=folder), say("fix_folder"))


def _trials(session: CliSession) -> Iterator[Finding]:
    """Before the first start there is no workspace, so an empty folder stands in for it."""
    config = session.installation.config
    if config.gate.trials:
        with TemporaryDirectory(prefix="sayso-") as empty:
            why = session.parts.sandbox.overlay_problem(
                [it for it in config.roots if it.is_dir()] or [Path(empty)]
            )
        yield Finding("warning", say("doctor_no_trials"), why) if why else Finding("ok", say("doctor_trials"))


def _data(session: CliSession) -> Iterator[Finding]:
    from sayso.operations.status import workspace_problem

    folder = session.installation.config.data_dir
    loose = folder.is_dir() and stat.S_IMODE(folder.stat().st_mode) & 0o077
    paired: list[str] = []
    damage: Words = ""
    gone: Words = ""
    try:
        with session.store() as store:
            store.db.check()
            paired = [member.account for member in members.everyone(store.db)]
            gone = workspace_problem(store.db, session.installation.config.workspace)
    except SaysoError as error:
        damage = error.reason
    except Exception as error:
        damage = describe(error)
    if not damage:
        yield Finding("ok", say("doctor_store", folder=folder))
    else:
        yield Finding("error", damage)
    if gone:
        yield Finding("error", gone)
    if loose:
        yield Finding("warning", say("doctor_open_to_others", path=folder), say("fix_was_tightened"))
    free = shutil.disk_usage(_existing(folder)).free
    if free < LITTLE_SPACE:
        yield Finding(
            "error" if free < NO_SPACE else "warning",
            say("doctor_space", free=file_size(free)),
            say("fix_space"),
        )
    else:
        yield Finding("ok", say("doctor_space", free=file_size(free)))
    allowed = {account.partition(":")[0] for account in [*session.parts.people.listed, *paired]}
    for platform in session.installation.adapter_settings.keys() - allowed:
        yield Finding("warning", say("doctor_nobody", platform=platform), "sayso pair")


def _permissions(session: CliSession) -> Iterator[Finding]:
    from sayso.config.sources import read_saved

    sources, redactor = session.sources, session.installation.redactor
    for file in filter(Path.exists, (sources.file, sources.secrets_file)):
        text, mode = read_saved(file), stat.S_IMODE(file.stat().st_mode)
        private = file == sources.secrets_file or redactor.own(text) != text
        if mode & (0o077 if private else 0o002):
            yield Finding("warning", say("doctor_open_to_others", path=file), f"chmod 600 {file}")


def _existing(path: Path) -> Path:
    return next(it for it in (path, *path.parents) if it.exists())
