"""Walks a folder the way a person would look through it."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from sayso.workspace.paths import FILLED_BY_TOOLS

_Rule = Callable[[str], bool | None]


def walk(
    folder: Path,
    *,
    skip: Callable[[Path], bool],
    depth: int | None = None,
    ignored: bool = False,
    doubtful: Callable[[os.DirEntry[str]], bool] = bool,
) -> Iterator[os.DirEntry[str]]:
    """Sorted, parents first, never through a link. Unless `ignored`, without noise and what git ignores.

    `skip` is asked only about entries that are `doubtful`, which can be the cheaper test.
    """
    stack = [(iter(_listing(folder)), () if ignored else _rules_with(folder, ()))]
    while stack:
        entries, rules = stack[-1]
        if (entry := next(entries, None)) is None:
            stack.pop()
            continue
        is_folder = entry.is_dir(follow_symlinks=False)
        if not ignored and (
            entry.name in FILLED_BY_TOOLS or (rules and _is_ignored(entry.path + "/" * is_folder, rules))
        ):
            continue
        if doubtful(entry) and skip(Path(entry.path)):
            continue
        yield entry
        if is_folder and (depth is None or len(stack) < depth):
            path = Path(entry.path)
            stack.append((iter(_listing(path)), () if ignored else _rules_with(path, rules)))


def is_ignored_below(root: Path, file: Path) -> bool:
    """Whether a `.gitignore` between the two names the file, or a folder that it is in."""
    rules: tuple[_Rule, ...] = ()
    for folder in (it for it in reversed(file.parents) if it.is_relative_to(root)):
        if rules and _is_ignored(f"{folder}/", rules):
            return True
        rules = _rules_with(folder, rules)
    return _is_ignored(str(file), rules)


def _listing(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


def _rules_with(folder: Path, outer: tuple[_Rule, ...]) -> tuple[_Rule, ...]:
    """The rules that hold in a folder, innermost first."""
    if not (file := folder / ".gitignore").is_file():
        return outer
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", errors="replace").splitlines())
    except (OSError, ValueError):
        return outer
    start = len(str(folder).rstrip("/")) + 1
    return (lambda path: spec.check_file(path[start:]).include, *outer)


def _is_ignored(path: str, rules: tuple[_Rule, ...]) -> bool:
    return next((said for rule in rules if (said := rule(path)) is not None), False)
