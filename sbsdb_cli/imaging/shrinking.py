"""Halving a plane, several times in one pass."""

import numpy as np

from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.compiled.lanes import (
    LANES,
    Vector,
    as_i32,
    leading,
    load,
    paired,
    prefetch,
    store,
    total,
    where,
    widened,
)
from sbsdb_cli.core.frames import Array


@helper
def _column_sums(plane: Array, top: int, count: int, x: int) -> Vector:
    """Over so many rows, with the last row of the plane repeated."""
    height, width = plane.shape
    sums = widened(load(plane, top * width + x))
    for row in range(top + 1, top + count):
        sums += load(plane, min(row, height - 1) * width + x)
    return sums


@helper
def shrink_row(plane: Array, y: int, halvings: int, sums: Array) -> None:
    """The sums of a row of squares of 2^halvings pixels a side, with the edge repeated to fill them."""
    width, top, side = plane.shape[1], y << halvings, 1 << halvings
    padded = -(-width >> halvings) << halvings
    for x in range(0, width, LANES):
        store(sums, x // 2, paired(_column_sums(plane, top, side, x)))
        for row in range(top + side, top + 2 * side):
            prefetch(plane, row * width + x)
    if width < padded:
        edge = total(where(leading(1), _column_sums(plane, top, side, width - 1), 0))
        store(sums, width // 2, as_i32(2 * edge))
    for level in range(1, halvings):
        for x in range(0, padded >> level, LANES):
            store(sums, x // 2, paired(load(sums, x)))


@helper
def row_means(sums: Array, x: int, halvings: int) -> Vector:
    return (load(sums, x) + (1 << 2 * halvings - 1)) >> 2 * halvings


@kernel
def shrink(plane: Array, halvings: int, sums: Array, out: Array) -> None:
    """Rounded means of squares of 2^halvings pixels a side, in uint8 or uint16. `sums` is `row_sums`."""
    for y in range(len(out)):
        shrink_row(plane, y, halvings, sums)
        for x in range(0, out.shape[1], LANES):
            store(out, y * out.shape[1] + x, row_means(sums, x, halvings))


def row_sums(plane: Array) -> Array:
    return np.empty(plane.shape[1] + 2 * LANES, np.int32)


def halved(plane: Array, times: int) -> Array:
    if not times:
        return plane
    out = np.empty((-(-len(plane) >> times), -(-plane.shape[1] >> times)), plane.dtype)
    shrink(plane, times, row_sums(plane), out)
    return out
