"""Night, a dark corner, and fog: the same objects with little contrast."""

import numpy as np

from training.scenes.stage import HEIGHT, WIDTH, Effect, Shot, Stage, in_rgb


def darkness(stage: Stage) -> Effect:
    dice = stage.dice
    light = dice.scale(0.15, 0.5) * np.exp(dice.blotches((HEIGHT, WIDTH), 90) * dice.between(0, 0.5))
    if dice.chance(0.35):
        light += (1 - light) * dice.area(0.5, dice.scale(0.03, 0.5))
    factors = in_rgb(light.astype(np.float32))

    def dim(shot: Shot) -> None:
        shot.picture *= factors
        shot.contrast *= factors[..., 0]

    return dim


def fog(stage: Stage) -> Effect:
    clearness, level = stage.dice.between(0.25, 0.8), stage.dice.between(50, 200)

    def veil(shot: Shot) -> None:
        shot.picture *= clearness
        shot.picture += (1 - clearness) * level
        shot.contrast *= clearness

    return veil
