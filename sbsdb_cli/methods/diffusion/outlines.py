"""From objects on the grid to a mask whose outlines follow them pixel by pixel."""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.compiling import helper, kernel, variable
from sbsdb_cli.core.frames import FOREGROUND, Array, Picture
from sbsdb_cli.core.lanes import (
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
from sbsdb_cli.core.shapes import AREA, LABEL, MARGIN, ROW, START, Components
from sbsdb_cli.methods.diffusion.grid import by_pixel, fixed_point, spread
from sbsdb_cli.methods.diffusion.plate import offsets
from sbsdb_cli.methods.diffusion.scene import Snapshot
from sbsdb_cli.methods.diffusion.segmentation import (
    IN_RIM,
    OUTLINE,
    SOLID,
    THIN_PIXELS,
    Objects,
)

Planes = tuple[Array, ...]

CRUMB_CELLS = 12  # a smaller piece beside a body is a crumb
EDGE_SHARE = 0.3  # of the contrast nearby; a fainter pixel is blur or ringing, and would make a halo
LUMA, CB, CR = map(variable, range(3))
FULL_SIZE, HALF_SIZE = map(variable, range(2))  # halvings of luma and of chroma
HIGHEST_BAR = 1 << 20  # levels; beyond any difference, and within 32 bits at any sensitivity


class Standard(NamedTuple):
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
def _bars(standard: Standard, y: int, x: int) -> Vector:
    """In these cells, the difference that a pixel must pass to be foreground."""
    (height, width), distance, strongest = standard.limit.shape, standard.distance, as_u8(0)
    for near in range(max(y - 1, 0), min(y + 2, height)):
        place = near * width + x
        left = where(leading(1 if x == 0 else 0), 0, load(distance, place - 1))
        right = where(leading(width - 1 - x), load(distance, place + 1), 0)
        strongest = maximum(maximum(strongest, load(distance, place)), maximum(left, right))
    by_limit = standard.per_limit * as_f32(load(standard.limit, y * width + x))
    return as_i32(minimum(maximum(by_limit, standard.per_distance * as_f32(strongest)), HIGHEST_BAR))


@helper
def _offsets(standard: Standard, plane: int, place: int) -> Vector:
    return offsets(standard.background, standard.gain, standard.plate, standard.unit, plane, place)


@helper
def _away(frame: Array, plate: Array, y: int, x: int, halvings: int, offset: Vector) -> Vector:
    return absolute(offset + by_pixel(plate, y, x, halvings) - by_pixel(frame, y, x, halvings))


@kernel
def mark_pixels(
    grades: Array, halvings: int, standard: Standard, frame: Planes, plate: Planes, mask: Array
) -> None:
    """Mark solid cells, and the pixels of the rim whose |ΔY| + |ΔCb| + |ΔCr| passes the cell's bar."""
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
            bars, luma = (
                spread(_bars(standard, top >> halvings, x >> halvings), halvings),
                spread(_offsets(standard, LUMA, place), halvings),
            )
            blue, red = (
                spread(_offsets(standard, CB, place), halvings),
                spread(_offsets(standard, CR, place), halvings),
            )
            room = bars
            for y in rows:
                if len(frame) > 1 and (y == top or y % 2 == 0):  # two rows share their chroma
                    room = bars - _away(frame[-1], plate[-1], y, x, HALF_SIZE, red)
                    room -= _away(frame[len(frame) // 2], plate[len(frame) // 2], y, x, HALF_SIZE, blue)
                passes = _away(frame[0], plate[0], y, x, FULL_SIZE, luma) > room
                store(mask[y], x, where(is_rim & passes, FOREGROUND, marks))


@kernel
def find_crumbs(runs: Array, stride: int, halvings: int, beside_a_body: Array, out: Array) -> None:
    """Judging pixel by pixel leaves specks beside an object, each of which would count as another."""
    for run in runs:
        area, y = runs[run[LABEL], AREA], run[ROW]
        is_beside = beside_a_body[y >> halvings, run[START] - y * stride >> halvings] > 0
        out[run[LABEL]] = (area < THIN_PIXELS) | (is_beside & (area < CRUMB_CELLS << 2 * halvings))


def _remove_crumbs(mask: Array, objects: Objects, halvings: int) -> None:
    part = mask[objects.rows.start << halvings : objects.rows.stop << halvings]
    pieces = Components(part)
    crumbs = np.empty(pieces.count, bool)
    find_crumbs(pieces.table, mask.shape[1] + MARGIN, halvings, objects.beside_a_body[objects.rows], crumbs)
    if np.count_nonzero(crumbs):
        pieces.erase(crumbs, part)


def draw_mask(
    picture: Picture, gain: float, objects: Objects, distance: Array, scene: Snapshot, sensitivity: float
) -> Array:
    """`picture` is aligned with the scene, and in `gain` times its light."""
    grid, plate, mask = scene.plate.grid, scene.plate, np.zeros(picture.luma.shape, np.uint8)
    unit = grid.unit * gain
    bars = scene.limit, OUTLINE * unit / sensitivity, distance, EDGE_SHARE * unit
    standard = Standard(*bars, scene.background, fixed_point(gain), plate.cells, grid.unit)
    mark_pixels(objects.grades, grid.halvings, standard, picture.planes, plate.picture.planes, mask)
    _remove_crumbs(mask, objects, grid.halvings)
    return mask
