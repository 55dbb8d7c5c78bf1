"""A new package's names and files."""

import re
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Self

from sayso import SaysoError
from sayso_scaffold import say

TEMPLATE = Path(__file__).with_name("template")
LONGEST_NAME = 40

_NAME = re.compile(r"[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*")


@dataclass(frozen=True)
class Package:
    name: str

    @classmethod
    def named(cls, written: str) -> Self:
        name = written.lower().removeprefix("sayso-")
        if len(name) > LONGEST_NAME or not _NAME.fullmatch(name):
            raise SaysoError(say("bad_name", name=repr(written), longest=LONGEST_NAME))
        return cls(name)

    @property
    def distribution(self) -> str:
        return f"sayso-{self.name}"

    @property
    def platform(self) -> str:
        """As the config names it. A hyphen could not be part of an environment variable."""
        return self.name.replace("-", "_")

    @property
    def module(self) -> str:
        return f"sayso_{self.platform}"

    def files(self) -> dict[Path, str]:
        """By their path within the package."""
        words = [word.capitalize() for word in self.platform.split("_")]
        names = {
            "distribution": self.distribution,
            "platform": self.platform,
            "PLATFORM": self.platform.upper(),
            "module": self.module,
            "Class": "".join(words),
            "Title": " ".join(words),
        }
        return {
            self._place_of(file): Template(file.read_text("utf-8")).substitute(names)
            for file in sorted(TEMPLATE.rglob("*.tmpl"))
        }

    def _place_of(self, file: Path) -> Path:
        parts = file.relative_to(TEMPLATE).with_suffix("").parts
        return Path(*(self.module if part == "package" else part for part in parts))
