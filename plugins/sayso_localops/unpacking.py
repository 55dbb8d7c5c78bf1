"""What is in a zip or tar file, read as if its maker meant harm."""

import bz2
import errno
import gzip
import lzma
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase
from pathlib import PurePosixPath
from typing import IO, Any, BinaryIO, Literal

from sayso import ToolError, file_size

MOST_ENTRIES = 10_000
LONGEST_READ = 1024 * 1024
TAR_OVERHEAD = 4096  # bytes of headers and padding for one entry

_COMPRESSIONS: dict[bytes, Callable[[BinaryIO], BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error, EOFError)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # flags of a zip entry

Kind = Literal["file", "folder", "other"]


@dataclass(frozen=True)
class Member:
    name: PurePosixPath
    """Relative, and free of `..`."""
    kind: Kind
    size: int
    executable: bool
    open: Callable[[], Any]


@contextmanager
def members(file: BinaryIO, limit: int) -> Iterator[list[Member]]:
    """Raises `ToolError` for an archive that is damaged, too large, or has a name that leads outside."""
    start = file.read(8)
    file.seek(0)
    try:
        found: list[Member] = []
        size = 0
        for member in _in_zip(file) if start.startswith(b"PK") else _in_tar(file, start, limit):
            found.append(member)
            if (size := size + member.size) > limit or len(found) > MOST_ENTRIES:
                raise too_large(limit)
        yield [it for it in found if it.name.parts[:1] not in ((), ("__MACOSX",))]
    except (*_DAMAGE, NotImplementedError, ValueError, OSError) as error:
        if getattr(error, "errno", None) not in (None, errno.EINVAL):  # The disk failed, not the archive.
            raise
        raise ToolError("That is no zip or tar archive, or it is damaged. Nothing was unpacked.") from None


def too_large(limit: int) -> ToolError:
    return ToolError(
        f"An archive may hold {file_size(limit)} (tools.localops.archive_megabytes) "
        f"in {MOST_ENTRIES} entries, and this is more."
    )


def safe_name(claimed: str) -> PurePosixPath:
    name = PurePosixPath(claimed.replace("\\", "/"))  # as some programs on Windows write them
    if name.is_absolute() or ".." in name.parts or re.match("[A-Za-z]:/", str(name)):
        raise ToolError(f"The entry {claimed!r} would land outside the target. Nothing was unpacked.")
    return name


def _in_zip(file: BinaryIO) -> Iterator[Member]:
    archive = zipfile.ZipFile(file)
    for entry in archive.infolist():
        if entry.flag_bits & _ENCRYPTED:
            raise ToolError("The archive is locked with a password, so it cannot be unpacked here.")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # For the other methods, zipfile puts no bound on the memory that one read takes.
            raise ToolError("The zip uses a compression other than Deflate. Use the shell for it.")
        name, mode = entry.filename, entry.external_attr >> 16
        if not entry.flag_bits & _UTF8_NAME:
            with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
                name = name.encode("cp437").decode()
        kind: Kind = "folder" if name.endswith(("/", "\\")) else "other" if stat.S_ISLNK(mode) else "file"
        yield Member(safe_name(name), kind, entry.file_size, bool(mode & 0o100), partial(archive.open, entry))


def _in_tar(file: BinaryIO, start: bytes, limit: int) -> Iterator[Member]:
    plain = next((unpack(file) for magic, unpack in _COMPRESSIONS.items() if start.startswith(magic)), file)
    bounded: Any = _Bounded(plain, limit)
    archive = tarfile.TarFile(fileobj=bounded, errors="replace")
    for entry in archive:
        kind: Kind = "file" if entry.isreg() else "folder" if entry.isdir() else "other"
        size, executable = max(entry.size, 0), bool(entry.mode & 0o100)
        yield Member(safe_name(entry.name), kind, size, executable, partial(archive.extractfile, entry))


class _Bounded:
    """tarfile reads a header of any length into memory, before its entry can be looked at."""

    def __init__(self, file: IO[bytes] | BufferedIOBase, limit: int) -> None:
        self._file = file
        self._limit = limit
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int) -> bytes:
        if not 0 <= size <= LONGEST_READ or self.tell() > self._limit + MOST_ENTRIES * TAR_OVERHEAD:
            raise too_large(self._limit)
        return self._file.read(size)
