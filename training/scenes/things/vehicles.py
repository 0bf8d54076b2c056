"""Cars, vans and lorries from any direction. Their windows and roofs may look like the road."""

import cv2
import numpy as np

from training.scenes.stage import Array, Stage
from training.scenes.things.figure import Figure, Pen, drawn, paints

SIDES = ((0, 1), (1, 2), (2, 3), (3, 0))


def vehicle(stage: Stage, size: float) -> Figure:
    dice = stage.dice
    yaw = dice.pick({0: 1, np.pi / 2: 1, dice.between(0, np.pi): 3}) + dice.normal(0, 0.1)
    return vehicle_from(stage, size, yaw, dice.between(0.05, 0.9), dice.chance(0.12))


def vehicle_from(stage: Stage, size: float, yaw: float, pitch: float, is_lorry: bool) -> Figure:
    """The angles are radians. With both at 0 it is seen from the side, and from the height of the road."""
    dice = stage.dice
    body, trim = paints(stage, 2)
    glass = np.array([0.9, 1, 1.08]) * dice.pick({dice.scale(12, 70): 3, dice.between(70, 190): 1})
    black, gloss = np.full(3, dice.scale(6, 35)), dice.between(0.75, 1.3, 5)
    half_width, waist, roof = dice.between(0.17, 0.23), dice.between(0.16, 0.24), dice.between(0.3, 0.5)
    back, nose = dice.pick({(-0.3, 0.22): 3, (-0.48, 0.28): 2})
    turn = np.array([[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]])

    def ring(rear: float, front: float, half: float, height: float) -> Array:
        x, depth = turn @ np.array([[rear, front, front, rear], [-half, -half, half, half]])
        return np.column_stack([x, 0.15 + depth * np.sin(pitch) - height * np.cos(pitch)])

    def block(pen: Pen, low: Array, high: Array, side_paint: Array, has_pillars: bool) -> None:
        for index in np.argsort([low[list(side), 1].sum() for side in SIDES]):
            face = np.array([*low[list(SIDES[index])], *high[list(SIDES[index])][::-1]])
            pen.polygon(face, side_paint * gloss[index] * 0.85)
            if has_pillars:
                pen.limb([*face, face[0]], 0.018, body)
        pen.polygon(cv2.convexHull(high.astype(np.float32))[:, 0], body * gloss[-1])

    def draw(pen: Pen, _: float) -> None:
        pen.polygon(ring(-0.45, 0.45, half_width, 0.045), black)
        for wheel in ring(-0.3, 0.3, half_width, 0.06):
            pen.oval(wheel, 0.03 + 0.045 * abs(np.cos(yaw)), 0.07, black)
        block(pen, ring(-0.5, 0.5, half_width, 0.06), ring(-0.49, 0.47, half_width, waist), body, False)
        corners = ring(-0.49, 0.49, 0.75 * half_width, 0.7 * waist)
        for lamp in corners[np.argsort(corners[:, 1])[2:]]:
            pen.oval(lamp, 0.03, 0.018, trim)
        cabin = (
            ring(back, nose, 0.95 * half_width, waist),
            ring(back + 0.08, nose - 0.12, 0.8 * half_width, roof),
        )
        block(pen, *cabin, glass, True)
        if is_lorry:
            block(pen, *(ring(-0.5, 0.15, half_width, height) for height in (0.14, 0.2 + roof)), body, False)

    return Figure(drawn(dice, size, draw), foot=0.22 * size)
