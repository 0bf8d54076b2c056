"""Traffic or a crowd from high above: very many small things, each of its own colour."""

import cv2
import numpy as np

from training.scenes.materials import colour
from training.scenes.stage import HEIGHT, WIDTH, Array, Dice, Effect, Shot, Stage, blurred, in_rgb

FINE = 3  # times the frame's size, at which they are drawn
MOST = 300
SPAN = 1.2 * WIDTH  # of a lane
CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def _turned(points: Array, angle: float) -> Array:
    return points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def _lanes(dice: Dice, length: int, size: float, pace: float) -> Array:
    """Paths along x, round the origin: (frames, things, 2)."""
    spacing, gap, paths = size * dice.scale(0.9, 3), size * dice.scale(0.8, 7), []
    for lane in range(lanes := dice.count(2, 12)):
        starts = (1.2 * size + dice.numpy.exponential(gap, MOST)).cumsum()
        starts = starts[starts < SPAN][: 2 * MOST // lanes]
        driven = np.arange(length)[:, None] * pace * dice.scale(0.7, 1.4) * (1 if 2 * lane < lanes else -1)
        along = (starts + driven) % SPAN - SPAN / 2
        across = (lane - lanes / 2) * spacing + dice.normal(0, size / 12, len(starts))
        paths.append(np.dstack(np.broadcast_arrays(along, across)))
    return np.hstack(paths)


def _square(dice: Dice, length: int, size: float, pace: float) -> Array:
    """As `_lanes`, with each on its own way."""
    sides = np.array([SPAN, dice.scale(0.25, 1) * SPAN])
    count = min(int(sides.prod() / size**2 * dice.scale(0.015, 0.16)), MOST)
    headings = dice.between(0, 7, count) + dice.normal(0, dice.scale(0.005, 0.1), (length, count)).cumsum(0)
    steps = np.dstack([np.cos(headings), np.sin(headings)]) * pace * dice.between(0.4, 1.3, (count, 1))
    return (dice.between(0, sides, (count, 2)) + steps.cumsum(axis=0)) % sides - sides / 2


def throng(stage: Stage) -> Effect:
    dice, size = stage.dice, stage.dice.scale(2.5, 12)
    layout, heading = dice.pick({_lanes: 3, _square: 2}), dice.between(0, 7)
    paths = _turned(layout(dice, stage.length, size, size * dice.scale(0.03, 0.45)), heading)
    paths += dice.between(0.3, 0.7, 2) * (WIDTH, HEIGHT)
    count, saturation = paths.shape[1], stage.saturation * dice.scale(1, 3)
    box = _turned(CORNERS * (size, size * dice.between(0.4, 0.9)), heading if layout is _lanes else np.pi / 2)
    boxes = box * np.exp(dice.normal(0, 0.15, (count, 1, 1)))
    # The second part is a windscreen, or a pair of legs.
    parts = np.stack([boxes, (boxes + boxes[:, 1:3].mean(axis=1, keepdims=True)) / 2], axis=1)
    parts = parts[:, : dice.pick({1: 1, 2: 2})]
    paints = [[(*colour(dice, saturation).tolist(), 255) for _ in own] for own in parts]
    softness = dice.between(0, 0.6)

    def pass_by(shot: Shot) -> None:
        fine = np.zeros((FINE * HEIGHT, FINE * WIDTH, 4), np.uint8)
        outlines = (FINE * (parts + paths[shot.index, :, None, None])).astype(np.int32)
        for own_outlines, own_paints in zip(outlines, paints, strict=True):
            for outline, paint in zip(own_outlines, own_paints, strict=True):
                cv2.fillConvexPoly(fine, outline, paint)
        drawn = cv2.resize(fine, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA).astype(np.float32)
        drawn = blurred(drawn, softness)
        shot.cover = drawn[..., 3] / 255
        change = drawn[..., :3] - shot.picture * in_rgb(shot.cover)
        shot.picture, shot.contrast = shot.picture + change, np.abs(change[..., 1])

    return pass_by
