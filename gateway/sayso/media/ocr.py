"""Reads the text in a clean picture with Tesseract. Runs in the worker."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import median

import pytesseract
from PIL import Image

from sayso.media.ink import Plane
from sayso.media.preparing import prepare

OPTIONS = "--psm 6 --dpi 300 -c tessedit_do_invert=0"
CONVINCING = 55  # mean confidence, under which the page may be upside down
SURELY_UPRIGHT = 0.08
LEAST_CONFIDENCE = 45


@dataclass(frozen=True)
class Read:
    text: str = ""
    confidence: float = 0


@dataclass(frozen=True)
class Word:
    text: str
    confidence: float
    line: tuple[int, ...]
    left: int
    width: int


def read(picture: Image.Image, languages: str, deadline: float) -> Read:
    if not (page := prepare(picture)):
        return Read()
    words = _recognise(page.pixels, languages)
    if _confidence(words) < CONVINCING and page.uprightness < SURELY_UPRIGHT and time.monotonic() < deadline:
        words = max(words, _recognise(page.pixels[::-1, ::-1], languages), key=_confidence)
    lines = [
        line
        for _, group in groupby(words, key=lambda word: word.line)
        if (line := _without_noise(list(group)))
    ]
    kept = [word for line in lines for word in line]
    if not _is_text(kept):
        return Read()
    return Read("\n".join(map(_joined, lines)), _confidence(kept))


def _recognise(pixels: Plane, languages: str) -> list[Word]:
    image = Image.fromarray(pixels)
    image.format = "PPM"  # pytesseract hands it over in this format, which needs no compression.
    data = pytesseract.image_to_data(image, languages, OPTIONS)
    rows = (row.split("\t") for row in data.splitlines()[1:])
    return [
        Word(row[11].strip(), float(row[10]), tuple(map(int, row[2:5])), int(row[6]), int(row[8]))
        for row in rows
        if len(row) == 12 and row[11].strip()
    ]


def _confidence(words: Iterable[Word]) -> float:
    weighted = [(word.confidence, len(word.text)) for word in words]
    return sum(confidence * length for confidence, length in weighted) / max(
        sum(length for _, length in weighted), 1
    )


def _letters(word: Word) -> int:
    return sum(map(str.isalnum, word.text))


def _without_noise(line: list[Word]) -> list[Word]:
    """Icons, rules and textures come back as short words of low confidence."""
    if _confidence(line) < LEAST_CONFIDENCE and not any(
        word.confidence > 70 and _letters(word) > 2 for word in line
    ):
        return []
    kept = [
        word
        for word in line
        if word.confidence >= (0 if _letters(word) > 2 else 55 if _letters(word) else 65)
    ]
    return kept if any(_letters(word) > 2 or word.confidence > 80 for word in kept) else []


def _is_text(words: list[Word]) -> bool:
    sure = sum(_letters(word) for word in words if word.confidence >= 75 and _letters(word) >= 2)
    return (sure >= 8 and sure > 0.2 * sum(map(_letters, words))) or (sure >= 2 and _confidence(words) >= 85)


def _joined(line: list[Word]) -> str:
    """In fixed-width type Tesseract sees a space beside each narrow sign. A real one is a whole cell wide."""
    pitch = median(word.width / len(word.text) for word in sorted(line, key=lambda word: -len(word.text))[:3])
    gaps = [(after.left - before.left - before.width) / pitch for before, after in pairwise(line)]
    fixed = bool(gaps) and (max(gaps) if len(gaps) < 5 else median(gaps)) > 1
    line = [replace(word, text="I") if word.text == "|" and not fixed else word for word in line]
    text = line[0].text
    for gap, (before, after) in zip(gaps, pairwise(line), strict=True):
        narrow = not before.text[-1].isalnum() or not after.text[0].isalnum()
        text += after.text if fixed and narrow and gap < 0.95 else f" {after.text}"
    return text
