"""File access for tools, under the rules that a confined command meets."""

import errno
import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BufferedReader, BytesIO, FileIO
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, Self

from sayso.api.errors import Denied
from sayso.wording import say
from sayso.workspace.paths import Territory, Touched, real, real_parent, within
from sayso.workspace.walking import walk

_FOLDER = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW


class GuardedFiles:
    """Implements `Files` for one call. Paths are opened name by name, so a link slipped in is not followed."""

    def __init__(self, territory: Territory, cleared: Touched, *, approved: bool) -> None:
        self._territory = territory
        self._cleared = cleared
        self._readable = cleared.reads + cleared.writes + cleared.deletes
        self._approved = approved
        self._over = False

    @classmethod
    def for_looking(cls, territory: Territory) -> Self:
        """What anyone may read without a question."""
        return cls(territory, Touched(reads=territory.roots), approved=False)

    def close(self) -> None:
        """A thread cannot be cancelled, so a stopped call ends at its next access."""
        self._over = True

    def open(self, path: Path) -> BinaryIO:
        target = self._check(real(path), self._readable)
        self._check_link(path, target)
        with inside(target.parent) as folder:
            return _open_regular(folder, target.name or ".", target)

    def write(self, path: Path, data: bytes | BinaryIO, *, mode: int | None = None) -> None:
        write_atomically(self._check(real(path), self._cleared.writes, changing=True), data, mode)

    def mkdir(self, path: Path) -> None:
        with inside(self._check(real(path), self._cleared.writes, changing=True), create=True):
            pass

    def move(self, source: Path, target: Path) -> None:
        old = self._check(real_parent(source), self._cleared.deletes, changing=True)
        new = self._check(real(target), self._cleared.writes, changing=True)
        with inside(old.parent) as here, inside(new.parent, create=True) as there:
            move_between(here, there, old, new)

    def delete(self, path: Path) -> None:
        target = self._check(real_parent(path), self._cleared.deletes, changing=True)
        with inside(target.parent) as folder:
            if stat.S_ISDIR(os.lstat(target.name, dir_fd=folder).st_mode):
                shutil.rmtree(target.name, dir_fd=folder)
            else:
                os.unlink(target.name, dir_fd=folder)

    def walk(self, folder: Path, *, depth: int | None = None, ignored: bool = False) -> Iterator[Path]:
        top = self._check(real(folder), self._readable)
        start = len(str(top).rstrip("/")) + 1
        for entry in self._entries(top, depth, ignored):
            yield folder / entry.path[start:]

    def each(self, folder: Path) -> Iterator[tuple[Path, Callable[[], BinaryIO]]]:
        """The walk has checked every name, and the folder of a file is opened once for all its neighbours."""
        top = self._check(real(folder), self._readable)
        self._check_link(folder, top)
        files = (it for it in self._entries(top, None, False) if it.is_file(follow_symlinks=False))
        for name, neighbours in groupby(files, key=lambda it: it.path.rpartition("/")[0]):
            parent = Path(name or "/")
            shown = folder / parent.relative_to(top)
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError), inside(parent) as handle:
                held = [handle]  # Emptied with the block, since by then the number may be another folder's.
                try:
                    for entry in neighbours:
                        yield shown / entry.name, partial(self._open_entry, held, entry)
                finally:
                    held.clear()

    def _open_entry(self, folder: list[int], entry: os.DirEntry[str]) -> BinaryIO:
        self._check_running()
        return _open_regular(folder[0], entry.name, entry.path) if folder else self.open(Path(entry.path))

    def _entries(self, top: Path, depth: int | None, ignored: bool) -> Iterator[os.DirEntry[str]]:
        os.scandir(top).close()  # A missing folder is an error, not an empty one.
        territory = self._territory
        skip = territory.is_own if territory.is_sensitive(top) else territory.is_hidden
        for entry in walk(top, skip=skip, depth=depth, ignored=ignored, doubtful=territory.may_be_hidden):
            self._check_running()
            yield entry

    def _check_link(self, path: Path, target: Path) -> None:
        """A link that is called `.env` marks its target as a secret, however harmless the target's own name is."""
        if target not in self._readable and self._territory.is_sensitive(path) and not self._approved:
            raise Denied(say("path_hidden", path=self._territory.show(path)))

    def _check(self, path: Path, cleared: tuple[Path, ...], *, changing: bool = False) -> Path:
        self._check_running()
        if path in cleared:
            return path
        territory, shown = self._territory, self._territory.show(path)
        folders = [folder for folder in cleared if within(path, folder)]
        if not folders:
            raise Denied(say("path_not_cleared", path=shown))
        if territory.is_own(path) or (
            territory.is_sensitive(path) and not any(map(territory.is_sensitive, folders))
        ):
            raise Denied(say("path_hidden", path=shown))
        if changing and not self._approved and territory.is_config(path):
            raise Denied(say("path_protected", path=shown))
        return path

    def _check_running(self) -> None:
        if self._over:
            raise Denied(say("call_over"))


def move_between(here: int, there: int, source: Path, target: Path) -> None:
    """`here` and `there` are the open folders of the two paths. Across file systems, the content is copied."""
    try:
        os.rename(source.name, target.name, src_dir_fd=here, dst_dir_fd=there)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.move(source, target)


def write_atomically(target: Path, data: bytes | BinaryIO, mode: int | None = None) -> None:
    """`target` must be free of links. It keeps its permissions unless `mode` is given."""
    draft = f".sayso-{secrets.token_hex(6)}"
    with inside(target.parent, create=True) as folder:
        handle = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder)
        try:
            with os.fdopen(handle, "wb") as file:
                with suppress(FileNotFoundError):
                    mode = os.stat(target.name, dir_fd=folder).st_mode if mode is None else mode
                    os.fchmod(handle, stat.S_IMODE(mode))
                shutil.copyfileobj(BytesIO(data) if isinstance(data, bytes) else data, file)
                file.flush()
                os.fsync(handle)
            os.rename(draft, target.name, src_dir_fd=folder, dst_dir_fd=folder)
        except BaseException:
            os.unlink(draft, dir_fd=folder)
            raise


def _open_regular(folder: int, name: str, shown: Path | str) -> BinaryIO:
    handle = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    if not stat.S_ISREG(mode := os.fstat(handle).st_mode):
        os.close(handle)
        code = errno.EISDIR if stat.S_ISDIR(mode) else errno.EINVAL
        raise OSError(code, os.strerror(code), str(shown))
    return BufferedReader(FileIO(handle))


@contextmanager
def inside(path: Path, *, create: bool = False) -> Iterator[int]:
    folder = os.open("/", _FOLDER)
    try:
        for name in path.parts[1:]:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            outer, folder = folder, os.open(name, _FOLDER, dir_fd=folder)
            os.close(outer)
        yield folder
    finally:
        os.close(folder)
