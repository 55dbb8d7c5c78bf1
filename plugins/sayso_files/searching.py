"""Finding lines in files."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from sayso import Denied, Effects, NotText, Pattern, Scope, Selection, TextFile, ToolContext, ToolError, tool
from sayso_files.access import existing

MOST_MATCHES = 500
LONGEST_LINE = 300


def _effects(scope: Scope, pattern: str, path: str) -> Effects:
    selection = Selection.of(scope, path)
    return Effects(reads=(existing(scope, scope.show(selection.top) if selection.glob else path),))


@tool(_effects, common=True, read_only=True, timeout=60)
async def search(context: ToolContext, pattern: str, path: str = ".") -> str:
    """Find lines in the user's files that match a text or regex."""
    found = await asyncio.to_thread(list, islice(_in_files(context, pattern, path), MOST_MATCHES + 1))
    if len(found) > MOST_MATCHES:
        found[-1] = f"(Only the first {MOST_MATCHES} matches. Narrow the pattern or the path.)"
    return "\n".join(found) or "No line matches. If you know the answer without these files, give it."


def _in_files(context: ToolContext, pattern: str, path: str) -> Iterator[str]:
    selection, wanted = Selection.of(context.scope, path), _compile(normalize("NFC", pattern))
    for file in selection.files(context.files):
        try:
            yield from _in_file(context, wanted, file)
        except (OSError, NotText, Denied):
            if selection.is_single:
                raise


def _in_file(context: ToolContext, wanted: Pattern, file: Path) -> Iterator[str]:
    lines_before = 0
    for piece in TextFile.pieces(context.files, file):
        for number, line in _in_text(wanted, normalize("NFC", piece)):
            yield f"{context.scope.show(file)}:{lines_before + number}: {line}"
        lines_before += piece.count("\n")


def _in_text(wanted: Pattern, text: str) -> Iterator[tuple[int, str]]:
    """Each matching line once, with its number. Of a long line, the part round the match."""
    position, number = 0, 1
    while position < len(text) and (match := next(wanted.matches(text, position), None)):
        if (start := text.rfind("\n", 0, match.start()) + 1) == len(text):
            return  # After the last line end there is no line.
        end = text.find("\n", match.start()) + 1 or len(text)
        number += text.count("\n", position, start)
        if end - start > LONGEST_LINE:
            start = max(start, match.start() - LONGEST_LINE // 2)
        yield number, text[start : min(end, start + LONGEST_LINE)].strip()
        position, number = end, number + 1


def _compile(pattern: str) -> Pattern:
    """It matches as a regex and as plain text, and ignores case unless it has a capital."""
    ignore_case = re.sub(r"\\.", "", pattern).islower()
    with suppress(ToolError):
        return Pattern(f"(?:{pattern})|{re.escape(pattern)}", ignore_case=ignore_case)
    return Pattern(re.escape(pattern), ignore_case=ignore_case)
