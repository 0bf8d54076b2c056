"""A road that runs to the horizon, with traffic that shrinks to specks and crowds together there.

Lengths on the ground are in cars: across the road from the camera, and along it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from training.scenes.acting import Actor
from training.scenes.materials import colour, surface
from training.scenes.stage import COLUMNS, HEIGHT, ROWS, WIDTH, Array, Stage, in_rgb
from training.scenes.things.figure import Figure
from training.scenes.things.people import person
from training.scenes.things.vehicles import vehicle_from

LANE, LINE = 0.8, 0.035  # wide
LORRY = 1.4  # times as large as a car
MOST_IN_VIEW, FIGURES_IN_A_LANE = 70, 6
LARGEST_FIGURE = 90  # pixels; nearer ones are enlarged


class Camera(NamedTuple):
    vanishing: Array  # x and y
    height: float  # cars
    focus: float  # pixels; the size of a car at a distance of one car
    bend: float
    farthest: float  # distance at which there is traffic

    @property
    def nearest(self) -> float:
        """The distance of the frame's lower edge."""
        return float(self.focus * self.height / (HEIGHT - self.vanishing[1]))

    def spots(self, across: Array | float, along: Array) -> Array:
        """Where these places on the ground are in the frame: x and y in a last axis."""
        sizes = self.focus / along
        return self.vanishing + np.stack([across * sizes + self.bend * along, self.height * sizes], axis=-1)


def _pave(stage: Stage, camera: Camera, lanes: Array) -> None:
    dice, shape = stage.dice, (HEIGHT, WIDTH)
    along = camera.focus * camera.height / np.maximum(ROWS[:, :1] - camera.vanishing[1], 0.1)
    middle, sizes = camera.spots(0, along)[..., 0], camera.focus / along

    def lay(paint: Array, across: float, width: float, opacity: Array | float = 1) -> None:
        inside = width * sizes / 2 + 0.5 - np.abs(COLUMNS - middle - across * sizes)
        share = inside.clip(0, np.minimum(width * sizes, 1)) * (along < 1.1 * camera.farthest) * opacity
        stage.ground += in_rgb(share.astype(np.float32)) * (paint - stage.ground)

    centre, width = (lanes[0] + lanes[-1]) / 2, lanes[-1] - lanes[0] + LANE
    if dice.chance(0.7):  # verges
        grass = colour(dice, stage.saturation) * surface(dice, shape, dice.scale(0.05, 0.35))
        lay(grass, centre, width + dice.scale(2, 20))
    tarmac = dice.scale(45, 190) + dice.normal(0, 0.2 * stage.saturation, 3)
    lay(tarmac * surface(dice, shape, dice.scale(0.005, 0.06)), centre, width + dice.between(0.2, 2))
    white, dashes = tarmac + dice.between(10, 130), np.sin(along * dice.between(2, 5)) > dice.between(0, 0.7)
    for across in lanes:
        lay(tarmac * dice.between(0.8, 1.1), across, LANE / 2, 0.5)
        lay(white, across + LANE / 2, LINE, dashes | (across == lanes[-1]))
    lay(white, lanes[0] - LANE / 2, LINE)


def _lane(
    stage: Stage, camera: Camera, across: float, speeds: Array, gap: float, walks: bool
) -> Iterator[Actor]:
    """`speeds` are cars in each frame, away from the camera, and `gap` is the mean one between them."""
    dice, usual = stage.dice, 2.5 * camera.nearest
    size = min(camera.focus / camera.nearest, LARGEST_FIGURE)
    yaw, pitch = np.arctan2(usual, across) + np.pi * (speeds.sum() > 0), np.arctan2(camera.height, usual)

    def figure() -> tuple[Figure, float]:
        if walks:
            return person(stage, size), dice.between(0.8, 1.1)
        is_lorry = dice.chance(0.15)
        return vehicle_from(stage, size, yaw, pitch, is_lorry), LORRY if is_lorry else dice.between(0.85, 1.1)

    figures = [figure() for _ in range(FIGURES_IN_A_LANE)]
    driven = speeds.cumsum()
    start = -max(driven[-1], 0)
    while (start := start + 1.3 + dice.numpy.exponential(gap)) < camera.farthest - driven.min():
        (chosen, bulk), along = figures[dice.numpy.integers(len(figures))], start + driven
        is_seen = (along > 0.4 * camera.nearest) & (along < camera.farthest)
        along = along.clip(0.4 * camera.nearest, None)
        zooms = bulk * camera.focus / along / size
        places = camera.spots(across + dice.normal(0, 0.07), along) - np.outer(zooms, (0, chosen.foot))
        yield Actor(chosen, size, places, zooms * is_seen)


def road(stage: Stage) -> Iterator[Actor]:
    """Paves the ground too."""
    dice = stage.dice
    vanishing = np.array([WIDTH * dice.normal(0.5, 0.45), HEIGHT * dice.between(-0.25, 0.45)])
    focus, height = dice.scale(200, 600), dice.scale(1.2, 6)
    camera = Camera(vanishing, height, focus, dice.normal(0, dice.scale(0.05, 1)), focus / dice.scale(3.5, 9))
    ways = dice.sign() * np.repeat([1, -1], dice.numpy.integers((1, 0), 5))
    lanes = LANE * np.arange(len(ways)) + dice.scale(0.1, 2) * (ways != ways[0])
    lanes += (WIDTH * dice.between(0.2, 0.8) - vanishing[0]) * camera.nearest / focus - lanes.mean()
    _pave(stage, camera, lanes)
    walks = dice.chance(0.12)
    speed = dice.scale(0.03, 0.2) if walks else dice.scale(0.07, 0.8)
    gap = max(dice.scale(2, 16), len(lanes) * camera.farthest / MOST_IN_VIEW)
    queueing = dice.pick({0: 3, 0.5: 1, 1: 1})
    for across, way in zip(lanes, ways, strict=True):
        halted = dice.spell(stage.length, 6) * dice.chance(queueing)
        speeds = way * speed * dice.scale(0.75, 1.3) * (1 - halted)
        yield from _lane(stage, camera, across, speeds, gap, walks)
