"""Keeps Grep and Glob to the files that Sayso's own search would see. These functions block."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path, PurePath
from typing import Self

from sayso import Files

MOST_LISTED = 200
MOST_ALTERNATIVES = 256

_WILD = re.compile(r"[*?\[{]")
_BRACES = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Survey:
    """What is in a folder, by relative paths."""

    files: list[Path]
    withheld: list[Path]
    """Secrets, Sayso's own files and what is ignored. A folder stands for everything in it."""

    @classmethod
    def of(cls, folder: Path, files: Files) -> Self:
        """Raises `Denied` for a private folder, and for one outside the workspace."""
        shown = set(files.walk(folder))
        folders = {it for it in shown if it.is_dir() and not it.is_symlink()}
        withheld: list[Path] = []
        for parent in folder, *folders:
            with suppress(PermissionError):
                withheld += [it for it in parent.iterdir() if it not in shown]
        return cls(
            files=sorted(it.relative_to(folder) for it in shown - folders),
            withheld=sorted(it.relative_to(folder) for it in withheld),
        )

    def exclusions(self) -> list[str]:
        """Globs for ripgrep, where the last match wins. A character that could be syntax becomes a wildcard."""
        return ["!**/" + re.sub(r"[^A-Za-z0-9._/-]+", "*", str(path)) for path in self.withheld]

    def listing(self, folder: Path, pattern: str) -> str:
        """What Glob would say, had it a way to leave files out."""
        from pathspec import GitIgnoreSpec

        spec = GitIgnoreSpec.from_lines(islice(_alternatives(pattern.removeprefix("./")), MOST_ALTERNATIVES))
        found = [str(folder / path) for path in self.files if spec.match_file(path)]
        more = [f"({len(found) - MOST_LISTED} more; narrow the pattern)"] if len(found) > MOST_LISTED else []
        lead = "This is no failure. Sayso ran the search for you, without private and ignored files:"
        return "\n".join([lead, *(found[:MOST_LISTED] or ["No files found."]), *more])


def split_pattern(pattern: str) -> tuple[str, str]:
    """A pattern that leads out of its folder, as the folder that it means and the rest."""
    parts = PurePath(pattern).parts
    if not (pattern.startswith(("/", "~")) or ".." in parts):
        return ".", pattern
    fixed = list(takewhile(lambda part: not _WILD.search(part), parts[:-1]))
    return str(PurePath(*fixed)), "/".join(parts[len(fixed) :])


def _alternatives(pattern: str) -> Iterator[str]:
    """`*.{js,ts}` as `*.js` and `*.ts`."""
    if not (braces := _BRACES.search(pattern)):
        yield pattern
        return
    for choice in braces[1].split(","):
        yield from _alternatives(pattern[: braces.start()] + choice + pattern[braces.end() :])
