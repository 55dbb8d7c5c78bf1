"""The paths that a person has written out in a message. Pure."""

import re
from collections.abc import Collection, Iterator

from sayso.agent.language import SHORT_WORDS

_PATH = re.compile(r"[\w~*./-]*(?:[/*]|\.[^\W\d])[\w*./-]*")
_LEADING = """to into in as called named it file note new create make
    nach als namens zu datei neue erstelle erstell"""
_NO_PART_OF_A_NAME = {*SHORT_WORDS, *_LEADING.split(), "empty", "blank", "quick", "short", "text", "leere"}
_NAMING = re.compile(r'(?i)called|named|namens|["„“]')
_BEFORE_A_NAME = re.compile(
    rf"""(?ix) (?: \b(?:{"|".join(_LEADING.split())})\ | ["„“] ) (?= ((?:[\w/()-]+\ ){{1,3}}) $)"""
)


def paths_in(words: str, known: Collection[str] = ()) -> list[str]:
    """Whatever is written like a path or a pattern, whether or not it exists.

    A name may hold spaces if it is that of a `known` file, or if it follows a word such as "called".
    """
    spans = [_with_longer_name(words, *it) for it in _known_in(words, known)]
    for it in _PATH.finditer(words):
        if it[0].strip("./") and not any(start < it.end() and it.start() < end for start, end in spans):
            spans.append((_start_of_name(words, it), it.end()))
    whole = (it for it in spans if not any(it != its and its[0] <= it[0] < it[1] <= its[1] for its in spans))
    return list(dict.fromkeys(words[start:end].rstrip(".") for start, end in sorted(whole)))


def _known_in(words: str, known: Collection[str]) -> Iterator[tuple[int, int]]:
    """The spans of `words` that name a known file, each with as many of its folders as were written."""
    lowered = words.lower()
    for path in (it for it in known if "." in it and it.rpartition("/")[2].lower() in lowered):
        parts = path.split("/")
        ways = "|".join(re.escape("/".join(parts[at:])) for at in range(len(parts)))
        yield from (it.span() for it in re.finditer(rf"(?i)(?<![\w~*./-])(?:{ways})(?![\w/*]|\.\w)", words))


def _with_longer_name(words: str, start: int, end: int) -> tuple[int, int]:
    """A file that is to be called "meeting notes.txt" is not the `notes.txt` that exists."""
    naming = (it for it in _BEFORE_A_NAME.finditer(words, 0, start) if _NAMING.match(it[0]))
    return next((it.start(1) for it in naming), start), end


def _start_of_name(words: str, last: re.Match[str]) -> int:
    """`last` is a word that looks like a path. If it is a bare name, it may be the end of a longer one."""
    if re.fullmatch(r"[\w-]+\.\w+\.?", last[0]):
        for it in _BEFORE_A_NAME.finditer(words, 0, last.start()):
            if _NAMING.match(it[0]) or not {*it[1].lower().split()} & _NO_PART_OF_A_NAME:
                return it.start(1)
    return last.start()
