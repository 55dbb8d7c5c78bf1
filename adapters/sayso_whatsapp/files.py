"""How a file goes out. Meta takes only certain content types."""

import mimetypes
from dataclasses import dataclass

from sayso import File, Undeliverable, decode_text, file_size
from sayso_whatsapp.settings import say

LARGEST_PICTURE = 5_000_000
LARGEST_DOCUMENT = 100 * 1024**2


@dataclass(frozen=True)
class Upload:
    data: bytes
    content_type: str

    @property
    def is_picture(self) -> bool:
        return self.content_type in ("image/jpeg", "image/png") and len(self.data) <= LARGEST_PICTURE


def prepare(file: File) -> Upload:
    """Blocks. Any text counts as `text/plain`, the only kind of text that Meta takes."""
    import filetype

    if file.path and file.path.stat().st_size > LARGEST_DOCUMENT:
        raise Undeliverable(say("file_too_large", name=file.name, limit=file_size(LARGEST_DOCUMENT)))
    if not (data := file.read()):
        raise Undeliverable(say("file_empty", name=file.name))
    found = filetype.guess_mime(data) or ("text/plain" if decode_text(data) else None)
    return Upload(data, found or mimetypes.guess_type(file.name)[0] or "application/octet-stream")
