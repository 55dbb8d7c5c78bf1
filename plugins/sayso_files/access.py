"""Reading a file's text, and saying what there is instead of a file that is missing."""

from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from sayso import Denied, Files, Scope, ToolError, decode_text, file_size

LARGEST_FILE = 20 * 1024 * 1024
MOST_COMPARED = 2000


class NotText(ToolError):
    """The file is binary, or too large to be read whole."""


def read_text(files: Files, path: Path) -> tuple[str, str]:
    """A file's text, with the line ends that it has, and its codec."""
    with files.open(path) as file:
        data = file.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise NotText(f"{path.name} is larger than {file_size(LARGEST_FILE)}. Use head, tail or the shell.")
    if not (decoded := decode_text(data)):
        raise NotText(f"{path.name} is not a text file ({file_size(len(data))}).")
    return decoded


def unified(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def shown(scope: Scope, path: Path) -> str:
    """As the model would write it."""
    return str(path.relative_to(scope.folder) if path.is_relative_to(scope.folder) else path)


def existing(scope: Scope, path: str) -> Path:
    """Where `path` points. Raises if it is known, without asking anyone, that nothing is there."""
    target = scope.resolve(path)
    try:
        scope.files.open(target).close()
    except FileNotFoundError:
        if not target.is_symlink():
            raise ToolError(f"There is no {path}. {_nearest(scope, target.name)}") from None
    except (Denied, OSError):
        pass
    return target


def _nearest(scope: Scope, name: str) -> str:
    """Small models invent folders and misspell names."""
    known: dict[str, Path] = {}
    with suppress(Denied, OSError):
        for depth in 1, None:
            for path in islice(scope.files.walk(scope.folder, depth=depth), MOST_COMPARED):
                known.setdefault(path.name.lower(), path)
    nearest = get_close_matches(name.lower(), known, n=1, cutoff=0.75)
    return f"Did you mean {shown(scope, known[nearest[0]])}?" if nearest else "list_dir shows what there is."
