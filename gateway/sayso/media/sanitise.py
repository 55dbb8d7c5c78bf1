"""Rebuilds a picture from its pixels, so that nothing else in the file survives. Runs in the worker."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps

FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "HEIF", "AVIF"]
NAMES = {"MPO": "JPEG", "HEIF": "HEIC", "WEBP": "WebP"}
MOST_PAGES = 10
SAMPLED_FRAMES = 3
LONGEST_METADATA = 200_000

pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = None  # `open_picture` has its own limit, with a clear message.


class TooLarge(Exception):
    pass


@dataclass(frozen=True)
class Clean:
    format: str
    frames: list[Image.Image]
    """All pages up to a limit, or a sample of an animation."""
    frame_count: int
    paged: bool
    metadata: str
    """The text that was in the metadata, for the scanner and for nothing else."""


def open_picture(file: Path, max_pixels: float) -> Clean:
    with Image.open(file, formats=FORMATS) as picture:
        kind = picture.format or ""
        count = (
            1 if kind == "MPO" else getattr(picture, "n_frames", 1)
        )  # A phone's second JPEG is a depth map.
        paged = kind in ("TIFF", "HEIF")
        sample = np.linspace(0, count - 1, SAMPLED_FRAMES).round().astype(int).tolist()
        metadata: list[str] = []
        frames, budget = [], max_pixels
        for index in range(min(count, MOST_PAGES)) if paged else sorted(set(sample)):
            if count > 1:
                picture.seek(index)
            if picture.width * picture.height > max_pixels:
                raise TooLarge(f"{picture.width}x{picture.height}")
            if (budget := budget - picture.width * picture.height) < 0:
                break
            metadata += _metadata(
                picture
            )  # TIFF forgets some once it is decoded, and PNG learns some only then.
            frames.append(_rebuild(picture))
            metadata += _metadata(picture)
    text = "\n".join(dict.fromkeys(metadata))[:LONGEST_METADATA]
    return Clean(NAMES.get(kind, kind), frames, count, paged, text)


def save(clean: Clean, stem: Path) -> Path:
    """Photos become JPEG, pages TIFF and all else PNG. Of an animation, the first frame is kept."""
    first, *others = clean.frames
    if clean.paged and others:
        first.save(
            file := Path(f"{stem}.tiff"), save_all=True, append_images=others, compression="tiff_deflate"
        )
    elif clean.format in ("JPEG", "HEIC", "AVIF") and first.mode != "RGBA" and max(first.size) <= 65_500:
        first.save(file := Path(f"{stem}.jpg"), quality=92)
    else:
        first.save(file := Path(f"{stem}.png"), compress_level=1)
    return file


def _rebuild(picture: Image.Image) -> Image.Image:
    picture.load()
    try:
        upright = (
            ImageOps.exif_transpose(picture)
            if picture.getexif().get(ExifTags.Base.Orientation, 1) != 1
            else picture
        )
    except (ValueError, TypeError, SyntaxError, struct.error):  # Broken EXIF is no reason to lose the pixels.
        upright = picture
    if upright.mode in ("I", "F") or upright.mode.startswith("I;16"):
        values = np.nan_to_num(np.asarray(upright, dtype=np.float32))
        peak = float(values.max())
        white = 1.0 if peak <= 1 else 255.0 if peak <= 255 else max(peak, 65535.0)
        return Image.fromarray((values * (255 / white)).clip(0, 255).astype(np.uint8))
    mode = "RGBA" if upright.has_transparency_data else "L" if upright.mode in ("1", "L") else "RGB"
    fresh = Image.new(mode, upright.size)
    fresh.paste(upright if upright.mode == mode else upright.convert(mode))
    return fresh


def _metadata(picture: Image.Image) -> Iterator[str]:
    values: list[object] = [*picture.info.values(), *(data for _, data in getattr(picture, "applist", ()))]
    values += getattr(picture, "tag_v2", {}).values()
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, bytes):  # Dropping the zero bytes lays UTF-16 bare, which Windows writes.
            yield from re.findall(
                r"[^\x00-\x08\ufffd]{6,}", value.replace(b"\0", b"").decode(errors="replace")
            )
