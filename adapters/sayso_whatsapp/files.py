"""How a file goes out. Meta takes only certain content types."""

import mimetypes
from dataclasses import dataclass

from sayso import File, decode_text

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
    data = file.for_upload(LARGEST_DOCUMENT)
    return Upload(data, _content_type(file.name, data))


def _content_type(name: str, data: bytes) -> str:
    """Any text counts as `text/plain`, the only kind that Meta takes, even if it starts with `BM` or `GIF`."""
    import filetype

    if not data.startswith(b"%PDF-") and decode_text(data[:HEAD]):
        return "text/plain"
    return filetype.guess_mime(data) or mimetypes.guess_type(name)[0] or "application/octet-stream"
