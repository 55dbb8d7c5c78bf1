"""What the gateway and the picture worker say to each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Job:
    file: Path
    save_as: Path | None
    """The cleaned copy's path, without a suffix."""
    languages: tuple[str, ...]
    max_pixels: float
    seconds: float


@dataclass(frozen=True)
class Picture:
    format: str = ""
    width: int = 0
    height: int = 0
    frames: int = 1
    paged: bool = False
    saved: Path | None = None
    metadata: str = ""
    text: str = ""
    confidence: float = 0
    frames_read: int = 1
    error: Literal["", "too_large", "broken"] = ""
    detail: str = ""
