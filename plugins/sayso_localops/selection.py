"""Which files a path, a folder or a glob stands for, and what they are called in a result."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from os.path import lexists
from pathlib import Path
from typing import Self
from unicodedata import normalize

from sayso import Effects, Files, Scope, ToolError

_WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True)
class Selection:
    """`top` is what a call declares. With a `glob`, only part of what is below it is meant."""

    top: Path
    glob: str = ""

    @classmethod
    def of(cls, scope: Scope, path: str) -> Self:
        """A name that exists, such as `[id].tsx`, is no glob."""
        if lexists(whole := scope.resolve(path)):
            return cls(whole)
        parts = Path(path).parts
        fixed = list(takewhile(lambda part: not is_glob(part), parts))
        return cls(scope.resolve(str(Path(*fixed))), "/".join(parts[len(fixed) :]))

    @property
    def is_single(self) -> bool:
        return not self.glob and not self.top.is_dir()

    def entries(self, files: Files, *, ignored: bool = False) -> Iterator[Path]:
        """Files and folders. A glob without a slash matches at any depth. Links are never followed."""
        if self.is_single:
            return iter([self.top])
        wanted = matcher(self.glob or "*")
        found = files.walk(self.top, ignored=ignored)
        return (it for it in found if wanted(it.relative_to(self.top)) and not it.is_symlink())

    def files(self, files: Files) -> Iterator[Path]:
        return (it for it in self.entries(files) if self.is_single or it.is_file())


def matcher(glob: str) -> Callable[[Path], bool]:
    """As in a `.gitignore`, but blind to case."""
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines([re.sub(r"^([#!])", r"\\\1", _folded(glob.removeprefix("./")))])
    except (ValueError, re.error):
        raise ToolError(f"{glob} is not a glob such as *.txt or src/**/*.py.") from None
    return lambda path: spec.match_file(_folded(str(path)))


def _folded(name: str) -> str:
    return normalize("NFC", name).lower()


def is_glob(text: str) -> bool:
    return bool(_WILDCARD.search(text))


def reading(scope: Scope, path: str, **_: object) -> Effects:
    return Effects(reads=(scope.resolve(path),))


def listed(lines: Iterable[str], most: int, how_to_narrow: str) -> str:
    found = list(islice(lines, most + 1))
    if len(found) > most:
        found[most] = f"(Only the first {most}. {how_to_narrow})"
    return "\n".join(found)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
