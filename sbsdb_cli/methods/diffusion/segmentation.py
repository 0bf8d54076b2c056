"""From evidence in each cell to objects on the grid."""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.boxes import box_filter, column_sums
from sbsdb_cli.core.compiling import kernel, variable
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.lanes import (
    LANES,
    TILE,
    as_u8,
    as_u16,
    bits,
    leading,
    load,
    maximum,
    minimum,
    store,
    where,
)
from sbsdb_cli.core.shapes import Rule, clear, run_table, select
from sbsdb_cli.methods.diffusion.evidence import ONE
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.tiles import mark_empty_tiles


def _level(ratio: float) -> int:
    """Of a ratio to a cell's limit."""
    return round(ratio * ONE)


def _area(radius: int) -> int:
    return (2 * radius + 1) ** 2


# The caps make a score need many cells, however strong one may be.
CONTRAST_CAP, TEXTURE_CAP = _level(1.45), _level(0.95)
WEIGHT_BITS = 8  # fixed point
TEXTURE_WEIGHT = round(0.85 * (1 << WEIGHT_BITS))
BODY_LOW, BODY_HIGH = _level(0.52), _level(1.3)  # a body is above the first, and its core above the second
CORE_CELLS = 20
SCORE_RADIUS = variable(2)
HOLE_CONTRAST = 0.6 * ONE  # a hole that is more like the background is the scene, seen through a gap
UNCHANGED = _level(0.3)  # a cell at a body's edge is dropped if it is below this,
BLEED = 3  # or below the mean around it divided by this: codecs smear a strong colour
INNER_RADIUS = SCORE_RADIUS + 1  # a cell so far inside a body is not at its edge
MAJORITY_RADIUS = variable(4)  # wide enough to remove the two edges of a long shadow
MAJORITY = variable(int(0.54 * _area(MAJORITY_RADIUS)))
EMPTY = variable(0)
RIM = variable(2)  # cells inside a body's outline that are still judged pixel by pixel
RIM_COVER = int(0.45 * _area(RIM))
INNER_AREA, RIM_AREA = _area(INNER_RADIUS), _area(RIM)

# Small things and limbs are too thin to survive smoothing, so they must stand out in single cells.
THIN_LOW, THIN_HIGH = _level(1.6), _level(3.0)
THIN_PIXELS = 6

OUTLINE = 1.6  # the ratio that a cell or a pixel of the rim must reach
OUTLINE_LEVEL = _level(OUTLINE)
BODY_CELLS = 60  # pieces of the mask beside so many found cells may be crumbs
REACH = SCORE_RADIUS + MAJORITY_RADIUS + RIM  # rows beyond a change that can become part of an object

BODIES = Rule(lowest=BODY_LOW + 1, floor=BODY_HIGH, least_score=float(CORE_CELLS))
HOLES = Rule(lowest=0, highest=0, diagonal=False, cap=CONTRAST_CAP, least_mean=HOLE_CONTRAST, enclosed=True)
# With a margin, since a cell that is only partly covered stands out less.
THIN_THINGS = Rule(lowest=THIN_LOW + 1, floor=THIN_HIGH, grown=1)

# The grades of cells, from 0 for plain background. Each is also all that a lower one is, but for the rim.
HIDDEN = 1  # the scene cannot be learnt there
IN_RIM = 2  # to be judged pixel by pixel
FOUND = 3  # foreground, as far as cells can tell
SOLID = 4  # foreground, whatever its pixels look like
ROUND_A_BODY = Rule(lowest=HIDDEN, floor=FOUND - 1, least_score=float(BODY_CELLS))

SCORE, BODY, COVER, THIN, FIRST_SPARE, SECOND_SPARE, WORKING_PLANES = range(7)


class Ratios(NamedTuple):
    """Each cell's distance from the background as a ratio to its limit, in units of 1 / ONE."""

    changed: Array  # in colour
    broad: Array  # the same without shadows, to find bodies in
    fine: Array  # and to find thin things in
    texture: Array


