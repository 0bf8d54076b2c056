"""Subtracting a floating-point background, and the mask of the difference. For the published methods."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.compiling import U8_MAX, f32, i32, kernel, u8
from sbsdb_cli.core.frames import FOREGROUND, Array, Frame, Picture
from sbsdb_cli.core.separation import Appearance, Histogram, Separation, lazy
from sbsdb_cli.core.settings import Polarity
from sbsdb_cli.core.thresholds import FLOOR, LEVELS, threshold_slope
from sbsdb_cli.methods.blocks import Blocks
from sbsdb_cli.methods.difference import full_range_grey, rounded
from sbsdb_cli.methods.diffusion.grid import halved, halvings_for

SIGNS = {"bright": (1, 0), "dark": (0, -1), "both": (1, -1)}
TALLIES = 4  # separate histograms, so that equal neighbours do not wait for one counter


@kernel
def subtract(
    grey: Array, background: Array, up: int, down: int, to_level: float, difference: Array, levels: Array
) -> None:
    """Flat arrays. difference = max(up × excess, down × excess); levels is that in 256 rounded steps."""
    for i in range(len(grey)):
        excess = f32(f32(grey[i]) - background[i])
        difference[i] = away = max(f32(up) * excess, f32(down) * excess)
        levels[i] = u8(i32(min(away * f32(to_level) + f32(0.5), f32(U8_MAX))))


@kernel
def count_levels(levels: Array, tallies: Array) -> None:
    for i in range(len(levels)):
        tallies[i % TALLIES, levels[i]] += 1


class Rule(NamedTuple):
    """How a difference becomes a mask."""

    polarity: Polarity
    mu: float | None
    floor: int


class Planes(NamedTuple):
    """One block's result, before rounding."""

    background: Array
    difference: Array
    mask: Array  # boolean
    histogram: Histogram


class Subtraction(Separation):
    def __init__(
        self, frame: Frame, blocks: Blocks, white: int, separate: Callable[[], list[Planes]]
    ) -> None:
        """`separate` gives the planes of each block."""
        self.frame, self._blocks, self._white, self._separate = frame, blocks, white, separate

    @lazy
    def _parts(self) -> list[Planes]:
        return self._separate()

    def mask(self) -> Array:
        return self._blocks.join([part.mask for part in self._parts]).view(np.uint8) * np.uint8(FOREGROUND)

    def background(self) -> Picture:
        joined = self._blocks.join([part.background for part in self._parts])
        return self.frame.picture.as_grey(rounded(joined, self.frame.picture))

    def difference(self) -> Picture:
        joined = self._blocks.join([part.difference for part in self._parts])
        return self.frame.picture.as_difference(rounded(joined, self.frame.picture))

    def appearance(self) -> Appearance:
        halvings = halvings_for(self._blocks.frame_pixels)
        cells = halved(full_range_grey(self.frame.picture), halvings)
        if cells.itemsize > 1:
            cells = np.minimum(cells * np.float32(U8_MAX / self._white), U8_MAX).astype(np.uint8)
        limit = max(min(part.histogram.threshold for part in self._parts) // 2, FLOOR)
        return Appearance(cells[None], np.full(cells.shape, limit, np.uint8), 1 << halvings)

    def histograms(self) -> list[Histogram]:
        return [part.histogram for part in self._parts]


def used_white(model: Picture, greys: Iterable[Array]) -> int:
    """255, or for a deep recording the top of the bits that it uses: 4095 for 12 bits in a 16-bit file."""
    if model.luma.itemsize == 1 or model.float_scale or not model.full_range:
        return model.white
    return max(U8_MAX, (1 << max(int(grey.max()) for grey in greys).bit_length()) - 1)


def separate(grey: Array, background: Array, watched: Array | None, white: int, rule: Rule) -> Planes:
    difference, levels = np.empty(grey.shape, np.float32), np.empty(grey.shape, np.uint8)
    signs = SIGNS[rule.polarity]
    subtract(grey.ravel(), background.ravel(), *signs, U8_MAX / white, difference.ravel(), levels.ravel())
    tallies = np.zeros((TALLIES, LEVELS), np.int64)
    count_levels(levels.ravel() if watched is None else levels[watched], tallies)
    counts = tallies.sum(axis=0)
    threshold = max(threshold_slope(counts, rule.mu), rule.floor) if counts.any() else LEVELS
    return Planes(background, difference, levels >= threshold, Histogram(counts, threshold))
