"""Changes of the light: clouds, lamps, a passing beam, the sun coming out, and dappled shade."""

import cv2
import numpy as np

from training.scenes.materials import surface
from training.scenes.stage import COLUMNS, HEIGHT, ROWS, WIDTH, Array, Effect, Shot, Stage, blurred, in_rgb

SHAPE = HEIGHT, WIDTH


def _switching(stage: Stage) -> Array:
    dice = stage.dice
    return (
        dice.spell(stage.length, dice.pick({1: 2, dice.scale(2, 30): 2}))
        if dice.chance(0.8)
        else dice.wander(stage.length, 3, 60) / 3
    )


def _lit(stage: Stage, pattern: Array, course: Array) -> Effect:
    """`pattern` is the logarithm of the change at each pixel."""
    change = (
        cv2.exp(
            in_rgb(pattern.astype(np.float32))
            * stage.dice.normal(1, stage.dice.scale(0.01, 0.2), 3).astype(np.float32)
        )
        - 1
    )

    def light(shot: Shot) -> None:
        if course[shot.index]:
            shot.picture *= 1 + change * course[shot.index]

    return light


def _pool(x: float, y: float, across: float, down: float, sharpness: float) -> Array:
    distance = ((COLUMNS[:1] - x) / across) ** 2 + ((ROWS[:, :1] - y) / down) ** 2
    return np.exp(-np.minimum(distance**sharpness, 20))


def lamp(stage: Stage) -> Effect:
    """A pool of light, or all of the room, or the side of it beyond an edge."""
    dice, kind = stage.dice, stage.dice.pick({"pool": 3, "room": 3, "side": 2})
    if kind == "pool":
        pattern = _pool(
            *dice.between(0, (WIDTH, HEIGHT)).tolist(),
            dice.scale(20, 170),
            dice.scale(20, 170),
            dice.between(1, 3),
        )
    elif kind == "room":
        pattern = 1 + dice.blotches(SHAPE, dice.scale(50, 250)) * dice.scale(0.03, 0.5)
    else:
        angle = dice.pick({0: 1, dice.between(0, 7): 1})
        beyond = (
            (COLUMNS - WIDTH / 2) * np.cos(angle) + (ROWS - HEIGHT / 2) * np.sin(angle) + dice.normal(0, 45)
        )
        pattern = (dice.sign() * beyond / dice.scale(0.5, 60)).clip(0, 1)
    return _lit(stage, pattern * dice.sign() * dice.between(0.2, 1), _switching(stage))


