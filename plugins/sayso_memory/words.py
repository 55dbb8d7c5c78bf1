"""Which words of a text are worth searching for, in English and German. Pure."""

import re
import unicodedata

MOST_WORDS = 32
SHORTEST_STEM = 5
SHORTEST_PART = 4  # A shorter word is part of too many others.

_GAP = re.compile(r"[\s\x00-/:-@\[-`{-\x7f\u00a0-\u00bf\u2000-\u206f\u3000-\u3003]+")
_WORD = re.compile(r"[^\W_]+")
_GERMAN_ENDINGS = ("e", "em", "en", "er", "es", "s")
_GERMAN_ENDING = re.compile(f"(?:{'|'.join(_GERMAN_ENDINGS)})$")
_ENGLISH = """a about after again all also am an and any are as at be because been before being both but by can could
    d did do does doing for from had has have having he her here hers hi him his how i if in into is it its just kind
    kinds ll m me more most my no not of ok okay on once only or other our out over own please re s same she should so
    some such t than thanks that the their them then there these they this those through to too type types up us user
    ve very was we were what when where which while who whom why will with would yes you your"""
_GERMAN = """aber als am an auch auf aus bei bin bis bist bitte da danke dann das dass dein deine dem den denn der des
    dich die dir doch du ein eine einem einen einer er es für gibt hab habe haben hallo hast hat hatte ich ihr ihre im
    ist ja kann kannst mal mein meine meinem meinen meiner mich mir mit nach nein nicht noch nur ob oder schon sein
    seine sich sie sind soll um und uns vom von vor wann war waren warum welche welchen welcher welches wenn wer werden
    wie wir wird wo wurde zu zum zur über"""
STOP_WORDS = frozenset(f"{_ENGLISH} {_GERMAN}".split())


def words_of(query: str) -> list[str]:
    """No ASCII punctuation is left, so a word in quotes cannot be query syntax."""
    return [word for word in _GAP.split(query) if any(map(str.isalnum, word))][:MOST_WORDS]


def telling(text: str) -> list[str]:
    """Its words, once each and in lower case, without those that any sentence has."""
    words = _WORD.findall(unicodedata.normalize("NFC", text).lower())
    return list(dict.fromkeys(it for it in words if it not in STOP_WORDS))


def fts_term(word: str, *, as_prefix: bool = True) -> str:
    """FTS5 knows only English endings. To serve German, a long word also matches every word that starts with its stem.

    Without `as_prefix`, it matches only its stem with the usual German endings.
    """
    stem = _GERMAN_ENDING.sub("", word)
    if len(stem) < SHORTEST_STEM or not stem.isalpha():
        return f'"{word}"'
    forms = [f'"{word}"', f'"{stem}"*'] if as_prefix else [f'"{stem}{it}"' for it in ("", *_GERMAN_ENDINGS)]
    return f"({' OR '.join(forms)})"


def is_inside(word: str, text: str) -> bool:
    """Such as `Termin` in `Zahnarzttermin`, or a word of a script that has no spaces."""
    long_enough = len(word) >= SHORTEST_PART or not any(letter.isascii() for letter in word)
    return long_enough and word.casefold() in text.casefold()


def share_within(text: str, other: str) -> float:
    """The share of a text's telling words that the other has too, with any ending."""
    words, others = telling(text), telling(other)
    return sum(any(_are_alike(word, it) for it in others) for word in words) / max(len(words), 1)


def _are_alike(one: str, other: str) -> bool:
    """`dog` is like `dogs` and `wohne` like `wohnt`, but no number is like another."""
    shorter, longer = sorted([one, other], key=len)
    stem = shorter[: max(3, len(shorter) - 1, len(longer) - 3)]
    return one == other or (
        shorter.isalpha() and len(stem) >= max(3, len(longer) - 3) and longer.startswith(stem)
    )
