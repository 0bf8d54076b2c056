"""An object's look, drawn once for each pose and then moved about."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from training.scenes.materials import colour, surface
from training.scenes.stage import Array, Dice, Stage, blurred

Point = Sequence[float]
SPAN = 1.5  # of a pose's side, in sizes of the object
SUBPIXEL_BITS = 4
BLACK = 0.08  # of the objects; without them, a dark shape is more often a shadow


class Figure(NamedTuple):
    poses: list[Array]  # square float32 RGBA; the colours are multiplied by the opacity, which is 0 to 1
    foot: float = 0.0  # pixels from the centre down to where it stands; 0 if it is seen from above
    turns: bool = False  # to face where it goes
    is_crisp: bool = False  # like a drawing: it covers each pixel wholly or not at all


class Pen:
    """Draws in sizes of the object, from its centre."""

    def __init__(self, side: int) -> None:
        self.pixels, self._unit = np.zeros((side, side, 4), np.uint8), side / SPAN

    def _at(self, points: Point | Sequence[Point]) -> Array:
        return ((np.array(points) + SPAN / 2) * self._unit * (1 << SUBPIXEL_BITS)).astype(np.int32)

    def polygon(self, corners: Sequence[Point], paint: Array) -> None:
        cv2.fillPoly(self.pixels, [self._at(corners)], [*paint.tolist(), 255], cv2.LINE_8, SUBPIXEL_BITS)

    def oval(self, centre: Point, across: float, down: float, paint: Array) -> None:
        angles = np.linspace(0, 2 * np.pi, 24)
        self.polygon(np.column_stack([across * np.cos(angles), down * np.sin(angles)]) + centre, paint)

    def box(self, left: float, top: float, right: float, bottom: float, paint: Array) -> None:
        self.polygon([(left, top), (right, top), (right, bottom), (left, bottom)], paint)

    def limb(self, joints: Sequence[Point], thickness: float, paint: Array) -> None:
        width = max(1, round(thickness * self._unit))
        cv2.polylines(
            self.pixels, [self._at(joints)], False, [*paint.tolist(), 255], width, cv2.LINE_8, SUBPIXEL_BITS
        )


def paints(stage: Stage, count: int) -> list[Array]:
    """Some objects are all of one colour, and some have parts of the colour of the ground."""
    dice, ground = stage.dice, stage.ground.reshape(-1, 3)
    if dice.chance(BLACK):
        return [np.full(3, dice.between(5, 45)) + dice.between(0, dice.scale(1, 10), 3) for _ in range(count)]
    hiding = dice.pick({0: 5, 0.35: 3, 0.8: 1.2})
    saturation = dice.pick({1.3 * stage.saturation: 4, 70: 1})

    def paint() -> Array:
        if not dice.chance(hiding):
            return colour(dice, saturation)
        behind = ground[dice.numpy.integers(len(ground) // 3, len(ground))]
        return behind * dice.between(0.45, 1.3) + dice.normal(0, dice.scale(1, 8), 3)

    first, is_uniform = paint(), dice.chance(0.25)
    return [(first * dice.between(0.7, 1.3) if is_uniform else paint()).clip(0, 255) for _ in range(count)]


def drawn(
    dice: Dice, size: float, draw: Callable[[Pen, float], None], poses: int = 1, is_flat: bool = False
) -> list[Array]:
    """`draw(pen, phase)` for phases round the circle, with a surface and shading unless it is flat."""
    side = int(SPAN * size) + 2
    fine = side * (4 if size < 25 else 2 if size < 160 else 1)
    skin = surface(
        dice, (side, side), 0 if is_flat else dice.scale(0.015, 0.3), dice.scale(1.2, 2 + size / 30)
    )
    rounding, light = 0 if is_flat else dice.between(0, 0.6), dice.normal(0, 1, 2)
    softness, results = dice.pick({0: 2, dice.between(0.35, 0.9): 1}), []
    for phase in np.arange(poses) * 2 * np.pi / poses:
        draw(pen := Pen(fine), phase)
        pose = cv2.resize(pen.pixels, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)
        pose[..., 3] /= 255
        bulge = cv2.blur(pose[..., 3], (int(size / 10) | 1,) * 2)
        slope = sum(part * np.float32(weight) for part, weight in zip(np.gradient(bulge), light, strict=True))
        pose[..., :3] *= skin * (1 + rounding * (bulge - 0.9 + slope * (size / 16)))[..., None].clip(0.2, 2)
        results.append(blurred(pose, softness))
    return results
