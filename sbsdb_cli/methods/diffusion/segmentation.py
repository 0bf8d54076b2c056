"""From evidence in each cell to objects on the grid."""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.compiling import U8_MAX, kernel, u8, u16
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.shapes import box_mean, dilated, filled, seeded
from sbsdb_cli.methods.diffusion.evidence import ONE

# Ratios to a cell's limit. The caps make a score need many cells, however strong one may be.
CONTRAST_CAP = 1.45
TEXTURE_CAP = 0.95
TEXTURE_WEIGHT = 0.85
BODY_LOW, BODY_HIGH = 0.52, 1.3  # a body is above the low score throughout, and above the high in its core
CORE_CELLS = 20
SCORE_RADIUS = 2
HOLE_CONTRAST = 0.6  # a hole that is more like the background than this is the scene, seen through a gap
UNCHANGED = 0.3  # a cell at a body's edge is dropped if it is below this ratio,
BLEED = 3  # or below the mean around it divided by this: codecs smear a strong colour
MAJORITY_RADIUS = 4  # wide enough to remove the two edges of a long shadow
MAJORITY = 0.53
RIM = 2  # cells inside a body's outline that are still judged pixel by pixel
RIM_COVER = 0.45

# Small things and limbs are too thin to survive smoothing, so they must stand out in single cells.
THIN_LOW, THIN_HIGH = 1.6, 3.0
THIN_PIXELS = 6

OUTLINE = 1.6  # the ratio that a cell or a pixel of the rim must reach
WEIGHT_BITS = 8
REACH = SCORE_RADIUS + MAJORITY_RADIUS + RIM  # rows beyond a change that can become part of an object


class Ratios(NamedTuple):
    """Each cell's distance from the background as a ratio to its limit, in units of 1 / ONE."""

    changed: Array  # in colour
    broad: Array  # the same without shadows, to find bodies in
    fine: Array  # and to find thin things in
    texture: Array


class Objects(NamedTuple):
    """Boolean planes on the grid, each within the next."""

    solid: Array  # foreground, whatever its pixels look like
    found: Array  # foreground, as far as cells can tell
    doubtful: Array  # to be judged pixel by pixel, unless solid
    hidden: Array  # where the scene cannot be learnt

    @classmethod
    def none(cls, shape: tuple[int, ...]) -> "Objects":
        return cls(*np.zeros((len(cls._fields), *shape), bool))


@kernel
def combine(
    contrast: Array, texture: Array, contrast_cap: int, texture_cap: int, weight: int, out: Array
) -> None:
    """Flat arrays. The capped contrast plus the weighted, capped texture."""
    for i in range(len(out)):
        weighted = u8(u16(min(texture[i], u8(texture_cap)) * u16(weight)) >> WEIGHT_BITS)
        out[i] = u8(min(contrast[i], u8(contrast_cap)) + weighted)


def _level(ratio: float) -> int:
    return round(ratio * ONE)


def _bodies(contrast: Array, texture: Array, changed: Array) -> Array:
    """How much of each cell's surroundings a body covers, from 0 to 255. `changed` includes shadows."""
    score = np.empty_like(contrast)
    weight = round(TEXTURE_WEIGHT * (1 << WEIGHT_BITS))
    combine(
        contrast.ravel(), texture.ravel(), _level(CONTRAST_CAP), _level(TEXTURE_CAP), weight, score.ravel()
    )
    smooth = box_mean(score, SCORE_RADIUS)
    core = smooth > _level(BODY_HIGH)
    if np.count_nonzero(core) < CORE_CELLS:
        return np.zeros_like(score)
    bodies = seeded(smooth > _level(BODY_LOW), core, CORE_CELLS)
    bodies = filled(bodies, np.minimum(changed, _level(CONTRAST_CAP)), HOLE_CONTRAST * ONE)
    # The smoothing spreads a strong object over cells that did not change, and closes the gaps between limbs.
    bodies &= (
        np.maximum(score, changed)
        > np.maximum(box_mean(changed, MAJORITY_RADIUS) // BLEED, _level(UNCHANGED))
    ) | (box_mean(bodies, SCORE_RADIUS + 1) == U8_MAX)
    return box_mean(box_mean(bodies, MAJORITY_RADIUS) > int(MAJORITY * U8_MAX), RIM)


def _thin_things(contrast: Array, cell: int) -> Array:
    """With a margin of one cell, since a cell that is only partly covered stands out less."""
    seeds = contrast > _level(THIN_HIGH)
    if not seeds.any():
        return seeds
    return dilated(seeded(contrast > _level(THIN_LOW), seeds, THIN_PIXELS / cell**2), 1)


def find_objects(ratios: Ratios, cell: int) -> Objects:
    """`cell` is the side of a cell in pixels."""
    objects = Objects.none(ratios.changed.shape)
    active = np.flatnonzero(ratios.changed.max(axis=1) > ONE)
    if not active.size:
        return objects
    rows = slice(max(active[0] - REACH, 0), active[-1] + 1 + REACH)
    changed = ratios.changed[rows]
    cover = _bodies(ratios.broad[rows], ratios.texture[rows], changed)
    thin = _thin_things(ratios.fine[rows], cell)
    solid, found, doubtful, hidden = (plane[rows] for plane in objects)
    np.equal(cover, U8_MAX, out=solid)
    np.logical_or(cover > int(RIM_COVER * U8_MAX), thin, out=doubtful)
    np.logical_or(doubtful & (changed > _level(OUTLINE)), solid, out=found)
    np.logical_or(cover > 0, thin, out=hidden)
    return objects
