"""The grid: a picture reduced to about 320 cells across, as 8-bit full-range Y, Cb and Cr.

The model lives on the grid, so its constants mean the same at any frame size, range and depth.
"""

import math
from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from sbsdb_cli.compiled.kernels import U8_MAX, helper, kernel
from sbsdb_cli.compiled.lanes import (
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
    store,
)
from sbsdb_cli.core.frames import Array, Extent, Frame, Picture
from sbsdb_cli.imaging.colour import NEUTRAL
from sbsdb_cli.imaging.levels import Levels
from sbsdb_cli.imaging.shrinking import row_means, row_sums, shrink_row
from sbsdb_cli.imaging.warps import draw_warped, warped
from sbsdb_cli.methods.diffusion.depth import band_for, is_deep
from sbsdb_cli.methods.diffusion.judge.layers import BLOCK
from sbsdb_cli.methods.diffusion.parameters import TELLING_SHARE, USUAL_CELLS

GAIN_BITS = 14  # fixed point; 16-bit levels times a gain of 1 stay within 32 bits


@helper
def spread(values: Vector, halvings: int) -> Vector:
    """From cells to their pixels."""
    for _ in range(halvings):
        values = doubled(values)
    return values


@helper
def by_pixel(cells: Array, y: int, x: int, halvings: int) -> Vector:
    """For the pixels from (x, y) on, their cells' values. With -1 halvings, a pixel spans two cells."""
    if halvings < 0:
        place = 2 * (y * cells.shape[1] + x)
        return evens(load(cells, place), load(cells, place + LANES))
    return spread(load(cells, (y >> halvings) * cells.shape[1] + (x >> halvings)), halvings)


@helper
def scaled(levels: Vector, old_zero: int, gain: int, new_zero: int) -> Vector:
    """new_zero + (levels - old_zero) × gain, as bytes. `gain` is in fixed point."""
    if gain == 1 << GAIN_BITS and old_zero == new_zero:
        return as_u8(minimum(levels, U8_MAX))
    rounding = (new_zero << GAIN_BITS) + (1 << GAIN_BITS - 1) - old_zero * gain
    return as_u8(minimum(maximum((as_i32(levels) * gain + rounding) >> GAIN_BITS, 0), U8_MAX))


@helper
def _fill_plane(
    plane: Array, halvings: int, old_zero: int, gain: int, new_zero: int, sums: Array, out: Array
) -> None:
    """The plane shrunk (or with -1 halvings, doubled) and `scaled`, and padded with its edge."""
    height, width = -(-2 * plane.shape[0] >> halvings + 1), -(-2 * plane.shape[1] >> halvings + 1)
    stride = out.shape[1]
    for y in range(len(out)):
        is_repeated = y >= height or (halvings < 0 and y % 2 == 1)
        if halvings > 0 and not is_repeated:
            shrink_row(plane, y, halvings, sums)
        for x in range(0, width, LANES):
            if is_repeated:
                levels = load(out, (y - 1) * stride + x)
            elif halvings > 0:
                levels = scaled(row_means(sums, x, halvings), old_zero, gain, new_zero)
            else:
                levels = scaled(by_pixel(plane, y, x, -halvings), old_zero, gain, new_zero)
            store(out, y * stride + x, levels)
        if width < stride:
            store(out, y * stride + width, as_u8(out[y, width - 1]))


@kernel
def fill_grid(
    planes: tuple[Array, ...], halvings: int, black: int, neutral: int, gain: int, sums: Array, cells: Array
) -> None:
    """Shrink a picture's planes into `cells`, uint8 (3, rows, columns). `black` and `neutral` are in the
    picture's levels, `gain` is in fixed point, and `sums` is `row_sums`."""
    for index in range(len(planes)):
        old_zero, new_zero = (neutral, NEUTRAL) if index else (black, 0)
        _fill_plane(planes[index], halvings - min(index, 1), old_zero, gain, new_zero, sums, cells[index])


def fixed_point(gain: float) -> int:
    return round(gain * (1 << GAIN_BITS))


def halvings_for(pixels: int) -> int:
    return max(0, round(math.log2(pixels / USUAL_CELLS) / 2))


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
        self._pixels = first.luma.shape
        self.size = tuple(-(-side // self.cell) for side in first.luma.shape)  # that the picture fills
        self.shape = tuple(-(-side // BLOCK) * BLOCK for side in self.size)
        tiles = math.prod(self.shape) // TILE**2
        # What is large is judged against the whole frame: a passer-by may fill a small region.
        self.frame_tiles = tiles * extent.frame_pixels / first.luma.size
        self.ignored = None if extent.watched is None else self._ignored(~extent.watched)
        self.clear_tiles = np.ones([side // TILE for side in self.shape], bool)
        if self.ignored:
            self.clear_tiles = ~_blocks(self.ignored.partly, TILE).max(axis=(1, 3))
        black, span = first.luma_range()
        self._set_band(band_for(samples, extent.watched) if is_deep(first) else Levels(black, black + span))

    def _ignored(self, pixels: Array) -> Ignored:
        margins = [
            (0, cells * self.cell - side) for cells, side in zip(self.shape, pixels.shape, strict=True)
        ]
        blocks = _blocks(np.pad(pixels, margins, mode="edge"), self.cell)
        return Ignored(blocks.min(axis=(1, 3)), blocks.max(axis=(1, 3)))

    @property
    def is_telling(self) -> bool:
        """Whether enough of the frame is watched to speak for the scene."""
        return bool(np.count_nonzero(self.clear_tiles) >= TELLING_SHARE * self.frame_tiles)

    def pixels_of(self, cells: Array) -> Array:
        height, width = self._pixels
        return np.ascontiguousarray(
            cells.repeat(self.cell, axis=1)[:, :width].repeat(self.cell, axis=0)[:height]
        )

    def draw_warped(self, cells: Array, warp: Array, out: Array) -> Array:
        """Draw one view over another, where both are watched. Returns the other cells."""
        if self.ignored is None:
            return draw_warped(cells, warp, out, size=self.size)
        ignored = self.ignored.partly | (warped(self.ignored.partly * np.uint8(U8_MAX), warp, 0) > 0)
        return draw_warped(cells, warp, out, ~ignored, self.size) | ignored

    def for_band(self, band: Levels) -> "Grid":
        """The same cells, for other levels."""
        grid = copy(self)
        grid._set_band(band)
        return grid

    def _set_band(self, band: Levels) -> None:
        self.band, self._gain = band, fixed_point(U8_MAX / band.width)
        self.unit = (1 << GAIN_BITS) / self._gain  # the picture's levels in one of the grid's

    def cells_in(self, frame: Frame) -> Array:
        """`cells_of` its picture, unless that has been done as it was read."""
        return frame.prepared.pop(self) if self in frame.prepared else self.cells_of(frame.picture)

    def cells_of(self, picture: Picture) -> Array:
        """uint8 (3, rows, columns), both sides a multiple of BLOCK."""
        cells = np.empty((3, *self.shape), np.uint8)
        sums = row_sums(picture.luma)
        fill_grid(picture.planes, self.halvings, self.band.low, picture.neutral, self._gain, sums, cells)
        if len(picture.planes) == 1:
            cells[1:] = NEUTRAL
        return cells
