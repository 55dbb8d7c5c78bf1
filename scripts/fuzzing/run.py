"""Coverage-guided fuzzing that carries on after a failure. Its corpus is kept in .cache/fuzz."""

import json
import logging
import os
import sys
import time
import traceback
from typing import Literal

import atheris
import typer

with atheris.instrument_imports(include=["sayso", "sayso_telegram", "sayso_signal", "sayso_whatsapp"]):
    import sayso.gate.shell.analyser  # noqa: F401 (the classifier would import it later, uninstrumented)
    from tests.fuzz.targets import TARGETS

from scripts.fuzzing.seeds import PIECES, SEEDS, webhook_from
from tests.process import ROOT

SLOW = 2  # seconds of CPU for one input
LONGEST = 600


def main(
    target: Literal["shell", "markup", "plans", "recovery", "webhook"], seconds: int = typer.Argument(600)
) -> None:
    (corpus := ROOT / ".cache" / "fuzz" / target).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        (corpus / f"seed-{number}").write_text(seed)
    pieces = (it.replace("¶", "\n").replace("·", " ").encode() for it in ["a", *PIECES[target].split()])
    escaped = ("".join(f"\\x{byte:02x}" for byte in piece) for piece in pieces)
    corpus.with_suffix(".dict").write_text("".join(f'"{it}"\n' for it in escaped))
    logging.disable()
    findings: dict[str, str] = {}
    runs, end = 0, time.monotonic() + seconds

    def attempt(data: bytes) -> None:
        nonlocal runs
        runs += 1
        text = webhook_from(data) if target == "webhook" else data.decode(errors="ignore")
        if kind := _failure(target, text):
            findings[kind] = min(findings.get(kind, text), text, key=len)
        if time.monotonic() > end:
            for kind, text in findings.items():
                print(f"{kind}\n    {json.dumps(text)}")
            print(f"{target}: {runs:,} inputs, {len(findings)} kinds of failure", flush=True)
            os._exit(bool(findings))  # libFuzzer's loop never returns.

    options = [
        f"-dict={corpus}.dict",
        f"-max_len={LONGEST}",
        "-verbosity=0",
        "-timeout=30",
        f"-artifact_prefix={corpus}-",
    ]
    atheris.Setup([sys.argv[0], str(corpus), *options], attempt)
    atheris.Fuzz()


def _failure(target: str, text: str) -> str | None:
    start = time.process_time()
    try:
        TARGETS[target](text)
    except Exception as error:
        place = [it for it in traceback.extract_tb(error.__traceback__) if _is_ours(it.filename)][-1]
        return f"{type(error).__name__} at {os.path.relpath(place.filename)}:{place.lineno}"
    return "slow" if time.process_time() - start > SLOW else None


def _is_ours(file: str) -> bool:
    return file.startswith(str(ROOT)) and ".venv" not in file


if __name__ == "__main__":
    typer.run(main)
