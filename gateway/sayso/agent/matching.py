"""Which files a message is about, by their names and their words. Pure."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import PurePath

from sayso.agent.guidebook import guidebook
from sayso.agent.language import SHORT_WORDS

LOOKED_AT = 1000  # characters of a message
NAMED, IN_NAME, OF_THE_KIND, OF_THE_TYPE, IN_FOLDER = 100.0, 3.0, 1.5, 0.6, 0.4
ENOUGH, ONE_WORD = 0.5, 1.0
"""Thresholds for a file's score. A word in its content scores 1, divided among the files that have that word."""
OF_THE_BEST = 0.3
ONE_THING = 4  # A message with at most this many significant words is taken to be about one thing.
MOST_LINES = 3

AN_ATTACHMENT = re.compile(r"(?m)^\[[^\]\n]*(?:: .*|\])$")
"""Matches the line that describes an attachment in a user message."""

_WORD = re.compile(r"[^\W\d_]{3,}|\d{3,}")
_A_YEAR = re.compile(r"(?:19|20)\d\d")
_OTHERS_WORDS = re.compile(r"(?s)<(quoted|forwarded)>.*?</\1>")
_ASKING = """add again amount back call cancel change check copy create day delete figure file files folder get give
    got hello just know last line list make many move much name new next now off one other out pls put read
    remind reminder reminders remove rename save say says send show some stuff tell thing time today tomorrow total
    work write datei dateien erinnerung hallo kopiere lösche mach neu neue ordner schick schicke schreib schreibe
    steht viel viele zeig"""
_SAYS_NOTHING = SHORT_WORDS | frozenset(_ASKING.split())


def own_words(message: str, *, has_outside_text: bool) -> str:
    """What the person wrote themselves, so that outside text cannot choose what comes along."""
    words = _OTHERS_WORDS.sub("", message.partition("\n")[2]).strip()
    if has_outside_text and words.startswith("["):
        words = words.partition(" Caption: ")[2] or AN_ATTACHMENT.sub("", words).strip()
    return unicodedata.normalize("NFC", words[:LOOKED_AT])


def scores(words: str, texts: Mapping[str, str]) -> dict[str, float]:
    """The files that match, the best first. `texts` has each one's content by its path, or "" if that is unknown.

    A short message is about one thing, so a weak match counts only beside other weak ones. A longer one may need a
    second file for the words that the best one's name does not explain.
    """
    wanted = _telling(words)
    top = [it for it in named(words, texts) if texts[it] or not any(texts.values())]
    left = wanted - {it for name in top for it in _shared(wanted, _telling(PurePath(name).stem))}
    inside = {name: _shared(left, _telling(text)) for name, text in texts.items()}
    spread = Counter(word for name in texts if name not in top for word in inside[name])
    found = {
        name: _by_name(PurePath(name), words, wanted if name in top else left)
        + sum(1 / max(spread[it], 1) for it in inside[name])
        for name in texts
    }
    best = min(max(found.values(), default=0), 2 * IN_NAME)
    least = ENOUGH if len(wanted) > ONE_THING else max(ENOUGH, min(OF_THE_BEST * best, ONE_WORD))
    ranked = [it for it in sorted(found, key=lambda it: -found[it]) if found[it] >= least]
    return {it: found[it] for it in ranked if not _is_a_variant(it, ranked, words)}


def named(words: str, paths: Collection[str]) -> list[str]:
    """The paths whose own names fit the words best, if any do."""
    wanted = _telling(words)
    found = {it: _by_name(PurePath(it), words, wanted) for it in paths}
    best = [it for it in found if found[it] >= max(OF_THE_KIND, *found.values())]
    return [it for it in best if not _is_a_variant(it, best, words)]


def best_lines(words: str, text: str, *, may_be_all: bool = False) -> list[str]:
    """The few lines that share the most words with a message. There are none if most lines do."""
    wanted, lines = _telling(words), entries(text)
    counts = [len(_shared(wanted, _telling(it))) for it in lines]
    if not (most := max(counts, default=0)):
        return []
    best = [it for it, count in zip(lines, counts, strict=True) if count == most]
    return (
        best if len(best) <= MOST_LINES and (may_be_all or len(best) < len(text.strip().split("\n"))) else []
    )


def entries(text: str) -> list[str]:
    """The lines of a list or a table, without its title."""
    lines = [it for it in text.split("\n") if it.strip()]
    return lines[len(lines) > 1 and _is_a_title(*lines[:2]) :]