def sunshine(stage: Stage) -> Effect:
    """Each surface changes by its own amount, and shadows with sharp edges come and go."""
    dice = stage.dice
    grey = cv2.medianBlur(stage.ground.mean(axis=2).clip(0, 255).astype(np.uint8), 5)
    facing = dice.between(0, 1, 32).astype(np.float32)[grey // dice.count(12, 60)]
    shade = blurred(dice.area(dice.between(0.3, 0.95), 0.02), dice.scale(0.5, 5))
    course = dice.spell(stage.length, dice.scale(2, 50))
    return _lit(
        stage, (0.4 + 0.6 * blurred(facing, 0.7)) * shade * dice.sign() * dice.between(0.2, 0.8), course
    )


def clouds(stage: Stage) -> Effect:
    dice = stage.dice
    sky = np.tanh(dice.blotches((HEIGHT, 4 * WIDTH), dice.scale(50, 250), 1.5) * dice.scale(1, 4))
    light, speed = in_rgb(1 + sky * dice.scale(0.04, 0.33)), dice.scale(0.3, 3 * WIDTH / stage.length)

    def drift(shot: Shot) -> None:
        shot.picture *= light[:, int(speed * shot.index) :][:, :WIDTH]

    return drift


def beam(stage: Stage) -> Effect:
    dice = stage.dice
    xs, ys = (side * (0.5 + 0.5 * dice.wander(stage.length, 30, 250)) for side in (WIDTH, HEIGHT))
    sizes, sharpness = (dice.scale(15, 110), dice.scale(12, 70)), dice.scale(1, 3)
    strength = dice.scale(0.4, 4)
    haze = dice.pick({0: 1, dice.scale(5, 60): 2})
    tint = dice.normal(1, 0.08, 3).tolist()

    def sweep(shot: Shot) -> None:
        glow = _pool(float(xs[shot.index]), float(ys[shot.index]), *sizes, sharpness) * strength
        shot.picture += cv2.merge([glow * part for part in tint]) * (shot.picture + haze)

    return sweep


def dapples(stage: Stage) -> Effect:
    dice = stage.dice
    size, area = dice.scale(2, 14), dice.area(dice.between(0.1, 0.8), 0.4) * dice.between(0.15, 0.6)
    fixed, *moving = (dice.blotches(SHAPE, size, 2) for _ in range(3))
    courses = [dice.wander(stage.length, 6, 60) * dice.between(0.15, 0.6) for _ in moving]

    def flicker(shot: Shot) -> None:
        gaps = fixed + sum(field * course[shot.index] for field, course in zip(moving, courses, strict=True))
        shot.picture *= in_rgb(1 - area * (1.5 * gaps + 0.5).clip(0, 1))

    return flicker


def fixtures(stage: Stage) -> Effect:
    """Lamps that are in view, and light the walls and the floor near them."""
    dice, bulbs = stage.dice, np.zeros(SHAPE, np.float32)
    corner, size = dice.between((-40, -20), (WIDTH, 0.6 * HEIGHT)), (dice.scale(4, 45), dice.scale(3, 20))
    for spot in corner + dice.between(0, (dice.scale(20, 250), 50), (dice.count(1, 6), 2)):
        cv2.ellipse(bulbs, (tuple(spot), size, dice.normal(0, 10)), 1, -1)
    near = _pool(*(corner + 30).tolist(), dice.scale(50, 220), dice.scale(35, 130), dice.between(1, 2))
    lit = in_rgb(near + dice.between(0, 0.5)) * dice.normal(1, 0.12, 3).astype(np.float32)
    unlit = 1 / (1 + lit * dice.scale(0.3, 4))
    glow = in_rgb(blurred(bulbs, dice.scale(0.6, 2)) * 255 + blurred(bulbs, 6) * dice.between(0, 150))
    course = dice.spell(stage.length, dice.pick({1: 2, dice.scale(2, 8): 1}))
    course = course if dice.chance(0.5) else 1 - course

    def switch(shot: Shot) -> None:
        share = float(course[shot.index])
        shot.picture = shot.picture * (unlit + share * (1 - unlit)) + share * glow

    return switch


def stray_shadows(stage: Stage) -> Effect:
    """Of things that are out of view."""
    dice = stage.dice
    field = dice.blotches((HEIGHT, 6 * WIDTH), dice.scale(20, 120), dice.scale(0.5, 3))
    band = blurred((field > dice.between(0.8, 1.6)).astype(np.float32), dice.scale(1.5, 9))
    light = in_rgb(1 - band * dice.between(0.15, 0.65))
    places = 2.5 * WIDTH + dice.wander(stage.length, 100, 500) * dice.scale(40, WIDTH)

    def pass_over(shot: Shot) -> None:
        shot.picture *= light[:, int(places[shot.index]) :][:, :WIDTH]

    return pass_over


def walls(stage: Stage) -> Effect:
    """Blank surfaces that a lamp lights far more than the rest of the room, right up to their edges."""
    dice, pattern = stage.dice, np.zeros(SHAPE, np.float32)
    for _ in range(dice.count(1, 4)):
        wall, middle = np.zeros(SHAPE, np.float32), dice.between(0, (WIDTH, 0.6 * HEIGHT))
        corners = cv2.boxPoints((tuple(middle), (dice.scale(15, 120), dice.scale(30, 140)), 0))
        cv2.fillConvexPoly(wall, (corners + dice.normal(0, 3, (4, 2))).astype(np.int32), 1)
        wall = blurred(wall, 0.6)
        paint = dice.between(60, 190) + dice.normal(0, 0.2 * stage.saturation, 3)
        stage.ground += in_rgb(wall) * (paint * surface(dice, SHAPE, dice.scale(0.005, 0.05)) - stage.ground)
        pattern += wall * (dice.between(0.2, 0.9) + 0.15 * dice.blotches(SHAPE, 60) - pattern)
    pattern += dice.between(0.05, 0.4) * (1 + 0.5 * dice.blotches(SHAPE, dice.scale(50, 250)))
    return _lit(stage, pattern * dice.pick({1: 2, -1: 1}), dice.spell(stage.length, dice.scale(1, 6)))
