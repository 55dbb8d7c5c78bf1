"""Saves the files that the agent sends."""

from itertools import count
from pathlib import Path

from platformdirs import user_downloads_path

from sayso import File, SaysoError
from sayso_terminal.settings import say


def save(file: File, folder: Path | None) -> Path:
    """Nothing is overwritten: a name that other content has taken gets a number."""
    folder = folder.expanduser() if folder else user_downloads_path() / "sayso"
    name = Path(Path(file.name).name.lstrip(".") or "file")
    try:
        data = file.read()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        paths = (folder / (f"{name.stem}-{it}{name.suffix}" if it > 1 else name) for it in count(1))
        return next(path for path in paths if _put(path, data))
    except OSError as error:
        raise SaysoError(say("cannot_save", name=name, folder=folder, error=error.strerror)) from error


def _put(path: Path, data: bytes) -> bool:
    """Whether `path` holds `data` now."""
    try:
        with path.open("xb") as new:
            new.write(data)
    except FileExistsError:
        return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
    return True
