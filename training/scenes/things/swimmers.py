"""Fish, larvae and cells against the light: grey, soft and partly see-through, so much like shadows."""

import numpy as np

from training.scenes.stage import Stage, blurred
from training.scenes.things.figure import Figure, Pen, drawn

POSES, JOINTS = 8, 9


def swimmer(stage: Stage, size: float) -> Figure:
    dice = stage.dice
    ground = stage.ground.mean(axis=(0, 1))
    coat = (ground * dice.between(0.1, 0.6) if ground.mean() > 70 else ground + dice.between(40, 150)).clip(
        0, 255
    )
    girth, taper, swing = (
        dice.pick({dice.between(0.04, 0.11): 3, dice.between(0.1, 0.3): 1}),
        dice.between(0, 0.9),
        dice.between(0, 0.2),
    )
    along = np.linspace(0, 1, JOINTS)  # from the head
    widths = girth * (1 - taper * along) * np.sqrt(1.1 - (2 * along - 1) ** 4)

    def draw(pen: Pen, phase: float) -> None:
        xs, ys = 0.5 - along, swing * along**2 * np.sin(phase - 4 * along)
        pen.polygon(
            [*zip(xs, ys - widths, strict=True), *zip(xs[::-1], (ys + widths)[::-1], strict=True)], coat
        )

    poses = drawn(dice, size, draw, POSES, is_flat=dice.chance(0.7))
    fading = np.linspace(dice.between(0.2, 1), 1.1, len(poses[0])).clip(0, 1).astype(np.float32)[:, None]
    softness = dice.between(0.2, 0.7) * min(girth * size, 4)
    return Figure([blurred(pose * fading, softness) for pose in poses], 0, True)
