"""Shadows, told from objects by whether the background's texture shows through.

In one cell that cannot be seen. But a scene's shadows share their depth, so the evidence is pooled over all
cells that are darkened by the same ratio. A scene without such evidence has no shadows to lose objects to.
"""

import numpy as np

from sbsdb_cli.core.colour import NEUTRAL
from sbsdb_cli.core.compiling import f32, helper, kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.lanes import (
    LANES,
    Vector,
    absolute,
    as_i16,
    as_u8,
    as_u16,
    bits,
    capped_sum,
    gap,
    leading,
    load,
    lowest_bit,
    minimum,
    store,
    where,
)
from sbsdb_cli.core.shapes import Components, Rule, clear, run_table, select
from sbsdb_cli.methods.diffusion.evidence import ONE, Evidence
from sbsdb_cli.methods.diffusion.ghosts import Comparison

STEPS = 20  # ratios of frame to background are pooled in steps of 1 / STEPS
DEEPEST, BRIGHTEST = 6, 26  # steps; outside these, too little texture is left to judge by
TINT = 11  # levels of chroma by which a shadow may differ from the dimmed background
SMOOTH = 30.0  # levels of new gradient; more is an outline, which says nothing of what lies inside
GRADIENT_CAP = 6.0  # levels; so that a few strong edges do not decide for all
TRANSPARENT = 0.22  # the share of texture that must show through; compression wipes out much of it
LEAST_PATCH = 40  # cells
CASTER = 0.1  # of a patch; if less of it is unlike any shadow, nothing casts it
SHARP = 0.5  # of a patch's contrast, as a step across its outline
OPAQUE_PATCH = 0.2  # the share of the background's gradients, which a shadow dims as well
DOUBT = 300.0  # squared levels of texture that count as not seen
CELL_STEP = 2  # every second row and column is evidence enough
STEPPED_LANES = sum(1 << lane for lane in range(0, LANES, CELL_STEP))
UNCAST = Rule(lowest=ONE + 1, least_mean=1 - CASTER, least_area=LEAST_PATCH)


@helper
def _tint(chroma: Vector, ground: Vector, seen: Vector, known: Vector) -> Vector:
    """|chroma - the dimmed ground's| × known. Where that could wrap round, it is far beyond any shadow's."""
    away = (as_i16(chroma) - NEUTRAL) * known - (as_i16(ground) - NEUTRAL) * minimum(seen, known)
    return where(gap(chroma, ground) < NEUTRAL, as_u16(absolute(away)), as_u16(known) * TINT)


@kernel
def discount_shadows(
    cells: Array, background: Array, contrast: Array, first: int, stop: int, possible: Array, unshaded: Array
) -> None:
    """Mark what may be the background in another light, and clear its contrast if that is in these steps.

    The light is seen / known. Both sides of each test are multiplied by `known`, to stay within 16 bits.
    """
    size = contrast.size
    for i in range(0, size, LANES):
        ratio, marks = load(contrast, i), as_u8(0)
        if bits(ratio > 0):
            seen, known = as_i16(load(cells, i)) + 1, as_i16(load(background, i)) + 1
            blue = _tint(load(cells, size + i), load(background, size + i), seen, known)
            red = _tint(load(cells, 2 * size + i), load(background, 2 * size + i), seen, known)
            step, is_dimmed = seen * STEPS, capped_sum(blue, red) < as_u16(known) * TINT
            is_possible = is_dimmed & (step >= known * DEEPEST) & (step < known * BRIGHTEST)
            marks = where(is_possible, minimum(ratio, 1), 0)
            ratio = where(is_possible & (step >= known * first) & (step < known * stop), 0, ratio)
        store(possible, i, marks)
        store(unshaded, i, ratio)


