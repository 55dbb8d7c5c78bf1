"""What kind of place a path is."""

import fnmatch
import os
import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Self

from platformdirs import user_config_path, user_data_path

from sayso.config import Config, Sources

NAMES: dict[str, list[str]] = tomllib.loads((files("sayso.workspace") / "paths.toml").read_text("utf-8"))
DEPENDENCIES = frozenset(NAMES["dependencies"])
FILLED_BY_TOOLS = DEPENDENCIES | {".git", *NAMES["caches"]}
MOST_NAMED = 15
SKILLS, SKILL_MANIFEST = "skills", "SKILL.md"
SENSITIVE = NAMES["sensitive"] + [
    f"{stem}.{suffix}" for stem in NAMES["sensitive_stems"] for suffix in NAMES["data_suffixes"]
]


@cache
def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)), re.IGNORECASE)


_SENSITIVE_PATH = _any_of(*NAMES["sensitive_paths"])
_HARMLESS = _any_of(*NAMES["harmless"])
_CONFIG = _any_of(*NAMES["config"])
_CONFIG_VARIANT = re.compile(
    rf"({'|'.join(NAMES['config_with_variants'])})\.(?!(md|rst|txt)$)", re.IGNORECASE
)


def real(path: Path) -> Path:
    resolved = os.path.realpath(path)
    return path if resolved == str(path) else Path(resolved)


def real_parent(path: Path) -> Path:
    """For deleting or moving, which act on a link itself."""
    return real(path) if path.name in ("", "..") else real(path.parent) / path.name


def within(path: Path, folder: Path) -> bool:
    inner, outer = str(path), str(folder)
    return inner == outer or inner.startswith(outer.rstrip("/") + "/")


def is_config_name(name: str) -> bool:
    return bool(_CONFIG.match(name) or _CONFIG_VARIANT.match(name))


def _is_skill(path: Path, names: Sequence[str]) -> bool:
    """Whether a path is in the workspace's folder of skills, or in a skill that is kept somewhere else."""
    if names and names[0].casefold() == SKILLS:
        return True
    folders = [path, *path.parents][: len(names)]
    return any(os.path.lexists(f"{folder}/{SKILL_MANIFEST}") for folder in folders)


@dataclass(frozen=True)
class Touched:
    """The paths that a call names, with symlinks resolved."""

    reads: tuple[Path, ...] = ()
    writes: tuple[Path, ...] = ()
    deletes: tuple[Path, ...] = ()
    scripts: tuple[Path, ...] = ()
    """Files whose content decides what runs."""
    moves: tuple[tuple[Path, Path], ...] = field(default=(), repr=False)
    """Which of `deletes` go to which of `writes`. Stored fingerprints are made from the repr, so it is not there."""

    @property
    def changed(self) -> tuple[Path, ...]:
        return self.writes + self.deletes

    @property
    def every(self) -> tuple[Path, ...]:
        return self.reads + self.scripts + self.changed

    def __add__(self, other: "Touched") -> "Touched":
        if self is NOTHING or other is NOTHING:
            return other if self is NOTHING else self
        return Touched(
            self.reads + other.reads,
            self.writes + other.writes,
            self.deletes + other.deletes,
            self.scripts + other.scripts,
            self.moves + other.moves,
        )


NOTHING = Touched()


class Territory:
    """The workspace, Sayso's own files, and the names that are sensitive."""

    def __init__(self, roots: Sequence[Path], own: Sequence[Path], sensitive: Sequence[str] = ()) -> None:
        self.roots = tuple(map(real, roots))
        self.own = tuple(dict.fromkeys(map(real, own)))
        self._own_prefixes = tuple(f"{path}/".casefold() for path in self.own)
        self.patterns = (*SENSITIVE, *sensitive)
        self._sensitive = _any_of(*self.patterns)

    @classmethod
    def of(cls, config: Config, sources: Sources) -> Self:
        usual = user_config_path("sayso"), user_data_path("sayso")
        return cls(
            config.roots, [config.data_dir, sources.file, sources.secrets_file, *usual], config.gate.sensitive
        )

    def with_folders(self, folders: Sequence[Path]) -> "Territory":
        """With further folders that count as projects."""
        return (
            Territory([*self.roots, *folders], self.own, self.patterns[len(SENSITIVE) :]) if folders else self
        )

    def root_of(self, path: Path) -> Path | None:
        return next((root for root in self.roots if within(path, root)), None)

    def involved(self, folder: Path, touched: Touched) -> list[Path]:
        """The workspace folders that a command works in or names."""
        paths = real(folder), *touched.every
        return list(dict.fromkeys(filter(None, map(self.root_of, paths))))

    def is_own(self, path: Path) -> bool:
        """A workspace that the owner has put below one of Sayso's folders is still the workspace."""
        if not (folded := f"{path}/".casefold()).startswith(self._own_prefixes):
            return False
        root = self.root_of(path)
        inside = (
            own for own, prefix in zip(self.own, self._own_prefixes, strict=True) if folded.startswith(prefix)
        )
        return any(not (root and root != own and within(root, own)) for own in inside)

    def is_sensitive_name(self, name: str) -> bool:
        return bool(self._sensitive.match(name)) and not _HARMLESS.match(name)

    def is_sensitive(self, path: Path) -> bool:
        by_name = any(map(self.is_sensitive_name, self._inner_names(path)))
        return by_name or bool(_SENSITIVE_PATH.match(str(path)))

    def is_hidden(self, path: Path) -> bool:
        return self.is_own(path) or self.is_sensitive(path)

    def may_be_hidden(self, entry: os.DirEntry[str]) -> bool:
        """A quick first look at an entry of a folder that is not hidden. It misses nothing that is."""
        return bool(
            self._sensitive.match(entry.name)
            or _SENSITIVE_PATH.match(entry.path)
            or f"{entry.path}/".casefold().startswith(self._own_prefixes)
        )

    def is_config(self, path: Path) -> bool:
        names = self._inner_names(path)
        return any(is_config_name(name) or name in DEPENDENCIES for name in names) or _is_skill(path, names)

    def show(self, path: Path) -> str:
        """Relative within the main workspace, else in full."""
        return str(path.relative_to(self.roots[0]) if within(path, self.roots[0]) else path)

    def names(self, paths: Iterable[Path | str]) -> str:
        """A few of them, for a sentence. A string stands for itself."""
        shown = list(dict.fromkeys(it if isinstance(it, str) else self.show(it) for it in paths))
        rest = f" (+{len(shown) - MOST_NAMED})" if len(shown) > MOST_NAMED else ""
        return ", ".join(shown[:MOST_NAMED]) + rest

    def _inner_names(self, path: Path) -> tuple[str, ...]:
        """The names below the workspace. What the workspace itself is called says nothing."""
        root = self.root_of(path)
        return path.parts[len(root.parts) if root else 1 :]
