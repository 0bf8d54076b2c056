"""Anything else: boxes, discs and ragged things, plain or with a pattern as busy as any scenery."""

import numpy as np

from training.scenes.materials import clutter
from training.scenes.stage import Stage
from training.scenes.things.figure import Figure, Pen, drawn, paints


def shape(stage: Stage, size: float) -> Figure:
    dice = stage.dice
    paint = paints(stage, 1)[0]
    outline = dice.pick({"box": 4 + 4 * stage.is_drawn, "oval": 2, "ragged": 2, "branch": 1, "spindly": 1.5})
    across, down = dice.numpy.permutation(
        [0.5, dice.pick({dice.scale(0.06, 0.5): 1, dice.between(0.3, 0.5): 1.5})]
    )
    is_flat = dice.chance(0.9 if stage.is_drawn else 0.5)
    if stage.is_drawn and dice.chance(0.4):
        paint = np.full(3, dice.pick({dice.between(0, 40): 1, dice.between(200, 255): 2}))

    def draw(pen: Pen, _: float) -> None:
        if outline == "box":
            pen.box(-across, -down, across, down, paint)
        elif outline == "oval":
            pen.oval((0, 0), across, down, paint)
        elif outline == "ragged":
            angles = np.linspace(0, 2 * np.pi, dice.count(5, 25), endpoint=False)
            corners = np.column_stack([across * np.cos(angles), down * np.sin(angles)])
            pen.polygon(corners * dice.between(0.6, 1.3, (len(angles), 1)), paint)
        elif outline == "spindly":
            pen.oval((0, 0), *dice.between(0.1, 0.25, 2), paint)
            for angle in dice.pick({np.pi / 2: 1, dice.between(0.5, 2.5): 1}) * np.arange(dice.count(2, 8)):
                pen.limb(
                    [(0, 0), (0.6 * np.cos(angle), 0.6 * np.sin(angle))], dice.scale(0.4, 1.5) / size, paint
                )
        else:
            for tip in dice.between(-0.55, 0.55, (dice.count(2, 14), 2)):
                pen.limb([(0, 0), tip], max(dice.scale(0.008, 0.05), 0.7 / size), paint)
                pen.oval(
                    tip * dice.between(0, 1), *dice.between(0.03, 0.17, 2), paint * dice.between(0.7, 1.2)
                )
        if not is_flat and dice.chance(0.4):
            colours, side = pen.pixels[..., :3].copy(), len(pen.pixels)
            clutter(
                dice, colours, (0, 0, side, side), dice.count(3, 80), (side / 50, side / 4), stage.saturation
            )
            pen.pixels[..., :3] = colours * (pen.pixels[..., 3:] > 0)

    (pose,) = drawn(dice, size, draw, is_flat=is_flat)
    is_crisp = is_flat and dice.chance(0.8 if stage.is_drawn else 0.4)
    if is_crisp:
        pose = (pose / np.maximum(pose[..., 3:], 0.01) * (pose[..., 3:] > 0.5)).astype(np.float32)
    return Figure([pose], foot=down * size, is_crisp=is_crisp)
