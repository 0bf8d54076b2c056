"""Subtracting a floating-point background, and the mask of the difference. For the published methods."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sbsdb_cli.compiled.kernels import U8_MAX, helper, kernel
from sbsdb_cli.compiled.lanes import (
    LANES,
    Vector,
    as_f32,
    in_type_of,
    leading,
    load,
    maximum,
    minimum,
    store,
    where,
)
from sbsdb_cli.core.choices import Polarity
from sbsdb_cli.core.frames import FOREGROUND, Array, Frame, Picture
from sbsdb_cli.core.separation import Appearance, Histogram, Separation, lazy
from sbsdb_cli.imaging.grey import full_range_grey, rounded
from sbsdb_cli.imaging.levels import Levels, levels_in_use
from sbsdb_cli.imaging.shrinking import halved
from sbsdb_cli.methods.diffusion.grid import halvings_for
from sbsdb_cli.methods.published.blocks import Blocks
from sbsdb_cli.methods.published.thresholds import FLOOR, LEVELS, threshold_slope

SIGNS = {"bright": (1, 0), "dark": (0, -1), "both": (1, -1)}
TALLIES = 8  # separate histograms, so that equal neighbours do not wait for one counter
CACHED_PIXELS = 32 * LANES  # pixels of each plane that stay in the cache while several frames use them


class Background(NamedTuple):
    """Its levels are (plane - zero) × scale."""

    plane: Array
    zero: float = 0.0
    scale: float = 1.0

    def levels(self) -> Array:
        return (self.plane - self.zero) * self.scale


@kernel
def mix(planes: Array, weights: Array, out: Array, extremes: Array) -> None:
    """For each row of `weights`, (n, count), that sum of the first planes, into float (n, height, width).
    `extremes`, (2, LANES), follows the lowest and the highest values."""
    size = planes[0].size
    for start in range(0, size, CACHED_PIXELS):
        for frame in range(len(out)):
            lowest, highest = load(extremes, 0), load(extremes, LANES)
            for i in range(start, min(start + CACHED_PIXELS, size), LANES):
                mixed = in_type_of(lowest, 0)
                for index in range(weights.shape[1]):
                    mixed += in_type_of(mixed, load(planes, index * size + i)) * weights[frame, index]
                store(out[frame], i, mixed)
                lowest = where(leading(size - i), minimum(lowest, mixed), lowest)
                highest = where(leading(size - i), maximum(highest, mixed), highest)
            store(extremes, 0, lowest)
            store(extremes, LANES, highest)


def mixtures(planes: Array, weights: Array, dtype: type) -> tuple[Array, float, float]:
    """(rows of weights, height, width), with the lowest and the highest value."""
    out: Array = np.empty((len(weights), *planes.shape[1:]), dtype)
    extremes: Array = np.array([[np.inf], [-np.inf]], dtype).repeat(LANES, axis=1)
    mix(planes, weights.astype(dtype), out, extremes)
    return out, float(extremes[0].min()), float(extremes[1].max())


@helper
def _away(grey: Array, background: Background, up: int, down: int, i: int) -> Vector:
    excess = as_f32(load(grey, i) - (load(background.plane, i) - background.zero) * background.scale)
    return maximum(excess * up, excess * down)


@kernel
def subtract(grey: Array, background: Background, up: int, down: int, out: Array) -> None:
    """Into float32 levels of the shape of `grey`: the larger of up × excess and down × excess."""
    for i in range(0, out.size, LANES):
        store(out, i, _away(grey, background, up, down, i))


@kernel
def subtract_in_levels(
    grey: Array, background: Background, up: int, down: int, to_level: float, out: Array
) -> None:
    """As `subtract`, times `to_level` and rounded into uint8."""
    for i in range(0, out.size, LANES):
        store(out, i, minimum(_away(grey, background, up, down, i) * to_level + 0.5, U8_MAX))


@kernel
def count_levels(levels: Array, tallies: Array) -> None:
    """Count flat uint8 `levels` into uint32 (TALLIES, 256), whose rows add up to the histogram."""
    whole = len(levels) // TALLIES
    for group in range(whole):
        for tally in range(TALLIES):
            tallies[tally, levels[np.uintp(group * TALLIES + tally)]] += 1
    for level in levels[whole * TALLIES :]:
        tallies[0, level] += 1


class Rule(NamedTuple):
    """How a difference becomes a mask."""

    polarity: Polarity
    mu: float | None
    floor: int


class Part:
    """One block of one frame."""

    def __init__(
        self, grey: Array, background: Background, watched: Array | None, used: Levels, rule: Rule
    ) -> None:
        self._grey = np.ascontiguousarray(grey)
        self.background = background
        self._signs = SIGNS[rule.polarity]
        self._levels, tallies = np.empty(grey.shape, np.uint8), np.zeros((TALLIES, LEVELS), np.uint32)
        subtract_in_levels(self._grey, background, *self._signs, U8_MAX / used.width, self._levels)
        count_levels(self._levels.ravel() if watched is None else self._levels[watched], tallies)
        counts = tallies.sum(axis=0, dtype=np.int64)
        threshold = max(threshold_slope(counts, rule.mu), rule.floor) if counts.any() else LEVELS
        self.histogram = Histogram(counts, threshold)

    def mask(self) -> Array:
        return self._levels >= self.histogram.threshold

    def difference(self) -> Array:
        """Before rounding."""
        out = np.empty(self._grey.shape, np.float32)
        subtract(self._grey, self.background, *self._signs, out)
        return out


class Subtraction(Separation):
    def __init__(
        self, frame: Frame, blocks: Blocks, used: Levels, separate: Callable[[], list[Part]]
    ) -> None:
        """`separate` gives the part of each block."""
        self.frame, self._blocks, self._used, self._separate = frame, blocks, used, separate

    @lazy
    def _parts(self) -> list[Part]:
        return self._separate()

    def mask(self) -> Array:
        mask = self._blocks.join([part.mask() for part in self._parts]).view(np.uint8)
        return np.multiply(mask, np.uint8(FOREGROUND), out=mask)

    def background(self) -> Picture:
        joined = self._blocks.join([part.background.levels() for part in self._parts])
        return self.frame.picture.as_grey(rounded(joined, self.frame.picture))

    def difference(self) -> Picture:
        joined = self._blocks.join([part.difference() for part in self._parts])
        return self.frame.picture.as_difference(rounded(joined, self.frame.picture))

    def appearance(self) -> Appearance:
        halvings = halvings_for(self._blocks.frame_pixels)
        cells = halved(full_range_grey(self.frame.picture), halvings)
        if cells.itemsize > 1:
            scaled = (cells - np.float32(self._used.low)) * np.float32(U8_MAX / self._used.width)
            cells = scaled.clip(0, U8_MAX).astype(np.uint8)
        limit = max(min(part.histogram.threshold for part in self._parts) // 2, FLOOR)
        return Appearance(cells[None], np.full(cells.shape, limit, np.uint8), 1 << halvings)

    def histograms(self) -> list[Histogram]:
        return [part.histogram for part in self._parts]


def used_range(model: Picture, greys: Sequence[Array], watched: Array | None) -> Levels:
    """What stands for 0 to 255. For a deep recording, the bits that it uses: 0 to 4095 for 12 of 16."""
    if model.luma.itemsize == 1 or not model.full_range:
        return Levels(0, model.white)
    low, high = levels_in_use(greys, watched)
    if model.float_scale:
        return Levels(low, max(high, low + U8_MAX))
    return Levels(0, max(U8_MAX, (1 << high.bit_length()) - 1))
