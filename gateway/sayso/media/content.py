"""What a file is, by its content alone."""

import zipfile
from contextlib import suppress
from pathlib import Path

PICTURES = {
    f"image/{it}" for it in ("jpeg", "png", "apng", "webp", "gif", "tiff", "bmp", "heic", "heif", "avif")
}
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

_BINARY = bytes(set(range(32)) - set(b"\t\n\r\f\x1b"))
_HEIF_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"msf1", b"avis")  # filetype knows only some


def content_type(file: Path, *, voice: bool = False) -> str:
    """Text comes before the signatures, since `BM` or `MZ` can also start a sentence."""
    import filetype

    with file.open("rb") as opened:
        head = opened.read(8192)
    is_text = head.startswith((b"\xff\xfe", b"\xfe\xff")) or head.translate(None, _BINARY) == head
    if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"%PDF-"):
        return "application/pdf"
    if is_text:
        return "text/plain"
    if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS:
        return "image/heif"
    kind = str(filetype.guess_mime(head) or _by_remaining_signs(head))
    if kind == "application/zip" and _has_entry(file, "word/document.xml"):
        return DOCX
    return kind.replace("video/", "audio/") if voice else kind


def _by_remaining_signs(head: bytes) -> str:
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return "application/x-ole-storage"
    if head.startswith((b"II+\0", b"MM\0+")):
        return "image/tiff"
    return "application/pdf" if b"%PDF-" in head[:1024] else "application/octet-stream"


def _has_entry(file: Path, name: str) -> bool:
    with (
        suppress(zipfile.BadZipFile, OSError, ValueError, NotImplementedError),
        zipfile.ZipFile(file) as archive,
    ):
        return name in archive.namelist()
    return False