class Objects(NamedTuple):
    grades: Array
    beside_a_body: Array  # within `rows`
    visible_tiles: Array  # where nothing is hidden
    rows: slice  # beyond them, nothing is hidden

    @classmethod
    def none(cls, shape: tuple[int, ...]) -> "Objects":
        tiles = np.ones([side // TILE for side in shape], bool)
        nothing = np.zeros(shape, np.uint8)
        return cls(nothing, nothing, tiles, slice(0, 0))

    @property
    def found(self) -> Array:
        return self.grades >= FOUND

    @property
    def hidden(self) -> Array:
        return self.grades >= HIDDEN


class Room(NamedTuple):
    """What the kernels work in."""

    planes: Array
    table: Array
    for_means: Array
    for_counts: Array


@kernel
def changed_rows(changed: Array) -> tuple[int, int]:
    """The first row with a cell beyond its limit, and the one after the last."""
    height, width = changed.shape
    first, stop = height, 0
    for y in range(height):
        seen = 0
        for x in range(0, width, LANES):
            seen |= bits((load(changed, y * width + x) > ONE) & leading(width - x))
        if seen:
            first, stop = min(first, y), y + 1
    return first, stop


@kernel
def combine(contrast: Array, texture: Array, out: Array) -> None:
    """The capped contrast plus the weighted, capped texture."""
    for i in range(0, out.size, LANES):
        weighted = as_u16(minimum(load(texture, i), TEXTURE_CAP)) * TEXTURE_WEIGHT >> WEIGHT_BITS
        store(out, i, minimum(load(contrast, i), CONTRAST_CAP) + weighted)


@kernel
def trim(score: Array, changed: Array, changed_around: Array, body_around: Array, bodies: Array) -> None:
    """Smoothing spreads a strong object over cells that did not change, and closes the gaps between limbs."""
    for i in range(0, bodies.size, LANES):
        own, is_body = maximum(load(score, i), load(changed, i)), load(bodies, i)
        around, inner = load(changed_around, i), load(body_around, i)
        stands_out = (own > UNCHANGED) & (as_u16(own) * BLEED > around)
        store(bodies, i, is_body & (stands_out | (inner == INNER_AREA)))


@kernel
def cover_bodies(ratios: Ratios, top: int, end: int, room: Room) -> tuple[int, int]:
    """Find bodies in these rows, and count their cells round each cell. Returns the rows counted."""
    planes = room.planes
    score, smooth, bodies = planes[SCORE, top:end], planes[FIRST_SPARE, top:end], planes[BODY, top:end]
    combine(ratios.broad[top:end], ratios.texture[top:end], score)
    box_filter(score, SCORE_RADIUS, None, room.for_means, smooth)
    clear(bodies)
    first, stop = select(smooth, smooth, BODIES, room.table, bodies)
    if not stop:
        return len(ratios.broad), 0
    top, end = max(top + first - REACH, top), min(top + stop + REACH, end)
    bodies, changed = planes[BODY, top:end], ratios.changed[top:end]
    one, other = planes[FIRST_SPARE, top:end], planes[SECOND_SPARE, top:end]
    select(bodies, changed, HOLES, room.table, bodies)
    box_filter(changed, MAJORITY_RADIUS, None, room.for_means, one)
    box_filter(bodies, INNER_RADIUS, EMPTY, room.for_counts, other)
    trim(planes[SCORE, top:end], changed, one, other, bodies)
    box_filter(bodies, MAJORITY_RADIUS, EMPTY, room.for_counts, one)
    box_filter(one, RIM, MAJORITY, room.for_counts, planes[COVER, top:end])
    return top, end


@kernel
def grade(cover: Array, thin: Array, changed: Array, out: Array) -> None:
    for i in range(0, out.size, LANES):
        covered, is_thin, ratio = load(cover, i), load(thin, i), load(changed, i)
        in_rim = where(ratio > OUTLINE_LEVEL, as_u8(FOUND), IN_RIM)
        grades = where((covered > RIM_COVER) | (is_thin > 0), in_rim, minimum(covered, HIDDEN))
        store(out, i, where(covered == RIM_AREA, SOLID, grades))


@kernel
def segment(
    ratios: Ratios, thin_things: Rule, room: Room, grades: Array, beside: Array, visible_tiles: Array
) -> tuple[int, int]:
    """Fill the fields of `Objects`, and return its rows."""
    height, cover, thin = len(grades), room.planes[COVER], room.planes[THIN]
    clear(grades)
    top, end = changed_rows(ratios.changed)
    if end:
        clear(room.planes[COVER : THIN + 1])
        top, end = max(top - REACH, 0), min(end + REACH, height)
        first, stop = select(
            ratios.fine[top:end], ratios.fine[top:end], thin_things, room.table, thin[top:end]
        )
        first, stop = (
            (top + first - thin_things.grown, top + stop + thin_things.grown) if stop else (height, 0)
        )
        top, end = cover_bodies(ratios, top, end, room)
        top, end = max(min(top, first), 0), min(max(end, stop), height)
        grade(cover[top:end], thin[top:end], ratios.changed[top:end], grades[top:end])
        clear(beside[top:end])
        select(grades[top:end], grades[top:end], ROUND_A_BODY, room.table, beside[top:end])
    mark_empty_tiles(grades, visible_tiles)
    return min(top, end), end


class Segmenter:
    def __init__(self, grid: Grid) -> None:
        self._grid, self._thin_things = grid, THIN_THINGS._replace(least_score=THIN_PIXELS / grid.cell**2)
        columns = (column_sums(grid.shape[1], kind) for kind in (np.uint16, np.uint8))
        self._room = Room(np.empty((WORKING_PLANES, *grid.shape), np.uint8), run_table(grid.shape), *columns)

    def objects(self, ratios: Ratios) -> Objects:
        shape = self._grid.shape
        fields = np.empty(shape, np.uint8), np.empty(shape, np.uint8), np.empty_like(self._grid.clear_tiles)
        return Objects(*fields, slice(*segment(ratios, self._thin_things, self._room, *fields)))
