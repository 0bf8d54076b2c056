"""The grid: a picture reduced to about 320 cells across, as 8-bit full-range Y, Cb and Cr.

The model lives on the grid, so its constants mean the same at any frame size, range and depth.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.compiling import U8_MAX, clamp, i32, kernel, u8
from sbsdb_cli.core.frames import Array, Extent, Picture

TILE = 8  # cells a side
NEUTRAL = 128  # the chroma of grey
USUAL_CELLS = 90_000  # the grid has from half to twice as many
GAIN_BITS = 14  # fixed point; 16-bit levels times a gain of 1 stay within 32 bits
HEADROOM = 0.25  # of a deep recording's range, left on each side for objects not yet seen
MOST_NOISE = 3  # grid levels; stretching a deep recording any further would only magnify its noise


@kernel
def halve(plane: Array, out: Array) -> None:
    """Rounded means of 2×2 pixels; an odd last row or column counts twice."""
    height, width = plane.shape
    for y in range(out.shape[0]):
        upper, lower, row = plane[2 * y], plane[min(2 * y + 1, height - 1)], out[y]
        for x in range(width // 2):
            row[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2
        if width % 2:
            row[width // 2] = (upper[width - 1] + lower[width - 1] + 1) >> 1


@kernel
def rescale(plane: Array, old_zero: int, gain: int, new_zero: int, out: Array) -> None:
    """out = new_zero + (plane - old_zero) × gain, padded with its edge where `out` is larger."""
    height, width = plane.shape
    rounding = i32((new_zero << GAIN_BITS) + (1 << GAIN_BITS - 1) - old_zero * gain)
    for y in range(out.shape[0]):
        source, row = plane[min(y, height - 1)], out[y]
        for x in range(width):
            row[x] = u8(clamp(i32(source[x] * i32(gain) + rounding) >> GAIN_BITS, 0, U8_MAX))
        for x in range(width, len(row)):
            row[x] = row[width - 1]


def exposed(cells: Array, gain: float) -> Array:
    """The cells as they would be in `gain` times the light."""
    if gain == 1:
        return cells
    out = np.empty_like(cells)
    for plane, zero, target in zip(cells, (0, NEUTRAL, NEUTRAL), out, strict=True):
        rescale(plane, zero, round(gain * (1 << GAIN_BITS)), zero, target)
    return out


def halvings_for(pixels: int) -> int:
    return max(0, round(math.log2(pixels / USUAL_CELLS) / 2))


def halved(plane: Array, times: int) -> Array:
    for _ in range(times):
        half = np.empty([(side + 1) // 2 for side in plane.shape], plane.dtype)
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
        self._gain = round(U8_MAX / span * (1 << GAIN_BITS))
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
        rescale(halved(picture.luma, self.halvings), self._black, self._gain, 0, cells[0])
        if len(picture.planes) == 1:
            cells[1:] = NEUTRAL
        for plane, target in zip(picture.planes[1:], cells[1:], strict=False):
            levels = target if self.halvings else np.empty([side // 2 for side in self.shape], np.uint8)
            rescale(halved(plane, self.halvings - 1), picture.neutral, self._gain, NEUTRAL, levels)
            if not self.halvings:  # chroma is coarser than the grid: write each level to 2×2 cells
                target.view(np.uint16).reshape(len(levels), 2, -1)[:] = (levels * np.uint16(0x0101))[:, None]
        return cells
