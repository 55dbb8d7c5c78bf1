"""Reads a message as the browser posts it: a form with `id`, `text` and any number of `file` parts."""

from collections.abc import AsyncIterator
from urllib.parse import unquote

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from sayso import Attachment, SaysoError
from sayso_web.room import Written
from sayso_web.settings import say
from sayso_web.uploads import TooLarge, Uploads

MOST_FILES = 20
MOST_TEXT_BYTES = 1024**2
LONGEST_ID = 64


async def read_message(request: web.Request, uploads: Uploads) -> Written:
    """Raises `SaysoError`, and then has kept no file."""
    files: list[Attachment] = []
    try:
        fields = await _read_parts(request, uploads, files)
        if not 0 < len(fields.get("id", "")) <= LONGEST_ID:
            raise SaysoError(say("bad_field", name="id"))
        # A browser sends each line break of a form as CR LF.
        return Written(fields["id"], fields.get("text", "").replace("\r\n", "\n"), tuple(files))
    except BaseException:
        uploads.discard(files)
        raise


async def _read_parts(request: web.Request, uploads: Uploads, files: list[Attachment]) -> dict[str, str]:
    fields: dict[str, str] = {}
    if request.content_type != "multipart/form-data":
        raise SaysoError(say("not_a_form"))
    try:
        async for part in await request.multipart():
            if not isinstance(part, BodyPartReader):
                raise SaysoError(say("not_a_form"))
            if part.name == "file":
                if len(files) == MOST_FILES:
                    raise TooLarge(say("page_too_many", limit=MOST_FILES))
                name = unquote(part.filename or "").encode(errors="replace").decode()
                files.append(await uploads.store(name, _chunks(part)))
            elif part.name in ("id", "text"):
                fields[part.name] = await _text(part)
    except (ValueError, HttpProcessingError, ConnectionError):
        raise SaysoError(say("not_a_form")) from None
    return fields


async def _chunks(part: BodyPartReader) -> AsyncIterator[bytes]:
    while not part.at_eof():
        yield await part.read_chunk(256 * 1024)


async def _text(part: BodyPartReader) -> str:
    data = bytearray()
    async for chunk in _chunks(part):
        data += chunk
        if len(data) > MOST_TEXT_BYTES:
            raise TooLarge(say("text_too_long"))
    return data.decode()
