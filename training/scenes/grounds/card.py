"""The ground of an animation or a simulation: blank, or noise of any grain down to single pixels."""

import numpy as np

from training.scenes.stage import HEIGHT, WIDTH, Array, Stage, blurred, in_rgb


def card(stage: Stage) -> Array:
    dice, shape = stage.dice, (HEIGHT, WIDTH)
    picture = np.zeros((*shape, 3), np.float32) + dice.between(30, 200) + dice.normal(0, 5, 3)
    strength = dice.pick({0: 1, dice.scale(0.4, 3): 1.5, dice.scale(3, 25): 6})
    for grain in dice.pick({0: 1, dice.between(0.5, 2): 1.3}), dice.scale(2, 8), dice.scale(10, 30):
        noise = blurred(dice.numpy.standard_normal(shape, np.float32), grain)
        picture += in_rgb(noise * (strength / noise.std()))
        strength *= dice.pick({0: 1, dice.between(0.6, 1.5): 1.5})
    return picture + dice.blotches((*shape, 3), 60) * dice.pick({0: 1, dice.between(1, 6): 1})
