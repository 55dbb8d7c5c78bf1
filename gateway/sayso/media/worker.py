"""The process in which pictures are decoded, so that none can crash, stall or bloat the gateway.

It answers each line of JSON on its standard input with one on its standard output.
"""

import os
import resource
import signal
import sys
import threading
import time
import warnings
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue

from pydantic import TypeAdapter

from sayso.media import ocr, sanitise
from sayso.media.jobs import Job, Picture

MEMORY_FLOOR = 2 * 1024**3
BYTES_PER_PIXEL = 24
OCR_SHARE = 0.8  # of the time limit, after which no further pass is begun


def process(job: Job) -> Picture:
    deadline = time.monotonic() + job.seconds * OCR_SHARE
    try:
        clean = sanitise.open_picture(job.file, job.max_pixels)
        saved = sanitise.save(clean, job.save_as) if job.save_as else None
    except sanitise.TooLarge as error:
        return Picture(error="too_large", detail=str(error))
    except Exception:  # Decoders raise all kinds, and their messages may quote metadata.
        return Picture(error="broken")
    width, height = clean.frames[0].size
    picture = Picture(clean.format, width, height, clean.frame_count, clean.paged, saved, clean.metadata)
    reads: list[ocr.Read] = []
    for frame in clean.frames:
        if not reads or time.monotonic() < deadline:
            reads.append(ocr.read(frame, "+".join(job.languages), deadline))
    found = [read for read in reads if read.text]
    texts = [read.text for read in found]
    lines = (
        texts
        if clean.paged or len(texts) < 2
        else dict.fromkeys(line for text in texts for line in text.splitlines())
    )
    return replace(
        picture,
        text=("\n\n" if clean.paged else "\n").join(lines),
        confidence=min((read.confidence for read in found), default=0),
        frames_read=len(reads),
    )


def main() -> None:
    warnings.simplefilter("ignore")
    lines: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_listen, args=[lines], daemon=True).start()
    jobs, pictures = TypeAdapter(Job), TypeAdapter(Picture)
    while True:
        job = jobs.validate_json(lines.get())
        with suppress(ValueError, OSError):  # macOS has no such limit.
            limit = MEMORY_FLOOR + int(job.max_pixels) * BYTES_PER_PIXEL
            resource.setrlimit(resource.RLIMIT_DATA, (limit, resource.getrlimit(resource.RLIMIT_DATA)[1]))
        sys.stdout.buffer.write(pictures.dump_json(process(job)) + b"\n")
        sys.stdout.flush()


def _listen(lines: SimpleQueue[str]) -> None:
    """When the gateway is gone, so is this process, and Tesseract with it."""
    for line in sys.stdin:
        lines.put(line)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