@helper
def _pool_cell(luma: Array, ground: Array, y: int, x: int, pools: Array) -> None:
    left, right, up, down = f32(luma[y, x - 1]), f32(luma[y, x + 1]), f32(luma[y - 1, x]), f32(luma[y + 1, x])
    g_left, g_right = f32(ground[y, x - 1]), f32(ground[y, x + 1])
    g_up, g_down = f32(ground[y - 1, x]), f32(ground[y + 1, x])
    light = (left + right + up + down + 1) / (g_left + g_right + g_up + g_down + 1)
    step = int(light * STEPS)
    across, along, g_across, g_along = right - left, down - up, g_right - g_left, g_down - g_up
    if step < pools.shape[1] and abs(across - light * g_across) + abs(along - light * g_along) < SMOOTH:
        for seen, there in ((across / light, g_across), (along / light, g_along)):
            capped = min(max(there, -GRADIENT_CAP), GRADIENT_CAP)
            pools[0, step] += min(max(seen, -GRADIENT_CAP), GRADIENT_CAP) * capped
            pools[1, step] += capped * capped


@kernel
def pool_texture(luma: Array, ground: Array, possible: Array, contrast: Array, pools: Array) -> None:
    """For each step of light, add up the texture that shows through and the texture that there is."""
    height, width = luma.shape
    for y in range(1, height - 1, CELL_STEP):
        for x in range(1, width - 1, LANES):
            counts = (load(possible, y * width + x) > 0) & (load(contrast, y * width + x) > ONE)
            candidates = bits(counts & leading(width - 1 - x)) & STEPPED_LANES
            while candidates:
                _pool_cell(luma, ground, y, x + lowest_bit(candidates), pools)
                candidates &= candidates - 1


@kernel
def unshade(
    cells: Array, background: Array, contrast: Array, first: int, stop: int, table: Array, planes: Array
) -> bool:
    """Fill three planes: possible shadow, the contrast without shadows, and the patches of possible shadow
    that nothing casts. Returns whether there is any such patch."""
    possible, unshaded, uncast = planes[0], planes[1], planes[2]
    discount_shadows(cells, background, contrast, first, stop, possible, unshaded)
    clear(uncast)
    return select(contrast, possible, UNCAST, table, uncast)[1] > 0


def _dark_objects(patches: Array, cells: Array, background: Array, evidence: Evidence) -> Array | None:
    """The patches that have a sharp outline and no texture showing."""
    parts = Components(patches)
    comparison = Comparison.of(parts, patches, cells, background)
    is_sharp = comparison.sharpness(parts.sums(evidence.distance) / parts.areas()) > SHARP
    is_object = is_sharp & (comparison.shown < OPAQUE_PATCH)
    return parts.paint(is_object) if np.count_nonzero(is_object) else None


class Shadows:
    """The steps of light in which this scene's changes have been see-through."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._pools = np.zeros((2, BRIGHTEST))
        self.steps = range(0)
        self._table, self._planes = run_table(shape), np.empty((3, *shape), np.uint8)
        self._possible, self._unshaded, self._uncast = self._planes

    def unshaded(self, cells: Array, background: Array, evidence: Evidence) -> Array:
        """The contrast, with 0 in shadows. It lasts until the next call."""
        if not self.steps:
            return evidence.contrast
        if unshade(
            cells, background, evidence.contrast, self.steps.start, self.steps.stop, self._table, self._planes
        ):
            objects = _dark_objects(self._uncast, cells, background, evidence)
            if objects is not None:
                return np.maximum(self._unshaded, evidence.contrast * objects)
        return self._unshaded

    def learn(self, cells: Array, background: Array, evidence: Evidence, forgetting: float) -> None:
        discount_shadows(cells, background, evidence.contrast, 0, 0, self._possible, self._unshaded)
        self._pools *= 1 - forgetting
        pool_texture(cells[0], background[0], self._possible, evidence.contrast, self._pools)
        shown, there = self._pools
        surplus = shown - TRANSPARENT * there
        darker, brighter = _best_reach(surplus[DEEPEST:STEPS][::-1]), _best_reach(surplus[STEPS:])
        self.steps = range(STEPS - darker, STEPS + brighter)


def _best_reach(surplus: Array) -> int:
    """How many steps from unchanged light take in the most evidence for shadow, less that against."""
    totals = (surplus - DOUBT).cumsum()
    best = int(totals.argmax())
    return best + 1 if totals[best] > 0 else 0
