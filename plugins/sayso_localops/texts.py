"""Text files as they were saved: whole, for editing, or a piece at a time, for files of any size."""

import codecs
import os
from collections.abc import Iterator
from dataclasses import dataclass
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO, Self

from sayso import Files, ToolError, decode_text, file_size

LARGEST_FILE = 20 * 1024 * 1024
WINDOW = 512 * 1024

_WIDE_NEWLINES = {codecs.BOM_UTF16_LE: b"\n\0", codecs.BOM_UTF16_BE: b"\0\n"}
_BEYOND_ASCII = bytes(range(128, 256))


class NotText(ToolError):
    """A tool that goes through a folder passes over such a file."""


@dataclass(frozen=True)
class TextFile:
    path: Path
    text: str
    """With the line ends that it has on disk."""
    codec: str

    @classmethod
    def read(cls, files: Files, path: Path) -> Self:
        return cls(path, *_decode(read_bytes(files, path), path))

    @property
    def encoding(self) -> str:
        """The codec as an editor would name it."""
        name = self.codec.removeprefix("sloppy-").removesuffix("-variants")
        return name.upper().replace("-SIG", " with BOM")

    @property
    def newline(self) -> str:
        """The line end that most of its lines have."""
        both = self.text.count("\r\n")
        counts = {"\n": self.text.count("\n") - both, "\r\n": both, "\r": self.text.count("\r") - both}
        return max(counts, key=counts.__getitem__)

    def encode(self) -> bytes:
        try:
            return self.text.encode(self.codec)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise ToolError(
                f"{self.path.name} is saved as {self.encoding}, which cannot hold {character!r}. Nothing was changed."
            ) from None


def read_bytes(files: Files, path: Path) -> bytes:
    with files.open(path) as file:
        data = file.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise NotText(f"{path.name} is larger than {file_size(LARGEST_FILE)}. Use the shell for it.")
    return data


def unified(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, it counts as an editor does: a form feed ends no line."""
    return unified(text).removesuffix("\n").split("\n") if text else []


def beginning(file: BinaryIO, path: Path) -> tuple[str, str]:
    """The whole lines in a file's first `WINDOW` bytes, and its codec."""
    data = file.read(WINDOW)
    if file.read(1):
        lines, newline, _ = data.rpartition(_WIDE_NEWLINES.get(data[:2], b"\n"))
        data = lines + newline or data.rstrip(_BEYOND_ASCII)
    return _decode(data, path)


def ending(file: BinaryIO, path: Path) -> str:
    """The whole lines in a file's last `WINDOW` bytes."""
    mark = first if (first := file.read(2)) in _WIDE_NEWLINES else b""
    start = file.seek(max(file.seek(0, os.SEEK_END) - WINDOW, 0))
    data = file.read(WINDOW)
    if start:
        _, _, lines = data.partition(_WIDE_NEWLINES.get(mark, b"\n"))
        data = mark + (lines or data.lstrip(_BEYOND_ASCII))
    return _decode(data, path)[0]


def chunks(files: Files, path: Path) -> Iterator[str]:
    """All of a file's text, with every line end as a line feed."""
    with files.open(path) as file:
        _, codec = beginning(file, path)
        file.seek(0)
        text = TextIOWrapper(file, codec, errors="replace")
        while chunk := text.read(WINDOW):
            yield chunk


def _decode(data: bytes, path: Path) -> tuple[str, str]:
    if not (decoded := decode_text(data)):
        raise NotText(f"{path.name} is not a text file.")
    return decoded
