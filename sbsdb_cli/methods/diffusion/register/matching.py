"""Where the tiles of one picture lie in another, nearly aligned with it."""

import math

import numpy as np

from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.compiled.lanes import (
    LANES,
    TILE,
    Vector,
    as_f32,
    as_i16,
    as_i32,
    gap,
    load,
    load_tile,
    maximum,
    minimum,
    store,
    total,
)
from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.boxes import box_mean
from sbsdb_cli.methods.diffusion.register.parameters import ALIKE, DETAIL_FLOOR, DETAIL_RADIUS, FAINT

FLAT, USUAL_DETAIL = 128, 40  # the level of no detail, and how far detail usually strays from that
FINE = 4  # steps in a level, to average small contrasts in bytes
# The columns of a table of matches: the tile's centre, its move, and the quadratic form of how well each
# direction of the move is known. Along an edge it is not known at all.
X, Y, DX, DY, XX, XY, YY, WEIGHT, COLUMNS = range(9)


@kernel
def contrast_to(luma: Array, mean: Array, out: Array) -> None:
    """The distance of two uint8 planes, into uint8 steps of 1 / FINE."""
    for i in range(0, out.size, LANES):
        store(out, i, minimum(gap(load(luma, i), load(mean, i)), (2 * FLAT - 1) // FINE) * FINE)


@kernel
def normalise(luma: Array, mean: Array, contrast: Array, out: Array) -> None:
    """Into uint8 round FLAT: `luma` less `mean`, over the `contrast` in steps of 1 / FINE."""
    for i in range(0, out.size, LANES):
        away = as_f32(as_i16(load(luma, i)) - load(mean, i)) * (USUAL_DETAIL * FINE)
        detail = away / (as_f32(load(contrast, i)) + DETAIL_FLOOR * FINE)
        store(out, i, minimum(maximum(detail + (FLAT + 0.5), 0), 2 * FLAT - 1))


def detail_of(luma: Array) -> Array:
    """Blind to exposure, flare and haze. Faint ground counts as much as an object's strong edges."""
    luma = box_mean(luma, 1)  # the finest detail is mostly noise, and its gradients are misjudged
    mean, out = box_mean(luma, DETAIL_RADIUS), np.empty_like(luma)
    contrast_to(luma, mean, out)
    normalise(luma, mean, box_mean(out, DETAIL_RADIUS), out)
    return out


@helper
def _dot(first: Vector, second: Vector) -> float:
    return float(total(as_i32(first) * as_i32(second)))


@helper
def _slope(known: Array, at: int, seen: Array, found: int, step: int) -> Vector:
    """Four times the mean gradient of the two tiles."""
    rise = as_i16(load_tile(known, at + step)) + load_tile(seen, found + step)
    return rise - load_tile(known, at - step) - load_tile(seen, found - step)


@helper
def _nearest(tile: Vector, seen: Array, x: int, y: int, reach: int) -> int:
    """The flat place of the most similar tile round (x, y)."""
    height, width = seen.shape
    best, least = y * width + x, total(gap(tile, load_tile(seen, y * width + x)))
    for top in range(max(y - reach, 1), min(y + reach + 1, height - TILE)):
        for place in range(top * width + max(x - reach, 1), top * width + min(x + reach + 1, width - TILE)):
            cost = total(gap(tile, load_tile(seen, place)))
            best, least = (place, cost) if cost < least else (best, least)
    return best


@helper
def _refine(known: Array, at: int, seen: Array, found: int, match: Array) -> None:
    """Add the part of a pixel to the move, by a step of Lucas and Kanade's method."""
    across, down = _slope(known, at, seen, found, 1), _slope(known, at, seen, found, known.shape[1])
    change = as_i16(load_tile(known, at)) - load_tile(seen, found) << 2
    xx, xy, yy = _dot(across, across), _dot(across, down), _dot(down, down)
    trace, pull_x, pull_y = xx + yy + 1, _dot(across, change), _dot(down, change)
    match[XX], match[XY], match[YY] = xx / trace, xy / trace, yy / trace
    xx, yy = xx + trace / TILE**2, yy + trace / TILE**2  # an edge alone would leave it singular
    match[DX] += (yy * pull_x - xy * pull_y) / (xx * yy - xy * xy)
    match[DY] += (xx * pull_y - xy * pull_x) / (xx * yy - xy * xy)


@kernel
def match_tiles(known: Array, seen: Array, step: int, reach: int, matches: Array) -> tuple[int, float]:
    """Seek the tiles of `known`, `step` pixels apart, within `reach` in `seen`; both are `detail_of`. Fills
    float64 (n, COLUMNS). Returns the number of matches, and the votes that all tiles would have had."""
    (height, width), count, votes, faint = known.shape, 0, 0.0, (TILE * FAINT) ** 2
    for y in range(1 + (height - TILE - 2) % step // 2, height - TILE, step):
        for x in range(1 + (width - TILE - 2) % step // 2, width - TILE, step):
            tile = load_tile(known, y * width + x)
            found = _nearest(tile, seen, x, y, reach)
            own, other = as_i16(tile) - FLAT, as_i16(load_tile(seen, found)) - FLAT
            own_energy, other_energy = _dot(own, own), _dot(other, other)
            vote = min(own_energy, other_energy) / (min(own_energy, other_energy) + faint)
            likeness = (_dot(own, other) / math.sqrt(own_energy * other_energy + 1) - ALIKE) / (1 - ALIKE)
            votes += vote
            if likeness > 0:
                match, count = matches[count], count + 1
                match[X], match[Y], match[WEIGHT] = x + (TILE - 1) / 2, y + (TILE - 1) / 2, vote * likeness
                match[DX], match[DY] = found % width - x, found // width - y
                _refine(known, y * width + x, seen, found, match)
    return count, votes


def matches_of(known: Array, seen: Array, most: int, reach: int) -> tuple[Array, float]:
    """For up to about `most` tiles."""
    step = max(math.ceil(math.sqrt(known.size / most)), TILE // 2)
    matches = np.empty((math.prod(side // step + 1 for side in known.shape), COLUMNS))
    count, votes = match_tiles(known, seen, step, reach, matches)
    return matches[:count], votes
