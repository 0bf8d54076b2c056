"""A seeded generator of scenes with exact truth."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from training.scenes import escorts, recording
from training.scenes.acting import draw, sprites_of
from training.scenes.cast import cast_for
from training.scenes.grounds.card import card
from training.scenes.grounds.places import place
from training.scenes.grounds.plain import plain
from training.scenes.stage import HEIGHT, WIDTH, Array, Dice, Shot, Stage
from training.scenes.things.suspension import suspension
from training.scenes.things.swarm import swarm
from training.scenes.things.throng import throng
from training.scenes.travel import Travel
from training.scenes.troubles import (
    controls,
    dimness,
    foliage,
    lens,
    light,
    mount,
    stars,
    water,
    weather,
    web,
)

LENGTH, TRAVEL_LENGTH = 120, 54  # frames
LABELLED_EVERY = 3
THINNEST = 0.45  # of a pixel; a thing that covers no pixel whole counts where it covers most

# The share of the scenes that have each. They act in this order.
GROUNDS = {place: 8, plain: 2.2, card: 1.4}
BEHIND = {water.water: 0.17, foliage.foliage: 0.22, light.dapples: 0.06, stars.stars: 0.04}
LARGE = 0.3
CROWD = 25  # actors
SUSPENDED = 0.15  # of the scenes on a plain ground
THRONGED = 0.05
SWARMING = {plain: 0.33, place: 0.05, card: 0.2}  # of those on each ground, for that judge
ESCORTS = {
    escorts.reflections: 0.13,
    escorts.sun_shadows: 0.36,
    escorts.low_sun: 0.2,
    escorts.soft_shadows: 0.42,
    escorts.wakes: 0.04,
    escorts.headlights: 0.05,
}
IN_FRONT = {
    foliage.foliage_in_front: 0.04,
    dimness.darkness: 0.14,
    light.clouds: 0.1,
    light.sunshine: 0.1,
    light.lamp: 0.15,
    light.fixtures: 0.07,
    light.walls: 0.06,
    light.stray_shadows: 0.05,
    light.beam: 0.07,
    dimness.fog: 0.12,
    weather.precipitation: 0.13,
    web.web: 0.04,
    mount.shimmer: 0.04,
    mount.shake: 0.24,
    controls.refocusing: 0.09,
    controls.exposure: 0.35,
    controls.white_balance: 0.1,
    controls.infrared: 0.06,
}
# With a travelling camera, only what would stay with the frame.
WITH_THE_CAMERA = {
    dimness.darkness: 0.07,
    light.clouds: 0.05,
    dimness.fog: 0.08,
    weather.precipitation: 0.04,
    mount.shimmer: 0.1,
    controls.refocusing: 0.1,
    lens.vignette: 0.45,
    lens.flare: 0.12,
    controls.exposure: 0.5,
    controls.white_balance: 0.1,
    lens.captions: 0.25,
    lens.borders: 0.25,
}


def _share(stage: Stage, make: object, usual: float, is_crowded: bool) -> float:
    """Animations have few troubles but for changes of light. Long shadows do most harm in a crowd."""
    usual *= 3.5 if is_crowded and make is escorts.low_sun else 1
    return usual * (1.5 if make is light.lamp else 0.4) if stage.is_drawn else usual


def _truth(shot: Shot) -> Array:
    """uint8 (2, height, width): how much of each pixel is object, and that object's contrast in levels."""
    cover = shot.cover / np.maximum(cv2.dilate(shot.cover, np.ones((3, 3), np.uint8)), THINNEST)
    return np.stack([cv2.convertScaleAbs(cover, alpha=255), cv2.convertScaleAbs(shot.contrast) // 4 * 4])


def make_scene(seed: int, folder: Path, judge: str = "fixed") -> None:
    """Write SEED.mkv, and SEED.npz with the truth of some frames under their numbers."""
    dice, travels = Dice(seed), judge == "moving"
    ground = dice.pick(GROUNDS | {place: 20} if travels else GROUNDS)
    length, is_large = TRAVEL_LENGTH if travels else LENGTH, ground is not card and dice.chance(LARGE)
    stage = Stage(dice, length, dice.scale(8, 50), ground is not place, ground is card, is_large)
    stage.ground = ground(stage).clip(1, 270).astype(np.float32)
    cast = cast_for(stage)
    behind, followers, in_front = (
        {
            make: make(stage)
            for make, share in kinds.items()
            if dice.chance(_share(stage, make, share, len(cast) > CROWD))
        }
        for kinds in (BEHIND, ESCORTS, WITH_THE_CAMERA if travels else IN_FRONT)
    )
    if ground is plain and dice.chance(SUSPENDED):
        behind = {suspension: suspension(stage)}
    elif judge == "swarm" and dice.chance(SWARMING[ground]):
        behind = {swarm: swarm(stage)}
    elif not travels and dice.chance(THRONGED):
        behind = {throng: throng(stage)}
    travel = Travel(stage) if travels else None
    courses = map(sprites_of, travel.seen(cast) if travel else cast)
    shutter = dice.pick({0: 1, dice.between(0.1, 1): 1.3 * (not stage.is_drawn)})
    sense, truths = recording.sensor(stage, dimness.darkness in in_front), {}

    def frames() -> Iterator[Array]:
        for index, everyone in enumerate(zip(*courses, strict=True)):
            shot = Shot(index, stage.ground.copy(), *np.zeros((2, HEIGHT, WIDTH), np.float32))
            sprites = sorted(filter(None, everyone), key=lambda sprite: sprite.foot[1])
            for effect in behind.values():
                effect(shot)
            if travel:
                travel.film(shot)
            for escort in followers.values() if sprites else ():
                escort(shot, sprites)
            for sprite in sprites:
                draw(shot, sprite, shutter)
            for effect in in_front.values():
                effect(shot)
            if index % LABELLED_EVERY == 0:
                truths[str(index + 1)] = _truth(shot)
            yield sense(shot.picture)

    recording.write(stage, frames(), folder / f"{seed}.mkv")
    np.savez_compressed(folder / f"{seed}.npz", **truths)
