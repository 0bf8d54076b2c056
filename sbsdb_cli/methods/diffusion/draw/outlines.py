"""From objects on the grid to a mask whose outlines follow them pixel by pixel."""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.compiled.kernels import helper, kernel, runtime_int
from sbsdb_cli.compiled.lanes import (
    LANES,
    Vector,
    absolute,
    as_f32,
    as_i32,
    as_u8,
    bits,
    leading,
    load,
    maximum,
    minimum,
    store,
    where,
)
from sbsdb_cli.core.frames import FOREGROUND, Array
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
from sbsdb_cli.methods.diffusion.grid import by_pixel, fixed_point, spread
from sbsdb_cli.methods.diffusion.judge.case import SUSPECTED, Case
from sbsdb_cli.methods.diffusion.judge.layers import EVEN
from sbsdb_cli.methods.diffusion.measure.evidence import ONE
from sbsdb_cli.methods.diffusion.measure.thin import IS_THIN
from sbsdb_cli.methods.diffusion.model.plate import Plate, offsets
from sbsdb_cli.methods.diffusion.parameters import BLUR, CRUMB_SHARE, EDGE_SHARE
from sbsdb_cli.methods.diffusion.register.window import View

Planes = tuple[Array, ...]

IN_RIM, SOLID = 1, 9  # of the 3×3 cells round a cell, so many are found
LUMA, CB, CR = map(runtime_int, range(3))
FULL_SIZE, HALF_SIZE = map(runtime_int, range(2))  # halvings of luma and of chroma
NEIGHBOURS, CRUMB_REACH = runtime_int(1), 2 * BLUR  # cells
HIGHEST_BAR = 1 << 20  # levels; beyond any difference, and within 32 bits at any sensitivity


class RimEvidence(NamedTuple):
    """What the pixels of a rim are judged by, on the grid."""

    limit: Array
    per_limit: float
    distance: Array
    per_distance: float
    background: Array
    gain: int  # of the light, in fixed point
    plate: Array
    unit: float


@helper
def _bars(evidence: RimEvidence, y: int, x: int) -> Vector:
    """In these cells, the difference that a pixel must pass to be foreground."""
    (height, width), distance, strongest = evidence.limit.shape, evidence.distance, as_u8(0)
    for near in range(max(y - 1, 0), min(y + 2, height)):
        place = near * width + x
        left = where(leading(1 if x == 0 else 0), 0, load(distance, place - 1))
        right = where(leading(width - 1 - x), load(distance, place + 1), 0)
        strongest = maximum(maximum(strongest, load(distance, place)), maximum(left, right))
    by_limit = evidence.per_limit * as_f32(load(evidence.limit, y * width + x))
    return as_i32(minimum(maximum(by_limit, evidence.per_distance * as_f32(strongest)), HIGHEST_BAR))


@helper
def _offsets(evidence: RimEvidence, plane: int, place: int) -> Vector:
    return offsets(evidence.background, evidence.gain, evidence.plate, evidence.unit, plane, place)


@helper
def _away(frame: Array, plate: Array, y: int, x: int, halvings: int, offset: Vector) -> Vector:
    return absolute(offset + by_pixel(plate, y, x, halvings) - by_pixel(frame, y, x, halvings))


