"""Tools that write, delete or send files."""

import asyncio
import os
from pathlib import Path

from sayso import Effects, Files, Scope, ToolContext, ToolError, decode_text, file_size, tool
from sayso_files.reading import LARGEST_FILE, not_found, read_text, reading

LARGEST_SENT = 50 * 1024 * 1024


def _writing(scope: Scope, path: str, content: str) -> Effects:
    target = scope.resolve(path)
    if target.is_dir():
        raise ToolError(f"{path} is a folder. Name a file in it.")
    return Effects(writes=(target,), drafts={target: content})


def _appending(scope: Scope, path: str, content: str) -> Effects:
    target = scope.resolve(path)
    readable = target.is_file() and target.stat().st_size <= LARGEST_FILE and os.access(target, os.R_OK)
    decoded = decode_text(target.read_bytes()) if readable else None
    return _writing(scope, path, _appended(decoded[0] if decoded else "", content))


def _deleting(scope: Scope, path: str) -> Effects:
    return Effects(deletes=(scope.resolve(path),))


def _appended(text: str, content: str) -> str:
    return "".join(it if it.endswith("\n") else f"{it}\n" for it in (text, content) if it)


def _save(files: Files, path: Path, content: str, *, append: bool) -> None:
    """Keep the encoding and the line ends that the file has."""
    try:
        old, codec = read_text(files, path)
    except (FileNotFoundError, ToolError) as error:
        if append and isinstance(error, ToolError):
            raise
        old, codec = "", "utf_8"
    if "\r\n" in old:
        content = (_appended("", content) if append else content).replace("\r\n", "\n").replace("\n", "\r\n")
        old += "" if old.endswith("\n") else "\r\n"
    try:
        files.write(path, (_appended(old, content) if append else content).encode(codec))
    except UnicodeEncodeError as error:
        raise ToolError(
            f"{path.name} is saved as {codec}, which cannot hold {error.object[error.start]!r}."
        ) from None


@tool(_writing, common=True)
async def write_file(context: ToolContext, path: str, content: str) -> str:
    """Create a file, or replace all of its content."""
    await asyncio.to_thread(_save, context.files, context.scope.resolve(path), content, append=False)
    return f"Wrote {path}."


@tool(_appending)
async def append_file(context: ToolContext, path: str, content: str) -> str:
    """Add lines to the end of a file, which is created if it is missing."""
    await asyncio.to_thread(_save, context.files, context.scope.resolve(path), content, append=True)
    return f"Appended to {path}."


@tool(_deleting, common=True)
async def delete_file(context: ToolContext, path: str) -> str:
    """Delete a file or folder."""
    try:
        await asyncio.to_thread(context.files.delete, context.scope.resolve(path))
    except FileNotFoundError:
        raise not_found(context, path) from None
    return f"Deleted {path}."


@tool(reading)
async def send_file(context: ToolContext, path: str) -> str:
    """Send a file to the user in this chat."""
    with await asyncio.to_thread(context.files.open, context.scope.resolve(path)) as file:
        data = await asyncio.to_thread(file.read, LARGEST_SENT + 1)
    if not data or len(data) > LARGEST_SENT:
        raise ToolError(f"Only files from 1 B to {file_size(LARGEST_SENT)} can be sent.")
    await context.send_file(Path(path).name, data)
    return f"Sent {path}."
