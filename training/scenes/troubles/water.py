"""Ripples, waves, glints and spray."""

import numpy as np

from training.scenes.materials import colour
from training.scenes.stage import HEIGHT, ROWS, WIDTH, Effect, Shot, Stage, in_rgb


def water(stage: Stage) -> Effect:
    dice, shape = stage.dice, (HEIGHT, WIDTH)
    area = dice.area(dice.between(0.1, 0.98))
    if dice.chance(0.6):
        stage.ground += (
            in_rgb(area) * dice.between(0.6, 1) * (colour(dice, stage.saturation) * 0.6 + 50 - stage.ground)
        )
    size, stretch = dice.scale(1.2, 12), dice.pick({dice.scale(1.5, 10): 5, dice.scale(0.3, 1.5): 1})
    nearness = (ROWS / HEIGHT) * dice.between(0, 1)
    waves = [
        dice.blotches(shape, size, stretch) * (1 - nearness)
        + dice.blotches(shape, 2.7 * size, stretch) * nearness
        for _ in range(6)
    ]
    period = dice.scale(4, 50)
    courses = [dice.wander(stage.length, period, 2 * period) / 2.2 for _ in waves]
    height = dice.scale(4, 45) * (dice.spell(stage.length, 8) if dice.chance(0.25) else np.ones(stage.length))
    flow = dice.normal(0, dice.scale(0.1, 1.5), 2) * (0.4, 1)
    glints = dice.pick({0: 3, dice.between(1, 4): 2, -2: 0.5})

    def ripple(shot: Shot) -> None:
        swell = sum(wave * course[shot.index] for wave, course in zip(waves, courses, strict=True))
        swell = np.roll(swell, (flow * shot.index).astype(int), (0, 1))
        shot.picture += in_rgb(
            (swell + glints * np.maximum(swell - 0.9, 0)) * area * float(height[shot.index])
        )

    return ripple
