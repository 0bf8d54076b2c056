"""Leaves, branches and grass in the wind, against the scenery or the sky."""

import cv2
import numpy as np

from training.scenes.materials import colour, surface
from training.scenes.stage import (
    COLUMNS,
    HEIGHT,
    ROWS,
    WIDTH,
    Array,
    Effect,
    Shot,
    Stage,
    blurred,
    in_rgb,
    lay_over,
)

SHAPE = HEIGHT, WIDTH


def _crown(stage: Stage, area: Array) -> Array:
    """Its opacity."""
    dice, leaf = stage.dice, stage.dice.scale(1.5, 10)
    clumps = dice.blotches(SHAPE, leaf, dice.scale(0.3, 2)) + 0.8 * dice.blotches(SHAPE, 4 * leaf)
    opacity = ((clumps + 3 * area - 3 + dice.between(-0.7, 1.2)) * 4).clip(0, 1)
    twigs = np.zeros(SHAPE, np.uint8)
    for start in dice.between(0, (WIDTH, HEIGHT), (dice.count(1, 120), 2)):
        path = start + dice.normal((0, -8), 7, (5, 2)).cumsum(axis=0)
        cv2.polylines(twigs, [path.astype(np.int32)], False, 255, dice.count(1, 3), cv2.LINE_AA)
    return blurred(np.maximum(opacity, twigs * (area > 0.3) / np.float32(255)), dice.scale(0.3, 1.2))


def foliage(stage: Stage, hides: bool = False) -> Effect:
    dice = stage.dice
    area = dice.area(dice.between(0.1, 0.3 if hides else 0.8), 0.5)
    if not hides and dice.chance(0.45):
        sky = in_rgb(blurred((area > 0).astype(np.float32), 2))
        stage.ground += sky * (
            np.float32(dice.between(150, 260)) * np.float32([0.9, 0.97, 1.05]) - stage.ground
        )
    opacity, green = _crown(stage, area), colour(dice, stage.saturation) * dice.between(0.35, 1)
    colours = (green * surface(dice, SHAPE, dice.between(0.1, 0.7), dice.scale(1.2, 4))).clip(0, 255)
    layer = np.dstack([colours * opacity[..., None], opacity]).astype(np.float32)
    wind = dice.scale(0.4, 9) * np.exp(dice.wander(stage.length, 60, 600) * dice.between(0.1, 0.6))
    wind *= dice.spell(stage.length, 8) if dice.chance(0.25) else 1
    modes = [
        (
            dice.blotches((*SHAPE, 2), size) * np.float32([share, 0.6 * share]),
            wind * dice.wander(stage.length, *periods),
        )
        for size, share, periods in (
            (200, 1, (15, 120)),
            (60, 0.5, (8, 60)),
            (14, dice.between(0.05, 0.3), (3, 15)),
        )
    ]
    rest = cv2.merge([COLUMNS, ROWS])

    def sway(shot: Shot) -> None:
        places = rest
        for field, course in modes:
            places = cv2.scaleAdd(field, float(course[shot.index]), places)
        moved = cv2.remap(layer, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        lay_over(shot, cv2.cvtColor(moved, cv2.COLOR_RGBA2RGB), cv2.extractChannel(moved, 3), hides)

    return sway


def foliage_in_front(stage: Stage) -> Effect:
    return foliage(stage, hides=True)
