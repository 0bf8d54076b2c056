"""A spider's web before the lens: bright, see-through threads that tremble."""

import cv2
import numpy as np

from training.scenes.stage import HEIGHT, WIDTH, Effect, Shot, Stage, blurred, in_rgb


def web(stage: Stage) -> Effect:
    dice, count = stage.dice, stage.dice.count(1, 9)
    ends = dice.between((-60, -60), (WIDTH + 60, HEIGHT + 60), (count, 2, 2))
    along = np.linspace(0, 1, 12)[:, None]
    threads = ends[:, None, 0] * (1 - along) + ends[:, None, 1] * along
    bows = dice.normal(0, dice.scale(1, 10), (count, 1, 2)) * (0.3 + np.sin(np.pi * along))
    sway, shine = dice.wander(stage.length, 4, 60), np.exp(0.3 * dice.wander(stage.length, 4, 60))
    width, brightness = dice.count(1, 6), dice.scale(0.12, 0.7)
    softness = width * dice.between(0.4, 0.9)

    def tremble(shot: Shot) -> None:
        silk = np.zeros((HEIGHT, WIDTH), np.uint8)
        cv2.polylines(
            silk,
            list((16 * (threads + bows * sway[shot.index])).astype(np.int32)),
            False,
            255,
            width,
            cv2.LINE_AA,
            4,
        )
        opacity = blurred(silk * np.float32(brightness * shine[shot.index] / 255), softness)
        shot.picture += in_rgb(opacity) * (255 - shot.picture)

    return tremble
