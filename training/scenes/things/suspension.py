"""Hundreds of faint particles of one kind, which jostle under a microscope."""

import numpy as np

from training.scenes.stage import HEIGHT, WIDTH, Effect, Shot, Stage, blurred, in_rgb


def suspension(stage: Stage) -> Effect:
    dice = stage.dice
    count, sigma, contrast = dice.count(40, 1200), dice.scale(0.6, 1.8), dice.sign() * dice.scale(7, 60)
    flow, jostle = dice.normal(0, dice.scale(0.02, 0.6), 2), dice.scale(0.08, 0.8)
    paths = dice.between(0, (WIDTH, HEIGHT), (count, 2)) + dice.normal(
        flow, jostle, (stage.length, count, 2)
    ).cumsum(axis=0)
    sharpness = dice.between(0.5, 1, count) * 2 * np.pi * sigma**2  # so that each peaks at up to 1

    def drift(shot: Shot) -> None:
        points = np.zeros((HEIGHT, WIDTH), np.float32)
        columns, rows = (paths[shot.index] % (WIDTH, HEIGHT)).astype(int).T
        points[rows, columns] = sharpness
        density = np.minimum(blurred(points, sigma), 1.2)
        shot.picture += in_rgb(density * contrast)
        shot.cover, shot.contrast = np.minimum(density * 1.5, 1), density * abs(contrast)

    return drift
