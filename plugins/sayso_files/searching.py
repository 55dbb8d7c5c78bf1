"""Finding lines in files."""

import asyncio
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice, takewhile
from pathlib import Path
from unicodedata import normalize

import regex

from sayso import Denied, Effects, NotText, Scope, TextFile, ToolContext, ToolError, tool
from sayso_files.access import existing

MOST_MATCHES = 500
LONGEST_LINE = 300
SECONDS = 10  # for one match, against patterns that backtrack for ever
MOST_REPEATS = 50_000  # The regex library unrolls counted repeats in memory.


def _effects(scope: Scope, pattern: str, path: str) -> Effects:
    return Effects(reads=(existing(scope, _split(path)[0]),))


@tool(_effects, common=True, read_only=True, timeout=60)
async def search(context: ToolContext, pattern: str, path: str = ".") -> str:
    """Find lines in the user's files that match a text or regex."""
    found = await asyncio.to_thread(list, islice(_in_files(context, pattern, path), MOST_MATCHES + 1))
    if len(found) > MOST_MATCHES:
        found[-1] = f"(Only the first {MOST_MATCHES} matches. Narrow the pattern or the path.)"
    return "\n".join(found) or "No line matches. If you know the answer without these files, give it."


def _split(path: str) -> tuple[str, str]:
    """Where to look, and at which names: `src/**/*.py` is `src` and `*.py`."""
    if "*" not in path:
        return path, "*"
    parts = Path(path).parts
    return str(Path(*takewhile(lambda part: "*" not in part, parts))), parts[-1]


def _in_files(context: ToolContext, pattern: str, path: str) -> Iterator[str]:
    place, names = _split(path)
    top, wanted = context.scope.resolve(place), _compile(normalize("NFC", pattern))
    chosen = (it for it in context.files.walk(top) if fnmatch(it.name, names)) if top.is_dir() else [top]
    for file in chosen:
        try:
            yield from _in_file(context, wanted, file)
        except (OSError, NotText, Denied):
            if file == top:
                raise


def _in_file(context: ToolContext, wanted: regex.Pattern[str], file: Path) -> Iterator[str]:
    lines_before = 0
    for piece in TextFile.pieces(context.files, file):
        for number, line in _in_text(wanted, normalize("NFC", piece)):
            yield f"{context.scope.show(file)}:{lines_before + number}: {line}"
        lines_before += piece.count("\n")


def _in_text(wanted: regex.Pattern[str], text: str) -> Iterator[tuple[int, str]]:
    """Each matching line once, with its number. Of a long line, the part round the match."""
    position, number = 0, 1
    while position < len(text) and (match := _next_match(wanted, text, position)):
        if (start := text.rfind("\n", 0, match.start()) + 1) == len(text):
            return  # After the last line end there is no line.
        end = text.find("\n", match.start()) + 1 or len(text)
        number += text.count("\n", position, start)
        if end - start > LONGEST_LINE:
            start = max(start, match.start() - LONGEST_LINE // 2)
        yield number, text[start : min(end, start + LONGEST_LINE)].strip()
        position, number = end, number + 1


def _next_match(wanted: regex.Pattern[str], text: str, position: int) -> regex.Match[str] | None:
    try:
        return wanted.search(text, position, concurrent=True, timeout=SECONDS)
    except TimeoutError:
        raise ToolError("That pattern takes too long. Use a simpler one.") from None


def _compile(pattern: str) -> regex.Pattern[str]:
    """It matches as a regex and as plain text, and ignores case unless it has a capital."""
    without_escapes = re.sub(r"\\.", "", pattern)
    flags = regex.MULTILINE | (regex.IGNORECASE if without_escapes.islower() else 0)
    repeats = math.prod(int(count) or 1 for count in re.findall(r"\{(\d{1,12})", pattern))
    if repeats <= MOST_REPEATS:
        with suppress(regex.error, RecursionError):
            return regex.compile(f"(?:{pattern})|{regex.escape(pattern)}", flags)
    return regex.compile(regex.escape(pattern), flags)
