"""Learn: take into the scene what the judge does not suspect of being an object. The only serial step."""

import numpy as np

from sbsdb_cli.compiled.kernels import f32, kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.judge.case import Case
from sbsdb_cli.methods.diffusion.model.plate import WHOLE
from sbsdb_cli.methods.diffusion.model.scene import Scene
from sbsdb_cli.methods.diffusion.parameters import LEARNING_RATE, SHADOW_SECONDS
from sbsdb_cli.methods.diffusion.register.window import View, Window
from sbsdb_cli.methods.diffusion.tiles import repeated


@kernel
def count_rest(hidden: Array, still: Array, elapsed: float, enough: float, seconds: Array) -> bool:
    """Add `elapsed` to the float32 `seconds` of hidden, still cells, and reset the cells that are not
    hidden. Flat arrays. Returns whether any has rested for `enough` seconds."""
    is_due = False
    for i in range(len(seconds)):
        seconds[i] = (seconds[i] + f32(still[i]) * f32(elapsed)) * f32(hidden[i])
        is_due |= seconds[i] >= enough
    return is_due


def learn_noise(scene: Scene, case: Case, hidden: Array) -> None:
    scene.tolerance.learn(case.evidence.distance, hidden, LEARNING_RATE, scene.background[0])


def learn_shadows(scene: Scene, case: Case, elapsed: float) -> None:
    forgetting = min(elapsed / SHADOW_SECONDS, LEARNING_RATE)
    scene.shadows.learn(case.cells, scene.background, case.evidence.contrast, forgetting)


def absorb_resting(scene: Scene, window: Window, hidden: Array, elapsed: float, patience: float) -> None:
    """Make background of what has been still for `patience` seconds. Passers-by only pause its clock."""
    still = repeated(window.still_tiles(scene))
    if count_rest(hidden.ravel(), still.ravel(), elapsed, patience, scene.rest_seconds.ravel()):
        from scipy import ndimage  # slow to import, and most runs never get here

        (parts, _), view = ndimage.label(hidden & still), window.views[0]
        votes = np.bincount(parts.ravel(), np.where(scene.rest_seconds >= patience, 1, -1).ravel())
        overdue = (votes > 0)[parts] & (parts > 0)
        if overdue.any():
            background = np.where(overdue, view.cells, scene.background)
            scene.adopt(view.aligned_picture(scene.plate), background, overdue)
            scene.rest_seconds[overdue] = 0


def take_sample(scene: Scene, view: View, case: Case, hidden: Array) -> None:
    scene.memory.add(case.cells, hidden)
    is_clear = ~hidden & (case.evidence.distance <= scene.tolerance.limits.limit)
    scene.plate = scene.plate.blended(
        view.aligned_picture(scene.plate), is_clear * np.uint8(LEARNING_RATE * WHOLE)
    )
