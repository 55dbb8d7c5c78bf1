"""Works out the changes that take others back. An undo is such a reversal, and a redo is the reversal of an undo."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sayso.store.changes import Change, Version
from sayso.store.history import Step
from sayso.workspace.applying import Preview
from sayso.workspace.kinds import in_repository, is_git_object
from sayso.workspace.paths import Territory


@dataclass
class Reversal:
    """The changes that would take others back, and the paths for which that is doubtful or impossible."""

    changes: list[Change] = field(default_factory=list)
    inverts: list[int | None] = field(default_factory=list)
    """The stored step that each change takes back."""
    edited: list[Path] = field(default_factory=list)
    """Someone has changed these since."""
    inferred: list[Path] = field(default_factory=list)
    """These may have been someone else's doing in the first place."""
    lost: list[Path] = field(default_factory=list)
    """Their old content is not kept, or is no longer where it was moved to."""
    occupied: list[Path] = field(default_factory=list)
    """Folders that stay, since other files have been put into them."""


def reversal(steps: Sequence[Step], history: Path, territory: Territory) -> Reversal:
    """It looks at the workspace, and changes nothing."""
    plan, preview = Reversal(), Preview()

    def take(change: Change, step: int | None) -> None:
        plan.changes.append(change)
        plan.inverts.append(step)
        preview.make(change)

    for step in reversed(steps):
        change = step.change.inverse()
        if is_git_object(in_repository(territory, change.path) or "") and not change.after:
            continue  # A later commit may need it, and git clears away what none does.
        if _is_lost(change, history):
            plan.lost += [] if change.minor else [change.path]
            continue
        if change.kind == "removed" and change.is_folder and not preview.is_emptied(change.path):
            plan.occupied += [] if change.minor else [change.path]
            continue
        if change.minor:
            if preview.holds(change.path, change.before):
                take(change, step.id)
            continue
        if change.source and not preview.at(change.source):  # Someone has since moved it on, or back.
            plan.lost += [] if preview.at(change.path) else [change.path]
            continue
        for folder in _missing_parents(change, preview, territory):
            take(Change(folder, None, Version("folder", 0o755)), None)
        if preview.is_done(change):
            take(replace(change, before=change.after, minor=True), step.id)
            continue
        plan.edited += preview.conflicts(change)
        plan.inferred += change.paths if change.inferred else ()
        if change.source and (in_the_way := preview.at(change.path)):
            take(Change(change.path, in_the_way, None), None)
        take(_as_things_stand(change, preview), step.id)
    return plan


def _is_lost(change: Change, history: Path) -> bool:
    wanted = change.after
    if not wanted or change.source or change.in_place:
        return False
    return wanted.is_lost(history)


def _missing_parents(change: Change, preview: Preview, territory: Territory) -> list[Path]:
    """Never a workspace folder itself: if that is gone, its drive may only be unplugged."""
    root = territory.root_of(change.path)
    if not (change.after and root and root.is_dir()):
        return []
    return [it for it in reversed(change.path.parents) if it.is_relative_to(root) and not preview.at(it)]


def _as_things_stand(change: Change, preview: Preview) -> Change:
    """The change, made to start from what is there now. Once it is approved, that goes into the history in turn."""
    found = preview.at(change.source or change.path)
    if change.source:
        return replace(change, after=found or change.after, inferred=False)
    if change.in_place and found and change.after:
        if not preview.holds(change.path, change.before):
            return replace(change, before=found, after=replace(found, mode=change.after.mode), inferred=False)
    elif not (found and found.kind == "folder"):
        return replace(change, before=found, inferred=False)
    return replace(change, inferred=False)
