"""Changes at most two cells wide that touch a suspected cell.

The judge takes a tail or a leg that covers only part of each cell for a shadow.
"""

import numpy as np

from sbsdb_cli.compiled.kernels import kernel, runtime_int
from sbsdb_cli.compiled.lanes import LANES, as_u8, load, store, where
from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.boxes import box_filter, row_of_counts
from sbsdb_cli.imaging.components import (
    AREA,
    LABEL,
    ROW,
    columns_of,
    erase_runs,
    find_components,
    room_for_runs,
)
from sbsdb_cli.methods.diffusion.measure.evidence import ONE
from sbsdb_cli.methods.diffusion.parameters import BLUR

IS_THIN, IS_SUSPECTED = 1, 2  # bits
RADIUS, ANY = map(runtime_int, (BLUR, 0))
MOST_CHANGED = 2 * (2 * BLUR + 1)  # cells of the square round a thin one


@kernel
def mark_thin_parts(
    verdict: Array,
    contrast: Array,
    levels: tuple[int, int],
    scratch: tuple[Array, Array, Array],
    marks: Array,
) -> None:
    """Fill the uint8 `marks` with IS_THIN and IS_SUSPECTED. `levels` are the lowest verdicts of a cell that
    is found and of one that is suspected; `scratch` is a plane, a `row_of_counts` and `room_for_runs`."""
    (found, suspected), (counts, columns, table) = levels, scratch
    for i in range(0, marks.size, LANES):
        store(marks, i, as_u8((load(contrast, i) > ONE) & (load(verdict, i) < found)))
    box_filter(marks, RADIUS, ANY, columns, counts)
    for i in range(0, marks.size, LANES):
        thin = where(load(counts, i) <= MOST_CHANGED, load(marks, i), 0)
        store(marks, i, thin + where(load(verdict, i) >= suspected, as_u8(IS_SUSPECTED), 0))
    runs = table[: find_components(marks, table)[0]]
    for index in range(len(runs)):  # a component's area becomes 0 if it holds a suspected cell
        start, stop = columns_of(runs[index], marks.shape[1])
        while start < stop and runs[runs[index, LABEL], AREA]:
            runs[runs[index, LABEL], AREA] *= marks[runs[index, ROW], start] < IS_SUSPECTED
            start += 1
    erase_runs(runs, runs[:, AREA], marks)


def thin_parts(verdict: Array, contrast: Array, found: int, suspected: int) -> Array:
    marks = np.empty_like(verdict)
    scratch = np.empty_like(verdict), row_of_counts(verdict), room_for_runs(verdict)
    mark_thin_parts(verdict, contrast, (found, suspected), scratch, marks)
    return marks
