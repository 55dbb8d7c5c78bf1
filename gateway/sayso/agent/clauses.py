"""Cuts an English or German request into clauses. Pure."""

import re
from dataclasses import dataclass
from functools import cached_property

from sayso.agent import spelling
from sayso.agent.guidebook import rule

LONGEST = (
    300  # characters; a longer message probably holds pasted text, whose verbs are not the person's wishes
)

_QUOTED = re.compile(r'["„“«][^"„“”«»]*["“”»]|`[^`]*`')
_JOINS = r"and|then|n|plus|und|dann|danach|[+&]"
_BETWEEN = re.compile(
    rf"(?i)(?:[,.;:!?]+(?:\s+|$)|\s+[-–]\s+|(?<!\S)(?:{_JOINS}|also|so(?! far| much| many)|but|dafür|außerdem)\s+)+"
)
_NEGATED = re.compile(r"\b(?:don'?t|do not|never|no need|nicht|nie|kein\w*)\b(?! let me| forget| vergessen)")
_PREPOSITION = re.compile(
    r"(?i)\b(?:to|into|onto|in|on|under|from|off|end of|as|called|named"
    r"|nach|auf|zu[mr]?|vo[mn]|aus|als|in[sm]?|im|namens)\b"
)


@dataclass(frozen=True)
class Clause:
    """A part of a request, such as "zip my notes"."""

    text: str
    start: int
    end: int
    unquoted: str
    """Its text, with whatever is only a text to work on made unreadable."""
    rest: str
    """The same for what follows, up to the end of the sentence."""
    is_joined: bool
    """A word such as "and" ties it to the clause before."""

    @cached_property
    def plain(self) -> str:
        """In lower case, and from its first telling word."""
        return re.sub(rule("filler"), "", self.unquoted.lower())

    @property
    def is_question(self) -> bool:
        return bool(re.search(rule("question"), self.plain))

    @property
    def is_negated(self) -> bool:
        return bool(_NEGATED.search(self.plain))

    @property
    def is_an_object(self) -> bool:
        """It only names one more thing for the verb of the clause before."""
        is_a_path = self.plain.partition(" ")[0] in spelling.paths_in(self.plain)
        is_a_thing = is_a_path or (self.is_joined and re.match(rule("article"), self.plain))
        return bool(is_a_thing) and not (self.is_negated or re.search(rule("predicate"), self.plain))

    def starts_with(self, verb: str) -> bool:
        """The verb may look beyond the clause, as in "take eggs and milk off". A German plea ends in its verb."""
        pattern, is_a_plea = re.compile(verb), re.search(rule("verb_last"), self.unquoted.lower())
        starts = [it.start() for it in re.finditer(r"\w+", self.plain)] if is_a_plea else [0]
        return any(pattern.match(self.plain, at) for at in starts) or bool(
            pattern.match(self.plain + self.rest.lower())
        )


def split(request: str) -> list[Clause]:
    unquoted = _without_texts(request) if len(request) <= LONGEST else ""
    found, start, joint = [], 0, ""
    gaps = sorted(
        [*_BETWEEN.finditer(unquoted), *re.finditer(rule("new_clause"), unquoted)], key=re.Match.start
    )
    for gap in [*gaps, None]:
        if gap and gap.start() < start:
            continue
        end = len(unquoted[: gap.start() if gap else None].rstrip())
        rest = re.split(r"(?i)[.;!?](?:\s|$)|\b(?:then|dann)\b", unquoted[end:])[0]
        is_joined = bool(re.search(rf"(?i)(?<!\w)(?:{_JOINS})\s", joint))
        if (it := Clause(request[start:end], start, end, unquoted[start:end], rest, is_joined)).plain:
            found.append(it)
        start, joint = (gap.end(), gap[0]) if gap else (start, "")
    return found


def destination(words: str) -> str:
    """What follows the last preposition, up to a comma or colon: "the list" in "put figs on the list, please"."""
    tails = (_PREPOSITION.split(it)[1:] for it in re.split(r"[,:.]\s", words))
    return next((it[-1] for it in tails if it), "")


def source(words: str) -> str:
    """Where something is to be taken from: "my subs" in "remove it from my subs"."""
    return "".join(re.split(r"(?i)\b(?:from|off|von|vom|aus)\b", words)[1:][-1:])


def subject(words: str) -> str:
    """What stands before a destination: "the draft" in "move the draft to old"."""
    return re.split(
        r"(?i)\b(?:to|into|as|called|named|nach|als|namens|zu|in (?:a|there|den|einen))\b", words
    )[0]


def _without_texts(request: str) -> str:
    """What stands in quotes, or after the colon of "add to my notes:", is replaced by as many other characters."""

    def blank(found: re.Match[str]) -> str:
        return "x" * len(found[0])

    request = _QUOTED.sub(blank, request)
    lead, colon, text = request.partition(": ")
    if not colon or (len(lead.split()) <= 2 and not re.search(rule("takes_a_text"), lead.lower())):
        return request
    return f"{lead}  " + re.sub(rule("text_after_a_colon"), blank, text, count=1)
