"""The grid: a picture reduced to about 320 cells across, as 8-bit full-range Y, Cb and Cr.

The model lives on the grid, so its constants mean the same at any frame size, range and depth.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.colour import NEUTRAL
from sbsdb_cli.core.compiling import U8_MAX, helper, kernel
from sbsdb_cli.core.frames import Array, Extent, Picture
from sbsdb_cli.core.lanes import (
    LANES,
    TILE,
    Vector,
    as_i32,
    as_u8,
    doubled,
    evens,
    load,
    maximum,
    minimum,
    paired,
    store,
    widened,
)

USUAL_CELLS = 90_000  # the grid has from half to twice as many
GAIN_BITS = 14  # fixed point; 16-bit levels times a gain of 1 stay within 32 bits
HEADROOM = 0.25  # of a deep recording's range, left on each side for objects not yet seen
MOST_NOISE = 3  # grid levels; stretching a deep recording any further would only magnify its noise


@kernel
def halve(plane: Array, out: Array) -> None:
    """Rounded means of 2×2 pixels; an odd last row or column counts twice."""
    height, width = plane.shape
    for y in range(out.shape[0]):
        below = min(2 * y + 1, height - 1)
        for x in range(0, width, LANES):
            upper, lower = load(plane, 2 * y * width + x), load(plane, below * width + x)
            sums = widened(upper) + lower
            store(out, y * out.shape[1] + x // 2, (paired(sums) + 2) >> 2)
        if width % 2:
            out[y, -1] = (plane[2 * y, -1] + plane[below, -1] + 1) >> 1


@helper
def by_pixel(cells: Array, y: int, x: int, halvings: int) -> Vector:
    """For the pixels from (x, y) on, their cells' values. With -1 halvings, a pixel spans two cells."""
    if halvings < 0:
        place = 2 * (y * cells.shape[1] + x)
        return evens(load(cells, place), load(cells, place + LANES))
    values = load(cells, (y >> halvings) * cells.shape[1] + (x >> halvings))
    for _ in range(halvings):
        values = doubled(values)
    return values


@helper
def scaled(levels: Vector, old_zero: int, gain: int, new_zero: int) -> Vector:
    """new_zero + (levels - old_zero) × gain, as bytes. `gain` is in fixed point."""
    if gain == 1 << GAIN_BITS and old_zero == new_zero:
        return as_u8(minimum(levels, U8_MAX))
    rounding = (new_zero << GAIN_BITS) + (1 << GAIN_BITS - 1) - old_zero * gain
    return as_u8(minimum(maximum((as_i32(levels) * gain + rounding) >> GAIN_BITS, 0), U8_MAX))


@kernel
def rescale(plane: Array, doublings: int, old_zero: int, gain: int, new_zero: int, out: Array) -> None:
    """The plane `scaled` and enlarged, and padded with its edge where `out` is larger still."""
    height, width, stride = plane.shape[0] << doublings, plane.shape[1] << doublings, out.shape[1]
    for y in range(len(out)):
        is_repeated = y >= height or y & doublings
        for x in range(0, width, LANES):
            if is_repeated:
                store(out, y * stride + x, load(out, (y - 1) * stride + x))
            else:
                store(out, y * stride + x, scaled(by_pixel(plane, y, x, doublings), old_zero, gain, new_zero))
        if width < stride:
            store(out, y * stride + width, as_u8(out[y, width - 1]))


def fixed_point(gain: float) -> int:
    return round(gain * (1 << GAIN_BITS))


def halvings_for(pixels: int) -> int:
    return max(0, round(math.log2(pixels / USUAL_CELLS) / 2))


def halved(plane: Array, times: int) -> Array:
    for _ in range(times):
        half = np.empty(((len(plane) + 1) // 2, (plane.shape[1] + 1) // 2), plane.dtype)
        halve(plane, half)
        plane = half
    return plane


def _blocks(plane: Array, side: int) -> Array:
    return plane.reshape(len(plane) // side, side, -1, side)


class Ignored(NamedTuple):
    """The cells that lie outside the regions."""

    wholly: Array
    partly: Array


class Grid:
    def __init__(self, samples: Sequence[Picture], extent: Extent) -> None:
        first = samples[0]
        self.halvings = halvings_for(extent.frame_pixels)
        self.cell = 1 << self.halvings  # pixels a side
        self.shape = tuple(-(-side // (self.cell * TILE)) * TILE for side in first.luma.shape)
        tiles = math.prod(self.shape) // TILE**2
        # What is large is judged against the whole frame: a passer-by may fill a small region.
        self.frame_tiles = tiles * extent.frame_pixels / first.luma.size
        self.ignored = None if extent.watched is None else self._ignored(~extent.watched)
        self.clear_tiles = np.ones([side // TILE for side in self.shape], bool)
        if self.ignored:
            self.clear_tiles = ~_blocks(self.ignored.partly, TILE).max(axis=(1, 3))
        self._black, span = first.luma_range()
        if first.luma.itemsize > 1 and first.full_range:
            self._black, span = self._used_range(samples)
        self._gain = fixed_point(U8_MAX / span)
        self.unit = (1 << GAIN_BITS) / self._gain  # the picture's levels in one of the grid's

    def _ignored(self, pixels: Array) -> Ignored:
        margins = [
            (0, cells * self.cell - side) for cells, side in zip(self.shape, pixels.shape, strict=True)
        ]
        blocks = _blocks(np.pad(pixels, margins, mode="edge"), self.cell)
        return Ignored(blocks.min(axis=(1, 3)), blocks.max(axis=(1, 3)))

    def _used_range(self, samples: Sequence[Picture]) -> tuple[int, int]:
        """A 16-bit file often holds 10 or 12 bits, or a thermal camera's narrow band."""
        lumas = [halved(sample.luma, self.halvings) for sample in samples]
        if self.ignored:
            clear = ~self.ignored.partly[: lumas[0].shape[0], : lumas[0].shape[1]]
            lumas = [luma[clear] for luma in lumas] if clear.any() else lumas
        lowest, highest = min(int(luma.min()) for luma in lumas), max(int(luma.max()) for luma in lumas)
        margin = round(HEADROOM * (highest - lowest))
        black = max(0, lowest - 2 * margin)
        noise = float(np.median(np.abs(lumas[0].astype(np.int32) - lumas[len(lumas) > 1])))
        span = max(highest + margin - black, round(noise / MOST_NOISE * U8_MAX), U8_MAX)
        span = min(span, samples[0].white)
        return max(0, min(black, (lowest + highest - span) // 2)), span

    def cells_of(self, picture: Picture) -> Array:
        """uint8 (3, rows, columns), both sides a multiple of TILE."""
        cells = np.empty((3, *self.shape), np.uint8)
        rescale(halved(picture.luma, self.halvings), 0, self._black, self._gain, 0, cells[0])
        if len(picture.planes) == 1:
            cells[1:] = NEUTRAL
        doublings = int(not self.halvings)  # chroma is then coarser than the grid
        for index in range(1, len(picture.planes)):
            levels = halved(picture.planes[index], self.halvings - 1)
            rescale(levels, doublings, picture.neutral, self._gain, NEUTRAL, cells[index])
        return cells
