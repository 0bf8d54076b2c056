"""A camera that pans, zooms and rolls over the stage, with parallax and motion blur."""

from collections.abc import Iterator

import cv2
import numpy as np

from training.scenes.acting import Actor
from training.scenes.cast import KINDS
from training.scenes.materials import clutter, colour, surface
from training.scenes.stage import COLUMNS, HEIGHT, ROWS, WIDTH, Array, Shot, Stage, blurred, in_rgb

CENTRE = np.array([WIDTH, HEIGHT]) / 2


def _views(stage: Stage) -> Array:
    """(frames, 3, 3): from the stage to each frame. The middle frame shows the stage as it is."""
    dice, length = stage.dice, stage.length
    speed = dice.pick({dice.scale(0.15, 2): 3, dice.scale(2, 15): 4, 0: 1})
    heading = dice.pick({0: 1, np.pi: 1, dice.between(0, 7): 1}) + dice.wander(length, 40, 300) * dice.scale(
        0.03, 1
    )
    paces = speed * (1 + dice.wander(length, 15, 200) * dice.scale(0.03, 0.7))
    places = (paces[:, None] * np.column_stack([np.cos(heading), np.sin(heading)])).cumsum(axis=0)
    jitter = dice.pick({0: 1, dice.scale(0.2, 4): 1.3})
    places += jitter * np.column_stack([dice.wander(length, 5, 40) for _ in range(2)])
    ramp = np.linspace(-1, 1, length)
    zooms = np.exp(ramp * dice.normal(0, dice.pick({0.01: 3 * (speed > 0), 0.2: 1})))
    rolls = ramp * dice.normal(0, dice.pick({0.3: 6, 8: 1})) + dice.wander(length, 8, 60) * jitter / 4
    views = np.tile(np.eye(3), (length, 1, 1))
    for view, place, zoom, roll in zip(views, places - places[length // 2], zooms, rolls, strict=True):
        view[:2] = cv2.getRotationMatrix2D(CENTRE.tolist(), float(roll), float(zoom))
        view[:2, 2] -= view[:2, :2] @ place
    return views


def _near_things(stage: Stage) -> Array:
    """RGBA: poles, walls and bushes that stand nearer than the rest."""
    dice, opacity = stage.dice, np.zeros((HEIGHT, WIDTH), np.float32)
    for _ in range(dice.count(1, 4)):
        x, top = dice.between(0, WIDTH), dice.between(-HEIGHT, 0.7 * HEIGHT)
        foot = int(x + dice.normal(0, 8)), int(dice.between(0.7, 1.5) * HEIGHT)
        cv2.line(opacity, (int(x), int(top)), foot, 1, dice.count(1, 45))
    if dice.chance(0.5):
        leaves = dice.blotches((HEIGHT, WIDTH), dice.scale(2, 25)) + 5 * dice.area(
            dice.between(0.05, 0.3), 0.6
        )
        opacity = np.maximum(opacity, leaves > 3)
    paint = colour(dice, 0.6 * stage.saturation) * surface(dice, (HEIGHT, WIDTH), dice.scale(0.02, 0.4))
    clutter(dice, paint, (0, 0, WIDTH, HEIGHT), dice.count(1, 20), (4, 60), 0.6 * stage.saturation)
    opacity = blurred(opacity, 0.6)
    return np.dstack([paint * in_rgb(opacity), opacity]).astype(np.float32)


def _sampled(picture: Array, places: Array) -> Array:
    return cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


class Travel:
    def __init__(self, stage: Stage) -> None:
        dice, self._stage, self._views = stage.dice, stage, _views(stage)
        self._back = np.linalg.inv(self._views)
        self._places = self._back[:, :2] @ (*CENTRE, 1) - CENTRE
        self._steps = np.gradient(self._places, axis=0)
        from_centre = cv2.merge([COLUMNS, ROWS]) - CENTRE
        bend = (
            dice.normal(0, dice.scale(0.003, 0.04))
            * (from_centre**2).sum(axis=2, keepdims=True)
            / (CENTRE @ CENTRE)
        )
        self._lens = (CENTRE + from_centre * (1 + bend)).astype(np.float32)
        relief = dice.blotches((HEIGHT, WIDTH), dice.scale(40, 200)) + 2 * dice.area(
            dice.between(0.2, 0.6), 0.4
        )
        reach = max(float(np.abs(self._places).max()), 1)
        self._relief = cv2.merge([relief * dice.pick({0: 1, min(dice.scale(0.005, 0.08), 9 / reach): 1})] * 2)
        self._near = _near_things(stage) if dice.chance(0.3) and not stage.is_plain else None
        self._nearness, self._shutter = dice.scale(0.015, 0.4), dice.pick({0: 1, dice.between(0.1, 0.9): 1.5})

    def film(self, shot: Shot) -> None:
        """Turn the picture of the stage into what the camera sees of it."""
        places = cv2.transform(self._lens, self._back[shot.index, :2])
        away = self._places[shot.index].astype(np.float32)
        shot.picture = _sampled(shot.picture, places + _sampled(self._relief, places) * away)
        if self._near is not None:
            near = _sampled(self._near, places + away * np.float32(self._nearness))
            shot.picture = shot.picture * in_rgb(1 - near[..., 3]) + near[..., :3]
        shot.picture = cv2.blur(
            shot.picture, tuple(int(self._shutter * abs(part)) | 1 for part in self._steps[shot.index])
        )

    def seen(self, cast: list[Actor]) -> Iterator[Actor]:
        """The actors, spread along the way, and sometimes one that the camera follows."""
        dice, length = self._stage.dice, self._stage.length
        for actor in cast:
            nearest = np.abs(actor.places - CENTRE).max(axis=1).argmin()
            yield actor._replace(views=self._views @ self._back[nearest])
        for _ in range(dice.pick({0: 1.2, 1: 1, 2: 0.3})):
            size, unsteadiness = dice.scale(18, 170), dice.scale(1, 30)
            spots = dice.between(0.5, 1.5, 2) * CENTRE + unsteadiness * np.column_stack(
                [dice.wander(length, 20, 300) for _ in range(2)]
            )
            places = np.einsum("tij,tj->ti", self._back[:, :2], np.column_stack([spots, np.ones(length)]))
            yield Actor(dice.pick(KINDS)(self._stage, size), size, places, views=self._views)
