"""Sums over the grid's 8×8 tiles, and the way back from tiles to cells."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.compiled.lanes import (
    LANES,
    TILE,
    Vector,
    as_f32,
    as_i32,
    as_u16,
    bits,
    gap,
    leading,
    load,
    paired,
    store,
)
from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.parameters import SMOOTHING

TILE_AREA = TILE * TILE
NEGLIGIBLE = 1e-6  # weights below this are zeroed, as denormal numbers are slow
LUMA, CB, CR, VARIANCE, LUMA_DISTANCE, CHROMA_DISTANCE, MOMENTS = range(7)
EVERY_BYTE = np.uint64(0x0101010101010101)


@helper
def paired_squares(levels: Vector) -> Vector:
    """Processors square and add neighbours in one step."""
    return paired(as_i32(levels) * as_i32(levels))


@helper
def _means(pairs: Vector) -> Vector:
    """Of each tile, from the sums of its pairs of columns."""
    return as_f32(paired(paired(pairs))) / TILE_AREA


@kernel
def squared_distance(first: Array, second: Array, wanted: Array, out: Array) -> None:
    """For each tile, the mean squared difference in levels of two uint8 (planes, rows, columns), summed
    over the planes, into float32. Tiles outside the boolean `wanted` may get 0."""
    planes, height, width = first.shape
    for top in range(0, height, TILE):
        for x in range(0, width, LANES):
            tile, squares = (top // TILE * width + x) // TILE, paired(as_i32(0))
            for plane in range(planes if bits((load(wanted, tile) > 0) & leading(LANES // TILE)) else 0):
                for y in range(top, top + TILE):
                    place = (plane * height + y) * width + x
                    squares += paired_squares(gap(load(first, place), load(second, place)))
            store(out, tile, _means(squares))


@kernel
def tile_moments(cells: Array, other: Array, out: Array) -> tuple[float, float]:
    """From two uint8 (3, rows, columns) into float32 (MOMENTS, tile rows, tile columns), in levels or their
    squares: the planes' means, the luma's variance, and the mean squared distances from `other` in luma and
    in chroma. Returns the mean luma of all tiles, and of the brightest."""
    size, width = cells[0].size, cells.shape[2]
    for top in range(0, size, TILE * width):
        for x in range(0, width, LANES):
            luma = blue = red = as_u16(0)
            squares = luma_away = chroma_away = paired(as_i32(0))
            for at in range(top + x, top + x + TILE * width, width):
                y, cb, cr = load(cells, at), load(cells, size + at), load(cells, 2 * size + at)
                luma, blue, red, squares = luma + y, blue + cb, red + cr, squares + paired_squares(y)
                luma_away += paired_squares(gap(y, load(other, at)))
                chroma_away += paired_squares(gap(cb, load(other, size + at)))
                chroma_away += paired_squares(gap(cr, load(other, 2 * size + at)))
            means = _means(paired(luma)), _means(paired(blue)), _means(paired(red))
            spreads = _means(squares) - means[0] * means[0], _means(luma_away), _means(chroma_away)
            for index, moment in enumerate((*means, *spreads)):
                store(out[index], (top // TILE + x) // TILE, moment)
    level = brightest = 0.0
    for mean in out[LUMA].flat:
        level, brightest = level + mean, max(brightest, mean)
    return level / out[LUMA].size, brightest


def _for_tiles(cells: Array, *leading: int) -> Array:
    return np.empty((*leading, cells.shape[-2] // TILE, cells.shape[-1] // TILE), np.float32)


def empty_tiles(mask: Array) -> Array:
    """A tile's row is one 64-bit word."""
    return mask.view(np.uint64).reshape(len(mask) // TILE, TILE, -1).max(axis=1) == 0


def tile_distances(cells: Array, others: Sequence[Array], wanted: Array | None = None) -> Array:
    """float32 (others, tile rows, tile columns)."""
    out = _for_tiles(cells, len(others))
    wanted = np.ones(out.shape[1:], bool) if wanted is None else wanted
    for other, target in zip(others, out, strict=True):
        squared_distance(cells, other, wanted, target)
    return out


class Shading:
    """The `tile_moments` of some cells."""

    def __init__(self, cells: Array, other: Array) -> None:
        self.cells, self.moments = cells, _for_tiles(cells, MOMENTS)
        self.level, self.brightest = tile_moments(cells, other, self.moments)
        self.variance = self.moments[VARIANCE]

    @classmethod
    def of(cls, cells: Array) -> "Shading":
        return cls(cells, cells)


@cache
def _gaussian(size: int) -> Array:
    places = np.arange(size)
    weights = np.exp(-0.5 * ((places[:, None] - places) / SMOOTHING) ** 2)
    weights[weights < NEGLIGIBLE] = 0
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def smoothed(tiles: Array) -> Array:
    return _gaussian(tiles.shape[-2]) @ tiles @ _gaussian(tiles.shape[-1]).T


@cache
def interpolation(size: int) -> Array:
    """(cells, tiles): the linear weights of the tiles' centres at each cell."""
    places = np.clip((np.arange(size * TILE) + 0.5) / TILE - 0.5, 0, size - 1)
    return np.maximum(0, 1 - np.abs(places[:, None] - np.arange(size))).astype(np.float32)


def repeated(tiles: Array) -> Array:
    """The cells of the marked tiles. A tile's row is one 64-bit word."""
    return (tiles * EVERY_BYTE).repeat(TILE, axis=0).view(bool)
