"""A change to one path, as a value. File tools, commands and other programs all end in a list of these."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Version:
    """What is at a path at one moment. Two versions are equal if nothing has touched it in between."""

    kind: Literal["file", "link", "folder", "special"]
    mode: int = 0
    """0 where it is not known."""
    size: int = 0
    modified: int = 0
    """A file's time of modification, in nanoseconds."""
    target: str = ""
    """Where a link points."""
    digest: str = ""
    """A file's SHA-256, where its time is not known. Only the first release stored versions that way."""
    inode: int = field(default=0, compare=False)
    kept: str = field(default="", compare=False)
    """Where a file's content lies, below the history's folder, while it is not at its path."""

    def is_lost(self, history: Path) -> bool:
        """Whether it cannot be put back from the history in this folder."""
        return self.kind == "special" or (self.kind == "file" and not (history / self.kept).is_file())


@dataclass(frozen=True)
class Change:
    """None stands for a path at which there is nothing."""

    path: Path
    before: Version | None
    after: Version | None
    source: Path | None = None
    """For a move: where it was. A move replaces nothing; what was in its way is removed by a change of its own."""
    in_place: bool = False
    """Only the mode or the time changes, so there is no content to keep."""
    minor: bool = False
    """A cache, or only a time. Nobody is asked or told about it, and it gives way to any other change."""
    inferred: bool = False
    """It was found by comparing before and after, so someone else may have made it."""
    lines: tuple[int, int] | None = None
    """How many lines it adds and removes, if they were counted."""

    @property
    def kind(self) -> Literal["added", "edited", "moved", "removed", "mode"]:
        if self.source:
            return "moved"
        if self.in_place:
            return "mode"
        return "added" if not self.before else "edited" if self.after else "removed"

    @property
    def is_folder(self) -> bool:
        return any(it and it.kind == "folder" for it in (self.before, self.after))

    @property
    def paths(self) -> tuple[Path, ...]:
        return (self.source, self.path) if self.source else (self.path,)

    @property
    def needs_keeping(self) -> bool:
        """Whether it takes a file's content away."""
        return bool(self.before and self.before.kind == "file" and not self.in_place)

    def inverse(self) -> "Change":
        if self.source:
            return replace(self, path=self.source, source=self.path)
        return replace(self, before=self.after, after=self.before)
