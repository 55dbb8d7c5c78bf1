"""`sayso doctor`"""

import asyncio
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

import typer

from sayso.api.errors import SaysoError
from sayso.api.plugins import Cli, Finding
from sayso.api.text import file_size
from sayso.api.wording import render
from sayso.cli.options import AsJson
from sayso.cli.session import CliSession
from sayso.registry import Installed, describe
from sayso.store import members
from sayso.wording import say

CHECK_TIMEOUT = 40
LITTLE_SPACE = 1024**3
NO_SPACE = 1024**2
SIGNS = {"ok": "✓", "warning": "!", "error": "✗"}


def add_commands(cli: Cli) -> None:
    cli.command("doctor")(doctor)


async def doctor(session: CliSession, as_json: AsJson = False) -> None:
    """Check the config, the model, OCR, the sandbox, each platform and the data folder."""
    installation = session.installation
    installation.model_connector()
    own = await asyncio.to_thread(lambda: [*_machine(session), *_data(session), *_permissions(session)])
    theirs = await asyncio.gather(*map(_plugin, installation.registry.installed))
    findings = [("sayso", it) for it in own]
    findings += [
        (plugin.name, it)
        for plugin, found in zip(installation.registry.installed, theirs, strict=True)
        for it in found
    ]
    for name, it in findings:
        text, fix = (
            installation.redactor.own(render(words, session.language)) for words in (it.text, it.fix)
        )
        if as_json:
            session.print_json({"name": name, "state": it.state, "text": text, "fix": fix})
        else:
            session.say(f"{SIGNS[it.state]} {name}: {text}" + (f"\n    → {fix}" if fix else ""))
    raise typer.Exit(any(it.state == "error" for _, it in findings))


async def _plugin(it: Installed) -> list[Finding]:
    if it.problem:
        return [Finding("warning", it.problem, say("fix_plugin"))]
    if not (it.plugin and it.manifest.check):
        return []
    try:
        return await asyncio.wait_for(it.manifest.check(it.plugin), CHECK_TIMEOUT)
    except Exception as error:
        return [Finding("error", describe(error), say("fix_check", section=it.manifest.section or it.name))]


def _machine(session: CliSession) -> Iterator[Finding]:
    from sayso.media import tesseract

    config, file = session.installation.config, session.config_file
    yield Finding("ok", say("doctor_config" if file.exists() else "doctor_no_config", file=file))
    missing = tesseract.missing(config.media.languages)
    configured = "languages" in config.media.model_fields_set
    if missing:
        yield Finding("error" if configured else "warning", say("doctor_no_ocr"), missing)
    else:
        yield Finding("ok", say("doctor_ocr", languages=", ".join(config.media.languages)))
    problem = session.parts.sandbox.problem
    yield (
        Finding("warning", say("doctor_no_sandbox"), problem)
        if problem
        else Finding("ok", say("status_sandbox"))
    )
    for folder in config.roots:
        nearest = _existing(folder)
        usable = nearest.is_dir() and os.access(nearest, os.W_OK) and folder in (nearest, config.workspace)
        if not usable:
            yield Finding("error", say("doctor_bad_folder", path=folder), say("fix_folder"))


def _data(session: CliSession) -> Iterator[Finding]:
    folder = session.installation.config.data_dir
    loose = folder.is_dir() and stat.S_IMODE(folder.stat().st_mode) & 0o077
    paired: list[str] = []
    try:
        with session.store() as store:
            verdict = store.db.value("PRAGMA quick_check(1)")
            paired = [member.account for member in members.everyone(store.db)]
    except SaysoError as error:
        verdict = error.reason
    except Exception as error:
        verdict = describe(error)
    if verdict == "ok":
        yield Finding("ok", say("doctor_store", folder=folder))
    else:
        yield Finding("error", verdict, say("fix_store"))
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
