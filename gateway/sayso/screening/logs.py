"""Logs without secrets and, unless the owner wants it, without anything that people wrote."""

import json
import logging
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path

from sayso.api.errors import SaysoError
from sayso.config.schema import LogSettings
from sayso.screening.secrets import Redactor

WITHHELD = "(withheld; log.message_text = true shows it)"
LARGEST_FILE = 5 * 1024 * 1024


class DiscreetFormatter(logging.Formatter):
    """Libraries quote whole messages in their logs and exceptions, so of those only the origin is shown."""

    def __init__(self, settings: LogSettings, redactor: Redactor) -> None:
        super().__init__()
        self._settings = settings
        self._redactor = redactor

    def format(self, record: logging.LogRecord) -> str:
        ours = record.name.startswith("sayso") or self._settings.message_text
        message = record.getMessage() if ours else f"{record.filename}:{record.lineno} {WITHHELD}"
        if record.exc_info and record.exc_info[1]:
            message += "\n" + self._trace(record.exc_info[1])
        time, level = self.formatTime(record, "%Y-%m-%dT%H:%M:%S%z"), record.levelname.lower()
        message = self._redactor.all(message)
        if self._settings.format == "json":
            return json.dumps({"time": time, "level": level, "logger": record.name, "message": message})
        return f"{time} {level:7} {record.name}: {message}"

    def _trace(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        harmless = isinstance(error, SaysoError | OSError | ImportError) or self._settings.message_text
        frames = "".join(traceback.format_tb(error.__traceback__))
        return f"{frames}{type(error).__name__}: {error if harmless else WITHHELD}"


def configure(settings: LogSettings, redactor: Redactor, file: Path | None = None) -> None:
    """Log to `file`, or to standard error."""
    handler = (
        RotatingFileHandler(file, maxBytes=LARGEST_FILE, backupCount=2, encoding="utf-8")
        if file
        else logging.StreamHandler()
    )
    handler.setFormatter(DiscreetFormatter(settings, redactor))
    handler.addFilter(lambda record: record.name.startswith("sayso") or record.levelno >= logging.WARNING)
    logging.basicConfig(level=settings.level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(capture=True)
    logging.raiseExceptions = False  # On a full disk, a failed log line is not worth a traceback.