def cover(lines: Collection[str], words: str) -> bool:
    """Whether one of the lines has at least half of a message's significant words."""
    wanted = _telling(words)
    return any(2 * len(_shared(wanted, _telling(it))) >= len(wanted) > 0 for it in lines)


def share_a_word(one: str, other: str) -> bool:
    return bool(_shared(_telling(one), _telling(other)))


def shares_more_than_a_name(words: str, path: str, text: str) -> bool:
    """Whether a file's text shares a word with the message, apart from its path and generic words such as "page"."""
    wanted = _telling(words) - {"pdf", "image", "page", "document", "text"}
    return bool(_shared(wanted - _shared(wanted, _telling(path)), _telling(text)))


def _is_a_title(line: str, following: str) -> bool:
    """Whether a line is a heading, or the names of a table's columns."""
    has_columns = any(0 < line.count(it) <= following.count(it) and f"{it} " not in line for it in ",;")
    return line.startswith("#") or (has_columns and not re.search(r"\d", line))


def _by_name(path: PurePath, words: str, wanted: Collection[str]) -> float:
    name, written = _folded(path.name), _folded(words)
    if path.suffix and name in written and re.search(rf"(?<![\w.-]){re.escape(name)}(?!\w)", written):
        return NAMED + (_folded(str(path)) in written) * len(path.parts)
    in_name, in_folder = (_shared(wanted, _telling(it)) for it in (path.stem, str(path.parent)))
    is_only_a_year = all(map(_A_YEAR.fullmatch, in_name))
    return (
        (IN_FOLDER if is_only_a_year else IN_NAME) * len(in_name)
        + IN_FOLDER * (len(in_folder) or _is_of_the_kind(path.parent.name, written))
        + OF_THE_KIND * _is_of_the_kind(path.stem, written)
        + OF_THE_TYPE * _is_of_the_type(path, written)
    )


def _is_a_variant(path: str, others: Collection[str], words: str) -> bool:
    """Beside `plan.md`, nobody means `plan-old.md` without saying "old"."""
    own = _telling(PurePath(path).stem)
    said = _shared(own, _telling(words))
    is_written = _folded(PurePath(path).name) in _folded(words)
    return (
        bool(said)
        and said < own
        and not is_written
        and any(_telling(PurePath(it).stem) == said for it in others)
    )


def _is_of_the_kind(name: str, written: str) -> bool:
    """People say "what have I spent", and call the file `expenses.csv`."""
    return any(
        re.search(names, _folded(name)) and re.search(rf"\b(?:{names}|{words})", written)
        for names, words in guidebook("kinds")["kinds"]
    )


def _is_of_the_type(path: PurePath, written: str) -> bool:
    """People say "the photo", and the file is called `IMG_2207.jpg`."""
    types = guidebook("kinds")["types"]
    return any(path.suffix[1:].lower() in its.split() and re.search(words, written) for its, words in types)


def _shared(wanted: Collection[str], present: Collection[str]) -> set[str]:
    """`plant` goes with `plants`, `Einkaufsliste` with `Einkauf` and `Code` with `Torcode`. Numbers must be equal."""
    by_start: dict[str, list[str]] = {}
    for word in present:
        by_start.setdefault(word[:3], []).append(word)
    heads = {it[at:] for it in present if it.isalpha() for at in range(3, len(it) - 3)}
    return {
        it for it in wanted if it in heads or any(_are_alike(it, other) for other in by_start.get(it[:3], ()))
    }


def _are_alike(one: str, other: str) -> bool:
    shorter, longer = sorted([one, other], key=len)
    if shorter.isdigit() or len(shorter) < 4:
        return longer in (shorter, f"{shorter}s")
    if len(shorter) == 4:
        return bool(re.fullmatch(rf"{shorter}(?:\w?ing|e?[sdnr]?|\w{{5,}})", longer))
    return longer.startswith(
        shorter[:-1] if len(shorter) > 5 else (shorter, shorter.removesuffix("e") + "ing")
    )


def _telling(text: str) -> set[str]:
    days = _days()
    return {days.get(it, it) for it in _WORD.findall(_folded(text))} - _SAYS_NOTHING


@cache
def _days() -> dict[str, str]:
    """One name for all the ways to write a day of the week."""
    return {it: ways.split()[0] for ways in guidebook("kinds")["days"] for it in ways.split()}


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()
