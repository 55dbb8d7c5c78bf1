"""What kind of place a path is, and what that does to a call's level."""

import fnmatch
import os
import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Self

from platformdirs import user_config_path, user_data_path

from sayso.api.tools import Level
from sayso.config import Config, Sources
from sayso.gate.verdict import NOTHING, Touched, Verdict
from sayso.wording import say

NAMES: dict[str, list[str]] = tomllib.loads((files("sayso.gate") / "paths.toml").read_text("utf-8"))
MOST_LOOKED_AT = 5000
DEPENDENCIES = frozenset(NAMES["dependencies"])
SENSITIVE = NAMES["sensitive"] + [
    f"{stem}.{suffix}" for stem in NAMES["sensitive_stems"] for suffix in NAMES["data_suffixes"]
]


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)), re.IGNORECASE)


_SENSITIVE_PATH = _any_of(NAMES["sensitive_paths"])
_HARMLESS = _any_of(NAMES["harmless"])
_CONFIG = _any_of(NAMES["config"])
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


class Territory:
    """The workspace, Sayso's own files, and the names that are sensitive."""

    def __init__(self, roots: Sequence[Path], own: Sequence[Path], sensitive: Sequence[str] = ()) -> None:
        self.roots = tuple(map(real, roots))
        self.own = tuple(dict.fromkeys(map(real, own)))
        self._own_prefixes = tuple(f"{path}/".casefold() for path in self.own)
        self.patterns = (*SENSITIVE, *sensitive)
        self._sensitive = _any_of(self.patterns)

    @classmethod
    def of(cls, config: Config, sources: Sources) -> Self:
        usual = user_config_path("sayso"), user_data_path("sayso")
        return cls(
            config.roots, [config.data_dir, sources.file, sources.secrets_file, *usual], config.gate.sensitive
        )

    def root_of(self, path: Path) -> Path | None:
        return next((root for root in self.roots if within(path, root)), None)

    def involved(self, folder: Path, touched: Touched) -> list[Path]:
        """The workspace folders that a command works in or names."""
        paths = real(folder), *touched.reads, *touched.writes, *touched.deletes, *touched.scripts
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

    def is_config(self, path: Path) -> bool:
        return any(is_config_name(name) or name in DEPENDENCIES for name in self._inner_names(path))

    def escalate(self, verdict: Verdict, named: Touched) -> Verdict:
        """Raise a verdict for the paths that its call names. A link counts by its name and by its target."""
        if named == NOTHING:
            return verdict
        touched = Touched(
            tuple(map(real, named.reads)),
            tuple(map(real, named.writes)),
            tuple(map(real_parent, named.deletes)),
            tuple(map(real, named.scripts)),
        )
        verdict = replace(verdict, touched=verdict.touched + touched)
        changed = touched.writes + touched.deletes
        every = touched.reads + touched.scripts + changed
        written = _other_spellings(named.writes, touched.writes)
        if own := [path for path in every if self.is_own(path)] + self._own_inside(touched.deletes):
            return verdict.at_least(Level.L3, say("why_own", path=own[0]))
        spelled = _other_spellings(named.reads, touched.reads) + written
        if secret := next(filter(self.is_sensitive, [*every, *spelled]), None):
            level = Level(min(max(verdict.level + 1, Level.L2), Level.L3))
            if verdict.level < Level.L3:
                return verdict.at_least(level, say("why_sensitive", path=self.show(secret)))
        if outside := [path for path in every if not self.root_of(path)]:
            return verdict.at_least(Level.L2, say("why_outside", path=outside[0]))
        if config := next(filter(self.is_config, [*changed, *written]), None):
            return verdict.at_least(Level.L2, say("why_config", path=self.show(config)))
        if verdict.grants and any(map(self._holds_special, changed)):
            return replace(verdict, grants=())
        return verdict

    def _holds_special(self, folder: Path) -> bool:
        """Whether something sensitive, or config, lies below a path. A very large folder counts as if."""
        names = (name for _, folders, files in os.walk(folder) for name in folders + files)
        return any(
            count > MOST_LOOKED_AT or self.is_sensitive_name(it) or is_config_name(it)
            for count, it in enumerate(names)
        )

    def show(self, path: Path) -> str:
        """Relative within the main workspace, else in full."""
        return str(path.relative_to(self.roots[0]) if within(path, self.roots[0]) else path)

    def _own_inside(self, folders: Iterable[Path]) -> list[Path]:
        return [own for folder in folders for own in self.own if within(own, folder) and own.exists()]

    def _inner_names(self, path: Path) -> tuple[str, ...]:
        """The names below the workspace. What the workspace itself is called says nothing."""
        root = self.root_of(path)
        return path.parts[len(root.parts) if root else 1 :]


def _other_spellings(named: Sequence[Path], resolved: Sequence[Path]) -> list[Path]:
    return [
        Path(os.path.normpath(it))
        for it, target in zip(named, resolved, strict=True)
        if str(it) != str(target)
    ]
