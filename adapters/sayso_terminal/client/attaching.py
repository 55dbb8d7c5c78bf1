"""`/attach FILE [CAPTION]`, which the client handles itself."""

import io
import os
import re
import shlex
from pathlib import Path

from sayso import Attachment, SaysoError
from sayso_terminal.settings import say

ATTACH = re.compile(r"\s*/attach(?:\s+(.*))?", re.DOTALL | re.IGNORECASE)


def message_in(line: str) -> tuple[str, list[Attachment]]:
    """The text and the attachments that a line stands for. Raises `SaysoError`."""
    if not (command := ATTACH.fullmatch(line)):
        return line, []
    name, caption = _split((command[1] or "").strip())
    path = _path(name)
    try:
        if not path.is_file():
            raise SaysoError(say("not_a_file" if path.exists() else "no_such_file", path=path))
        path.open("rb").close()
        return caption, [Attachment(str(path.resolve()), path.name, path.stat().st_size)]
    except OSError as error:
        raise SaysoError(say("cannot_read", path=path, error=error.strerror)) from error


def _split(rest: str) -> tuple[str, str]:
    """A path as a shell would read it, and what follows. Without a caption, it needs no quotes."""
    if os.path.isfile(_path(rest)):  # noqa: PTH113 (`Path.is_file` raises if a caption makes the name too long)
        return rest, ""
    words = shlex.shlex(unread := io.StringIO(rest), posix=True)
    words.whitespace_split, words.commenters = True, ""
    try:
        name = words.get_token()
    except ValueError:
        name = None
    if not name:
        raise SaysoError(say("attach_usage"))
    return name, unread.read().strip()


def _path(name: str) -> Path:
    return Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (`Path.expanduser` raises for "~draft")
