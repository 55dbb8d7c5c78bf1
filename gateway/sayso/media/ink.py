"""Separates marks from their background, whether they are dark on light, light on dark, or both in one picture."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.uint8]

FAINTEST = 14  # grey levels between ink and its background
EDGE = 0.42  # A pixel belongs to a stroke if it has this much of the strongest ink near it.
ECHO = 0.2  # A mark with less than this much of the ink near it is JPEG's ringing, or dirt.


@dataclass
class Marks:
    """The connected marks of one polarity. Index 0 is the background."""

    depth: Plane
    """How far each pixel stands out from its background."""
    labels: NDArray[np.int32]
    stats: NDArray[np.int32]
    """Left, top, width, height and area."""
    contrast: NDArray[np.float64]
    is_ink: NDArray[np.bool_]


def find_marks(grey: Plane, reach: int) -> tuple[Marks, Marks]:
    """The dark marks and the light ones, whose strokes are thinner than `reach`."""
    square = np.ones((reach | 1, reach | 1), np.uint8)
    surroundings = _median(grey, 2 * reach)
    apart = cv2.dilate(cv2.absdiff(grey, surroundings), square).astype(np.uint8)
    dark, light = _marks(grey, surroundings, apart, square), _marks(~grey, ~surroundings, apart, square)
    dark_outlines, light_outlines = _outlines(dark, light), _outlines(light, dark)
    dark.is_ink &= ~dark_outlines
    light.is_ink &= ~light_outlines
    return dark, light


def _marks(grey: Plane, surroundings: Plane, apart: Plane, square: Plane) -> Marks:
    depth = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, square).astype(np.uint8)
    peak = cv2.dilate(depth, np.ones((13, 13), np.uint8))
    strokes = (depth > cv2.convertScaleAbs(peak, alpha=EDGE)) & (depth >= FAINTEST)
    count, found, stats, _ = cv2.connectedComponentsWithStats(strokes.view(np.uint8), connectivity=8)
    at, labels = np.flatnonzero(strokes), found.astype(np.int32, copy=False)
    owners, area = labels.ravel()[at], np.maximum(stats[:, cv2.CC_STAT_AREA], 1)

    def mean(plane: Plane) -> NDArray[np.float64]:
        return np.asarray(np.bincount(owners, plane.ravel()[at], count) / area, dtype=np.float64)

    # The gap between two light letters is dark too, but no darker than the ground that they stand on.
    contrast, below_ground = mean(depth), mean(surroundings) - mean(grey)
    is_ink = (
        (below_ground > 0.35 * contrast) & (contrast > 1.3 * FAINTEST) & (below_ground > ECHO * mean(apart))
    )
    depth = np.minimum(depth, cv2.convertScaleAbs(cv2.subtract(surroundings, grey), alpha=2)).astype(np.uint8)
    return Marks(depth, labels, stats.astype(np.int32, copy=False), contrast, is_ink)


def _outlines(outer: Marks, inner: Marks) -> NDArray[np.bool_]:
    """The marks that only trace letters of the other polarity, as in a meme's caption."""
    x, y, width, height, area = inner.stats[inner.is_ink & (inner.stats[:, 3] >= 12)].T
    rows, columns = outer.labels.shape
    probes = (y + height // 2, x - 2), (y - 2, x + width // 2), (y + height // 2, x + width + 1)
    around = np.stack(
        [outer.labels[row.clip(0, rows - 1), column.clip(0, columns - 1)] for row, column in probes]
    )
    host = around.max(axis=0, initial=0)
    left, top, wide, high, _ = outer.stats[host].T
    enclosed = (host > 0) & (left < x) & (top < y) & (left + wide > x + width) & (top + high > y + height)
    filled = np.bincount(host[enclosed], area[enclosed], len(outer.is_ink))
    return np.asarray(filled > 0.45 * outer.stats[:, 4])


def _median(grey: Plane, size: int) -> Plane:
    step = max(size // 21, 1) if min(grey.shape) > size else 1
    blurred = cv2.medianBlur(
        np.ascontiguousarray(grey[step // 2 :: step, step // 2 :: step]), (size // step) | 1
    )
    return cv2.resize(blurred, grey.shape[::-1], interpolation=cv2.INTER_NEAREST).astype(np.uint8)
