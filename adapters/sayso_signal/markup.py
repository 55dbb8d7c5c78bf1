"""Markdown in the service's `styled` text mode. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from sayso import Span, Style, spans

LONGEST_TEXT = 2000
"""In bytes. More would go out as an attachment, which a reader has to open."""

_MARKERS: dict[Style, str] = {"code": "`", "block": "`", "bold": "**", "italic": "*", "strike": "~"}
_MARKER = re.compile(r"[*~`]|\|(?=\|)|(?<=\|)\|")
_BACKSLASH_AND_MARKER = re.compile(r"\\[*~`|]")


@dataclass(frozen=True)
class Rendered:
    text: str
    styled: bool = False


def fits_literally(text: str) -> bool:
    return len(text.encode(errors="replace")) <= LONGEST_TEXT


def fits(markdown: str) -> bool:
    return fits_literally(markdown) and fits_literally(from_markdown(markdown).text)


def from_markdown(markdown: str) -> Rendered:
    """Where an escape could be misread, the styles are given up so that the text stays whole."""
    runs = list(_runs(spans(markdown)))
    plain = "".join(text for _, text in runs)
    pieces = [piece for marker, text in runs for piece in (marker, _escaped(text), marker) if piece]
    if not any(marker for marker, _ in runs) or _BACKSLASH_AND_MARKER.search(plain) or _run_together(pieces):
        return Rendered(plain if plain.strip() else markdown)
    return Rendered("".join(pieces), styled=True)


def _runs(styled: Sequence[Span]) -> Iterator[tuple[str, str]]:
    """Text with the one marker that matters most, and with its outer spaces unmarked."""
    for marker, run in groupby(styled, _marker_of):
        text = "".join(span.text for span in run)
        head, words, tail = text.partition(text.strip() or text)
        yield from [("", head), (marker if words.strip() else "", words), ("", tail)]


def _marker_of(span: Span) -> str:
    return next((marker for style, marker in _MARKERS.items() if style in span.styles), "")


def _escaped(text: str) -> str:
    return _MARKER.sub(r"\\\g<0>", text)


def _run_together(pieces: Sequence[str]) -> bool:
    """A backslash would escape the marker behind it, or two asterisks would be read as a pair."""
    return any(
        (left[-1] == "\\" and right in _MARKERS.values()) or left[-1] == right[0] == "*"
        for left, right in pairwise(pieces)
    )
