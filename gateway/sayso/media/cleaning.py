"""Redraws a level picture as black writing on white, without shadows, bubbles, rules or bar codes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from sayso.media.ink import Marks, Plane, find_marks
from sayso.media.layout import in_lines

FLOOR = 0.13  # of the ink's strength, below which a pixel is paper
CORE = 0.9
GAMMA = 0.72  # darkens the half-tones of faded print


def clean(level: Plane, size: int) -> Plane:
    """`size` is the height of a capital."""
    polarities = find_marks(level, size)
    shaped = [_letter_shaped(marks, size) for marks in polarities]
    lined = [_lined_up(marks, shape) for marks, shape in zip(polarities, shaped, strict=True)]
    contrasts = np.concatenate([marks.contrast[line] for marks, line in zip(polarities, lined, strict=True)])
    usual = float(np.percentile(contrasts, 75)) if len(contrasts) else 0
    page, weight = np.zeros_like(level), np.zeros_like(level)
    for marks, shape, line in zip(polarities, shaped, lined, strict=True):
        height = marks.stats[:, 3]
        alone = shape & (marks.contrast > 0.5 * usual) & (height > 0.55 * size) & (height < 1.5 * size)
        letters = (line & (marks.contrast > 0.22 * usual)) | alone
        letters |= shape & (marks.contrast > 0.3 * usual) & _on_a_line(marks, letters)
        if letters.any():  # Where both polarities claim a place, the one with more ink there has it.
            redrawn, its_weight = _redrawn(marks, letters, size)
            page, weight = np.where(its_weight > weight, redrawn, page), np.maximum(weight, its_weight)
    return ~page


def _letter_shaped(marks: Marks, size: int) -> NDArray[np.bool_]:
    _, _, width, height, area = marks.stats.T
    bar = (height > 1.5 * size) & (height > 5 * width)
    solid = (area > 0.7 * width * height) & (np.minimum(width, height) > 0.55 * size)
    fitting = (height > 0.33 * size) & (height < 5 * size) & (width < 12 * height)
    return np.asarray(marks.is_ink & fitting & ~bar & ~solid)


def _lined_up(marks: Marks, shaped: NDArray[np.bool_]) -> NDArray[np.bool_]:
    lined = np.zeros_like(shaped)
    lined[np.flatnonzero(shaped)[in_lines(marks.stats[shaped, :4])]] = True
    return lined


def _on_a_line(marks: Marks, letters: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Short words and signs have too few neighbours to line up by themselves."""
    covered = np.zeros(len(marks.depth), dtype=bool)
    for _, y, _, height, _ in marks.stats[letters].tolist():
        covered[y : y + height] = True
    return np.asarray(covered[marks.stats[:, 1] + marks.stats[:, 3] // 2])


def _redrawn(marks: Marks, letters: NDArray[np.bool_], size: int) -> tuple[Plane, Plane]:
    """All the ink close to the letters, in its shades, so that dots, commas and faded strokes stay."""
    zone = np.zeros_like(marks.depth)
    beside, above = round(2 * size), round(0.5 * size)
    for x, y, width, height, _ in marks.stats[letters].tolist():
        zone[max(y - above, 0) : y + height + above, max(x - beside, 0) : x + width + beside] = 1
    _, _, wide, high, _ = marks.stats.T
    foreign = ~letters & ((high > 1.7 * size) | (wide > 4 * size) | (~marks.is_ink & (high > 0.7 * size)))
    foreign[0] = False
    zone[cv2.dilate(foreign.view(np.uint8)[marks.labels], np.ones((3, 3), np.uint8)) > 0] = 0
    of_letters = marks.depth * letters.view(np.uint8)[marks.labels]
    peak = cv2.dilate(of_letters, np.ones((2 * above + 3, 2 * beside + 3), np.uint8))
    strength = cv2.divide(marks.depth * zone, peak, scale=255)
    shades = (np.arange(256) / 255 - FLOOR) / (CORE - FLOOR)
    redrawn = cv2.LUT(strength, (shades.clip(0, 1) ** GAMMA * 255).astype(np.uint8)).astype(np.uint8)
    return redrawn, np.maximum(cv2.blur(of_letters, (4 * size, 2 * size)), zone).astype(np.uint8)
