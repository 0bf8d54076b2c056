"""How deep this scene's shadows are, by whether the background's texture shows through a change of light.

In one place that can hardly be seen. But a scene's shadows share their depth, so the evidence is pooled over
all cells that are darkened by the same ratio. The judge is told which cells have such a ratio.
"""

import numpy as np

from sbsdb_cli.compiled.kernels import f32, helper, kernel
from sbsdb_cli.compiled.lanes import LANES, bits, capped_sum, gap, leading, load, lowest_bit
from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.measure.evidence import ONE
from sbsdb_cli.methods.diffusion.parameters import (
    DEEPEST_SHADOW,
    GRADIENT_CAP,
    OUTLINE,
    SHADOW_DOUBT,
    SHADOW_TINT,
    TRANSPARENT,
)

STEPS = 20  # ratios of frame to background are pooled in steps of 1 / STEPS
EVERY_SECOND_LANE = sum(1 << lane for lane in range(0, LANES, 2))


@helper
def _pool_cell(luma: Array, ground: Array, y: int, x: int, pools: Array) -> None:
    left, right, up, down = f32(luma[y, x - 1]), f32(luma[y, x + 1]), f32(luma[y - 1, x]), f32(luma[y + 1, x])
    g_left, g_right = f32(ground[y, x - 1]), f32(ground[y, x + 1])
    g_up, g_down = f32(ground[y - 1, x]), f32(ground[y + 1, x])
    light = (left + right + up + down + 1) / (g_left + g_right + g_up + g_down + 1)
    step = int(light * STEPS)
    across, along, g_across, g_along = right - left, down - up, g_right - g_left, g_down - g_up
    if step < STEPS and abs(across - light * g_across) + abs(along - light * g_along) < OUTLINE:
        for seen, there in ((across / light, g_across), (along / light, g_along)):
            capped = min(max(there, -GRADIENT_CAP), GRADIENT_CAP)
            pools[0, step] += min(max(seen, -GRADIENT_CAP), GRADIENT_CAP) * capped
            pools[1, step] += capped * capped


@kernel
def pool_texture(cells: Array, background: Array, contrast: Array, pools: Array) -> None:
    """For each step of light, add to float64 (2, STEPS) the texture that shows through and the texture that
    there is, in squared levels. The pictures are uint8 (3, rows, columns). Every second row and column of
    the changed, darker and untinted cells is evidence enough."""
    (height, width), size = contrast.shape, contrast.size
    for y in range(1, height - 1, 2):
        for x in range(1, width - 1, LANES):
            at = y * width + x
            blue = gap(load(cells, size + at), load(background, size + at))
            red = gap(load(cells, 2 * size + at), load(background, 2 * size + at))
            seen, known, ratio = load(cells, at), load(background, at), load(contrast, at)
            counts = (
                (ratio > ONE)
                & (seen < known)
                & (capped_sum(blue, red) < SHADOW_TINT)
                & leading(width - 1 - x)
            )
            candidates = bits(counts) & EVERY_SECOND_LANE
            while candidates:
                _pool_cell(cells[0], background[0], y, x + lowest_bit(candidates), pools)
                candidates &= candidates - 1


class Shadows:
    def __init__(self) -> None:
        self._pools = np.zeros((2, STEPS))
        self.deepest = STEPS  # of the steps that have been see-through; STEPS is unchanged light

    def learn(self, cells: Array, background: Array, contrast: Array, forgetting: float) -> None:
        self._pools *= 1 - forgetting
        pool_texture(cells, background, contrast, self._pools)
        shown, there = self._pools[:, : round(DEEPEST_SHADOW * STEPS) - 1 : -1]
        totals = (shown - TRANSPARENT * there - SHADOW_DOUBT).cumsum()  # for shadow, less against
        self.deepest = STEPS - (int(totals.argmax()) + 1 if totals.max() > 0 else 0)
