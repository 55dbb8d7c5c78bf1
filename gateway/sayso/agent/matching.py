"""Which files a message is about, by their names and their words. Pure."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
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
REMEMBERED_NAMES = 2000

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


@dataclass(frozen=True, slots=True)
class _Name:
    """What a path says about its file. Every message is compared with every name, so this is worked out once."""

    path: PurePath
    folded: str
    words: tuple[str, ...]
    folder_words: tuple[str, ...]
    kinds: tuple[str, ...]
    folder_kinds: tuple[str, ...]
    types: tuple[str, ...]


@dataclass(frozen=True)
class _Mentions:
    """A message in lower case, and the kinds and types of file that it speaks of."""

    text: str
    kinds: frozenset[str]
    types: frozenset[str]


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
    wanted, mentions, has_texts = _telling(words), _mentions(words), any(texts.values())
    top = {it for it in named(words, texts) if texts[it] or not has_texts}
    left = wanted - {it for name in top for it in _shared(wanted, _name(name).words)}
    inside = {name: _shared(left, _telling(text)) if text else set() for name, text in texts.items()}
    spread = Counter(word for name in texts if name not in top for word in inside[name])
    found = {
        name: _by_name(_name(name), mentions, wanted if name in top else left)
        + sum(1 / max(spread[it], 1) for it in inside[name])
        for name in texts
    }
    best = min(max(found.values(), default=0), 2 * IN_NAME)
    least = ENOUGH if len(wanted) > ONE_THING else max(ENOUGH, min(OF_THE_BEST * best, ONE_WORD))
    ranked = [it for it in sorted(found, key=lambda it: -found[it]) if found[it] >= least]
    return {it: found[it] for it in _without_variants(ranked, words)}


def named(words: str, paths: Collection[str]) -> list[str]:
    """The paths whose own names fit the words best, if any do."""
    wanted, mentions = _telling(words), _mentions(words)
    found = {it: _by_name(_name(it), mentions, wanted) for it in paths}
    least = max([OF_THE_KIND, *found.values()])
    return _without_variants([it for it in found if found[it] >= least], words)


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


def _by_name(name: _Name, mentions: _Mentions, wanted: Collection[str]) -> float:
    text, path = mentions.text, name.path
    if name.folded in text and path.suffix and re.search(rf"(?<![\w.-]){re.escape(name.folded)}(?!\w)", text):
        return NAMED + (_folded(str(path)) in text) * len(path.parts)
    in_name, in_folder = _shared(wanted, name.words), _shared(wanted, name.folder_words)
    is_only_a_year = all(map(_A_YEAR.fullmatch, in_name))
    return (
        (IN_FOLDER if is_only_a_year else IN_NAME) * len(in_name)
        + IN_FOLDER * (len(in_folder) or not mentions.kinds.isdisjoint(name.folder_kinds))
        + OF_THE_KIND * (not mentions.kinds.isdisjoint(name.kinds))
        + OF_THE_TYPE * (not mentions.types.isdisjoint(name.types))
    )


def _without_variants(paths: Collection[str], words: str) -> list[str]:
    """Beside `plan.md`, nobody means `plan-old.md` without saying "old"."""
    present, text = _telling(words), _folded(words)
    stems = {frozenset(_name(it).words) for it in paths}

    def is_a_variant(name: _Name) -> bool:
        said = frozenset(_shared(name.words, present))
        return 0 < len(said) < len(name.words) and name.folded not in text and said in stems

    return [it for it in paths if not is_a_variant(_name(it))]


@lru_cache(REMEMBERED_NAMES)
def _name(written: str) -> _Name:
    path, book = PurePath(written), guidebook("kinds")

    def kinds_of(part: str) -> tuple[str, ...]:
        return tuple(names for names, _ in book["kinds"] if re.search(names, _folded(part)))

    return _Name(
        path,
        folded=_folded(path.name),
        words=tuple(_telling(path.stem)),
        folder_words=tuple(_telling(str(path.parent))),
        kinds=kinds_of(path.stem),
        folder_kinds=kinds_of(path.parent.name),
        types=tuple(endings for endings, _ in book["types"] if path.suffix[1:].lower() in endings.split()),
    )


def _mentions(words: str) -> _Mentions:
    """People say "what have I spent" of the kind `expenses.csv`, and "the photo" of the type `IMG_2207.jpg`."""
    text, book = _folded(words), guidebook("kinds")
    kinds = (names for names, signs in book["kinds"] if re.search(rf"\b(?:{names}|{signs})", text))
    types = (endings for endings, signs in book["types"] if re.search(signs, text))
    return _Mentions(text, frozenset(kinds), frozenset(types))


def _shared(wanted: Collection[str], present: Collection[str]) -> set[str]:
    """`plant` goes with `plants`, `Einkaufsliste` with `Einkauf` and `Code` with `Torcode`. Numbers must be equal."""
    if not present:
        return set()
    joined = "\n".join(present)  # Most words do not occur at all, and one search of this shows that.
    return {
        word
        for word in wanted
        if word[:3] in joined and any(_ends_in(it, word) or _are_alike(word, it) for it in present)
    }


def _ends_in(compound: str, word: str) -> bool:
    return compound.endswith(word) and compound.isalpha() and 4 <= len(word) <= len(compound) - 3


def _are_alike(one: str, other: str) -> bool:
    if one[:3] != other[:3]:
        return False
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
