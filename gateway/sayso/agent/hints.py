"""The line after each message and result that a guided model gets, since it goes by what it read last. Pure.

A hint depends on nothing that comes after it. So it never changes, and the server's cache holds.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from sayso.agent import agenda, clauses, language, matching, narrowing
from sayso.agent.guidebook import rule
from sayso.agent.progress import Progress, is_error, opens_a_turn
from sayso.agent.unfolding import Wish
from sayso.agent.wishes import Wording
from sayso.api.models import Message
from sayso.media.description import quote

MOST_LINES = 10


def added_to(messages: Sequence[Message], offered: Collection[str]) -> Iterator[Message]:
    """The messages with their hints appended. The examples at the start of the prompt get none."""
    turn: tuple[Message, ...] = ()
    for message, wanted in language.asked_for(messages):
        turn = (message,) if opens_a_turn(message) else turn and (*turn, message)
        hint = _hint(Progress(turn), offered, f" in {wanted}" if wanted else "") if turn else ""
        yield replace(message, content=f"{message.content}\n[{hint}]") if hint else message


def _hint(progress: Progress, offered: Collection[str], in_language: str) -> str:
    last, wording = progress.messages[-1], Wording(progress, offered)
    if last.role == "assistant":
        return ""
    if last.role == "tool" and is_error(last):
        return f"Try another way. If there is none, say that it failed{in_language}."
    if last is not progress.messages[0] and not last.tool:
        return f"Act or answer{in_language}." if in_language else ""
    if narrowing.only_choice(wording) - {"calculate"}:
        return ""
    if (wish := agenda.due(wording)) and not (wording.starts_unknown and not last.tool):
        keep = f"Write{in_language}." if wish.kind in ("write", "remind") and "German" in in_language else ""
        focus = f"Now: {quote(wish.words)}." if last.tool or len(wording.wishes) > 1 else ""
        return " ".join(filter(None, [*_pointers(progress, wish), focus, wish.tip, keep]))
    if last.tool and wording.loose_end and not wording.questions:
        return f"Still to do: {quote(wording.loose_end)}. If that needs no call, answer{in_language}."
    if last.tool and wording.questions and not wording.only_asks:
        return f"Answer{in_language}: {quote(wording.questions[-1].text)}"
    if last.tool:
        return f"If more was asked, do that. Otherwise answer{in_language}."
    if wording.only_asks and (progress.files or progress.memories):
        return " ".join([*_pointers(progress), f"If the brackets say it, answer{in_language}."])
    return " ".join([*_pointers(progress), *[f"Act or answer{in_language}."] * bool(in_language)])


def _pointers(progress: Progress, wish: Wish | None = None) -> Iterator[str]:
    """The lines that the message is about. Without them, the model often takes the last one of the file.

    None is given from the file that is to be written to, or beside an attachment, since the model would copy it.
    """
    if progress.has_attachment or (
        wish and wish.kind not in ("write", "edit", "strike", "tick", "remind", "sum")
    ):
        return
    if lines := _memories_meant(progress, wish):
        yield f"The user said: {', '.join(map(quote, lines))}."
    is_writing = wish is not None and wish.kind == "write"
    targets = matching.named(clauses.destination(wish.words), progress.files) if wish and is_writing else []
    for name, text in progress.files.items():
        lines = matching.best_lines(progress.request, text)
        if targets and not lines and matching.named(progress.request, [name]):
            lines = [it for it in text.split("\n") if it.strip() and not it.startswith("#")]
        if 0 < len(lines) <= MOST_LINES and name not in targets:
            yield f"From {name}: {', '.join(map(quote, lines))}."


def _memories_meant(progress: Progress, wish: Wish | None) -> list[str]:
    """The memories that a wish refers to. One that spells everything out gets none, since the model would copy them."""
    refers = re.search(rule("referring"), progress.request)
    if not wish or not (refers or re.search(rule("definite"), wish.words.lower())):
        return []
    best = matching.best_lines(progress.request, "\n".join(progress.memories), may_be_all=True)
    return best or progress.memories[-2:]
