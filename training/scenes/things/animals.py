"""Animals: on four legs from the side, or from above with a tail or thin legs."""

import numpy as np

from training.scenes.stage import Stage
from training.scenes.things.figure import Figure, Pen, drawn, paints

POSES = 6


def animal(stage: Stage, size: float) -> Figure:
    dice = stage.dice
    coat, patch = paints(stage, 2)
    girth, is_from_above = dice.between(0.07, 0.27), dice.chance(0.6)
    thin, tail, legs = dice.scale(0.012, 0.07), dice.between(0.3, 0.72), dice.pick({0: 3, 2: 1, 4: 1})
    spot = dice.between(-0.15, 0.15, 2) * (1, girth)

    def draw(pen: Pen, phase: float) -> None:
        for pair in range(legs if is_from_above else 2):
            for side in (-1, 1):
                root = 0.2 - 0.4 * pair / max(legs - 1 if is_from_above else 1, 1)
                swing = 0.08 * side * np.sin(phase + pair * 2)
                foot = (2 * root + swing, side * 0.45) if is_from_above else (root + swing, 0.36)
                pen.limb([(root, 0), (1.3 * root, 0.6 * foot[1]), foot], thin, coat * 0.85)
        pen.limb(
            [(-0.25, 0), (-0.2 - tail / 3, 0.04 * np.sin(phase)), (-tail, -0.1 * np.sin(phase))], thin, coat
        )
        pen.oval((0, 0), 0.33, girth * (1 + 0.06 * np.sin(phase)), coat)
        pen.oval(spot, 0.12, girth / 2, patch)
        pen.oval((0.35, 0 if is_from_above else -0.6 * girth), 0.13, 0.03 + 0.35 * girth, coat)

    return Figure(drawn(dice, size, draw, POSES), 0 if is_from_above else 0.37 * size, is_from_above)
