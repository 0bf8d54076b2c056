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
    absolute,
    as_f32,
    as_u8,
    bits,
    leading,
    load,
    lowest_bit,
    minimum,
    store,
    where,
)
from sbsdb_cli.core.shapes import Components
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


@kernel
def discount_shadows(
    cells: Array, background: Array, contrast: Array, first: int, stop: int, possible: Array, unshaded: Array
) -> None:
    """Mark what may be the background in another light, and clear its contrast if that is in these steps."""
    size = contrast.size
    for i in range(0, size, LANES):
        ratio = load(contrast, i)
        is_possible = is_shaded = ratio > 0
        if bits(is_possible):
            light = (as_f32(load(cells, i)) + 1) / (as_f32(load(background, i)) + 1)
            tint = as_f32(0)
            for at in size + i, 2 * size + i:
                dimmed = minimum(light, 1) * (as_f32(load(background, at)) - NEUTRAL)
                tint += absolute(as_f32(load(cells, at)) - NEUTRAL - dimmed)
            step = as_u8(minimum(light * STEPS, BRIGHTEST))
            is_possible &= (tint < TINT) & (step >= DEEPEST) & (step < BRIGHTEST)
            is_shaded = is_possible & (step >= first) & (step < stop)
        store(possible, i, is_possible)
        store(unshaded, i, where(is_shaded, 0, ratio))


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


def _discounted(cells: Array, background: Array, contrast: Array, steps: range) -> tuple[Array, Array]:
    possible, unshaded = np.empty(contrast.shape, bool), np.empty_like(contrast)
    discount_shadows(cells, background, contrast, steps.start, steps.stop, possible, unshaded)
    return possible, unshaded


def _dark_objects(possible: Array, cells: Array, background: Array, evidence: Evidence) -> Array | None:
    """Patches as dark as a shadow, but with nothing to cast them, a sharp outline and no texture showing."""
    parts = Components.above(evidence.contrast, ONE)
    areas = parts.areas()
    uncast = (areas >= LEAST_PATCH) & (areas - parts.sums(possible) < CASTER * areas)
    if not np.count_nonzero(uncast):
        return None
    parts = parts.only(uncast)
    comparison = Comparison.of(parts, parts.paint(uncast), cells, background)
    is_sharp = comparison.sharpness(parts.sums(evidence.distance) / areas) > SHARP
    is_object = is_sharp & (comparison.shown < OPAQUE_PATCH)
    return parts.paint(is_object) if np.count_nonzero(is_object) else None


class Shadows:
    """The steps of light in which this scene's changes have been see-through."""

    def __init__(self) -> None:
        self._pools = np.zeros((2, BRIGHTEST))
        self.steps = range(0)

    def unshaded(self, cells: Array, background: Array, evidence: Evidence) -> Array:
        """The contrast, with 0 in shadows."""
        if not self.steps:
            return evidence.contrast
        possible, unshaded = _discounted(cells, background, evidence.contrast, self.steps)
        objects = _dark_objects(possible, cells, background, evidence)
        return unshaded if objects is None else np.maximum(unshaded, evidence.contrast * objects)

    def learn(self, cells: Array, background: Array, evidence: Evidence, forgetting: float) -> None:
        possible, _ = _discounted(cells, background, evidence.contrast, self.steps)
        self._pools *= 1 - forgetting
        pool_texture(cells[0], background[0], possible, evidence.contrast, self._pools)
        shown, there = self._pools
        surplus = shown - TRANSPARENT * there
        darker, brighter = _best_reach(surplus[DEEPEST:STEPS][::-1]), _best_reach(surplus[STEPS:])
        self.steps = range(STEPS - darker, STEPS + brighter)


def _best_reach(surplus: Array) -> int:
    """How many steps from unchanged light take in the most evidence for shadow, less that against."""
    totals = np.cumsum(surplus - DOUBT)
    return int(totals.argmax()) + 1 if totals.max() > 0 else 0
