"""Streets and rooms: a floor with markings, and walls, shelves or hedges behind it."""

import cv2
import numpy as np

from training.scenes.materials import clutter, colour, surface
from training.scenes.stage import HEIGHT, WIDTH, Array, Stage, blurred, in_rgb

FINE = 2  # drawn at this many times the size


def _floor(stage: Stage, shape: tuple[int, int]) -> Array:
    dice = stage.dice
    floor = np.empty((*shape, 3), np.float32)
    floor[:] = dice.between(45, 210) + dice.normal(0, 0.25 * stage.saturation, 3)
    vanishing = np.array([dice.between(-0.5, 1.5) * shape[1], dice.between(-1.5, 0) * shape[0]])
    for _ in range(dice.count(1, 9) - 1):
        foot = np.array([dice.between(-1, 2) * shape[1], shape[0]])
        paint = colour(dice, 0.5 * stage.saturation)
        half = dice.scale(1, 8) if dice.chance(0.75) else dice.scale(20, 200)
        corners = np.array([vanishing, foot - (half, 0), foot + (half, 0)], np.int32)  # noqa: RUF005 - arrays
        cv2.fillConvexPoly(floor, corners, paint.tolist())
    return floor


def place(stage: Stage) -> Array:
    dice, shape = stage.dice, (FINE * HEIGHT, FINE * WIDTH)
    picture = _floor(stage, shape)
    horizon = shape[0] * dice.pick({0.05: 1.5, dice.between(0.15, 0.65): 6, 0.95: 2.5})
    clutter(
        dice, picture, (0, -40, shape[1], horizon - 40), dice.count(3, 25), (80, 350), 0.6 * stage.saturation
    )
    for _ in range(dice.count(1, 7)):
        corner = dice.between((-60, -30), (shape[1], horizon))
        box = (*corner, *(corner + dice.between(30, 300, 2) * (1, 0.6)))
        clutter(dice, picture, box, dice.count(8, 250), (3, dice.scale(15, 110)), stage.saturation)
    clutter(dice, picture, (0, 0, *shape[::-1]), dice.count(1, 25), (4, 70), stage.saturation)
    picture = cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    picture *= surface(dice, (HEIGHT, WIDTH), dice.scale(0.004, 0.07))
    for _ in range(dice.count(1, 4) - 1):  # grass, bricks, bushes
        share, paint = in_rgb(dice.area(dice.between(0.05, 0.4), 0.03)), colour(dice, stage.saturation)
        base = picture if dice.chance(0.4) else paint
        picture += share * (base * surface(dice, (HEIGHT, WIDTH), dice.scale(0.04, 0.5)) - picture)
    if dice.chance(0.25):  # the fixed shadows of trees and houses
        edge = dice.blotches((HEIGHT, WIDTH), dice.scale(3, 60), 2) + 3 * dice.area(0.3, 1) - 2
        picture *= in_rgb(
            1 - blurred((edge > 0).astype(np.float32), dice.scale(0.5, 4)) * dice.between(0.3, 0.85)
        )
    return picture * in_rgb(np.exp(dice.blotches((HEIGHT, WIDTH), 110) * dice.between(0, 0.25)))
