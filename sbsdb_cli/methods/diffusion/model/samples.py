"""Stacks of samples.

Tiled samples are uint8 (tile rows, tile columns, samples, 3, cells of a tile): all that is known of one tile
lies together, so a search reads only the tiles that changed, and each in one sweep.
"""

from collections.abc import Sequence

import numpy as np

from sbsdb_cli.compiled.kernels import kernel
from sbsdb_cli.compiled.lanes import (
    LANES,
    TILE,
    as_i32,
    gap,
    load,
    load_tile,
    maximum,
    minimum,
    paired,
    prefetch,
    store,
    total,
    where,
)
from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.tiles import TILE_AREA, paired_squares


@kernel
def put_sample(cells: Array, hidden: Array, slot: int, samples: Array) -> None:
    """Write uint8 (3, rows, columns) over one of the tiled samples, except where the boolean `hidden` is
    set."""
    for row in range(samples.shape[0]):
        for column in range(samples.shape[1]):
            corner, known = (row * cells.shape[2] + column) * TILE, samples[row, column, slot]
            is_hidden = load_tile(hidden, corner) > 0
            for plane in range(len(cells)):
                store(
                    known,
                    plane * LANES,
                    where(is_hidden, load(known, plane * LANES), load_tile(cells[plane], corner)),
                )


@kernel
def sample_distances(samples: Array, slot: int, out: Array) -> None:
    """As `tiles.squared_distance`, from one tiled sample to the first n, into float32 (n, *tiles)."""
    for row in range(samples.shape[0]):
        for column in range(samples.shape[1]):
            own = samples[row, column, slot]
            for sample in range(len(out)):
                squares, other = paired(as_i32(0)), samples[row, column, sample]
                for place in range(0, own.size, LANES):
                    squares += paired_squares(gap(load(own, place), load(other, place)))
                out[sample, row, column] = total(squares) / TILE_AREA


@kernel
def keep_lowest(planes: Array, kept: Array, out: Array) -> None:
    """From `planes`, (n, places), the highest of the len(kept) lowest values at each place. `kept` is
    scratch of (rank + 1, LANES), and all have one type. An insertion sort, on vectors."""
    for i in range(0, len(out), LANES):
        for index in range(len(planes)):
            value = load(planes, index * len(out) + i)
            for ahead in range(0, LANES, LANES // planes.itemsize):
                prefetch(planes, index * len(out) + i + LANES + ahead)
            for place in range(min(index, len(kept))):
                lower = load(kept, place * LANES)
                store(kept, place * LANES, minimum(lower, value))
                value = maximum(lower, value)
            if index < len(kept):
                store(kept, index * LANES, value)
        store(out, i, load(kept, kept.size - LANES))


def tiled(samples: Sequence[Array]) -> Array:
    planes, height, width = samples[0].shape
    out = np.empty((height // TILE, width // TILE, len(samples), planes, TILE_AREA), np.uint8)
    nothing = np.zeros((height, width), bool)
    for slot, cells in enumerate(samples):
        put_sample(cells, nothing, slot, out)
    return out


def untiled(samples: Array) -> Array:
    rows, columns, count, planes, _ = samples.shape
    by_row = samples.reshape(rows, columns, count, planes, TILE, TILE).transpose(2, 3, 0, 4, 1, 5)
    return by_row.reshape(count, planes, rows * TILE, columns * TILE)


def distances_among(samples: Array, slot: int, count: int) -> Array:
    out = np.empty((count, *samples.shape[:2]), np.float32)
    sample_distances(samples, slot, out)
    return out


def nth_lowest(stack: Array, rank: int) -> Array:
    """`np.sort(stack, axis=0)[rank]`."""
    out = np.empty(stack.shape[1:], stack.dtype)
    keep_lowest(stack.reshape(len(stack), -1), np.empty((rank + 1, LANES), stack.dtype), out.ravel())
    return out
