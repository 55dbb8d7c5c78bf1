"""Switches single parts of the guiding off, to measure what each is worth."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from unittest.mock import patch


class Part(StrEnum):
    EXAMPLES = "examples"
    WISHES = "wishes"
    """The wording's hold on the schema, with the hints. Paths are still a choice among those that exist."""
    MENDING = "mending"
    """With the second thoughts."""


_STAND_INS = {
    Part.EXAMPLES: {"guidance.examples": lambda *_: []},
    Part.WISHES: {
        "agenda.due": lambda _: None,
        "narrowing.barred": lambda _: set(),
        "hints.added_to": lambda messages, _: messages,
    },
    Part.MENDING: {
        "mending.mended": lambda call, _: call,
        "prompting.completed": lambda call, _: call,
        "second_thoughts.about_call": lambda *_: None,
        "second_thoughts.about_idleness": lambda *_, **__: None,
        "second_thoughts.about_language": lambda *_, **__: None,
    },
}


@contextmanager
def left_out(parts: Iterable[Part]) -> Iterator[None]:
    with ExitStack() as stack:
        for part in parts:
            for name, stand_in in _STAND_INS[part].items():
                stack.enter_context(patch(f"sayso.agent.{name}", stand_in))
        yield
