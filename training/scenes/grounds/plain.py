"""Arenas, slides and skies: one colour, from featureless to mottled."""

import numpy as np

from training.scenes.materials import clutter, surface
from training.scenes.stage import HEIGHT, WIDTH, Array, Stage, blurred


def plain(stage: Stage) -> Array:
    dice = stage.dice
    picture = np.empty((HEIGHT, WIDTH, 3), np.float32)
    picture[:] = dice.pick({dice.between(15, 235): 4, dice.between(8, 40): 1}) + dice.normal(
        0, 0.2 * stage.saturation, 3
    )
    if dice.chance(0.3):
        clutter(dice, picture, (0, 0, WIDTH, HEIGHT), dice.count(1, 12), (2, 60), stage.saturation)
    return blurred(picture, 0.6) * surface(dice, (HEIGHT, WIDTH), dice.scale(0.002, 0.25), dice.scale(1.2, 4))
