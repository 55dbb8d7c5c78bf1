"""Facts about the machine that Sayso runs on."""

import asyncio
import os
import platform
import shutil
import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from fnmatch import fnmatchcase

from sayso import Effects, Scope, Tool, ToolContext, file_size, tool

# No pattern can tell a secret from a setting, so only variables that are known to hold none are given.
PUBLIC = (
    *("PATH", "MANPATH", "PYTHONPATH", "LD_LIBRARY_PATH", "HOME", "PWD", "TMPDIR", "USER", "LOGNAME"),
    *("HOSTNAME", "SHELL", "TERM", "COLORTERM", "EDITOR", "VISUAL", "PAGER", "BROWSER", "DISPLAY", "TZ"),
    *("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "LC_NUMERIC", "LC_TIME", "LC_COLLATE"),
    *("XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE", "CI", "NODE_ENV", "RAILS_ENV", "CONDA_DEFAULT_ENV"),
    "CUDA_VISIBLE_DEVICES",
)


def _harmless(scope: Scope, **_: object) -> Effects:
    return Effects()


@tool(_harmless, read_only=True)
async def system_info(context: ToolContext) -> str:
    """Show this machine's system, processors, load, memory and uptime."""
    return await asyncio.to_thread(_describe_system)


def _describe_system() -> str:
    import psutil

    memory = psutil.virtual_memory()
    return "\n".join(
        [
            f"System: {_system_name()} ({platform.system()} {platform.release()}, {platform.machine()})",
            f"Host: {platform.node()}",
            f"Processors: {os.cpu_count()}, load {os.getloadavg()[0]:.2f}",
            f"Memory: {file_size(memory.available)} free of {file_size(memory.total)}",
            f"Uptime: {timedelta(seconds=int(time.time() - psutil.boot_time()))}",
            f"Python: {platform.python_version()}",
        ]
    )


def _system_name() -> str:
    try:
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    except OSError:
        return f"macOS {version}" if (version := platform.mac_ver()[0]) else platform.system()


@tool(_harmless, read_only=True)
async def disk_space(context: ToolContext, path: str = ".") -> str:
    """Show the free space on the disk that holds a path."""

    def measure() -> str:
        place = context.scope.resolve(path)  # The answer does not tell whether the path exists.
        total, used, free = shutil.disk_usage(next(filter(os.path.exists, [place, *place.parents])))
        share = used / ((used + free) or 1)
        return f"{file_size(free)} free of {file_size(total)}; {file_size(used)} used ({share:.0%})"

    return await asyncio.to_thread(measure)


def env_tool(also_public: Sequence[str]) -> Tool:
    @tool(_harmless, read_only=True)
    async def env_get(context: ToolContext, name: str = "") -> str:
        """Show an environment variable, or all of them. Values that could be secret are withheld."""
        return describe_variables(os.environ, name.strip().lstrip("$"), (*PUBLIC, *also_public))

    return env_get


def describe_variables(environment: Mapping[str, str], wanted: str, public: Sequence[str]) -> str:
    known = {name: value for name, value in environment.items() if not name.upper().startswith("SAYSO_")}
    if wanted.upper().startswith("SAYSO_"):
        return "Sayso's own settings are never shown."
    names = sorted(name for name in known if not wanted or name.upper() == wanted.upper())
    given = [name for name in names if _is_public(name, known[name], public)]
    lines = [f"{name}={known[name]}" for name in given]
    if withheld := [name for name in names if name not in given]:
        lines.append(
            f"Set, but withheld as possibly secret: {', '.join(withheld)}. "
            "The owner can allow a name in tools.localops.public_env."
        )
    return "\n".join(lines) or f"{wanted} is not set."


def _is_public(name: str, value: str, public: Sequence[str]) -> bool:
    """The name of a folder, as in JAVA_HOME, is no secret either."""
    is_folder = value.startswith("/") and os.path.isdir(value)  # noqa: PTH112, since Path raises on long values
    return is_folder or any(fnmatchcase(name, it) for it in public)
