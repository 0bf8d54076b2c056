"""A mask's objects: its 8-connected components."""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.compiled.kernels import kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.components import LABEL, Components
from sbsdb_cli.settings.options import Settings


class Blob(NamedTuple):
    """One object, in pixels. The centre of the top left pixel is (0, 0)."""

    x: float  # of the centroid, like y
    y: float
    left: int
    top: int
    width: int
    height: int
    area: int


X, Y, LEFT, TOP, WIDTH, HEIGHT, AREA = range(len(Blob._fields))  # the columns of a table of objects


@kernel
def measure_runs(runs: Array, stride: int, table: Array) -> None:
    """From `Components.runs`, fill float64 zeros of (components, fields of Blob), in pixels."""
    for run in range(len(runs)):
        row, y = table[runs[run, LABEL]], runs[run, 0] // stride
        start, length = runs[run, 0] - y * stride, runs[run, 1] - runs[run, 0]
        if row[AREA] == 0:
            row[LEFT], row[TOP] = start, y
        right = max(row[LEFT] + row[WIDTH], start + length)
        row[LEFT] = min(row[LEFT], start)
        row[WIDTH], row[HEIGHT] = right - row[LEFT], y + 1 - row[TOP]
        row[X] += length * (start + (length - 1) / 2)
        row[Y] += length * y
        row[AREA] += length
    for label in range(len(table)):
        table[label, X] /= table[label, AREA]
        table[label, Y] /= table[label, AREA]


def table_of(components: Components) -> Array:
    table = np.zeros((components.count, len(Blob._fields)))
    measure_runs(*components.runs, table)
    return table


def keep_selected(mask: Array, settings: Settings) -> Array:
    """The mask, with what is too small or too large erased."""
    if settings.min_area > 1 or settings.max_area is not None:
        areas = (components := Components(mask)).areas()
        components.erase((areas < settings.min_area) | (areas > (settings.max_area or mask.size)), mask)
    return mask


def boxes_of(table: Array) -> Array:
    """Rows of left, top, right and bottom; the last two lie just outside."""
    boxes = table[:, LEFT : HEIGHT + 1].astype(np.int64)
    boxes[:, 2:] += boxes[:, :2]
    return boxes


def blobs_of(table: Array) -> list[Blob]:
    centroids, sizes = table[:, :LEFT].tolist(), table[:, LEFT:].astype(int).tolist()
    return [Blob(*centroid, *size) for centroid, size in zip(centroids, sizes, strict=True)]
