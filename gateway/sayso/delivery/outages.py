"""Which platforms cannot send at present, and how long to wait for them."""

import logging
import time
from collections.abc import Iterator
from typing import NamedTuple

from sayso.api.errors import SaysoError
from sayso.api.wording import Words
from sayso.registry import describe

log = logging.getLogger(__name__)


class Outage(NamedTuple):
    problem: Words
    since: float


class Outages(dict[str, Outage]):
    """The current outage of each platform. Only a successful send ends one, even if messages still come in."""

    def note(self, platform: str, error: Exception) -> None:
        known, problem = self.get(platform), describe(error)
        if not known or problem != known.problem:
            log_failure(f"{platform} cannot send", error)
        self[platform] = Outage(problem, known.since if known else time.time())


def back_off(first: float, longest: float) -> Iterator[float]:
    while True:
        yield first
        first = min(first * 1.5, longest)


def log_failure(what: str, error: BaseException) -> None:
    """An expected failure takes one line, and a bug gets its traceback."""
    if isinstance(error, SaysoError):
        log.warning("%s: %s", what, error)
    else:
        log.error("%s", what, exc_info=error)
