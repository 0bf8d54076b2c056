"""Subtracting a floating-point background, and the mask of the difference. For the published methods."""

from collections.abc import Iterable, Set
from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.compiling import U8_MAX, f32, i32, kernel, u8
from sbsdb_cli.core.frames import FOREGROUND, Array, Frame, Picture, Result
from sbsdb_cli.core.settings import Polarity
from sbsdb_cli.core.thresholds import LEVELS, threshold_slope
from sbsdb_cli.methods.difference import rounded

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


class Planes(NamedTuple):
    """One frame's result, before rounding."""

    background: Array
    difference: Array
    mask: Array  # boolean

    def as_result(self, frame: Frame, wanted: Set[str]) -> Result:
        source, pictures = frame.picture, {}
        if "mask" in wanted:
            pictures["mask"] = Picture((self.mask.view(np.uint8) * np.uint8(FOREGROUND),))
        if "background" in wanted:
            pictures["background"] = source.as_grey(rounded(self.background, source))
        if "difference" in wanted:
            pictures["difference"] = source.as_difference(rounded(self.difference, source))
        return Result(frame, pictures)


def used_white(model: Picture, greys: Iterable[Array]) -> int:
    """255, or for a deep recording the top of the bits that it uses: 4095 for 12 bits in a 16-bit file."""
    if model.luma.itemsize == 1 or model.float_scale or not model.full_range:
        return model.white
    return max(U8_MAX, (1 << max(int(grey.max()) for grey in greys).bit_length()) - 1)


def separate(
    grey: Array, background: Array, polarity: Polarity, white: int, mu: float | None, floor: int
) -> Planes:
    difference, levels = np.empty(grey.shape, np.float32), np.empty(grey.shape, np.uint8)
    subtract(
        grey.ravel(), background.ravel(), *SIGNS[polarity], U8_MAX / white, difference.ravel(), levels.ravel()
    )
    tallies = np.zeros((TALLIES, LEVELS), np.int64)
    count_levels(levels.ravel(), tallies)
    return Planes(background, difference, levels >= max(threshold_slope(tallies.sum(axis=0), mu), floor))
