"""Finds the changes of a call that works on the real files, by comparing before and after.

The paths that a call names are watched closely: their contents are set aside first, and what changes there
is the call's doing. Where it may also change others, the rest of the workspace is compared too. What is
found there is only inferred, and its old content is kept only if the workspace is small enough to copy.
"""

import json
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Self

from sayso.store.changes import Change, Version
from sayso.workspace.applying import set_aside
from sayso.workspace.kinds import is_build_name, is_build_output, is_cache, only_affects_caches
from sayso.workspace.paths import FILLED_BY_TOOLS, Territory, Touched
from sayso.workspace.shelf import Shelf, remove_folder
from sayso.workspace.versions import compare, tree, version_at

MOST_COPIED = 5000  # files, on the mere chance that a command changes them
LARGEST_COPY = 64 * 1024**2  # bytes of those together
SMALL = 4 * 1024**2
MANIFEST = "manifest.json"


@dataclass
class Watch:
    """Its methods block. `plan` only looks, `begin` sets contents aside, and `end` compares."""

    territory: Territory
    tops: list[Path] = field(default_factory=list)
    """The named paths, each with all that is below it."""
    parents: list[Path] = field(default_factory=list)
    """The folders above those that are not there yet."""
    moves: list[Change] = field(default_factory=list)
    """The moves of whole folders that the call is to make."""
    roots: Sequence[Path] = ()
    """Where else it may change something."""
    before: dict[Path, Version] = field(default_factory=dict)
    to_link: set[Path] = field(default_factory=set)
    to_copy: set[Path] = field(default_factory=set)
    only_moved: set[Path] = field(default_factory=set)
    """Among `to_link`, but not worth a copy where no link can be made."""
    size: int = 0
    """The bytes that the history has to keep if the call does what it names."""
    complete: bool = True
    """Whatever the call changes can be taken back."""
    folder: Path | None = None

    @classmethod
    def plan(cls, territory: Territory, touched: Touched, roots: Sequence[Path], *, command: bool) -> Self:
        """A command writes into a file, so that needs a copy. A file tool replaces it, so a second name will do."""
        watch = cls(territory, roots=roots)
        inner = {old: new for old, new in touched.moves if territory.root_of(old) and territory.root_of(new)}
        for old, new in inner.items():
            if (version := version_at(old)) and version.kind == "folder" and not os.path.lexists(new):
                watch.moves.append(Change(new, None, version, old))
        whole = {path for it in watch.moves for path in it.paths}
        named = [it for it in (*touched.deletes, *touched.writes) if territory.root_of(it)]
        watch.tops = list(dict.fromkeys(it for it in named if it not in whole))
        watch.parents = list({parent for it in named for parent in it.parents if not os.path.lexists(parent)})
        by_chance: set[Path] = set()
        for top in watch.tops:
            watch.before |= (versions := dict(tree(top, watch._is_left_out)))
            files = {path for path, it in versions.items() if it.kind == "file"}
            if top in touched.deletes or top in inner.values():
                watch.to_link |= files
                watch.only_moved |= files if top in inner else set()
                watch.size += 0 if top in inner else sum(versions[it].size for it in files)
            elif top in files:
                (watch.to_copy if command or versions[top].size <= SMALL else watch.to_link).add(top)
                watch.size += versions[top].size
            else:
                (by_chance if command else watch.to_link).update(files)
        watch.before |= (others := dict(watch._others()))
        by_chance |= {path for path, it in others.items() if it.kind == "file"}
        by_chance -= watch.to_link | watch.to_copy
        watch.complete = (
            len(by_chance) <= MOST_COPIED and sum(watch.before[it].size for it in by_chance) <= LARGEST_COPY
        )
        watch.to_copy |= by_chance if watch.complete else set()
        return watch

    @classmethod
    def resumed(cls, territory: Territory, folder: Path) -> Self:
        """What `begin` left of a watch before Sayso died. Raises `OSError`."""
        stored = json.loads((folder / MANIFEST).read_text())
        before = {Path(path): Version(**it) for path, it in stored["before"].items()}
        moves = [Change(Path(new), None, Version(**it), Path(old)) for old, new, it in stored["moves"]]
        tops, parents = (list(map(Path, stored[key])) for key in ("tops", "parents"))
        return cls(territory, tops, parents, moves, before=before, folder=folder)

    @property
    def is_empty(self) -> bool:
        return not (self.tops or self.moves or self.roots)

    def without_keeping(self) -> Self:
        """For a call that was approved although the history has no room for it."""
        return replace(self, to_link=set(), to_copy=set())

    def begin(self, parent: Path) -> None:
        self.folder = folder = parent / secrets.token_hex(8)
        folder.mkdir(parents=True)
        for number, path in zip(count(1), self.to_link | self.to_copy):
            with suppress(OSError):  # Its loss is then reported as beyond undo.
                if path in self.only_moved:
                    os.link(path, folder / str(number), follow_symlinks=False)
                else:
                    set_aside(path, folder / str(number), copy=path in self.to_copy)
                self.before[path] = replace(self.before[path], kept=str(number))
        stored = {
            "tops": self.tops,
            "parents": self.parents,
            "moves": [(it.source, it.path, asdict(it.after)) for it in self.moves if it.after],
            "before": {str(path): asdict(it) for path, it in self.before.items() if self._is_named(path)},
        }
        (folder / MANIFEST).write_text(json.dumps(stored, default=str))

    def end(self, shelf: Shelf, *, inferred: bool = False) -> tuple[list[Change], list[Path]]:
        """The changes, whose old contents are moved to `shelf`, and the paths whose contents are lost."""
        moved = [it for it in self.moves if list(map(os.path.lexists, it.paths)) == [False, True]]
        after = {path: it for top in self.tops for path, it in tree(top, self._is_left_out)} | dict(
            self._others()
        )
        after |= {path: it for path in self.parents if (it := version_at(path))}

        def same(old: Path, new: Path) -> bool:
            was, now = self.before[old], after[new]
            return (was.inode, was.modified) == (now.inode, now.modified)

        changes, lost = list[Change](), list[Path]()
        for found in compare(self.before, after, same):
            change = replace(
                found,
                in_place=found.in_place or _only_mode_differs(found),
                minor=only_affects_caches(self.territory, found),
                inferred=inferred or not all(map(self._is_named, found.paths)),
            )
            if kept := self._with_content(change, shelf):
                changes.append(kept)
            elif not self._is_made_by_tools(change.path):
                lost.append(change.path)
        return [*changes, *(replace(it, inferred=inferred) for it in moved)], lost

    def discard(self) -> None:
        if self.folder:
            remove_folder(self.folder)

    def _with_content(self, change: Change, shelf: Shelf) -> Change | None:
        """None if the old content is lost. A second name does not keep it if the file was written into."""
        before = change.before
        if not (before and change.needs_keeping):
            return change
        assert self.folder
        aside = version_at(self.folder / before.kept) if before.kept else None
        if not aside or (aside.inode == before.inode and aside.modified != before.modified):
            return None
        (self.folder / before.kept).rename(shelf.file(kept := shelf.place_for(change.path)))
        return replace(change, before=replace(before, kept=kept))

    def _others(self) -> Iterator[tuple[Path, Version]]:
        """The rest of the workspace, without repositories, dependencies, caches and build output."""
        whole = {str(path) for it in self.moves for path in it.paths}

        def skip(entry: os.DirEntry[str]) -> bool:
            name = entry.name
            is_built = entry.is_dir(follow_symlinks=False) and is_build_name(name)
            return name in FILLED_BY_TOOLS or is_built or entry.path in whole or self._is_left_out(entry)

        return (found for root in self.roots for found in tree(root, skip))

    def _is_left_out(self, entry: os.DirEntry[str]) -> bool:
        return entry.path in self._apart

    @cached_property
    def _apart(self) -> set[str]:
        return {*map(str, self.territory.own), *(str(it.path) for it in self.moves)}

    @cached_property
    def _named(self) -> set[Path]:
        return set(self.tops)

    def _is_named(self, path: Path) -> bool:
        return path in self.parents or not self._named.isdisjoint((path, *path.parents))

    def _is_made_by_tools(self, path: Path) -> bool:
        return is_cache(self.territory, path) or is_build_output(self.territory, path)


def _only_mode_differs(change: Change) -> bool:
    before, after = change.before, change.after
    return bool(
        before and after and before.inode == after.inode and replace(before, mode=after.mode) == after
    )
