"""Skills in the Agent Skills format: the tool `skill` and /skills."""

from pathlib import Path

from sayso import Command, Finding, Manifest, Plugin, Service, Settings, Tool, Wording, hookimpl

say = Wording(__name__)


class SkillSettings(Settings):
    folders: tuple[Path, ...] = (Path("skills"), Path("~/.agents/skills"))
    """A relative one is in the workspace. Of two skills with one name, the first counts."""


@hookimpl
def sayso_manifest() -> Manifest:
    return Manifest(say("summary"), section="tools.skills", settings=SkillSettings, check=_check)


@hookimpl
def sayso_tools(plugin: Plugin[SkillSettings]) -> list[Tool]:
    from sayso_skills.shelf import Shelf

    return [plugin.once(Shelf).tool()]


@hookimpl
def sayso_commands(plugin: Plugin[SkillSettings]) -> list[Command]:
    from sayso_skills.shelf import Shelf

    return [Command("skills", say("command"), plugin.once(Shelf).show)]


@hookimpl
def sayso_services(plugin: Plugin[SkillSettings]) -> list[Service]:
    from sayso_skills.shelf import Shelf

    return [plugin.once(Shelf)]


async def _check(plugin: Plugin[SkillSettings]) -> list[Finding]:
    from sayso_skills.shelf import Shelf

    found = await Shelf(plugin).refresh()
    fine = [Finding("ok", say("found", names=", ".join(found.skills)))] if found.skills else []
    return fine + [Finding("warning", problem, say("fix")) for problem in found.problems]
