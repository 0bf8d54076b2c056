"""Points of light, particles and far-off things: a few pixels with a soft edge."""

import numpy as np

from training.scenes.stage import Stage
from training.scenes.things.figure import Figure, paints


def speck(stage: Stage, size: float) -> Figure:
    dice, reach = stage.dice, int(size) + 2
    distance = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) / (size / 2)
    opacity = np.exp(-0.7 * distance ** dice.scale(2, 12))
    usual, paint = stage.ground.mean(axis=(0, 1)), paints(stage, 1)[0]
    if dice.chance(0.6):
        paint = (usual + dice.scale(12, 200) * (dice.sign() if usual.mean() > 70 else 1)).clip(0, 255)
    return Figure([np.dstack([opacity[..., None] * paint, opacity]).astype(np.float32)])