@kernel
def mark_pixels(
    grades: Array, halvings: int, evidence: RimEvidence, frame: Planes, plate: Planes, mask: Array
) -> None:
    """Mark solid cells, and the pixels of the rim whose |ΔY| + |ΔCb| + |ΔCr| passes the cell's bar.
    `grades` is uint8 for each cell, from 0 to SOLID; `mask` is uint8 zeros for each pixel."""
    height, width = mask.shape
    for top in range(0, height, 1 << halvings):
        rows = range(top, min(top + (1 << halvings), height))
        for x in range(0, width, LANES):
            grade = by_pixel(grades, top, x, halvings)
            if not bits(grade >= IN_RIM):
                continue
            marks, is_rim = where(grade == SOLID, as_u8(FOREGROUND), 0), (grade >= IN_RIM) & (grade < SOLID)
            if not bits(is_rim):
                for y in rows:
                    store(mask[y], x, marks)
                continue
            place = (top >> halvings) * grades.shape[1] + (x >> halvings)
            bars = spread(_bars(evidence, top >> halvings, x >> halvings), halvings)
            luma = spread(_offsets(evidence, LUMA, place), halvings)
            blue = spread(_offsets(evidence, CB, place), halvings)
            red = spread(_offsets(evidence, CR, place), halvings)
            luma_bars = bars
            for y in rows:
                if len(frame) > 1 and (y == top or y % 2 == 0):  # two rows share their chroma
                    luma_bars = bars - _away(frame[-1], plate[-1], y, x, HALF_SIZE, red)
                    luma_bars -= _away(frame[len(frame) // 2], plate[len(frame) // 2], y, x, HALF_SIZE, blue)
                passes = _away(frame[0], plate[0], y, x, FULL_SIZE, luma) > luma_bars
                store(mask[y], x, where(is_rim & passes, FOREGROUND, marks))


@kernel
def grade_cells(
    verdict: Array, levels: tuple[int, int], other: Array, halvings: int, columns: Array, grades: Array
) -> None:
    """uint8 for each cell: SOLID within objects, 0 away from them, and between where its pixels decide.
    `levels` are as for `mark_thin_parts`, and `other` is its marks or, without `halvings`, the contrast."""
    box_filter(verdict, NEIGHBOURS, levels[0] - 1, columns, grades)
    for i in range(0, grades.size, LANES):
        grade, odds, more = load(grades, i), load(verdict, i), load(other, i)
        if halvings:
            store(grades, i, maximum(grade, more & IS_THIN))
        else:  # the judge has seen these very pixels: they decide only where it doubts, or the evidence does
            store(
                grades,
                i,
                where((odds >= levels[0]) & (more > ONE), SOLID, where(odds >= levels[1], grade, 0)),
            )


@helper
def _found_near(verdict: Array, level: int, y: int, x: int) -> int:
    (height, width), count = verdict.shape, 0
    for row in range(y - CRUMB_REACH, y + CRUMB_REACH + 1):
        for column in range(x - CRUMB_REACH, x + CRUMB_REACH + 1):
            count += verdict[min(max(row, 0), height - 1), min(max(column, 0), width - 1)] >= level
    return count


@kernel
def remove_crumbs(verdict: Array, level: int, halvings: int, table: Array, mask: Array) -> None:
    """Judging pixel by pixel leaves specks beside an object, each of which would count as another. Erase the
    pieces of the uint8 mask that cover under half a cell, or are outweighed round their last run. `table` is
    `room_for_runs`."""
    runs = table[: find_components(mask, table)[0]]
    for index in range(len(runs) - 1, -1, -1):  # a piece's area becomes -1 for a crumb, and otherwise 0
        run, area = runs[index], runs[runs[index, LABEL], AREA]
        if area > 0:
            cells, x = area / (1 << 2 * halvings), columns_of(run, mask.shape[1])[0]
            is_crumb = 2 * cells < 1 or (
                cells * CRUMB_SHARE < (2 * CRUMB_REACH + 1) ** 2
                and cells * CRUMB_SHARE < _found_near(verdict, level, run[ROW] >> halvings, x >> halvings)
            )
            runs[run[LABEL], AREA] = -1 if is_crumb else 0
    erase_runs(runs, runs[:, AREA], mask)


def _grades(case: Case, level: int, halvings: int) -> Array:
    levels, grades = (level, level + (SUSPECTED - EVEN) // 2), np.empty_like(case.verdict)
    other = case.thin_parts(*levels) if halvings else case.evidence.contrast
    grade_cells(case.verdict, levels, other, halvings, row_of_counts(grades), grades)
    return grades


def draw_mask(view: View, case: Case, plate: Plate, level: int, sensitivity: float) -> Array:
    """uint8, in the scene's position. Objects are the cells whose verdict is at least `level`."""
    scene, grid, (height, width) = case.scene, plate.grid, view.frame.picture.luma.shape
    mask, unit = np.zeros((height, width), np.uint8), grid.unit * view.gain
    bars = scene.limits.limit, unit / sensitivity, case.evidence.distance, EDGE_SHARE * unit
    evidence = RimEvidence(*bars, scene.background, fixed_point(view.gain), plate.cells, grid.unit)
    grades = _grades(case, level, grid.halvings)
    frame = view.aligned_picture(plate, grades).planes
    mark_pixels(grades, grid.halvings, evidence, frame, plate.picture.planes, mask)
    remove_crumbs(case.verdict, level, grid.halvings, room_for_runs(mask), mask)
    return mask
