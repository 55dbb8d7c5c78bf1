"""The lines that were typed, for the arrow keys and Ctrl-R."""

from contextlib import suppress
from pathlib import Path

from prompt_toolkit.history import FileHistory


class PrivateHistory(FileHistory):
    """Only its owner can read it, /forget empties it, and a full disk does not stop the chat."""

    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self._file = file

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):
            if string.strip().lower() == "/forget":
                self._loaded_strings.clear()  # The adapter removes the file.
            else:
                self._file.touch(mode=0o600)
                super().store_string(string)
