"""Writing a zip or tar file."""

import os
import shutil
import stat
import tarfile
import time
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO, Literal

from sayso import Files, ToolError

Format = Literal["zip", "w", "w:gz", "w:bz2", "w:xz"]

FORMATS: dict[str, Format] = {
    ".zip": "zip",
    ".tar": "w",
    ".tar.gz": "w:gz",
    ".tgz": "w:gz",
    ".tar.bz2": "w:bz2",
    ".tar.xz": "w:xz",
}
_ZIP_EPOCH = (1980, 1, 1, 0, 0, 0)


def suffix_of(name: str) -> str:
    return next((suffix for suffix in FORMATS if name.lower().endswith(suffix)), "")


def format_of(name: str) -> Format:
    if not (suffix := suffix_of(name)):
        raise ToolError(f"target must end in one of {', '.join(FORMATS)}.")
    return FORMATS[suffix]


def pack(files: Files, entries: Mapping[str, Path], into: BinaryIO, form: Format) -> None:
    """`entries` are files and folders, by their names in the archive. No owner is recorded."""
    if form == "zip":
        with zipfile.ZipFile(into, "w") as zipped:
            for name, path in entries.items():
                _add_to_zip(files, zipped, name, path)
    else:
        with tarfile.open(fileobj=into, mode=form) as tarred:
            for name, path in entries.items():
                _add_to_tar(files, tarred, name, path)


def _add_to_zip(files: Files, archive: zipfile.ZipFile, name: str, path: Path) -> None:
    if (readable := name.encode(errors="replace").decode()) != name:
        raise ToolError(f"A zip cannot hold the name {readable}, which is not UTF-8. A .tar.gz can.")
    if path.is_dir():
        archive.mkdir(name, stat.S_IMODE(path.stat().st_mode))
        return
    with files.open(path) as file:
        status = os.fstat(file.fileno())
        entry = zipfile.ZipInfo(name, max(time.localtime(status.st_mtime)[:6], _ZIP_EPOCH))
        entry.external_attr, entry.file_size = status.st_mode << 16, status.st_size
        entry.compress_type = zipfile.ZIP_DEFLATED
        with archive.open(entry, "w") as packed:
            shutil.copyfileobj(file, packed)


def _add_to_tar(files: Files, archive: tarfile.TarFile, name: str, path: Path) -> None:
    entry, status = tarfile.TarInfo(name), path.stat()
    entry.mode, entry.mtime = stat.S_IMODE(status.st_mode), int(status.st_mtime)
    if path.is_dir():
        entry.type = tarfile.DIRTYPE
        archive.addfile(entry)
        return
    with files.open(path) as file:
        entry.size = os.fstat(file.fileno()).st_size
        archive.addfile(entry, file)
