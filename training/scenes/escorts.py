"""What goes with an object and is no part of it: its shadow, its reflection, the light of its lamps."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from training.scenes.acting import Sprite, placed
from training.scenes.materials import grain, surface
from training.scenes.stage import COLUMNS, HEIGHT, ROWS, WIDTH, Array, Shot, Stage, blurred, in_rgb

Escort = Callable[[Shot, list[Sprite]], None]


def _on_the_floor(sprite: Sprite, lean: float, reach: float) -> Array:
    """The sprite's matrix, with each point moved across and down by these multiples of its height."""
    y = sprite.foot[1]
    return np.array([[1, -lean, lean * y], [0, -reach, y + reach * y]]) @ np.vstack(
        [sprite.matrix, (0, 0, 1)]
    )


def _silhouettes(sprites: list[Sprite], lean: float, reach: float, aside: Array | None = None) -> Array:
    """How much of each pixel they shade. `aside` is the offset of shadows that are not laid on the floor."""
    dark = np.zeros((HEIGHT, WIDTH), np.float32)
    for sprite in sprites:
        matrix = _on_the_floor(sprite, lean, reach)
        if aside is not None or not sprite.is_upright:
            offset = np.array([lean, reach]) / 8 if aside is None else aside
            matrix = sprite.matrix + np.column_stack([np.zeros((2, 2)), offset * sprite.size])
        if found := placed(np.ascontiguousarray(sprite.pose[..., 3]), matrix):
            np.maximum(dark[found[0]], found[1], out=dark[found[0]])
    return dark


def _shadows(stage: Stage, depth: float, softness: float) -> Escort:
    dice = stage.dice
    lean, reach = dice.normal(0, dice.scale(0.6, 3)), dice.sign() * dice.between(0.12, 0.8)
    aside = (
        dice.normal(0, dice.scale(0.08, 0.9), 2) * (1, 0.25) + (0, dice.between(0, 0.15))
        if dice.chance(0.45)
        else None
    )
    sky = 1 + np.array([-1, 0, 1.2]) * dice.between(-0.02, 0.16) * (1 - depth)
    losses = (1 - depth * sky).tolist()

    def cast(shot: Shot, sprites: list[Sprite]) -> None:
        side = int(softness * np.median([sprite.size for sprite in sprites])) | 1
        dark = cv2.blur(cv2.blur(_silhouettes(sprites, lean, reach, aside), (side, side)), (side, side))
        shot.picture *= cv2.merge([1 - dark * loss for loss in losses])

    return cast


def low_sun(stage: Stage) -> Escort:
    """Warm light that reaches only some of the ground, and grassy slopes most. It brings out a relief, which
    the shadows wipe out. Those are long on the level, and stand up on the slopes."""
    dice, shape = stage.dice, (HEIGHT, WIDTH)
    lean, reach = dice.sign() * dice.scale(1.5, 10), dice.sign() * dice.between(0.3, 1.6)
    slopes = dice.area(dice.between(0.15, 0.7), dice.scale(0.03, 0.5))
    if dice.chance(0.6):
        grass = dice.between((0.6, 1, 0.5), (1.05, 1, 0.9)) * dice.between(55, 125)
        stage.ground += in_rgb(slopes) * (grass * surface(dice, shape, dice.scale(0.02, 0.15)) - stage.ground)
    sunlit = dice.area(dice.between(0.4, 0.99), dice.scale(0.02, 0.4))
    strength = sunlit * (dice.scale(0.05, 0.6) + slopes * dice.scale(0.25, 1.1))
    strength *= np.exp(grain(dice, shape) * slopes * dice.between(0.05, 0.45))
    warmth = 1 + np.float32([dice.between(0.6, 1.3), 0, -0.9]) * np.float32(dice.between(0.1, 1))
    light = 1 + in_rgb(strength.astype(np.float32)) * warmth
    stage.ground *= light / np.float32(light.mean() ** 0.5)
    loss, softness = 1 - 1 / light, dice.scale(0.4, 1.6)
    depth = dice.between(0, 0.5)  # of a thing, which its outline does not show
    rise = (slopes + 0.3) * dice.blotches(shape, dice.scale(15, 70)) * np.float32(dice.between(0, 5))
    aside, steep = np.array([-lean * dice.between(0.15, 0.4), 0]), slopes * dice.chance(0.6)

    def cast(shot: Shot, sprites: list[Sprite]) -> None:
        thickness = int(depth * np.median([sprite.size for sprite in sprites])) | 1
        dark = cv2.dilate(_silhouettes(sprites, lean, reach), np.ones((thickness, 1), np.uint8))
        dark += steep * (_silhouettes(sprites, lean, reach, aside) - dark)
        dark = cv2.remap(dark, COLUMNS, ROWS + rise, cv2.INTER_LINEAR)
        shot.picture *= 1 - in_rgb(blurred(dark, softness)) * loss

    return cast


def sun_shadows(stage: Stage) -> Escort:
    return _shadows(stage, stage.dice.between(0.1, 0.78), stage.dice.scale(0.004, 0.05))


def soft_shadows(stage: Stage) -> Escort:
    return _shadows(stage, stage.dice.between(0.55, 0.93), stage.dice.scale(0.06, 0.35))


def reflections(stage: Stage) -> Escort:
    gloss, smear = stage.dice.between(0.05, 0.3), stage.dice.scale(0.01, 0.06)

    def mirror(shot: Shot, sprites: list[Sprite]) -> None:
        for sprite in sprites:
            if sprite.is_upright and (found := placed(sprite.pose, _on_the_floor(sprite, 0, 1))):
                box, pixels = found[0], cv2.blur(found[1], (int(2 * smear * sprite.size) | 1,) * 2)
                shot.picture[box] += gloss * (pixels[..., :3] - shot.picture[box] * pixels[..., 3:])

    return mirror


def wakes(stage: Stage) -> Escort:
    """Foam, or rings, round what moves through water."""
    dice, trail = stage.dice, np.zeros((HEIGHT, WIDTH), np.float32)
    ripples = [dice.blotches((HEIGHT, WIDTH), size, 4) for size in [dice.scale(1.2, 6)] * 2]
    fading, height, foam = dice.between(0.85, 0.98), dice.scale(8, 50), dice.between(-0.7, 1.5)

    def stir(shot: Shot, sprites: list[Sprite]) -> None:
        trail[:] *= fading
        for sprite in sprites:
            cv2.ellipse(trail, (tuple(sprite.foot), (sprite.size, sprite.size / 4), 0), 1, -1)
        waves = ripples[0] * math.sin(shot.index / 2) + ripples[1] * math.cos(shot.index / 2)
        shot.picture += in_rgb(blurred(trail, 2) * (waves + foam) * height)

    return stir


def headlights(stage: Stage) -> Escort:
    dice = stage.dice
    strength, ahead, haze = dice.scale(0.3, 2.5), dice.normal(0, 0.8, 2) * (1, 0.5), dice.between(0, 25)

    def shine(shot: Shot, sprites: list[Sprite]) -> None:
        glow = np.zeros((HEIGHT, WIDTH), np.float32)
        for sprite in sprites:
            x, y = (sprite.foot + ahead * sprite.size).tolist()
            down, across = (ROWS[:, :1] - y) / (0.35 * sprite.size), (COLUMNS[:1] - x) / (0.8 * sprite.size)
            glow += np.exp(-np.minimum(down**2, 20)) * np.exp(-np.minimum(across**2, 20))
        shot.picture += in_rgb(glow.clip(0, 1.5) * strength) * (shot.picture + haze)

    return shine
