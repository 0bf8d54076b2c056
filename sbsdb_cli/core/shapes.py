"""Smoothing and connected components of masks."""

from copy import copy

import numpy as np

from sbsdb_cli.core.compiling import U8_MAX, helper, kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.lanes import (
    LANES,
    Vector,
    as_u8,
    as_u16,
    as_u32,
    bits,
    excess,
    leading,
    load,
    lowest_bit,
    minimum,
    store,
    total,
    where,
)
from sbsdb_cli.core.separation import lazy

MEAN_BITS = 16  # fixed point, to divide by multiplying


@helper
def _summand(plane: Array, place: int, above: int | None) -> Vector:
    return load(plane, place) if above is None else as_u8(load(plane, place) > above)


@kernel
def box_filter(plane: Array, radius: int, above: int | None, columns: Array, out: Array) -> None:
    """In each square of 2 × radius + 1 cells (at most 15), with the edge repeated: the mean, or else the
    number of cells `above` a level. `columns` is zeroed, with a margin of LANES on each side."""
    height, width = plane.shape
    side = 2 * radius + 1
    share = ((1 << MEAN_BITS) + side * side - 1) // (side * side)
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


def _as_bytes(plane: Array) -> Array:
    return np.ascontiguousarray(plane).view(np.uint8)


def _boxes(plane: Array, radius: int, above: int | None, sum_type: type) -> Array:
    out = np.empty(plane.shape, np.uint8)
    box_filter(_as_bytes(plane), radius, above, np.zeros(plane.shape[1] + 3 * LANES, sum_type), out)
    return out


def box_mean(plane: Array, radius: int) -> Array:
    """uint8 means of a uint8 plane."""
    return _boxes(plane, radius, None, np.uint16)


def box_count(plane: Array, radius: int, above: int = 0) -> Array:
    """How many cells round each cell of a boolean or uint8 plane are above this level."""
    return _boxes(plane, radius, above, np.uint8)


def dilated(mask: Array, radius: int) -> Array:
    return box_count(mask, radius) > 0


@kernel
def find_runs(plane: Array, lowest: int, highest: int, stride: int, edges: Array) -> int:
    """List where runs of cells within these levels start and stop, as places in a picture `stride` wide."""
    height, width = plane.shape
    count = 0
    for y in range(height):
        for x in range(0, width, LANES):
            inside = bits((load(plane, y * width + x) - lowest <= highest - lowest) & leading(width - x))
            changes = inside ^ (inside << 1 | count & 1)  # after an odd number of edges, a run is open
            while changes:
                edges[count] = y * stride + x + lowest_bit(changes)
                count += 1
                changes &= changes - 1
        edges[count] = y * stride + width
        count += count & 1
    return count


@kernel
def link_runs(runs: Array, stride: int, reach: int, labels: Array) -> int:
    """Number the components that runs form. Runs are (start, stop) in a picture `stride` wide, in order.

    Runs of neighbouring rows join if they overlap, or with a `reach` of 1 if they touch at a corner.
    """
    above = 0
    for run in range(len(runs)):
        labels[run] = root = run
        while runs[above, 1] + stride + reach <= runs[run, 0]:
            above += 1
        other = above
        while runs[other, 0] + stride - reach < runs[run, 1]:
            found = other
            while labels[found] != found:
                labels[found] = labels[labels[found]]
                found = labels[found]
            labels[max(root, found)] = root = min(root, found)
            other += 1
    count = 0
    for run in range(len(runs)):  # every parent comes before its children
        if labels[run] == run:
            labels[run] = count
            count += 1
        else:
            labels[run] = labels[labels[run]]
    return count


@kernel
def size_runs(runs: Array, labels: Array, stride: int, height: int, width: int, out: Array) -> None:
    """For each component, add up its cells and its runs that touch the border."""
    for run in range(len(runs)):
        y, start = divmod(runs[run, 0], stride)
        length = runs[run, 1] - runs[run, 0]
        out[0, labels[run]] += length
        out[1, labels[run]] += (y == 0) | (y == height - 1) | (start == 0) | (start + length == width)


