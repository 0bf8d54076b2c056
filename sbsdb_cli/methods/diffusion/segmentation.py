"""From evidence in each cell to objects on the grid."""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.compiling import kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.lanes import LANES, as_u16, bits, leading, load, maximum, minimum, store
from sbsdb_cli.core.separation import lazy
from sbsdb_cli.core.shapes import Components, box_count, box_mean, fill_holes
from sbsdb_cli.methods.diffusion.evidence import ONE
from sbsdb_cli.methods.diffusion.tiles import tile_means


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
SCORE_RADIUS = 2
HOLE_CONTRAST = 0.6 * ONE  # a hole that is more like the background is the scene, seen through a gap
UNCHANGED = _level(0.3)  # a cell at a body's edge is dropped if it is below this,
BLEED = 3  # or below the mean around it divided by this: codecs smear a strong colour
INNER_RADIUS = SCORE_RADIUS + 1  # a cell so far inside a body is not at its edge
MAJORITY_RADIUS = 4  # wide enough to remove the two edges of a long shadow
MAJORITY = int(0.54 * _area(MAJORITY_RADIUS))
RIM = 2  # cells inside a body's outline that are still judged pixel by pixel
RIM_COVER = int(0.45 * _area(RIM))
INNER_AREA, RIM_AREA = _area(INNER_RADIUS), _area(RIM)

# Small things and limbs are too thin to survive smoothing, so they must stand out in single cells.
THIN_LOW, THIN_HIGH = _level(1.6), _level(3.0)
THIN_PIXELS = 6

OUTLINE = 1.6  # the ratio that a cell or a pixel of the rim must reach
OUTLINE_LEVEL = _level(OUTLINE)
REACH = SCORE_RADIUS + MAJORITY_RADIUS + RIM  # rows beyond a change that can become part of an object


class Ratios(NamedTuple):
    """Each cell's distance from the background as a ratio to its limit, in units of 1 / ONE."""

    changed: Array  # in colour
    broad: Array  # the same without shadows, to find bodies in
    fine: Array  # and to find thin things in
    texture: Array


class Objects:
    """Boolean planes on the grid, marked within `rows` only."""

    def __init__(self, shape: tuple[int, ...], rows: slice = slice(0, 0)) -> None:
        self.rows, planes = rows, np.zeros((4, *shape), bool)
        self.solid = planes[0]  # foreground, whatever its pixels look like
        self.rim = planes[1]  # to be judged pixel by pixel
        self.found = planes[2]  # foreground, as far as cells can tell
        self.hidden = planes[3]  # where the scene cannot be learnt; it holds the others

    @lazy
    def visible_tiles(self) -> Array:
        return tile_means(self.hidden) == 0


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
        own = maximum(load(score, i), load(changed, i))
        stands_out = (own > UNCHANGED) & (as_u16(own) * BLEED > load(changed_around, i))
        store(bodies, i, load(bodies, i) & (stands_out | (load(body_around, i) == INNER_AREA)))


@kernel
def classify(
    cover: Array, thin: Array, changed: Array, solid: Array, rim: Array, found: Array, hidden: Array
) -> None:
    """From how many cells around are a body's, and how many a thin thing's."""
    for i in range(0, cover.size, LANES):
        covered, is_thin = load(cover, i), load(thin, i) > 0
        is_solid = covered == RIM_AREA
        is_rim = ((covered > RIM_COVER) | is_thin) & (covered < RIM_AREA)
        store(solid, i, is_solid)
        store(rim, i, is_rim)
        store(found, i, is_solid | (is_rim & (load(changed, i) > OUTLINE_LEVEL)))
        store(hidden, i, (covered > 0) | is_thin)


def _seeded(ratios: Array, low: int, high: int, least: float) -> Array | None:
    """The patches above `low` that hold so many cells above `high`, if there are any."""
    patches = Components.above(ratios, low)
    chosen = patches.counts(ratios, high) >= least
    return patches.paint(chosen) if np.count_nonzero(chosen) else None


def _bodies(contrast: Array, texture: Array, changed: Array) -> Array:
    """How many cells within RIM of each cell a body covers. `changed` includes shadows."""
    score = np.empty_like(contrast)
    combine(contrast, texture, score)
    bodies = _seeded(box_mean(score, SCORE_RADIUS), BODY_LOW, BODY_HIGH, CORE_CELLS)
    if bodies is None:
        return np.zeros(score.shape, np.uint8)
    fill_holes(bodies, changed, CONTRAST_CAP, HOLE_CONTRAST)
    trim(score, changed, box_mean(changed, MAJORITY_RADIUS), box_count(bodies, INNER_RADIUS), bodies)
    return box_count(box_count(bodies, MAJORITY_RADIUS), RIM, above=MAJORITY)


def _thin_things(contrast: Array, cell: int) -> Array:
    """Above 0 with a margin of one cell, since a cell that is only partly covered stands out less."""
    things = _seeded(contrast, THIN_LOW, THIN_HIGH, THIN_PIXELS / cell**2)
    return np.zeros(contrast.shape, np.uint8) if things is None else box_count(things, 1)


def find_objects(ratios: Ratios, cell: int) -> Objects:
    """`cell` is the side of a cell in pixels."""
    first, stop = changed_rows(ratios.changed)
    if not stop:
        return Objects(ratios.changed.shape)
    rows = slice(max(first - REACH, 0), stop + REACH)
    objects, changed = Objects(ratios.changed.shape, rows), ratios.changed[rows]
    cover = _bodies(ratios.broad[rows], ratios.texture[rows], changed)
    thin = _thin_things(ratios.fine[rows], cell)
    classify(
        cover,
        thin,
        changed,
        objects.solid[rows],
        objects.rim[rows],
        objects.found[rows],
        objects.hidden[rows],
    )
    return objects
