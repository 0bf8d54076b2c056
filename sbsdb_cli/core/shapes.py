"""Smoothing and connected components of masks."""

import numpy as np

from sbsdb_cli.core.compiling import U8_MAX, kernel, u8, u16
from sbsdb_cli.core.frames import Array

STRETCH = 64  # cells that are checked for an edge at once
MEAN_BITS = 16  # fixed point, to divide by multiplying


@kernel
def box_filter(plane: Array, radius: int, columns: Array, sums: Array, out: Array) -> None:
    """The mean of each square of 2 × radius + 1 cells (at most 15), with the edge repeated."""
    height, width = plane.shape
    side = 2 * radius + 1
    share = u16(((1 << MEAN_BITS) + side * side - 1) // (side * side))
    inner = columns[radius:]
    for y in range(-side, height):
        entering = plane[min(max(y + radius, 0), height - 1)]
        for x in range(width):
            inner[x] += entering[x]
        if y < 0:
            continue
        leaving = plane[max(y - radius - 1, 0)]
        for x in range(width):
            inner[x] -= leaving[x]
            sums[x] = 0
        for x in range(radius):
            columns[x], inner[width + x] = inner[0], inner[width - 1]
        for offset in range(side):
            shifted = columns[offset:]
            for x in range(width):
                sums[x] += shifted[x]
        row = out[y]
        for x in range(width):
            row[x] = u8(np.uint32(sums[x] * share) >> MEAN_BITS)


def box_mean(plane: Array, radius: int) -> Array:
    """uint8 means of a uint8 plane; in a boolean one, True counts as 255."""
    if plane.dtype == bool:
        plane = plane.view(np.uint8) * np.uint8(U8_MAX)
    width = plane.shape[1]
    out = np.empty_like(plane)
    box_filter(plane, radius, np.zeros(width + 2 * radius, np.uint16), np.empty(width, np.uint16), out)
    return out


def dilated(mask: Array, radius: int) -> Array:
    return box_mean(mask, radius) > 0


@kernel
def find_runs(mask: Array, stride: int, edges: Array) -> int:
    """List where runs of non-zero cells start and stop, as places in a picture `stride` wide."""
    height, width = mask.shape
    count = 0
    for y in range(height):
        row = mask[y]
        if row[0]:
            edges[count] = y * stride
            count += 1
        for start in range(1, width, STRETCH):
            before, cells = row[start - 1 :], row[start : start + STRETCH]
            changes = u8(0)
            for x in range(len(cells)):
                changes = u8(changes | (before[x] ^ cells[x]))
            for x in range(len(cells) if changes else 0):
                edges[count] = y * stride + start + x
                count += before[x] != cells[x]
        if row[width - 1]:
            edges[count] = y * stride + width
            count += 1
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
def sum_runs(runs: Array, labels: Array, stride: int, plane: Array, totals: Array) -> None:
    for run in range(len(runs)):
        y = runs[run, 0] // stride
        cells = plane[y, runs[run, 0] - y * stride : runs[run, 1] - y * stride]
        total = 0
        for x in range(len(cells)):
            total += cells[x]
        totals[labels[run]] += total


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

    def __init__(self, mask: Array, diagonal: bool = True) -> None:
        self._shape = height, width = mask.shape
        self._stride = width + 2  # the margin keeps runs from wrapping round
        edges = np.empty(height * self._stride, np.int32)
        self._runs = edges[: find_runs(mask.view(np.uint8), self._stride, edges)].reshape(-1, 2)
        self._labels = np.empty(len(self._runs), np.intp)
        self.count = link_runs(self._runs, self._stride, int(diagonal), self._labels)
        self.runs = self._runs, self._labels, self._stride  # as kernels take them

    def areas(self) -> Array:
        return np.bincount(self._labels, self._runs[:, 1] - self._runs[:, 0], self.count)

    def sums(self, plane: Array) -> Array:
        """Of a boolean or uint8 plane, over each component."""
        totals = np.zeros(self.count, np.int64)
        sum_runs(*self.runs, plane.view(np.uint8), totals)
        return totals

    def touch_border(self) -> Array:
        height, width = self._shape
        rows, starts = np.divmod(self._runs[:, 0], self._stride)
        stops = self._runs[:, 1] - rows * self._stride
        touching = (rows == 0) | (rows == height - 1) | (starts == 0) | (stops == width)
        return np.bincount(self._labels, touching, self.count) > 0

    def paint(self, chosen: Array) -> Array:
        """The mask of the chosen components."""
        out = np.zeros(self._shape, bool)
        paint_runs(*self.runs, chosen, 1, out.view(np.uint8))
        return out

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


def filled(mask: Array, plane: Array, least_mean: float) -> Array:
    """`mask` with those of its holes filled in which `plane` has at least this mean."""
    gaps = Components(~mask, diagonal=False)
    if gaps.count < 2:
        return mask
    return mask | gaps.paint((gaps.sums(plane) >= least_mean * gaps.areas()) & ~gaps.touch_border())
