"""Reading a file and listing a folder."""

import asyncio
from itertools import islice
from pathlib import Path

from sayso import Effects, Scope, TextFile, ToolContext, ToolError, file_size, tool, unix_lines
from sayso_files.access import existing

MOST_ENTRIES = 2000


def reading(scope: Scope, path: str) -> Effects:
    return Effects(reads=(existing(scope, path),))


@tool(reading, common=True, read_only=True)
async def read_file(context: ToolContext, path: str) -> str:
    """Read a text file."""
    try:
        file = await asyncio.to_thread(TextFile.read, context.files, context.scope.resolve(path))
    except IsADirectoryError:
        raise ToolError(f"{path} is a folder. Use list_dir.") from None
    return unix_lines(file.text) or "(The file is empty.)"


@tool(reading, common=True, read_only=True)
async def list_dir(context: ToolContext, path: str = ".") -> str:
    """List a folder."""
    top = context.scope.resolve(path)

    def listing() -> str:
        found = [top] if top.is_file() else context.files.walk(top, depth=1, ignored=True)
        lines = [_entry(it) for it in islice(found, MOST_ENTRIES + 1)]
        if len(lines) > MOST_ENTRIES:
            lines[-1] = f"(Only the first {MOST_ENTRIES} entries. find_files can narrow it down.)"
        return "\n".join(lines) or "(The folder is empty.)"

    return await asyncio.to_thread(listing)


def _entry(path: Path) -> str:
    if path.is_symlink():
        return f"{path.name} -> {path.readlink()}"
    return f"{path.name}/" if path.is_dir() else f"{path.name} ({file_size(path.lstat().st_size)})"
