"""Offers the skills to the model and lists them for people."""

import asyncio
import logging
from dataclasses import replace
from itertools import accumulate, islice
from pathlib import Path

from sayso import Effects, Host, Plugin, Scope, TextFile, Tool, ToolContext, ToolError, Words, render, tool
from sayso_skills import SkillSettings, say
from sayso_skills.finding import MANIFEST, Found, Skill, find, further_files

log = logging.getLogger(__name__)

MOST_FILES = 50
ROOM_FOR_NAMES = 400  # characters of every prompt


class Shelf:
    """Folders are read anew for every use, so an edit needs no restart."""

    def __init__(self, plugin: Plugin[SkillSettings]) -> None:
        self._folders = [plugin.core.workspace / it.expanduser() for it in plugin.settings.folders]
        self._host: Host | None = None
        self._offered: list[str] = []

    def tool(self, found: Found | None = None) -> Tool:
        @tool(self._effects, read_only=True)
        async def skill(context: ToolContext, name: str = "", file: str = "") -> str:
            """Load the user's instructions for a kind of task, or a file that they name. No name lists them."""
            now = await self.refresh()
            if not name:
                return "\n".join(f"{it.name}: {it.description}" for it in now.skills.values()) or "No skills."
            chosen = _choose(now, name)
            if path := _further_file(chosen, file):
                return (await asyncio.to_thread(TextFile.read, context.files, path)).text
            return await asyncio.to_thread(_instructions, chosen, context.scope)

        self._offered = list((found or find(self._folders)).skills)
        return _naming(skill, _fitting(self._offered)) if self._offered else skill

    async def serve(self, host: Host) -> None:
        self._host = host
        for problem in (await self.refresh()).problems:
            log.warning("%s", problem)
        await asyncio.Event().wait()

    async def refresh(self) -> Found:
        found = await asyncio.to_thread(find, self._folders)
        if self._host and list(found.skills) != self._offered:
            self._host.offer([self.tool(found)])
        return found

    async def show(self, scope: Scope, _: str) -> Words:
        found = await self.refresh()
        lines: list[Words] = [f"• {it.name}: {it.description}" for it in found.skills.values()]
        lines = lines or [say("none", folders=", ".join(map(str, self._folders)))]
        return "\n".join(render(line, scope.person.language) for line in [*lines, *found.problems])

    def _effects(self, scope: Scope, name: str, file: str) -> Effects:
        path = _further_file(_choose(find(self._folders), name), file) if name or file else None
        return Effects(reads=(path,) if path else ())


def _naming(skill: Tool, names: list[str]) -> Tool:
    """The names reach the prompt as the choices for the argument `name`."""
    parameters = skill.schema.parameters
    properties = {**parameters["properties"], "name": {"type": "string", "enum": names}}
    schema = replace(skill.schema, parameters={**parameters, "properties": properties})
    return replace(skill, schema=schema)


def _fitting(names: list[str]) -> list[str]:
    lengths = accumulate(len(name) + 1 for name in names)
    return [name for name, length in zip(names, lengths, strict=True) if length <= ROOM_FOR_NAMES]


def _choose(found: Found, name: str) -> Skill:
    written = name.strip().lower()
    if skill := found.skills.get(written) or found.skills.get(written.replace("_", "-").replace(" ", "-")):
        return skill
    raise ToolError(f"There is no skill of that name. The skills are: {', '.join(found.skills) or 'none'}.")


def _further_file(skill: Skill, file: str) -> Path | None:
    if Path(file) in (Path(), Path(MANIFEST)):
        return None
    path = skill.folder / file
    if not (path.resolve().is_relative_to(skill.folder.resolve()) and path.is_file()):
        raise ToolError(f"The skill {skill.name} has no such file. It has: {_file_names(skill) or 'none'}.")
    return path


def _instructions(skill: Skill, scope: Scope) -> str:
    text = f"The user's instructions for {skill.name}:\n{skill.instructions or skill.description}"
    if not (names := _file_names(skill)):
        return text
    return f"{text}\n\n[Its files, in {scope.show(skill.folder)}: {names}. Read one with skill(name, file).]"


def _file_names(skill: Skill) -> str:
    names = list(islice(further_files(skill), MOST_FILES + 1))
    if len(names) > MOST_FILES:
        names[-1] = "…"
    return ", ".join(names)
