"""Means and counts over the square round each cell."""

import numpy as np

from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.compiled.lanes import LANES, Vector, as_u8, as_u16, as_u32, load, store
from sbsdb_cli.core.frames import Array

MEAN_BITS = 16  # fixed point, to divide by multiplying


@helper
def _summand(plane: Array, place: int, above: int | None) -> Vector:
    return load(plane, place) if above is None else as_u8(load(plane, place) > above)


@kernel
def box_filter(plane: Array, radius: int, above: int | None, columns: Array, out: Array) -> None:
    """Between uint8 planes. In each square of 2 × radius + 1 cells (at most 15), with the edge repeated:
    the mean, or else the number of cells `above` a level. `columns` is a `row_of_counts`."""
    height, width = plane.shape
    side = 2 * radius + 1
    share = ((1 << MEAN_BITS) + side * side - 1) // (side * side)
    for x in range(0, width, LANES):
        store(columns, LANES + x, as_u8(0))
    for y in range(-side, height):
        entering, leaving = min(max(y + radius, 0), height - 1) * width, max(y - radius - 1, 0) * width
        for x in range(0, width, LANES):
            sums = load(columns, LANES + x) + _summand(plane, entering + x, above)
            store(columns, LANES + x, sums if y < 0 else sums - _summand(plane, leaving + x, above))
        store(columns, 0, as_u16(columns[LANES]))
        store(columns, LANES + width, as_u16(columns[LANES + width - 1]))
        for x in range(0, 0 if y < 0 else width, LANES):
            sums = load(columns, LANES + x)
            for offset in range(1, radius + 1):
                sums += load(columns, LANES + x - offset) + load(columns, LANES + x + offset)
            means = as_u8(as_u32(sums) * as_u16(share) >> MEAN_BITS)
            store(out, y * width + x, means if above is None else as_u8(sums))


def as_bytes(plane: Array) -> Array:
    return np.ascontiguousarray(plane).view(np.uint8)


def row_of_counts(plane: Array, sum_type: type = np.uint8) -> Array:
    return np.empty(plane.shape[1] + 3 * LANES, sum_type)


def _boxes(plane: Array, radius: int, above: int | None, sum_type: type) -> Array:
    out = np.empty(plane.shape, np.uint8)
    box_filter(as_bytes(plane), radius, above, row_of_counts(plane, sum_type), out)
    return out


def box_mean(plane: Array, radius: int) -> Array:
    """uint8 means of a uint8 plane."""
    return _boxes(plane, radius, None, np.uint16)


def box_count(plane: Array, radius: int, above: int = 0) -> Array:
    """How many cells round each cell of a boolean or uint8 plane are above this level."""
    return _boxes(plane, radius, above, np.uint8)
