"""Reads the text in a clean picture with Tesseract. Runs in the worker."""

from dataclasses import dataclass

import pytesseract
from PIL import Image


@dataclass(frozen=True)
class Read:
    text: str = ""
    confidence: float = 0


def read(picture: Image.Image, languages: str, deadline: float) -> Read:
    return Read(pytesseract.image_to_string(picture.convert("L"), lang=languages).strip(), 100)
