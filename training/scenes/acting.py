"""Drawing the objects into a frame, with the truth of what they cover."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from training.scenes.stage import HEIGHT, WIDTH, Array, Shot
from training.scenes.things.figure import Figure

Box = tuple[slice, slice]
STRIDE = 0.8  # sizes of an object, for one round of its poses


class Actor(NamedTuple):
    figure: Figure
    size: float
    places: Array  # (frames, 2): x and y of its centre
    zooms: Array | float = 1.0  # by which its size is multiplied in each frame; 0 while it cannot be seen
    views: Array | None = None  # (frames, 3, 3): from its places to the frame, if the camera travels


class Sprite(NamedTuple):
    """An object in one frame."""

    pose: Array
    matrix: Array  # (2, 3), from the pose to the frame
    size: float
    foot: Array  # x and y of where it stands
    step: Array  # since the last frame
    is_upright: bool


def placed(picture: Array, matrix: Array) -> tuple[Box, Array] | None:
    """The part of the frame that the warped picture reaches, and its pixels there."""
    height, width = picture.shape[:2]
    corners = matrix @ np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    left, top = np.maximum(corners.min(axis=1), 0).astype(int).tolist()
    right, bottom = np.minimum(corners.max(axis=1) + 1, (WIDTH, HEIGHT)).astype(int).tolist()
    if right <= left or bottom <= top:
        return None
    shifted = matrix - np.array([[0, 0, left], [0, 0, top]])
    return np.s_[top:bottom, left:right], cv2.warpAffine(picture, shifted, (right - left, bottom - top))


def sprites_of(actor: Actor) -> Iterator[Sprite | None]:
    """For each frame. None while it is far out of view."""
    steps = np.diff(actor.places, axis=0, prepend=actor.places[:1])
    figure, walked = actor.figure, np.hypot(*steps.T).cumsum()
    heading = np.arctan2(*(actor.places[-1] - actor.places[0])[::-1])
    views = np.tile(np.eye(3), (len(steps), 1, 1)) if actor.views is None else actor.views
    spots = np.einsum("tij,tj->ti", views[:, :2, :2], actor.places) + views[:, :2, 2]
    moves = np.diff(spots, axis=0, prepend=spots[:1])
    zooms = np.broadcast_to(1 if figure.is_crisp else actor.zooms, len(steps))
    outside = (np.abs(spots - (WIDTH / 2, HEIGHT / 2)) - (WIDTH / 2, HEIGHT / 2)).max(axis=1)
    is_near = (zooms > 0) & (outside < 2 * actor.size * np.maximum(zooms, 1))

    @cache
    def reduced(phase: int, side: int) -> Array:
        """Warping alone would skip pixels, so that a distant thing would glitter."""
        return cv2.resize(figure.poses[phase], (side, side), interpolation=cv2.INTER_AREA)

    for is_shown, place, zoom, step, distance, view, move in zip(
        is_near, actor.places, zooms.tolist(), steps, walked, views, moves, strict=True
    ):
        if not is_shown:
            yield None
            continue
        phase = int(distance / (STRIDE * actor.size) * len(figure.poses)) % len(figure.poses)
        side = len(figure.poses[phase])
        pose = reduced(phase, max(side >> max(int(-math.log2(zoom)), 0), 1))
        if figure.turns and np.hypot(*step) > 0.02 * actor.size:
            heading = np.arctan2(step[1], step[0])
        matrix = cv2.getRotationMatrix2D(
            (len(pose) / 2,) * 2, -np.degrees(heading) * figure.turns, zoom * side / len(pose)
        )
        matrix[:, 2] += place - len(pose) / 2
        if figure.is_crisp:
            matrix = np.column_stack([np.eye(2), np.rint(place - len(pose) / 2)])
        foot, matrix = (
            view[:2] @ (place[0], place[1] + zoom * figure.foot, 1),
            view[:2] @ [*matrix, (0, 0, 1)],
        )
        yield Sprite(pose, matrix, zoom * actor.size, foot, move, figure.foot > 0)


def draw(shot: Shot, sprite: Sprite, shutter: float) -> None:
    """`shutter` is the share of the time between two frames for which it is open."""
    if not (found := placed(sprite.pose, sprite.matrix)):
        return
    box, pixels = found
    smear = tuple(int(shutter * abs(part)) | 1 for part in sprite.step)
    pixels = cv2.blur(pixels, smear) if max(smear) > 1 else pixels
    opacity, behind = pixels[..., 3], shot.picture[box]
    change = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB) - behind * cv2.merge([opacity] * 3)
    behind += change
    shot.contrast[box] = np.maximum(shot.contrast[box], np.abs(cv2.cvtColor(change, cv2.COLOR_RGB2GRAY)))
    shot.cover[box] += opacity * (1 - shot.cover[box])
