"""Bytes, lines and the end of a file."""

import codecs
import os
from pathlib import Path
from typing import BinaryIO

from sayso import Files, NotText, TextFile, file_size, unix_lines

WINDOW = TextFile.WINDOW

_WIDE_NEWLINES = {codecs.BOM_UTF16_LE: b"\n\0", codecs.BOM_UTF16_BE: b"\0\n"}
_BEYOND_ASCII = bytes(range(128, 256))


def read_bytes(files: Files, path: Path) -> bytes:
    with files.open(path) as file:
        data = file.read(TextFile.LARGEST + 1)
    if len(data) > TextFile.LARGEST:
        raise NotText(f"{path.name} is larger than {file_size(TextFile.LARGEST)}. Use the shell for it.")
    return data


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, it counts as an editor does: a form feed ends no line."""
    return unix_lines(text).removesuffix("\n").split("\n") if text else []


def ending(file: BinaryIO, path: Path) -> str:
    """The whole lines in a file's last `WINDOW` bytes."""
    first = file.read(2)
    mark = first if first in _WIDE_NEWLINES else b""
    size = file.seek(0, os.SEEK_END)
    start = file.seek(max(size - WINDOW, 0))
    data = file.read(WINDOW)
    if start:
        _, _, lines = data.partition(_WIDE_NEWLINES.get(mark, b"\n"))
        data = mark + (lines or data.lstrip(_BEYOND_ASCII))
    return TextFile.of(path, data).text
