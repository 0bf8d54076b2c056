"""Connected components of masks."""

import threading

import numpy as np

from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.compiled.lanes import LANES, bits, leading, load, lowest_bit
from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.boxes import as_bytes, box_count

# The columns of a table of runs. The last is a component's, in the row of its number.
START, STOP, ROW, LABEL, AREA = COLUMNS = range(5)
ROW_GAP = 2  # runs start and stop at places in a picture wider by this, so they cannot wrap round
USUAL_RUNS = 32  # in a row; a table is first tried with room for so many


@kernel
def find_runs(plane: Array, table: Array) -> int:
    """List the runs of a uint8 plane in int32 (n, COLUMNS). Returns their number, or -1 if n is too low."""
    height, width = plane.shape
    edges = 0
    for y in range(height):
        if edges // 2 + width >= len(table):
            return -1
        for x in range(0, width, LANES):
            inside = bits((load(plane, y * width + x) > 0) & leading(width - x))
            changes = inside ^ (inside << 1 | edges & 1)  # after an odd number of edges, a run is open
            while changes:
                table[edges >> 1, edges & 1] = y * (width + ROW_GAP) + x + lowest_bit(changes)
                table[edges >> 1, ROW] = y
                edges += 1
                changes &= changes - 1
        table[edges >> 1, STOP] = y * (width + ROW_GAP) + width
        edges += edges & 1
    return edges >> 1


@kernel
def link_runs(runs: Array, stride: int) -> int:
    """Fill LABEL and AREA (in pixels) of the table, and count the components. `stride` is a row's
    places."""
    above = 0
    for run in range(len(runs)):
        runs[run, LABEL] = root = run
        while runs[above, STOP] + stride < runs[run, START]:
            above += 1
        other = above
        while runs[other, START] + stride <= runs[run, STOP]:
            found = other
            while runs[found, LABEL] != found:
                runs[found, LABEL] = found = runs[runs[found, LABEL], LABEL]
            runs[max(root, found), LABEL] = root = min(root, found)
            other += 1
    count = 0
    for run in range(len(runs)):  # every parent comes before its children
        parent, runs[run, AREA] = runs[run, LABEL], 0
        runs[run, LABEL] = label = count if parent == run else runs[parent, LABEL]
        count += parent == run
        runs[label, AREA] += runs[run, STOP] - runs[run, START]
    return count


@kernel
def find_components(plane: Array, table: Array) -> tuple[int, int]:
    """`find_runs` and `link_runs` in one. Returns the number of runs, or -1, and that of components."""
    length = find_runs(plane, table)
    return length, link_runs(table[: max(length, 0)], plane.shape[1] + ROW_GAP)


@helper
def columns_of(run: Array, width: int) -> tuple[int, int]:
    """Where it starts and stops in its row."""
    before = run[ROW] * (width + ROW_GAP)
    return run[START] - before, run[STOP] - before


@kernel
def erase_runs(runs: Array, chosen: Array, out: Array) -> None:
    """Zero the uint8 plane `out` under the components for which `chosen` is set."""
    for run in runs:
        if chosen[run[LABEL]]:
            start, stop = columns_of(run, out.shape[1])
            cells = out[run[ROW], start:stop]
            for x in range(len(cells)):
                cells[x] = 0


class _Scratch(threading.local):
    table = np.empty((0, len(COLUMNS)), np.int32)


_scratch = _Scratch()


def room_for_runs(mask: Array) -> Array:
    """A table for any mask of this shape, as scratch for one call of a kernel. Only what is used of it takes
    up memory."""
    if len(_scratch.table) < (needed := (len(mask) + 2) * (mask.shape[1] // 2 + 2)):
        _scratch.table = np.empty((needed, len(COLUMNS)), np.int32)
    return _scratch.table


class Components:
    """The 8-connected parts of a mask. Held as runs, so the cost follows the outline, not the area."""

    def __init__(self, mask: Array) -> None:
        self._shape = height, width = mask.shape
        for runs_in_a_row in USUAL_RUNS, width // 2 + 1:
            table = np.empty((height * runs_in_a_row + width + 1, len(COLUMNS)), np.int32)
            length, self.count = find_components(as_bytes(mask), table)
            if length >= 0:
                break
        table.resize((length, len(COLUMNS)), refcheck=False)
        self.table, self._parts = table, table[: self.count]

    @property
    def runs(self) -> tuple[Array, int]:
        """For kernels: the table, and the places in a row."""
        return self.table, self._shape[1] + ROW_GAP

    def areas(self) -> Array:
        return self._parts[:, AREA].astype(np.int64)

    def erase(self, chosen: Array, mask: Array) -> None:
        erase_runs(self.table, chosen, mask.view(np.uint8))


def dilated(mask: Array, radius: int) -> Array:
    return box_count(mask, radius) > 0