@kernel
def sum_runs(
    runs: Array, labels: Array, stride: int, plane: Array, floor: int, cap: int, totals: Array
) -> None:
    """For each component, add up by how much its cells exceed the floor, each by `cap` at most."""
    for run in range(len(runs)):
        margins = runs[run, 0] // stride * (stride - plane.shape[1])
        start, stop = runs[run, 0] - margins, runs[run, 1] - margins
        for place in range(start, stop, LANES):
            cells = minimum(excess(load(plane, place), floor), cap)
            totals[labels[run]] += total(where(leading(stop - place), cells, 0))


@kernel
def paint_runs(runs: Array, labels: Array, stride: int, chosen: Array, value: int, out: Array) -> None:
    for run in range(len(runs)):
        if chosen[labels[run]]:
            y = runs[run, 0] // stride
            cells = out[y, runs[run, 0] - y * stride : runs[run, 1] - y * stride]
            for x in range(len(cells)):
                cells[x] = value


class Components:
    """The connected parts of a mask. Held as runs, so the cost follows the outline, not the area."""

    def __init__(self, mask: Array, diagonal: bool = True, levels: tuple[int, int] = (1, U8_MAX)) -> None:
        """Of the cells of a boolean or uint8 plane that lie within `levels`, both included."""
        self._shape = height, width = mask.shape
        self._stride = width + 2  # the margin keeps runs from wrapping round
        edges = np.empty(height * self._stride, np.int32)
        self._runs = edges[: find_runs(_as_bytes(mask), *levels, self._stride, edges)].reshape(-1, 2)
        self._labels = np.empty(len(self._runs), np.intp)
        self.count = link_runs(self._runs, self._stride, int(diagonal), self._labels)

    @classmethod
    def above(cls, plane: Array, level: int) -> "Components":
        return cls(plane, levels=(level + 1, U8_MAX))

    @property
    def runs(self) -> tuple[Array, Array, int]:
        """As kernels take them."""
        return self._runs, self._labels, self._stride

    def only(self, chosen: Array) -> "Components":
        """The others are left empty, and all keep their numbers."""
        kept, part = chosen[self._labels], copy(self)
        part._runs, part._labels = self._runs.compress(kept, axis=0), self._labels[kept]
        vars(part).pop("_measures", None)
        return part

    @lazy
    def _measures(self) -> Array:
        measures = np.zeros((2, self.count), np.int64)
        size_runs(*self.runs, self._shape[0], self._shape[1], measures)
        return measures

    def areas(self) -> Array:
        return self._measures[0]

    def touch_border(self) -> Array:
        return self._measures[1] > 0

    def sums(self, plane: Array, cap: int = U8_MAX, floor: int = 0) -> Array:
        """Of a boolean or uint8 plane over each component, less `floor` and up to `cap` in each cell."""
        totals = np.zeros(self.count, np.int64)
        sum_runs(*self.runs, _as_bytes(plane), floor, cap, totals)
        return totals

    def counts(self, plane: Array, above: int) -> Array:
        """How many cells of each component are above this level."""
        return self.sums(plane, 1, above)

    def paint(self, chosen: Array) -> Array:
        """The mask of the chosen components."""
        out = np.zeros(self._shape, bool)
        self.add(chosen, out)
        return out

    def add(self, chosen: Array, mask: Array) -> None:
        paint_runs(*self.runs, chosen, 1, mask.view(np.uint8))

    def erase(self, chosen: Array, mask: Array) -> None:
        paint_runs(*self.runs, chosen, 0, mask.view(np.uint8))

    def places(self) -> tuple[Array, Array]:
        """The row and the column of one cell of each component."""
        places = np.empty(self.count, np.intp)
        places[self._labels] = self._runs[:, 0]
        return np.divmod(places, self._stride)


def seeded(mask: Array, seeds: Array, least: float) -> Array:
    """The components of `mask` that hold at least this many seeds."""
    components = Components(mask)
    return components.paint(components.sums(seeds) >= least)


def fill_holes(mask: Array, plane: Array, cap: int, least_mean: float) -> None:
    """Fill those holes of the mask in which `plane`, up to `cap`, has at least this mean."""
    gaps = Components(mask, diagonal=False, levels=(0, 0))
    if gaps.count > 1:
        holes = gaps.only(~gaps.touch_border())
        holes.add(holes.sums(plane, cap) >= least_mean * gaps.areas(), mask)
