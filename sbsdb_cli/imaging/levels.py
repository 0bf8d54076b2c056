"""The levels that a deep recording really uses, without hot, dead and no-data pixels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.frames import Array

SAMPLED_PIXELS = 8000  # of a plane; enough for its quantiles
TRIMMED = 0.005  # of the pixels, at each end
LEAST_WIDTH = 255  # levels; an 8-bit picture's range is never wide


class Levels(NamedTuple):
    low: int
    high: int

    @property
    def width(self) -> int:
        return self.high - self.low

    def holds(self, other: "Levels") -> bool:
        return self.low <= other.low and other.high <= self.high

    def joined(self, other: "Levels") -> "Levels":
        return Levels(min(self.low, other.low), max(self.high, other.high))


def thinned(pixels: Array) -> Array:
    """A flat sample. Its step shares no factor with the width, so that it meets every column."""
    step = max(pixels.size // SAMPLED_PIXELS, 1)
    while math.gcd(step, pixels.shape[-1]) > 1 and pixels.ndim > 1:
        step += 1
    return pixels.reshape(-1)[::step]


def bulk_of(planes: Sequence[Array], watched: Array | None = None) -> Levels:
    """Where nearly all pixels lie. A lone level far from all others is a mark, however many have it."""
    samples = [thinned(plane) for plane in planes]
    if watched is not None:
        is_watched = thinned(watched)
        samples = [sample[is_watched] for sample in samples] if is_watched.any() else [planes[0][watched]]
    values = np.sort(np.concatenate(samples).astype(np.int32))
    first, stop = np.searchsorted(values, values[0], "right"), np.searchsorted(values, values[-1], "left")
    if first < stop:
        gap = max(values[stop - 1] - values[first], LEAST_WIDTH)
        is_low_mark, is_high_mark = values[first] - values[0] > gap, values[-1] - values[stop - 1] > gap
        values = values[first if is_low_mark else 0 : stop if is_high_mark else None]
    trimmed = int(TRIMMED * len(values))
    return Levels(int(values[trimmed]), int(values[-1 - trimmed]))


def _highest(planes: Sequence[Array], usual: int, reach: int) -> int:
    """Beyond `reach` above the usual level, only what covers 2×2 pixels, and not in all planes, counts."""
    peaks = [int(plane.max()) for plane in planes]
    if max(peaks) <= usual + reach:
        return max(*peaks, usual)
    highest, is_stuck = usual, np.logical_and.reduce([plane > usual + reach for plane in planes])
    for plane in planes:
        free = plane * ~is_stuck
        pairs = np.minimum(free[1:], free[:-1])
        highest = int(np.minimum(pairs[:, 1:], pairs[:, :-1]).max(initial=highest))
    limit = 2 * highest - usual + reach  # a small object's peak is above its 2×2 pixels
    return max(int((plane * (plane <= limit)).max(initial=highest)) for plane in planes)


def levels_in_use(planes: Sequence[Array], watched: Array | None = None) -> Levels:
    """Of the scene and of what moves in it, from uint16 planes of several frames."""
    bulk, white = bulk_of(planes, watched), np.iinfo(np.uint16).max
    if watched is not None:
        planes = [np.where(watched, plane, np.uint16(bulk.low)) for plane in planes]
    reach = max(bulk.width, LEAST_WIDTH)
    lowest = white - _highest([~plane for plane in planes], white - bulk.low, reach)
    return Levels(lowest, _highest(planes, bulk.high, reach))
