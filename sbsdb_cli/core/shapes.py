"""Connected components of masks."""

from copy import copy
from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.boxes import as_bytes, box_count
from sbsdb_cli.core.compiling import U8_MAX, helper, kernel, variable
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.lanes import (
    LANES,
    as_u8,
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

# The columns of a table of runs. The last four are a component's, in the row of its number.
START, STOP, ROW, LABEL, AREA, ON_BORDER, TOTAL, CHOSEN = COLUMNS = range(8)
MARGIN = 2  # runs start and stop at places in a picture wider by this, so they cannot wrap round
MARKED = variable(1)
USUAL_RUNS = 32  # in a row; a table is first tried with room for so many


class Rule(NamedTuple):
    """Which components `select` paints. They are scored by another plane, as in `Components.sums`."""

    lowest: int = 1  # the levels that components consist of
    highest: int = U8_MAX
    diagonal: bool = True
    floor: int = 0
    cap: int = 1
    least_score: float = 0.0
    least_mean: float = 0.0
    least_area: int = 0
    enclosed: bool = False  # only those that do not touch the border
    grown: int = 0  # cells that are painted round them


@helper
def clear(plane: Array) -> None:
    for i in range(0, plane.size, LANES):
        store(plane, i, as_u8(0))


@kernel
def find_runs(plane: Array, lowest: int, highest: int, table: Array) -> int:
    """List the runs of cells within these levels. Returns their number, or -1 if the table is short."""
    height, width = plane.shape
    edges = 0
    for y in range(height):
        if edges // 2 + width >= len(table):
            return -1
        for x in range(0, width, LANES):
            inside = bits((load(plane, y * width + x) - lowest <= highest - lowest) & leading(width - x))
            changes = inside ^ (inside << 1 | edges & 1)  # after an odd number of edges, a run is open
            while changes:
                table[edges >> 1, edges & 1] = y * (width + MARGIN) + x + lowest_bit(changes)
                table[edges >> 1, ROW] = y
                edges += 1
                changes &= changes - 1
        table[edges >> 1, STOP] = y * (width + MARGIN) + width
        edges += edges & 1
    return edges >> 1


@kernel
def link_runs(runs: Array, height: int, width: int, diagonal: bool) -> int:
    """Number and size the components. Runs of neighbouring rows join if they overlap, or touch diagonally."""
    above, stride = 0, width + MARGIN
    for run in range(len(runs)):
        runs[run, LABEL] = root = run
        while runs[above, STOP] + stride + diagonal <= runs[run, START]:
            above += 1
        other = above
        while runs[other, START] + stride - diagonal < runs[run, STOP]:
            found = other
            while runs[found, LABEL] != found:
                runs[found, LABEL] = found = runs[runs[found, LABEL], LABEL]
            runs[max(root, found), LABEL] = root = min(root, found)
            other += 1
    count = 0
    for run in range(len(runs)):  # every parent comes before its children
        parent, y = runs[run, LABEL], runs[run, ROW]
        runs[run, AREA] = runs[run, ON_BORDER] = runs[run, TOTAL] = 0
        runs[run, LABEL] = label = count if parent == run else runs[parent, LABEL]
        count += parent == run
        start, stop = runs[run, START] - y * stride, runs[run, STOP] - y * stride
        runs[label, AREA] += stop - start
        runs[label, ON_BORDER] |= (y == 0) | (y == height - 1) | (start == 0) | (stop == width)
    return count


@kernel
def sum_runs(runs: Array, plane: Array, floor: int, cap: int, totals: Array) -> None:
    """For each component, add up by how much its cells exceed the floor, each by `cap` at most."""
    for run in range(len(runs)):
        start, stop = runs[run, START] - MARGIN * runs[run, ROW], runs[run, STOP] - MARGIN * runs[run, ROW]
        for place in range(start, stop, LANES):
            cells = minimum(excess(load(plane, place), floor), cap)
            totals[runs[run, LABEL]] += total(where(leading(stop - place), cells, 0))


@kernel
def paint_runs(runs: Array, chosen: Array, grown: int, value: int, out: Array) -> None:
    height, width = out.shape
    for run in range(len(runs)):
        if chosen[runs[run, LABEL]]:
            row = runs[run, ROW]
            start = max(runs[run, START] - row * (width + MARGIN) - grown, 0)
            stop = runs[run, STOP] - row * (width + MARGIN) + grown
            for y in range(max(row - grown, 0), min(row + grown + 1, height)):
                cells = out[y, start:stop]
                for x in range(len(cells)):
                    cells[x] = value


@kernel
def select(plane: Array, scores: Array, rule: Rule, table: Array, out: Array) -> tuple[int, int]:
    """Add to `out` the components that the rule takes. Returns the start and stop of their rows."""
    height, width = plane.shape
    runs = table[: find_runs(plane, rule.lowest, rule.highest, table)]
    count = link_runs(runs, height, width, rule.diagonal)
    sum_runs(runs, scores, rule.floor, rule.cap, runs[:, TOTAL])
    for part in runs[:count]:
        part[CHOSEN] = (
            (part[TOTAL] >= max(rule.least_score, rule.least_mean * part[AREA]))
            & (part[AREA] >= rule.least_area)
            & (not (rule.enclosed and part[ON_BORDER]))
        )
    paint_runs(runs, runs[:, CHOSEN], rule.grown, MARKED, out)
    first, stop = height, 0
    for run in runs:
        if runs[run[LABEL], CHOSEN]:
            first, stop = min(first, run[ROW]), run[ROW] + 1
    return first, stop


def run_table(shape: tuple[int, ...], runs_in_a_row: int | None = None) -> Array:
    """By default with room for any plane of this shape."""
    height, width = shape
    return np.empty((height * (runs_in_a_row or width // 2 + 1) + width + 1, len(COLUMNS)), np.int32)


class Components:
    """The connected parts of a mask. Held as runs, so the cost follows the outline, not the area."""

    def __init__(self, mask: Array, diagonal: bool = True) -> None:
        self._shape = height, width = mask.shape
        for room in USUAL_RUNS, None:
            table = run_table(mask.shape, room)
            if (length := find_runs(as_bytes(mask), 1, U8_MAX, table)) >= 0:
                break
        self.table = table[:length]
        self.count = link_runs(self.table, height, width, diagonal)
        self._parts = table[: self.count]

    @property
    def runs(self) -> tuple[Array, Array, int]:
        """For kernels: rows that begin with a start and a stop, their components, and the places in a row."""
        return self.table, self.table[:, LABEL], self._shape[1] + MARGIN

    def only(self, chosen: Array) -> "Components":
        """Without the cells of the others. All keep their numbers and their areas."""
        part = copy(self)
        part.table = self.table.compress(chosen[self.table[:, LABEL]], axis=0)
        return part

    def areas(self) -> Array:
        return self._parts[:, AREA].astype(np.int64)

    def sums(self, plane: Array, floor: int = 0, cap: int = U8_MAX) -> Array:
        """Of a boolean or uint8 plane over each component, less `floor` and up to `cap` in each cell."""
        totals = np.zeros(self.count, np.int64)
        sum_runs(self.table, as_bytes(plane), floor, cap, totals)
        return totals

    def paint(self, chosen: Array) -> Array:
        """The mask of the chosen components."""
        out = np.zeros(self._shape, bool)
        paint_runs(self.table, chosen, 0, 1, out.view(np.uint8))
        return out

    def erase(self, chosen: Array, mask: Array) -> None:
        paint_runs(self.table, chosen, 0, 0, mask.view(np.uint8))

    def places(self) -> tuple[Array, Array]:
        """The row and the column of one cell of each component."""
        places = np.empty(self.count, np.intp)
        places[self.table[:, LABEL]] = self.table[:, START]
        return np.divmod(places, self._shape[1] + MARGIN)


def seeded(mask: Array, seeds: Array, least: float) -> Array:
    """The components of `mask` that hold at least this many seeds."""
    components = Components(mask)
    return components.paint(components.sums(seeds) >= least)


def dilated(mask: Array, radius: int) -> Array:
    return box_count(mask, radius) > 0
