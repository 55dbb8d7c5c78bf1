"""Whether Tesseract and its languages are there, and how to get them."""

import shutil
import subprocess
import sys
from collections.abc import Sequence

from sayso.api.wording import Words
from sayso.wording import say


def missing(languages: Sequence[str]) -> Words:
    """What has to be installed, with the command; empty if nothing. Blocks."""
    if not shutil.which("tesseract"):
        return say("tesseract_missing", command=_install(["tesseract-ocr", *map(_package, languages)]))
    listing = subprocess.run(
        ["tesseract", "--list-langs"], capture_output=True, text=True, check=False, timeout=30
    )
    absent = [language for language in languages if language not in listing.stdout.split()]
    if not absent:
        return ""
    return say("language_missing", languages=", ".join(absent), command=_install(list(map(_package, absent))))


def _package(language: str) -> str:
    return f"tesseract-ocr-{language.replace('_', '-').lower()}"


def _install(packages: Sequence[str]) -> str:
    if sys.platform == "darwin":
        return "brew install tesseract tesseract-lang"
    return f"sudo apt install {' '.join(packages)}"
