"""What all parts of a scene share. Lengths are pixels, times are frames, and levels run from 0 to 255."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray
Item = TypeVar("Item")
HEIGHT, WIDTH = 224, 320
ROWS, COLUMNS = np.indices((HEIGHT, WIDTH), np.float32)


class Dice:
    """The one source of chance in a scene."""

    def __init__(self, seed: int) -> None:
        self.numpy = np.random.default_rng(seed)
        self.between, self.normal = self.numpy.uniform, self.numpy.normal

    def chance(self, share: float) -> bool:
        return self.numpy.random() < share

    def scale(self, low: float, high: float) -> float:
        """Each doubling is as likely as any other."""
        return float(low * (high / low) ** self.numpy.random())

    def count(self, low: float, high: float) -> int:
        return int(self.scale(low, high + 1))

    def sign(self) -> int:
        return 1 if self.chance(0.5) else -1

    def pick(self, weighted: dict[Item, float]) -> Item:
        shares = np.array(list(weighted.values()), float)
        return list(weighted)[self.numpy.choice(len(shares), p=shares / shares.sum())]

    def blotches(self, shape: tuple[int, ...], size: float, stretch: float = 1) -> Array:
        """Smooth noise of about unit deviation, in blotches of this height and `stretch` times that width."""
        coarse = (int(shape[0] / size) + 3, int(shape[1] / max(size * stretch, 1)) + 3, *shape[2:])
        return cv2.resize(
            self.numpy.standard_normal(coarse, np.float32), shape[1::-1], interpolation=cv2.INTER_CUBIC
        )

    def wander(self, length: int, shortest: float, longest: float) -> Array:
        """A smooth course of unit deviation, with periods between these."""
        turns = [np.arange(length) / self.scale(shortest, longest) + self.between(0, 1) for _ in range(3)]
        return (np.sin(2 * np.pi * np.array(turns)).sum(axis=0) / 1.22).astype(np.float32)

    def spell(self, length: int, edge: float) -> Array:
        """0, then 1 for a while or for good, changing over within `edge` frames."""
        start = self.between(0.1, 0.8) * length
        stop, frames = start + self.scale(8, 2 * length), np.arange(length)
        return np.minimum((frames - start) / edge, (stop - frames) / edge).clip(0, 1).astype(np.float32)

    def area(self, share: float, softness: float = 0.1) -> Array:
        """1 in about this share of the frame, often towards its top or bottom, and 0 elsewhere."""
        field = self.blotches((HEIGHT, WIDTH), self.between(60, 220)) + ROWS * np.float32(
            self.normal(0, 3 / HEIGHT)
        )
        return ((field - np.quantile(field[::4, ::4], 1 - share)) / softness).clip(0, 1).astype(np.float32)


@dataclass
class Stage:
    dice: Dice
    length: int  # frames
    saturation: float  # levels; how far colours stray from grey
    is_plain: bool  # its ground, and not a street or a room
    is_drawn: bool  # by a computer, so with flat colours and without a lens
    is_large: bool  # recorded at twice the grid's size, which leaves the cells sharp and clean
    ground: Array = field(init=False)  # float32 RGB: the empty scene


@dataclass
class Shot:
    """One frame in the making."""

    index: int
    picture: Array  # float32 RGB
    cover: Array  # float32: the share of each pixel that objects cover
    contrast: Array  # float32: by how many levels they differ from what they hide


Effect = Callable[[Shot], None]


def in_rgb(plane: Array) -> Array:
    return cv2.merge([plane] * 3)


def blurred(picture: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(picture, (0, 0), sigma) if sigma > 0.3 else picture


def lay_over(shot: Shot, colours: Array, opacity: Array, hides: bool = False) -> None:
    """`colours` are multiplied by their opacity already."""
    shot.picture = cv2.add(cv2.multiply(shot.picture, in_rgb(1 - opacity)), colours)
    if hides:
        shot.cover *= 1 - opacity
