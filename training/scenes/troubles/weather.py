"""Rain, snow and insects, which flash past in one frame or a few."""

import cv2
import numpy as np

from training.scenes.stage import HEIGHT, WIDTH, Effect, Shot, Stage, blurred, in_rgb


def precipitation(stage: Stage) -> Effect:
    dice, is_rain = stage.dice, stage.dice.chance(0.6)
    count, brightness = dice.count(4 if is_rain else 40, 400), dice.scale(0.15, 0.9)
    nearness = dice.between(0.1, 1, count) ** 2
    fall = np.array([dice.normal(0, 0.3), 1]) * (dice.scale(30, 90) if is_rain else dice.scale(4, 16))
    steps = fall * (0.6 + nearness[:, None]) + dice.normal(0, 1.5, (count, 2))
    starts, streak = dice.between(0, (WIDTH, HEIGHT), (count, 2)), dice.between(0.12 * is_rain, 0.6)
    widths = (1 + nearness * dice.scale(0.3, 2 if is_rain else 5)).astype(int).tolist()
    softness = dice.between(0.3, 1.1)
    levels, strength = (255 * dice.between(0.25, 1, count)).tolist(), np.ones(stage.length)
    if dice.chance(0.3):
        strength = dice.spell(stage.length, 5)

    def fall_down(shot: Shot) -> None:
        drops = np.zeros((HEIGHT, WIDTH), np.uint8)
        heads = (
            dice.between(0, (WIDTH, HEIGHT), (count, 2))
            if is_rain
            else (starts + steps * shot.index) % (WIDTH, HEIGHT)
        )
        ends = np.stack([heads, heads - streak * steps], axis=1).astype(int).tolist()
        for (head, tail), level, width in zip(ends, levels, widths, strict=True):
            cv2.line(drops, head, tail, level, width)
        opacity = blurred(drops * np.float32(brightness * strength[shot.index] / 255), softness)
        shot.picture += in_rgb(opacity) * (255 - shot.picture)

    return fall_down
