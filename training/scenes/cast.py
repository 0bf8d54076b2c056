"""Which objects a scene has, and where each is in each frame."""

from collections.abc import Iterator

import numpy as np

from training.scenes.acting import Actor
from training.scenes.roads import road
from training.scenes.stage import HEIGHT, WIDTH, Array, Stage
from training.scenes.things.animals import animal
from training.scenes.things.people import person
from training.scenes.things.shapes import shape
from training.scenes.things.specks import speck
from training.scenes.things.swimmers import swimmer
from training.scenes.things.vehicles import vehicle

KINDS = {person: 4, vehicle: 2, animal: 1.5, shape: 2.5}
KINDS_ON_PLAIN_GROUND = {person: 1, vehicle: 1, animal: 2, shape: 6}  # arenas and slides
MOST_FIGURES = 8  # different ones in a crowd


def _nearness(places: Array, perspective: float) -> Array:
    """The zooms of a thing that grows by `perspective` from the top of the frame to the bottom."""
    return (1 + perspective * (places[:, 1] / HEIGHT - 0.6)).clip(0.2, 1.6)


def _walk(stage: Stage, size: float, speed: float, through: Array, heading: float, is_free: bool) -> Array:
    """A path that meets `through` at some frame. A free one bends, and may rest, even from the start."""
    dice, length = stage.dice, stage.length
    meeting, paces, headings = dice.numpy.integers(length), np.full(length, speed), np.full(length, heading)
    if is_free:
        headings += dice.wander(length, 40, 400) * dice.pick({0: 2, 0.3: 2, 1.2: 1})
        if dice.chance(0.45):
            meeting *= dice.chance(0.7)
            rest = np.abs(np.arange(length) - meeting) - dice.scale(6, 0.6 * length)
            paces *= (rest / 3).clip(0, 1)
    steps = paces[:, None] * np.column_stack([np.cos(headings), np.sin(headings)])
    places = steps.cumsum(axis=0)
    fidget = size * dice.pick({0: 1, dice.scale(0.002, 0.02): 1}) * is_free
    return places - places[meeting] + through + fidget * dice.wander(length, 15, 120)[:, None] * (1, 0.2)


def _somewhere(stage: Stage) -> Array:
    return stage.dice.between((0.05 * WIDTH, 0.15 * HEIGHT), (0.95 * WIDTH, 0.9 * HEIGHT))


def _passers_by(stage: Stage) -> Iterator[Actor]:
    dice = stage.dice
    kinds = {shape: 1.0} if stage.is_drawn else KINDS_ON_PLAIN_GROUND if stage.is_plain else KINDS
    usual_size = dice.pick({dice.scale(9, 60): 3, dice.scale(50, 280): 5, dice.scale(200, 420): 2})
    usual_kind = dice.pick(kinds)
    perspective = dice.pick({0: 1, dice.between(0.2, 1): 1})
    for _ in range(dice.count(1, 3 + 250 / usual_size)):
        size = usual_size * dice.scale(0.65, 1.4) if dice.chance(0.8) else dice.scale(7, 150)
        figure = (usual_kind if dice.chance(0.75) else dice.pick(kinds))(stage, size)
        heading = dice.pick({0: 1, np.pi: 1, dice.between(0, 2 * np.pi): 1.3}) + dice.normal(0, 0.2)
        speed = (size + 25) * dice.scale(0.006, 0.2)
        path = _walk(stage, size, speed, _somewhere(stage), heading, True)
        yield Actor(figure, size, path, _nearness(path, perspective))


def _traffic(stage: Stage) -> Iterator[Actor]:
    dice = stage.dice
    size = dice.scale(6, 240)
    kind = dice.pick({vehicle: 5, person: 2, animal: 1})
    heading = dice.between(0, 2 * np.pi)
    figures = [kind(stage, size * dice.scale(0.8, 1.25)) for _ in range(MOST_FIGURES)]
    speed, perspective = size * dice.scale(0.02, 0.4), dice.between(0, 1.3)
    for _ in range(dice.count(1, 4)):
        lane, way = _somewhere(stage), heading + np.pi * dice.chance(0.4)
        for _ in range(min(2 + int(stage.length * speed / size * dice.between(0.05, 0.45)), 30)):
            path = _walk(
                stage, size, speed * dice.scale(0.9, 1.1), lane + dice.normal(0, size / 10, 2), way, False
            )
            yield Actor(figures[dice.numpy.integers(MOST_FIGURES)], size, path, _nearness(path, perspective))


def _specks(stage: Stage) -> Iterator[Actor]:
    dice = stage.dice
    size, speed = dice.scale(1.6, 7), dice.scale(0.25, 14)
    figures = [speck(stage, size * dice.scale(0.8, 1.3)) for _ in range(dice.count(1, 4))]
    for _ in range(dice.count(1, min(25, 4 + 40 / speed))):  # many fast ones would be snow
        path = _walk(
            stage, size, speed * dice.scale(0.5, 2), _somewhere(stage), dice.between(0, 7), dice.chance(0.5)
        )
        yield Actor(figures[dice.numpy.integers(len(figures))], size, path)


def _shoal(stage: Stage) -> Iterator[Actor]:
    dice = stage.dice
    size = dice.scale(14, 80)
    figures = [swimmer(stage, size * dice.scale(0.8, 1.25)) for _ in range(MOST_FIGURES)]
    for _ in range(dice.count(2, 4 + 500 / size)):
        path = _walk(stage, size, size * dice.scale(0.008, 0.25), _somewhere(stage), dice.between(0, 7), True)
        yield Actor(figures[dice.numpy.integers(MOST_FIGURES)], size, path)


def cast_for(stage: Stage) -> list[Actor]:
    groups = stage.dice.pick(
        {
            (_passers_by,): 13,
            (_traffic,): 4 * (not stage.is_drawn),
            (road,): 6 * (not stage.is_plain),
            (_specks,): 2.3,
            (_shoal,): 13 * (stage.is_plain and not stage.is_drawn),
            (_passers_by, _specks): 1.5,
        }
    )
    return [actor for group in groups for actor in group(stage)]
