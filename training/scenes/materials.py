"""Colours and surfaces, for scenery and objects alike, so that neither can be told by its look alone."""

import cv2
import numpy as np

from training.scenes.stage import Array, Dice, in_rgb


def colour(dice: Dice, saturation: float) -> Array:
    level = dice.between(*dice.pick({(8, 60): 3, (45, 190): 6, (170, 250): 1.7}))
    strength = saturation * dice.pick({0.1: 3, 0.45: 4, 1.6: 2.5}) * min(1, 0.2 + level / 80)
    return (level + dice.normal(0, strength, 3)).clip(0, 255).astype(np.float32)


def grain(dice: Dice, shape: tuple[int, ...], finest: float = 1.2) -> Array:
    """Noise at all scales, of about unit deviation."""
    slope, stretch = dice.between(-0.4, 0.6), dice.scale(1, 4) if dice.chance(0.3) else 1
    sizes = finest * 2.3 ** np.arange(5)
    weights = sizes**slope * dice.between(0.2, 1, len(sizes))
    layers = (
        dice.blotches(shape, size, stretch) * np.float32(weight)
        for size, weight in zip(sizes, weights, strict=True)
    )
    return sum(layers) / np.float32(np.linalg.norm(weights))


def _stripes(dice: Dice, shape: tuple[int, ...], finest: float) -> Array:
    rows, columns = np.indices(shape, np.float32)
    angle = dice.pick({0: 2, np.pi / 2: 2, dice.between(0, np.pi): 2}) + dice.normal(0, 0.05)
    along = rows * np.float32(np.cos(angle)) + columns * np.float32(np.sin(angle))
    along += dice.blotches(shape, 30) * np.float32(dice.scale(0.05, 2))
    return np.tanh(4 * (np.sin(along / dice.scale(0.6 * finest, 8 * finest)) - dice.between(0, 0.9)))


def surface(dice: Dice, shape: tuple[int, ...], roughness: float, finest: float = 1.2) -> Array:
    """RGB factors round 1: grain, with folds, stripes or checks on some."""
    relief = grain(dice, shape, finest)
    if dice.chance(0.35):
        relief += np.tanh(5 * dice.blotches(shape, finest * dice.scale(3, 25), dice.scale(0.3, 3)))
    for _ in range(dice.pick({0: 7, 1: 2, 2: 1})):
        relief += _stripes(dice, shape, finest) * dice.between(0.5, 2)
    tint = dice.blotches((*shape, 3), finest * dice.scale(2, 30)) * np.float32(dice.scale(0.03, 0.4))
    return cv2.exp((in_rgb(relief.astype(np.float32)) + tint) * np.float32(roughness))


def clutter(
    dice: Dice,
    picture: Array,
    box: tuple[float, ...],
    count: int,
    sizes: tuple[float, float],
    saturation: float,
) -> None:
    """Overlapping boxes, bars and ovals within (left, top, right, bottom), the large ones first."""
    palette = [colour(dice, saturation) for _ in range(dice.count(3, 20))]
    lean, upright = dice.normal(0, 5), dice.between(0, 1)
    for size in sorted((dice.scale(*sizes) for _ in range(count)), reverse=True):
        centre = dice.between(box[:2], box[2:])
        paint = (palette[dice.numpy.integers(len(palette))] * dice.between(0.7, 1.25)).tolist()
        angle = lean if dice.chance(upright) else dice.between(0, 180)
        outline = (tuple(centre), (size * dice.scale(0.06, 2), size * dice.scale(0.06, 2)), angle)
        if dice.chance(0.3 + 0.6 * upright):
            cv2.fillConvexPoly(picture, cv2.boxPoints(outline).astype(np.int32), paint)
        else:
            cv2.ellipse(picture, outline, paint, -1)
