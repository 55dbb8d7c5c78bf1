"""How a file goes out. Meta takes only certain content types."""

import mimetypes
from dataclasses import dataclass

from sayso import File, Undeliverable, decode_text, file_size
from sayso_whatsapp.settings import say

LARGEST_PICTURE = 5_000_000
LARGEST_DOCUMENT = 100 * 1024**2
HEAD = 8192  # bytes by which a file is judged to be text


@dataclass(frozen=True)
class Upload:
    data: bytes
    content_type: str

    @property
    def is_picture(self) -> bool:
        return self.content_type in ("image/jpeg", "image/png") and len(self.data) <= LARGEST_PICTURE


def prepare(file: File) -> Upload:
    """Blocks."""
    try:
        if file.path and file.path.stat().st_size > LARGEST_DOCUMENT:
            raise Undeliverable(say("file_too_large", name=file.name, limit=file_size(LARGEST_DOCUMENT)))
        data = file.read()
    except OSError as error:
        raise Undeliverable(say("file_unreadable", name=file.name, reason=error.strerror)) from None
    if not data:
        raise Undeliverable(say("file_empty", name=file.name))
    return Upload(data, _content_type(file.name, data))


def _content_type(name: str, data: bytes) -> str:
    """Any text counts as `text/plain`, the only kind that Meta takes, even if it starts with `BM` or `GIF`."""
    import filetype

    if not data.startswith(b"%PDF-") and decode_text(data[:HEAD]):
        return "text/plain"
    return filetype.guess_mime(data) or mimetypes.guess_type(name)[0] or "application/octet-stream"
