"""Tools that look at files."""

import asyncio
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

import regex

from sayso import Effects, Files, Scope, ToolContext, ToolError, decode_text, file_size, tool

LARGEST_FILE = 20 * 1024 * 1024
MOST_ENTRIES = 2000
MOST_MATCHES = 500
LONGEST_LINE = 300
SEARCH_SECONDS = 10  # for one file, against patterns that backtrack for ever


def reading(scope: Scope, path: str, **_: object) -> Effects:
    return Effects(reads=(scope.resolve(path),))


def read_text(files: Files, path: Path) -> tuple[str, str]:
    """A file's text and its codec."""
    with files.open(path) as file:
        data = file.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise ToolError(
            f"{path.name} is larger than {file_size(LARGEST_FILE)}. Use head, tail or grep on it."
        )
    if not (decoded := decode_text(data)):
        raise ToolError(f"{path.name} is not a text file ({file_size(len(data))}).")
    return decoded


def not_found(context: ToolContext, path: str) -> ToolError:
    """Small models invent folders, so say what is really there."""
    names = [it.name for it in islice(context.scope.folder.iterdir(), MOST_ENTRIES)]
    nearest = get_close_matches(Path(path).name, names, n=1)
    return ToolError(
        f"There is no {path}. "
        + (f"Did you mean {nearest[0]}?" if nearest else "list_dir shows what there is.")
    )


@tool(reading, common=True, read_only=True)
async def read_file(context: ToolContext, path: str) -> str:
    """Read a text file."""
    try:
        text, _ = await asyncio.to_thread(read_text, context.files, context.scope.resolve(path))
    except FileNotFoundError:
        raise not_found(context, path) from None
    return text.replace("\r\n", "\n") or "(The file is empty.)"


@tool(reading, common=True, read_only=True)
async def list_dir(context: ToolContext, path: str = ".") -> str:
    """List a folder."""

    def listing() -> str:
        found = list(
            islice(context.files.walk(context.scope.resolve(path), depth=1, ignored=True), MOST_ENTRIES + 1)
        )
        lines = [
            f"{it.name}/" if it.is_dir() else f"{it.name} ({file_size(it.lstat().st_size)})"
            for it in found[:MOST_ENTRIES]
        ]
        more = [f"(Only the first {MOST_ENTRIES} entries. find_files can narrow it down.)"] * (
            len(found) > MOST_ENTRIES
        )
        return "\n".join(lines + more) or "(The folder is empty.)"

    return await asyncio.to_thread(listing)


@tool(reading, common=True, read_only=True, timeout=60)
async def search(context: ToolContext, pattern: str, path: str = ".") -> str:
    """Find lines in files that match a text or regex."""
    found = await asyncio.to_thread(lambda: list(islice(_matches(context, pattern, path), MOST_MATCHES + 1)))
    more = [f"(Only the first {MOST_MATCHES} matches. Narrow the pattern or the path.)"] * (
        len(found) > MOST_MATCHES
    )
    return "\n".join(found[:MOST_MATCHES] + more) or "No line matches."


def _matches(context: ToolContext, pattern: str, path: str) -> Iterator[str]:
    top, wanted = context.scope.resolve(path), _compile(pattern)
    for file in context.files.walk(top) if top.is_dir() else [top]:
        try:
            text = read_text(context.files, file)[0].replace("\r\n", "\n")
        except (OSError, ToolError):
            if file == top:
                raise
            continue
        name = file.relative_to(context.scope.folder) if file.is_relative_to(context.scope.folder) else file
        position = counted = number = 0
        while position < len(text) and (match := _search(wanted, text, position)):
            start = text.rfind("\n", 0, match.start()) + 1
            position = (text.find("\n", match.start()) + 1) or len(text)
            number, counted = number + text.count("\n", counted, start), start
            start = (
                max(start, match.start() - LONGEST_LINE // 2) if position - start > LONGEST_LINE else start
            )
            yield f"{name}:{number + 1}: {text[start : min(position, start + LONGEST_LINE)].strip()}"


def _search(wanted: regex.Pattern[str], text: str, position: int) -> regex.Match[str] | None:
    try:
        return wanted.search(text, position, concurrent=True, timeout=SEARCH_SECONDS)
    except TimeoutError:
        raise ToolError("That pattern takes too long. Use a simpler one.") from None


def _compile(pattern: str) -> regex.Pattern[str]:
    """It matches as a regex and as plain text, and ignores case unless it has a capital."""
    flags = regex.MULTILINE | (regex.IGNORECASE if pattern.islower() else 0)
    try:
        return regex.compile(f"(?:{pattern})|{regex.escape(pattern)}", flags)
    except (regex.error, RecursionError):
        return regex.compile(regex.escape(pattern), flags)
