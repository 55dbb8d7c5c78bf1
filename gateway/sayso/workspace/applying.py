"""Makes stored changes in the workspace: those of a trial, and the inverses that undo and redo consist of.

Nothing here follows a link, or replaces what it did not expect. Every change moves the content that it
replaces into the history first, and can be made a second time, so that a restart can finish the work.
"""

import errno
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from sayso.store.changes import Change, Version
from sayso.workspace.files import inside, move_between
from sayso.workspace.paths import real_parent
from sayso.workspace.versions import is_being_written, matches, version_at

JOURNAL = "journal"
"""In a change set's folder: a byte for each change that has been tried, which says whether it was made."""


class Preview:
    """The workspace as it would be after some changes, which are not made."""

    def __init__(self) -> None:
        self._versions: dict[Path, Version | None] = {}
        self._moved_folders: list[tuple[Path, Path]] = []

    def at(self, path: Path) -> Version | None:
        if path in self._versions:
            return self._versions[path]
        if any(not _is_folder(self._versions[it]) for it in path.parents if it in self._versions):
            return None
        found = self.today(path)
        return version_at(found) if real_parent(found) == found else None

    def today(self, path: Path) -> Path:
        """Where what would then be at `path` is now."""
        for source, target in reversed(self._moved_folders):
            if path.is_relative_to(target):
                path = source / path.relative_to(target)
        return path

    def holds(self, path: Path, expected: Version | None) -> bool:
        found = self.at(path)
        if (
            path in self._versions
        ):  # Its content is not at hand, but whoever made that version described it alike.
            return found == expected or (_is_folder(found) and _is_folder(expected))
        return matches(expected, found, self.today(path))

    def is_emptied(self, folder: Path) -> bool:
        with suppress(OSError):
            return all(self.at(folder / it.name) is None for it in self.today(folder).iterdir())
        return True

    def is_done(self, change: Change) -> bool:
        """Someone has already put things the way that this change would."""
        return not (change.source or change.in_place) and self.holds(change.path, change.after)

    def conflicts(self, change: Change) -> list[Path]:
        """The paths that are not as the change expects them."""
        if self.is_done(change):
            return []
        expected = {change.path: change.before} | ({change.source: change.after} if change.source else {})
        found = [path for path, version in expected.items() if not self.holds(path, version)]
        if change.needs_keeping and not found and is_being_written(self.today(change.path)):
            found.append(change.path)
        if change.kind == "removed" and change.is_folder and not self.is_emptied(change.path):
            found.append(change.path)
        if change.after and not _is_folder(self.at(change.path.parent)):
            found.append(change.path.parent)
        return found

    def make(self, change: Change) -> None:
        if (source := change.source) and change.is_folder:
            below = [it for it in self._versions if it.is_relative_to(source)]
            self._versions |= {change.path / it.relative_to(source): self._versions.pop(it) for it in below}
            self._moved_folders.append((source, change.path))
        if source:
            self._versions[source] = None
        self._versions[change.path] = change.after


def conflicts(changes: Sequence[Change]) -> list[Path]:
    """The paths that are no longer as the changes expect them."""
    preview, found = Preview(), []
    for change in changes:
        found += [] if change.minor else preview.conflicts(change)
        preview.make(change)
    return list(dict.fromkeys(found))


def apply(changes: Sequence[Change], history: Path, folder: str) -> list[bool]:
    """Make the changes in order, or those that a crash has left. Says for each whether it was made."""
    (history / folder).mkdir(parents=True, exist_ok=True)
    with (history / folder / JOURNAL).open("a+b", buffering=0) as journal:
        journal.seek(0)
        made = [byte == ord("+") for byte in journal.read()]
        for change in changes[len(made) :]:
            try:
                _make(change, history)
            except OSError:
                made.append(False)
            else:
                made.append(True)
            journal.write(b"+" if made[-1] else b"-")
    return made


def set_aside(path: Path | str, place: Path, *, folder: int | None = None, copy: bool = False) -> None:
    """Keep a file's content: under a second name if the file system can, else as a copy."""
    if not copy:
        with suppress(OSError):
            return os.link(path, place, src_dir_fd=folder, follow_symlinks=False)
    handle = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    draft = place.with_name(f"draft-{place.name}")
    with os.fdopen(handle, "rb") as source, draft.open("wb") as target:
        shutil.copyfileobj(source, target)
    draft.replace(place)
    return None


