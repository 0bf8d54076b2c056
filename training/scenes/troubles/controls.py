"""What a camera does by itself: it refocuses, hunts for exposure and colour, and switches to infrared."""

import cv2
import numpy as np

from training.scenes.stage import HEIGHT, WIDTH, Effect, Shot, Stage, blurred, in_rgb


def refocusing(stage: Stage) -> Effect:
    dice = stage.dice
    sigmas = (dice.wander(stage.length, 15, 90) - dice.between(0, 1)).clip(0, 1) * dice.scale(1, 9)

    def defocus(shot: Shot) -> None:
        shot.picture = blurred(shot.picture, float(sigmas[shot.index]))
        shot.cover = blurred(shot.cover, float(sigmas[shot.index]) / 2)

    return defocus


def exposure(stage: Stage) -> Effect:
    """It hunts, and answers to what comes into view."""
    dice = stage.dice
    course = dice.wander(stage.length, 8, 200) * dice.scale(0.015, 0.5)
    course *= dice.spell(stage.length, 3) if dice.chance(0.5) else 1
    answer, lift, first = dice.pick({0: 1, dice.between(0.2, 1): 1}), dice.normal(0, 25), []

    def expose(shot: Shot) -> None:
        level = max(float(shot.picture[::8, ::8].mean()), 1)
        first[:] = first or [level]
        shot.picture *= float(np.exp(course[shot.index]) * (first[0] / level) ** answer)
        shot.picture += lift * float(course[shot.index])

    return expose


def white_balance(stage: Stage) -> Effect:
    dice = stage.dice
    course = (
        dice.wander(stage.length, 10, 150)
        if dice.chance(0.6)
        else dice.spell(stage.length, dice.scale(1, 10))
    )
    casts = np.exp(np.outer(course, dice.normal(0, dice.scale(0.03, 0.18), 3)))

    def tint(shot: Shot) -> None:
        shot.picture = cv2.transform(shot.picture, np.diag(casts[shot.index]))

    return tint


def infrared(stage: Stage) -> Effect:
    """Grey, with other brightnesses, lit from the camera."""
    dice = stage.dice
    course = dice.spell(stage.length, dice.scale(1, 4))
    course = 1 - course if dice.chance(0.4) else course
    mixture, gamma = dice.numpy.dirichlet((2, 2, 2)) * 1.6 - 0.2, dice.scale(0.5, 1.3)
    lamp = np.exp(dice.blotches((HEIGHT, WIDTH), 200) * dice.between(0, 0.35)) * dice.scale(0.6, 1.4) * 255

    jolts = np.abs(np.diff(course, prepend=course[0]))  # the exposure takes a moment to follow
    flashes = np.exp(
        np.convolve(jolts, np.exp(-np.arange(20) / dice.scale(1, 8)))[: stage.length] * dice.normal(0, 0.9)
    )

    def switch(shot: Shot) -> None:
        if share := float(course[shot.index]):
            grey = cv2.pow(np.maximum(cv2.transform(shot.picture, mixture[None] / 255), 1e-3), gamma) * lamp
            shot.picture += share * (in_rgb(grey) - shot.picture)
        shot.picture *= float(flashes[shot.index])

    return switch
