"""A track in one frame, as a row of floats: the columns of a table of objects, and two more."""

import numpy as np

from sbsdb_cli.analysis.objects import AREA, LEFT, WIDTH, X, Y
from sbsdb_cli.compiled.kernels import helper
from sbsdb_cli.core.frames import Array

Row = list[float]
TRACK, SEEN, COLUMNS = range(AREA + 1, AREA + 4)
# A column for x is followed by its like for y, so `axis`, 0 or 1, is added to X, LEFT and WIDTH.


@helper
def copy_row(row: Array, out: Array) -> None:
    for column in range(COLUMNS):
        out[column] = row[column]


@helper
def unite(other: Array, row: Array) -> None:
    area = row[AREA] + other[AREA]
    for axis in X, Y:
        low, side = LEFT + axis, WIDTH + axis
        end = max(row[low] + row[side], other[low] + other[side])
        row[axis] = (row[axis] * row[AREA] + other[axis] * other[AREA]) / area
        row[low] = min(row[low], other[low])
        row[side] = end - row[low]
    row[AREA] = area


@helper
def shrink_to_part(part: Array, both: Array, row: Array) -> None:
    """Make it what is to its former self as `part` is to `both`."""
    for axis in X, Y:
        low, side = LEFT + axis, WIDTH + axis
        factor = row[side] / both[side]
        row[axis] = row[low] + min((part[axis] - both[low]) * factor, row[side] - 1)
        row[low] = np.rint(row[low] + (part[low] - both[low]) * factor)
        row[side] = max(np.rint(part[side] * factor), 1)
    row[AREA] = max(np.rint(part[AREA] * row[AREA] / both[AREA]), 1)


@helper
def interpolate(one: Array, other: Array, share: float, out: Array) -> None:
    """For a frame in which it was not seen."""
    for column in range(SEEN):
        out[column] = one[column] + share * (other[column] - one[column])
        if column >= LEFT:
            out[column] = np.rint(out[column])
    out[SEEN] = 0


@helper
def holds(box: Array, other: Array) -> bool:
    """Whether the other's centroid lies in its box."""
    return 0 <= other[X] - box[LEFT] < box[WIDTH] and 0 <= other[Y] - box[LEFT + Y] < box[WIDTH + Y]
