"""One process serves a data folder."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sayso.api.errors import AlreadyRunning, SaysoError
from sayso.wording import say

PATIENCE = 0.3  # seconds: `is_served` holds the lock for an instant


@contextmanager
def hold(folder: Path) -> Iterator[None]:
    """Raises `AlreadyRunning`, naming the holder. The system frees the lock when its process dies."""
    holder = folder / "gateway.holder"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        held = FileLock(folder / "gateway.lock", mode=0o600).acquire(timeout=PATIENCE)
    except Timeout:
        who = holder.read_text() if holder.exists() else "?"
        raise AlreadyRunning(say("already_running", folder=folder, holder=who)) from None
    except OSError as error:
        raise SaysoError(say("cannot_open_store", file=folder, error=error)) from error
    with held:
        with suppress(OSError):  # The store has better words for a full disk.
            holder.write_text(f"{os.getpid()} ({' '.join([Path(sys.argv[0]).name, *sys.argv[1:2]])})")
        yield


def is_served(folder: Path) -> bool:
    if not (folder / "gateway.lock").exists():
        return False
    try:
        with FileLock(folder / "gateway.lock", mode=0o600).acquire(timeout=0):
            return False
    except Timeout:
        return True
