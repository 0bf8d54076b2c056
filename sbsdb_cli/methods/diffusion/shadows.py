"""Shadows, told from objects by whether the background's texture shows through.

In one cell that cannot be seen. But a scene's shadows share their depth, so the evidence is pooled over all
cells that are darkened by the same ratio. A scene without such evidence has no shadows to lose objects to.
"""

import numpy as np

from sbsdb_cli.core.compiling import f32, i32, kernel, u8, u32
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.shapes import Components
from sbsdb_cli.methods.diffusion.evidence import ONE, Evidence
from sbsdb_cli.methods.diffusion.ghosts import Comparison
from sbsdb_cli.methods.diffusion.grid import NEUTRAL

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
SHADED = 2
CELL_STEP = 2  # every second row and column is evidence enough


@kernel
def mark_shaded(cells: Array, background: Array, stretches: Array, steps: int, tint: int, out: Array) -> None:
    """Mark as 1 what may be the background in another light, and as SHADED if its bit is in `steps`."""
    for y in range(len(stretches)):
        start, stop = stretches[y, 0], stretches[y, 1]
        luma, cb, cr, row = cells[0, y, start:], cells[1, y, start:], cells[2, y, start:], out[y, start:stop]
        ground, ground_cb, ground_cr = (
            background[0, y, start:],
            background[1, y, start:],
            background[2, y, start:],
        )
        for x in range(len(row)):
            light = f32(i32(luma[x] + 1)) / f32(i32(ground[x] + 1))
            dimming = min(light, f32(1))
            blue = f32(i32(cb[x] - NEUTRAL)) - dimming * f32(i32(ground_cb[x] - NEUTRAL))
            red = f32(i32(cr[x] - NEUTRAL)) - dimming * f32(i32(ground_cr[x] - NEUTRAL))
            step = u32(i32(min(light * f32(STEPS), f32(BRIGHTEST))))
            is_possible = (
                (abs(blue) + abs(red) < f32(tint)) & (step >= u32(DEEPEST)) & (step < u32(BRIGHTEST))
            )
            row[x] = u8(u32(u32(steps) >> step) & u32(1)) + u8(1) if is_possible else u8(0)


@kernel
def pool_texture(
    luma: Array, ground: Array, candidates: Array, smooth: float, cap: float, pools: Array
) -> None:
    """For each step of light, add up the texture that shows through and the texture that there is."""
    height, width = luma.shape
    for y in range(1, height - 1, CELL_STEP):
        for x in range(1, width - 1, CELL_STEP):
            if not candidates[y, x]:
                continue
            left, right, up, down = (
                f32(luma[y, x - 1]),
                f32(luma[y, x + 1]),
                f32(luma[y - 1, x]),
                f32(luma[y + 1, x]),
            )
            g_left, g_right = f32(ground[y, x - 1]), f32(ground[y, x + 1])
            g_up, g_down = f32(ground[y - 1, x]), f32(ground[y + 1, x])
            light = (left + right + up + down + 1) / (g_left + g_right + g_up + g_down + 1)
            step = int(light * STEPS)
            across, along, g_across, g_along = right - left, down - up, g_right - g_left, g_down - g_up
            if (
                step < pools.shape[1]
                and abs(across - light * g_across) + abs(along - light * g_along) < smooth
            ):
                for seen, there in ((across / light, g_across), (along / light, g_along)):
                    capped = min(max(there, -cap), cap)
                    pools[0, step] += min(max(seen, -cap), cap) * capped
                    pools[1, step] += capped * capped


def _marks(cells: Array, background: Array, evidence: Evidence, steps: range) -> Array:
    out = np.zeros_like(cells[0])
    mark_shaded(cells, background, evidence.stretches, sum(1 << step for step in steps), TINT, out)
    return out


def _dark_objects(marks: Array, cells: Array, background: Array, evidence: Evidence) -> Array | None:
    """Patches as dark as a shadow, but with nothing to cast them, a sharp outline and no texture showing."""
    changed = evidence.contrast > ONE
    parts = Components(changed)
    areas = parts.areas()
    uncast = (areas >= LEAST_PATCH) & (parts.sums(marks == 0) < CASTER * areas)
    if not uncast.any():
        return None
    patches = parts.paint(uncast)
    parts = Components(patches)
    comparison = Comparison.of(parts, patches, cells, background)
    is_sharp = comparison.sharpness(parts.sums(evidence.distance) / parts.areas()) > SHARP
    return parts.paint(is_sharp & (comparison.shown < OPAQUE_PATCH))


class Shadows:
    """The steps of light in which this scene's changes have been see-through."""

    def __init__(self) -> None:
        self._pools = np.zeros((2, BRIGHTEST))
        self.steps = range(0)

    def shaded(self, cells: Array, background: Array, evidence: Evidence) -> Array:
        if not self.steps:
            return np.zeros(cells.shape[1:], bool)
        marks = _marks(cells, background, evidence, self.steps)
        objects = _dark_objects(marks, cells, background, evidence)
        return marks == SHADED if objects is None else (marks == SHADED) & ~objects

    def learn(self, cells: Array, background: Array, evidence: Evidence, forgetting: float) -> None:
        candidates = (_marks(cells, background, evidence, range(0)) > 0) & (evidence.contrast > ONE)
        self._pools *= 1 - forgetting
        pool_texture(cells[0], background[0], candidates.view(np.uint8), SMOOTH, GRADIENT_CAP, self._pools)
        shown, there = self._pools
        surplus = shown - TRANSPARENT * there
        darker, brighter = _best_reach(surplus[DEEPEST:STEPS][::-1]), _best_reach(surplus[STEPS:])
        self.steps = range(STEPS - darker, STEPS + brighter)


def _best_reach(surplus: Array) -> int:
    """How many steps from unchanged light take in the most evidence for shadow, less that against."""
    totals = np.cumsum(surplus - DOUBT)
    return int(totals.argmax()) + 1 if totals.max() > 0 else 0
