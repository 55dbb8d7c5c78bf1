"""Completes commands, the codes of open requests, and the path after /attach."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from sayso_terminal.client.neutral import neutralise

_COMMAND = re.compile(r"/(\w*)")
_ANSWER = re.compile(r"/(?:approve|deny) +(\w*)")
_PATH = re.compile(r"""/attach +("[^"]*|'[^']*|(?:\\.|[^\s"'\\])*)""")


class ChatCompleter(Completer):
    def __init__(self, commands: Mapping[str, str], codes: Callable[[], Sequence[str]]) -> None:
        self._commands = commands
        self._codes = codes

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if found := _COMMAND.fullmatch(typed):
            for name, summary in sorted(self._commands.items()):
                if name.startswith(found[1].lower()):
                    yield Completion(f"/{name}", -len(typed), display_meta=summary)
        elif found := _ANSWER.fullmatch(typed):
            yield from (Completion(it, -len(found[1])) for it in self._codes() if it.startswith(found[1]))
        elif found := _PATH.fullmatch(typed):
            yield from _paths(found[1])


def _paths(typed: str) -> Iterator[Completion]:
    """Each is escaped as a shell would need it."""
    meant = typed[1:] if typed.startswith(("'", '"')) else re.sub(r"\\(.)", r"\1", typed)
    folder, slash, start = meant.rpartition("/")
    try:
        with os.scandir(Path(folder + slash).expanduser()) as entries:
            names = sorted(it.name + "/" * it.is_dir() for it in entries if it.name.startswith(start))
    except (OSError, RuntimeError):
        return
    for name in names:
        if start or not name.startswith("."):
            escaped = re.sub(r"""[\s"'\\]""", r"\\\g<0>", folder + slash + name)
            yield Completion(escaped, -len(typed), display=neutralise(name))
