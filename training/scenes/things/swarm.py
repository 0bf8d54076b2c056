"""Hundreds of solid dots: ants, beads, cells or a crowd from afar. Snow is bright, and faster."""

import cv2
import numpy as np

from training.scenes.stage import HEIGHT, WIDTH, Effect, Shot, Stage, blurred, in_rgb

FINE = 3  # times the frame's size, at which the dots are drawn
MOST_COVER = 0.14


def swarm(stage: Stage) -> Effect:
    dice, length = stage.dice, stage.length
    radius, ground = dice.scale(0.7, 4), float(stage.ground.mean())
    count = min(dice.count(50, 1500), int(MOST_COVER * WIDTH * HEIGHT / (np.pi * radius**2)))
    is_dark = ground > 170 or (ground > 70 and dice.chance(0.7))
    level = ground * dice.between(0, 0.6) if is_dark else ground + dice.between(0.35, 1) * (255 - ground)
    paint = (level + dice.normal(0, dice.pick({0: 2, 25: 1}), 3)).clip(0, 255).astype(np.float32)
    turns = dice.normal(0, dice.scale(0.005, 0.15), count) + dice.normal(
        0, dice.scale(0.01, 0.6), (length, count)
    )
    headings = dice.between(0, 7, count) + turns.cumsum(axis=0)
    pace = dice.scale(0.12, 3.5 if is_dark else 2.2)
    steps = np.dstack([np.cos(headings), np.sin(headings)]) * (pace * dice.between(0.3, 1.3, (count, 1)))
    steps = steps * dice.between(0, 0.5) + dice.normal(0, pace / 2, 2) if dice.chance(0.25) else steps
    paths = (dice.between(0, (WIDTH, HEIGHT), (count, 2)) + steps.cumsum(axis=0)) % (WIDTH, HEIGHT)
    radii = np.rint(FINE * radius * np.exp(dice.normal(0, dice.between(0, 0.25), count))).astype(int).tolist()
    softness = dice.between(0, 0.7)

    def crawl(shot: Shot) -> None:
        dots = np.zeros((FINE * HEIGHT, FINE * WIDTH), np.uint8)
        for centre, size in zip((FINE * paths[shot.index]).astype(int).tolist(), radii, strict=True):
            cv2.circle(dots, centre, size, 255, -1)
        shot.cover = blurred(
            cv2.resize(dots, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) / np.float32(255), softness
        )
        change = (paint - shot.picture) * in_rgb(shot.cover)
        shot.picture, shot.contrast = shot.picture + change, np.abs(change[..., 1])

    return crawl