def _make(change: Change, history: Path) -> None:
    """Raises `OSError`."""
    path, before, after = change.path, change.before, change.after
    if change.source:
        return _move(change.source, path, after)
    if not after and not os.path.lexists(path):
        return None
    with _writable(path.parent) as folder:
        found = version_at(path)
        if (
            change.in_place
            and before
            and after
            and matches(replace(before, mode=0), found and replace(found, mode=0), path)
        ):
            return _set_attributes(path.name, after, folder)
        if matches(after, found, path):
            return None
        if change.in_place or not matches(before, found, path):
            raise FileExistsError(errno.EEXIST, "It has changed", str(path))
        if before and before.kept and not (history / before.kept).exists():
            set_aside(path.name, history / before.kept, folder=folder)
        return _put(path.name, found, after, folder, history)


def _put(name: str, found: Version | None, wanted: Version | None, folder: int, history: Path) -> None:
    """Replace what was found. A file or a link takes the place of another in one step."""
    if wanted and wanted.is_lost(history):
        raise FileNotFoundError(errno.ENOENT, "Its content was not kept", name)
    if found and found.kind == "folder":
        os.rmdir(name, dir_fd=folder)
    elif found and (not wanted or wanted.kind == "folder"):
        os.unlink(name, dir_fd=folder)
    if not wanted:
        return
    if wanted.kind == "folder":
        os.mkdir(name, dir_fd=folder)
        _set_attributes(name, wanted, folder)
    elif wanted.kind == "link":
        with _draft(name, folder) as draft:
            os.symlink(wanted.target, draft, dir_fd=folder)
    else:
        _put_file(name, history / wanted.kept, wanted, folder)


def _put_file(name: str, content: Path, version: Version, folder: int) -> None:
    try:
        _set_attributes(str(content), version, None)
        os.rename(content, name, dst_dir_fd=folder)
        content.unlink(missing_ok=True)  # A rename does nothing where both are names of one file.
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        content.chmod(0o600)
        with _draft(name, folder) as draft, content.open("rb") as source:
            handle = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
            with os.fdopen(handle, "wb") as target:
                shutil.copyfileobj(source, target)
                target.flush()
                os.fsync(handle)
            _set_attributes(draft, version, folder)
        content.unlink()


def _move(source: Path, target: Path, version: Version | None) -> None:
    if not os.path.lexists(source) and matches(version, version_at(target), target):
        return
    with _writable(source.parent) as here, _writable(target.parent) as there:
        if os.path.lexists(target) or not matches(version, version_at(source), source):
            raise FileExistsError(errno.EEXIST, "It has changed", str(target))
        move_between(here, there, source, target)


def _set_attributes(name: str, version: Version, folder: int | None) -> None:
    status = os.lstat(name, dir_fd=folder)
    if stat.S_ISLNK(status.st_mode):
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), name)
    if stat.S_IMODE(status.st_mode) != version.mode:
        os.chmod(name, version.mode, dir_fd=folder)
    if version.modified and status.st_mtime_ns != version.modified:
        os.utime(name, ns=(status.st_atime_ns, version.modified), dir_fd=folder, follow_symlinks=False)


@contextmanager
def _draft(name: str, folder: int) -> Iterator[str]:
    """A name to build something under, which then replaces `name`. After a crash, the next try finds it again."""
    draft = f".sayso-{sha256(os.fsencode(name)).hexdigest()[:12]}"
    with suppress(FileNotFoundError):
        os.unlink(draft, dir_fd=folder)
    try:
        yield draft
        os.rename(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=folder)


@contextmanager
def _writable(path: Path) -> Iterator[int]:
    """A folder to work in. A command may have filled one and then made it read-only, so that is lifted meanwhile."""
    with inside(path) as folder:
        mode = stat.S_IMODE(os.fstat(folder).st_mode)
        if mode & stat.S_IWUSR:
            yield folder
            return
        os.chmod(".", mode | stat.S_IWUSR, dir_fd=folder)
        try:
            yield folder
        finally:
            os.chmod(".", mode, dir_fd=folder)


def _is_folder(version: Version | None) -> bool:
    return bool(version and version.kind == "folder")
