"""Confinement."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sayso.api.wording import Words
from sayso.gate.paths import Territory
from sayso.gate.verdict import Verdict
from sayso.wording import say


class Confinement:
    def wrap(self, argv: Sequence[str], env: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        from sayso.api.errors import Denied

        raise Denied(say("sandbox_missing"))

    def sweep(self) -> list[Path]:
        return []


class Sandbox:
    def __init__(self, territory: Territory, data_dir: Path) -> None:
        self.problem: Words = say("sandbox_missing")

    def confine(
        self, verdict: Verdict, folder: Path, *, writable: bool, required: bool
    ) -> Confinement | None:
        return Confinement()
