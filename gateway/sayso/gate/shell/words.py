"""What bash makes of one word. The parser's tree is not trusted with this: it misses some substitutions."""

import codecs
import glob
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

MOST_ALTERNATIVES = 64
MOST_MATCHES = 2000
MOST_WILD_FOLDERS = 3

_PLAIN = re.compile(r"[\w./:=@%+,^-]*")
_SIMPLY_QUOTED = re.compile(r"""'[^']*'|"[^"\\$`]*\"""")
_PIECE = re.compile(
    r"""(?P<escaped>\\.) | '(?P<raw>[^']*)' | \$'(?P<ansi>(?:[^'\\]|\\.)*)'
    | \$?"(?P<quoted>(?:[^"\\]|\\.)*)" | (?P<bare>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_SUBSTITUTION = re.compile(r"`|\$\((?!\()|\$\{[\s|]")
_EXPANSION = re.compile(r"\$[\w{(\[@*#?$!-]")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}|\{(-?\w+)\.\.(-?\w+)(?:\.\.-?\d+)?\}")
_HOME = re.compile(r"^\$(?:HOME\b|[{\U000f007b]HOME[}\U000f007d])")

# Quoted characters that would mean something are moved to a private range while braces and wildcards are read.
_SPECIAL = "{},*?[]~."
_HIDE = {ord(it): 0xF0000 + ord(it) for it in _SPECIAL}
_SHOW = {hidden: shown for shown, hidden in _HIDE.items()}
_SHOW_ESCAPED = {hidden: glob.escape(chr(shown)) for hidden, shown in _SHOW.items()}


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    """Without quotes. Variables stay as they were written, but for `$HOME`."""
    pattern: str = ""
    """The glob, if it has wildcards."""
    unknown: bool = False
    """Its value is not known before it runs."""
    substitutes: bool = False


def read(source: str) -> list[Word]:
    """The words that `source` becomes through quoting, braces and a tilde."""
    if _PLAIN.fullmatch(source):
        return [Word(source)]
    if _SIMPLY_QUOTED.fullmatch(source):
        return [Word(source[1:-1])]
    text, live, odd = "", "", False  # `live` is the part in which `$` and backticks work.
    for piece in _PIECE.finditer(source):
        kind, value = piece.lastgroup, piece[piece.lastgroup or 0]
        if kind == "bare":
            odd |= value in " \t\n;|&<>()'\""
            text, live = text + value, live + value
            continue
        if kind == "quoted":
            live += " " + _ESCAPE.sub(" ", value)
            value = re.sub(r'\\([$`"\\])', r"\1", value)
        elif kind == "ansi":
            odd |= bool(re.search(r"\\(?![abfnrtv\\'\"]|x[0-7][0-9a-fA-F]|[01][0-7]{2})|\\x00|\\000", value))
            value = (
                value if odd else codecs.decode(value.encode("ascii", "backslashreplace"), "unicode_escape")
            )
        elif kind == "escaped":
            value = value[1]
        text, live = text + value.translate(_HIDE), live + " "
    expands = bool(_EXPANSION.search(live))
    substitutes = substitutes_in(live) or (expands and bool(re.search(r"[<>]\(", live)))
    alternatives = [_HOME.sub("~", text)] if expands else _alternatives(text)
    unknown = odd or expands or substitutes or alternatives is None
    return [_word(it, unknown=unknown, substitutes=substitutes) for it in alternatives or [text]]


def substitutes_in(text: str) -> bool:
    """For text in which quotes mean nothing, such as a here-document."""
    return bool(_SUBSTITUTION.search(_ESCAPE.sub(" ", text)))


def expands_in(text: str) -> bool:
    return bool(_EXPANSION.search(_ESCAPE.sub(" ", text)))


def matches(word: Word, folder: Path) -> list[str] | None:
    """What a glob stands for in a folder; None if that is too much to look at."""
    has_class = "[[" in word.pattern.replace("[[]", "")  # as in [[:alpha:]], which Python's glob lacks
    if has_class or sum(map(glob.has_magic, word.pattern.split("/"))) > MOST_WILD_FOLDERS:
        return None
    pattern = word.pattern.replace("[^", "[!").replace("\0", "")
    found = sorted(islice(glob.iglob(pattern, root_dir=folder), MOST_MATCHES + 1))  # noqa: PTH207 (bash's rules for dots)
    return None if len(found) > MOST_MATCHES else found


def _word(text: str, *, unknown: bool, substitutes: bool) -> Word:
    if text.startswith("~"):
        user, slash, rest = text.partition("/")
        try:
            text = str(Path(user).expanduser()).translate(_HIDE) + slash + rest
        except (RuntimeError, ValueError):  # `~+`, `~-`, or a user who does not exist
            unknown = True
    pattern = text.translate(_SHOW_ESCAPED) if re.search(r"[*?]|\[.+\]", text) else ""
    return Word(text.translate(_SHOW), pattern, unknown, substitutes)


def _alternatives(text: str) -> list[str] | None:
    done, pending = [], [text]
    while pending:
        if not (found := _BRACES.search(text := pending.pop(0))):
            done.append(text)
            continue
        if found[1] is None and not (found[2] + found[3]).replace("-", "").isdigit():
            return None
        ends = [found[2], found[3]]  # A range counts by these.
        options = ends if found[1] is None else found[1].split(",")
        pending[:0] = [text[: found.start()] + option + text[found.end() :] for option in options]
        if len(done) + len(pending) > MOST_ALTERNATIVES:
            return None
    return done
