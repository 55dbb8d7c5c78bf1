"""Says what there is instead of a file that is missing."""

from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from sayso import Denied, Scope, ToolError

MOST_COMPARED = 2000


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
    return f"Did you mean {scope.show(known[nearest[0]])}?" if nearest else "list_dir shows what there is."
