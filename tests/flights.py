"""Synthetic footage of a camera that moves over flat ground, with its exact warps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from sbsdb_cli.imaging.warps import corners_of, mapped, translation
from tests.scenes import RED
from tests.support import write_video

WORLD = 1024  # cells a side; it repeats, so a pan may be endless


@cache
def world(scale):
    random = np.random.default_rng(0)
    frequencies = np.hypot(np.fft.fftfreq(WORLD)[:, None], np.fft.rfftfreq(WORLD))

    def mottle(sigma, amplitude):
        spectrum = np.fft.rfft2(random.normal(size=(WORLD, WORLD))) * np.exp(
            -2 * (np.pi * sigma * frequencies) ** 2
        )
        return (noise := np.fft.irfft2(spectrum)) * amplitude / noise.std()

    luma = 125 + mottle(1, 7) + mottle(4, 12) + mottle(20, 14)
    planes = np.dstack([luma + mottle(15, 5) + tint for tint in (4, 0, -8)]).clip(0, 255).astype(np.uint8)
    return cv2.resize(planes, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)


def view(x=0.0, y=0.0, zoom=1.0, roll=0.0):
    """From the ground to a frame of 320×240, centred on (x, y). `roll` is in degrees."""
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), roll, zoom), (0, 0, 1)])
    return translation(159.5, 119.5) @ turn @ translation(-x - WORLD / 2, -y - WORLD / 2)


def swing(time, period):
    return np.sin(2 * np.pi * time / period)


COURSES = {
    "pan": lambda time: view(50 * time, 4 * time),
    "sweep": lambda time: view(250 * swing(time, 14), 40 * swing(time, 9)),
    "zoom": lambda time: view(zoom=1.45 ** swing(time, 8)),
    "roll": lambda time: view(roll=15 * time),
    "hand-held": lambda time: view(
        25 * time + 5 * swing(time, 0.7),
        4 * swing(time, 0.45),
        1 + 0.02 * swing(time, 2),
        2 * swing(time, 1.3),
    ),
}


@dataclass
class Flight:
    course: Callable
    seconds: float = 5
    walker: Callable | None = None  # where a disc is on the ground at a time, as `view` takes it
    fps: int = 20
    scale: int = 1  # of the frame's size
    radius: int = 16
    retouch: Callable = lambda time, picture: picture

    @property
    def times(self):
        return np.arange(round(self.seconds * self.fps)) / self.fps

    @property
    def shape(self):
        return 240 * self.scale, 320 * self.scale

    def warp(self, time):
        return (
            np.diag([self.scale, self.scale, 1])
            @ self.course(time)
            @ np.diag([1 / self.scale, 1 / self.scale, 1])
        )

    def error_of(self, warp, time):
        """In pixels at the worst corner, of a warp from the first frame to the one at this time."""
        corners, truth = corners_of(self.shape), self.warp(time) @ np.linalg.inv(self.warp(0))
        return np.hypot(*(mapped(warp @ np.linalg.inv(truth), corners) - corners).T).max()

    def truth(self, time):
        mask = np.zeros(self.shape, np.uint8)
        if self.walker:
            place = mapped(self.warp(time), np.add(self.walker(time), WORLD / 2) * self.scale)
            cv2.circle(mask, np.rint(place).astype(int).tolist(), self.radius * self.scale, 1, -1)
        return mask > 0

    def frames(self):
        random = np.random.default_rng(1)
        noise = random.normal(0, 2, (self.shape[0] + 64, self.shape[1] + 64, 1)).round().astype(np.int16)
        for time in self.times:
            picture = cv2.warpAffine(
                world(self.scale), self.warp(time)[:2], self.shape[::-1], borderMode=cv2.BORDER_WRAP
            )
            picture[self.truth(time)] = RED
            top, left = random.integers(64, size=2)
            yield (
                (self.retouch(time, picture) + noise[top:, left:][: self.shape[0], : self.shape[1]])
                .clip(0, 255)
                .astype(np.uint8)
            )

    def film(self, folder):
        return write_video(folder / "flight.mp4", self.frames(), rate=self.fps)

    def f_measure(self, masks, start=0, stop=np.inf):
        pairs = [
            (mask > 0, self.truth(time))
            for time, mask in zip(self.times, masks, strict=True)
            if start <= time < stop
        ]
        return (
            2
            * sum((mask & truth).sum() for mask, truth in pairs)
            / sum(mask.sum() + truth.sum() for mask, truth in pairs)
        )
