"""People, walking from the side or from the front, with coats and bags on some."""

import numpy as np

from training.scenes.stage import Stage
from training.scenes.things.figure import Figure, Pen, drawn, paints

POSES = 10
SKIN, HAIR = np.array([1, 0.76, 0.62]), np.array([1, 0.85, 0.7])


def person(stage: Stage, size: float) -> Figure:
    dice = stage.dice
    shirt, trousers, shoes, bag, front = paints(stage, 5)
    skin, hair = SKIN * dice.between(70, 235), HAIR * dice.scale(12, 170)
    stout = dice.between(0.8, 1.5)
    stride = dice.between(0.2, 1)
    hem = dice.pick({0.03: 3, dice.between(0.05, 0.3): 1})
    shoulder, lean = stout * (0.115 - 0.04 * stride), dice.normal(0, 0.025)
    shin, forearm = (
        skin if dice.chance(share) else cloth for share, cloth in ((0.12, trousers), (0.35, shirt))
    )
    has_bag = dice.chance(0.35)
    is_open = dice.chance(0.35)
    raised = dice.pick({0: 3, dice.between(0.1, 0.35): 1})
    bag_place = dice.between((-0.18, -0.2), (0.18, 0.15))

    def draw(pen: Pen, phase: float) -> None:
        for side in (-1, 1):
            swing, hip = side * stride * np.sin(phase), side * 0.45 * shoulder
            knee = (hip + 0.1 * swing + 0.01, 0.25)
            ankle = (hip + 0.19 * swing, 0.46 - 0.03 * max(side * np.cos(phase), 0))
            pen.limb([knee, ankle], 0.062 * stout, shin)
            pen.limb([(hip, 0.02), knee], 0.088 * stout, trousers * (1 + 0.1 * side))
            pen.limb([np.add(ankle, (0, 0.015)), np.add(ankle, (0.05 * stride, 0.02))], 0.04, shoes)
        waist = 0.85 * shoulder
        trunk = [
            (lean - shoulder, -0.3),
            (lean, -0.35),
            (lean + shoulder, -0.3),
            (waist + hem / 6, hem),
            (-waist - hem / 6, hem),
        ]
        pen.polygon(trunk, shirt)
        if is_open:
            pen.limb([(lean, -0.3), (0, -0.04)], 0.05, front)
        for side in (-1, 1):
            swing, start = -side * stride * np.sin(phase), lean + side * shoulder
            elbow = (start + side * 0.02 + 0.05 * swing, -0.13)
            hand = (start + 0.12 * swing + raised / 2, 0.02 - raised)
            pen.limb([(start, -0.285), elbow], 0.058 * stout, shirt * (1 + 0.12 * side))
            pen.limb([elbow, hand], 0.045 * stout, forearm)
            pen.oval(hand, 0.022, 0.028, skin)
        if has_bag:
            pen.box(*(bag_place - (0.06, 0.07)), *(bag_place + (0.06, 0.07)), bag)  # noqa: RUF005 - arrays
        pen.limb([(lean, -0.33), (lean, -0.4)], 0.05, skin * 0.85)
        pen.oval((lean, -0.435), 0.053, 0.064, hair)
        pen.oval((lean + 0.02 * stride, -0.415), 0.04, 0.05, skin if stout < 1.3 else hair)

    return Figure(drawn(dice, size, draw, POSES), foot=0.49 * size)
