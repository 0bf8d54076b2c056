"""A camera that shakes or rolls, and air that shimmers."""

import cv2
import numpy as np

from training.scenes.stage import COLUMNS, HEIGHT, ROWS, WIDTH, Effect, Shot, Stage


def shake(stage: Stage) -> Effect:
    dice, length = stage.dice, stage.length
    gusts = dice.spell(length, 4) if dice.chance(0.35) else np.ones(length)
    reach, period = dice.scale(0.15, 10) * gusts, dice.scale(2.5, 25)
    xs, ys, rolls, zooms = (dice.wander(length, period, 3 * period) for _ in range(4))
    shifts = np.column_stack([xs * dice.between(0.2, 1), ys]) * reach[:, None]
    rolls = rolls * gusts * dice.pick({0: 1, dice.scale(0.08, 1.8): 2})
    zooms = 1 + zooms * gusts * dice.scale(1e-4, 2e-3)
    smears = np.abs(np.gradient(shifts, axis=0)) * dice.between(0, 1.5)

    border = dice.pick(
        {cv2.BORDER_REFLECT: 2, cv2.BORDER_REPLICATE: 1, cv2.BORDER_WRAP: 1, cv2.BORDER_CONSTANT: 1}
    )  # comes into view

    def jolt(shot: Shot) -> None:
        matrix = cv2.getRotationMatrix2D(
            (WIDTH / 2, HEIGHT / 2), float(rolls[shot.index]), float(zooms[shot.index])
        )
        matrix[:, 2] += shifts[shot.index]
        shot.picture, shot.cover, shot.contrast = (
            cv2.warpAffine(plane, matrix, (WIDTH, HEIGHT), borderMode=border)
            for plane in (shot.picture, shot.cover, shot.contrast)
        )
        shot.picture = cv2.blur(shot.picture, tuple(int(part) | 1 for part in smears[shot.index]))

    return jolt


def shimmer(stage: Stage) -> Effect:
    dice = stage.dice
    size, reach = dice.scale(5, 30), dice.scale(0.15, 1)
    fields, rest = [dice.blotches((HEIGHT, WIDTH, 2), size) for _ in range(7)], cv2.merge([COLUMNS, ROWS])

    def waver(shot: Shot) -> None:
        places = cv2.scaleAdd(fields[dice.numpy.integers(len(fields))], dice.normal(0, reach), rest)
        shot.picture = cv2.remap(shot.picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)

    return waver
