"""The process that parses one document, so that none can crash, stall or bloat the gateway.

    python -m sayso_documents.worker KIND FILE MOST_SCANS SECONDS

It writes each `Piece` as a line of JSON.
"""

import json
import os
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from sayso_documents.pieces import LONGEST_TEXT, Piece, Problem

MEMORY = 1024**3


def _parse(kind: str, file: Path, most_scans: int) -> Iterator[Piece]:
    if kind == "PDF":
        from sayso_documents import pdf

        return pdf.pieces(file, most_scans)
    if kind == "Word document":
        from sayso_documents import word

        return word.pieces(file)
    from sayso_documents import plain

    return plain.pieces(file)


def _pieces(kind: str, file: Path, most_scans: int) -> Iterator[Piece]:
    room = LONGEST_TEXT
    try:
        for piece in _parse(kind, file, most_scans):
            yield replace(piece, text=piece.text[:room])
            if (room := room - len(piece.text)) < 0:
                yield Piece(fact=f"only the first {LONGEST_TEXT} characters read")
                return
    except Problem as problem:
        yield Piece(problem=str(problem))
    except MemoryError:
        yield Piece(problem="too_large")


def main(kind: str, file: str, most_scans: str, seconds: str) -> None:
    signal.alarm(int(seconds))  # It ends even if the gateway has died and cannot end it.
    os.nice(10)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    for piece in _pieces(kind, Path(file), int(most_scans)):
        print(json.dumps(asdict(piece)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
