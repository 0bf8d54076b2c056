"""What stays with the frame while the camera moves: dark corners, flare, captions and borders."""

import cv2
import numpy as np

from training.scenes.stage import COLUMNS, HEIGHT, ROWS, WIDTH, Effect, Shot, Stage, blurred, in_rgb, lay_over

LETTERS = list("ABCDEFGHIKLMNOPRSTUVWaceilmnorstu0123456789:-/  ")


def vignette(stage: Stage) -> Effect:
    dice = stage.dice
    light = 1 - dice.scale(0.05, 0.5) * ((2 * COLUMNS / WIDTH - 1) ** 2 + (2 * ROWS / HEIGHT - 1) ** 2) / 2
    if dice.chance(0.4):  # dust
        light *= 1 - blurred(
            (dice.blotches((HEIGHT, WIDTH), dice.scale(4, 20)) > 2.3) * np.float32(dice.between(0, 0.3)), 2
        )

    def darken(shot: Shot) -> None:
        shot.picture *= in_rgb(light)

    return darken


def flare(stage: Stage) -> Effect:
    """A sun with its rays, and discs on the line from there through the centre."""
    dice, centre = stage.dice, np.array([WIDTH, HEIGHT]) / 2
    suns = dice.between((0, -20), (WIDTH, HEIGHT / 2)) + np.outer(
        np.linspace(-1, 1, stage.length), dice.normal(0, (150, 15))
    )
    strengths = (1 + dice.wander(stage.length, 8, 100) * dice.between(0, 0.6)).clip(0) * dice.scale(15, 130)
    discs = [
        (dice.between(-1.2, 0.9), dice.count(2, 22), dice.between(0.1, 0.7, 3))
        for _ in range(dice.count(1, 7))
    ]
    turns = np.exp(2j * np.pi * (np.linspace(0, 1, dice.count(2, 14), endpoint=False) + dice.between(0, 1)))
    rays, glow = np.column_stack([turns.real, turns.imag]) * dice.scale(20, 140), dice.scale(15, 120)

    def dazzle(shot: Shot) -> None:
        sun, light = suns[shot.index], np.zeros_like(shot.picture)
        for share, radius, tint in discs:
            cv2.circle(
                light, (centre + share * (sun - centre)).astype(int).tolist(), radius, tint.tolist(), -1
            )
        for ray in rays:
            cv2.line(light, sun.astype(int).tolist(), (sun + ray).astype(int).tolist(), (0.8, 0.7, 0.5), 2)
        haze = 1.5 / (1 + ((COLUMNS - float(sun[0])) ** 2 + (ROWS - float(sun[1])) ** 2) / glow**2)
        shot.picture += (blurred(light, 1.5) + in_rgb(haze)) * float(strengths[shot.index])

    return dazzle


def captions(stage: Stage) -> Effect:
    """Text, a running clock, or a logo."""
    dice, lines = stage.dice, []
    for _ in range(dice.count(1, 4)):
        y = dice.pick({dice.between(0.03, 0.2): 2, dice.between(0.75, 1): 2, dice.between(0, 1): 0.5})
        text = "".join(dice.numpy.choice(LETTERS, dice.count(2, 24)))
        lines.append(
            (
                text,
                (int(dice.between(0, 0.8) * WIDTH), int(y * HEIGHT)),
                dice.scale(0.2, 0.8),
                dice.chance(0.4),
            )
        )
    level, period = dice.pick({245: 5, 10: 1, dice.between(60, 220): 1}), dice.count(1, 30)
    paint, backing = level + dice.normal(0, 15, 3), dice.pick({0: 2, 3: 1, dice.count(5, 16): 1})
    opacities = dice.between(0.5, 1.5) * (1 - dice.spell(stage.length, 8) * dice.chance(0.25))

    def burn_in(shot: Shot) -> None:
        for thickness, colour in [(backing, (255 - level,) * 3)] * (backing > 0) + [(1, paint)]:
            ink = np.zeros((HEIGHT, WIDTH), np.uint8)
            for text, place, size, runs in lines:
                shown = f"{37 + shot.index // period} {text}" if runs else text
                cv2.putText(ink, shown, place, cv2.FONT_HERSHEY_SIMPLEX, size, 255, 1, cv2.LINE_AA)
            ink = cv2.dilate(ink, np.ones((thickness, thickness), np.uint8))
            opacity = ink * np.float32(min(opacities[shot.index], 1) / 255)
            lay_over(shot, in_rgb(opacity) * np.float32(colour), opacity, hides=True)

    return burn_in


def borders(stage: Stage) -> Effect:
    """The dark lines at the edges of analogue video, or a letterbox."""
    dice, opacity = stage.dice, np.ones((HEIGHT, WIDTH), np.float32)
    top, bottom, left, right = (dice.count(1, 6) * dice.chance(0.5) for _ in range(4))
    top, bottom, left, right = dice.pick(
        {
            (top, bottom, left, right): 3,
            (dice.count(10, 35),) * 2 + (0, 0): 1,
            (0, 0) + (dice.count(10, 70),) * 2: 0.6,
        }
    )
    opacity[top : HEIGHT - bottom, left : WIDTH - right] = 0
    opacity *= dice.pick({1: 3, dice.between(0.2, 1): 1})
    return lambda shot: lay_over(shot, in_rgb(opacity * 3), opacity, hides=True)
