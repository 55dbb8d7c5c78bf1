"""What a person asks to have remembered: three tools and /memory."""

from pydantic import Field

from sayso import Command, Manifest, Plugin, Settings, Tool, Wording, hookimpl
from sayso_memory.memories import MIGRATIONS, Memories

say = Wording(__name__)


class MemorySettings(Settings):
    max_memories: int = Field(1000, ge=1)


@hookimpl
def sayso_manifest() -> Manifest:
    return Manifest(say("summary"), section="tools.memory", settings=MemorySettings, migrations=MIGRATIONS)


@hookimpl
def sayso_tools(plugin: Plugin[MemorySettings]) -> list[Tool]:
    from sayso_memory.tools import memory_tools

    return memory_tools(Memories(plugin.database), plugin.settings.max_memories)


@hookimpl
def sayso_commands(plugin: Plugin[MemorySettings]) -> list[Command]:
    from sayso_memory.command import memory_command

    return [memory_command(Memories(plugin.database))]
