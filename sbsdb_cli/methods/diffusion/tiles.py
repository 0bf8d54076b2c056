"""Sums over the grid's 8×8 tiles, and the way back from tiles to cells."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.compiling import gap, kernel, u16
from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.grid import NEUTRAL, TILE

TILE_AREA = TILE * TILE
SMOOTHING = 1.0  # tiles; the σ that lets a tile borrow its neighbours' evidence
NEGLIGIBLE = 1e-6  # weights below this are zeroed, as denormal numbers are slow


@kernel
def _mean_over_tiles(columns: Array, out: Array) -> None:
    """Finish one row of tiles from its column sums, and clear those."""
    for tile in range(len(out)):
        total = 0
        for x in range(TILE):
            total += columns[tile * TILE + x]
        out[tile] = total / TILE_AREA
    for x in range(len(columns)):
        columns[x] = 0


@kernel
def squared_distance(first: Array, second: Array, columns: Array, out: Array) -> None:
    """For each tile, the mean squared difference of two stacks of planes, summed over the planes."""
    for tile_row in range(out.shape[0]):
        for plane in range(first.shape[0]):
            for y in range(tile_row * TILE, (tile_row + 1) * TILE):
                a, b = first[plane, y], second[plane, y]
                for x in range(len(columns)):
                    difference = u16(gap(a[x], b[x]))
                    columns[x] += u16(difference * difference)
        _mean_over_tiles(columns, out[tile_row])


@kernel
def mean_of(plane: Array, columns: Array, out: Array) -> None:
    for tile_row in range(out.shape[0]):
        for y in range(tile_row * TILE, (tile_row + 1) * TILE):
            row = plane[y]
            for x in range(len(columns)):
                columns[x] += row[x]
        _mean_over_tiles(columns, out[tile_row])


def _scratch(cells: Array, *leading: int) -> tuple[Array, Array]:
    height, width = cells.shape[-2:]
    return np.zeros(width, np.uint32), np.empty((*leading, height // TILE, width // TILE), np.float32)


def tile_means(plane: Array) -> Array:
    columns, out = _scratch(plane)
    mean_of(plane.view(np.uint8), columns, out)
    return out


def tile_distances(cells: Array, others: Sequence[Array]) -> Array:
    """float32 (others, tile rows, tile columns)."""
    columns, out = _scratch(cells, len(others))
    for other, target in zip(others, out, strict=True):
        if other is cells:
            target[:] = 0
        else:
            squared_distance(cells, other, columns, target)
    return out


class Shading(NamedTuple):
    """Each tile's mean luma and its variance, and its mean chroma."""

    cells: Array
    mean: Array
    variance: Array
    chroma: Array  # (2, tile rows, tile columns), 0 for grey

    @classmethod
    def of(cls, cells: Array) -> "Shading":
        mean, *chroma = tile_means(cells.reshape(-1, cells.shape[2])).reshape(3, -1, cells.shape[2] // TILE)
        squares = tile_distances(cells[:1], [np.zeros_like(cells[:1])])[0]
        return cls(cells, mean, squares - mean * mean, np.array(chroma) - NEUTRAL)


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


def interpolated(tiles: Array) -> Array:
    return interpolation(tiles.shape[-2]) @ tiles @ interpolation(tiles.shape[-1]).T


def repeated(tiles: Array) -> Array:
    return tiles.repeat(TILE, axis=1).repeat(TILE, axis=0)
