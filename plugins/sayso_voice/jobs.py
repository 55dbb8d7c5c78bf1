"""What the gateway and the worker say to each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sayso_voice.settings import VoiceSettings


@dataclass(frozen=True)
class Job:
    settings: VoiceSettings
    file: Path | None = None
    """Without one, the worker only looks whether the model is at hand."""
    language: str = ""
    """The sender's, which settles a close call."""


@dataclass(frozen=True)
class Heard:
    text: str = ""
    seconds: float = 0
    cut: bool = False
    problem: Literal["", "broken", "bad_model", "not_downloaded", "bad_language", "crashed"] = ""
    """A key of the wording."""
    detail: str = ""
