"""Stars and glints, which twinkle where they are."""

import numpy as np

from training.scenes.stage import HEIGHT, WIDTH, Effect, Shot, Stage, blurred, in_rgb


def stars(stage: Stage) -> Effect:
    dice, count = stage.dice, stage.dice.count(10, 200)
    rows, columns = dice.numpy.integers((HEIGHT, WIDTH), size=(count, 2)).T
    levels = dice.between(0.3, 1, count) ** 3 * dice.scale(150, 900)
    unrest = dice.scale(0.05, 0.4)
    size = dice.between(0.5, 1)

    def twinkle(shot: Shot) -> None:
        points = np.zeros((HEIGHT, WIDTH), np.float32)
        points[rows, columns] = levels * dice.normal(1, unrest, count)
        shot.picture += in_rgb(blurred(points, size))

    return twinkle
