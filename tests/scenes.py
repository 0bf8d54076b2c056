"""Synthetic scenes with exact truth. Places and sizes are shares of the frame's height; times are seconds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from tests.support import analyse, write_video

RED, BLUE, WHITE, BLACK = (200, 50, 40), (40, 70, 200), (235, 235, 235), (25, 25, 25)


def ground(width, height, seed=0, texture=1.0):
    """The same mottled, tinted ground at any size."""
    random = np.random.default_rng(seed)

    def mottle(sigma, amplitude):
        noise = ndimage.gaussian_filter(random.normal(size=(240, 320)), sigma)
        return noise * amplitude / noise.std()

    luma = 130 + texture * (mottle(1.2, 6) + mottle(5, 9) + mottle(30, 12))
    planes = [luma + texture * mottle(25, 4) + tint for tint in (4, 0, -8)]
    zoom = (height / 240, width / 320)
    return np.dstack([ndimage.zoom(plane, zoom, order=1) for plane in planes]).astype(np.float32)


def route(*stops):
    """Straight moves between (time, x, y) stops, and rest before the first and after the last."""
    times, xs, ys = zip(*stops, strict=True)
    return lambda time: (np.interp(time, times, xs), np.interp(time, times, ys))


def patrol(y, period=6.0):
    """Back and forth across the frame, for ever."""
    return lambda time: (0.15 + 2.0 * abs(time / period % 1 - 0.5), y)


@dataclass
class Thing:
    place: Callable
    colour: tuple = RED
    size: tuple = (0.17, 0.13)
    shadow: float | None = None  # the light left in its shadow, which lies beside it
    is_round: bool = False

    def cover(self, time, width, height, aside=0.0):
        """The slices of its box, and which of those pixels it covers."""
        x, y = self.place(time)
        wide, high = (max(1, round(side * height)) for side in self.size)
        left, top = round((x + aside * self.size[0]) * height - wide / 2), round(y * height - high / 2)
        rows, columns = np.arange(top, top + high), np.arange(left, left + wide)
        rows, columns = rows[(rows >= 0) & (rows < height)], columns[(columns >= 0) & (columns < width)]
        radius = np.hypot((rows[:, None] + 0.5 - top) / high - 0.5, (columns + 0.5 - left) / wide - 0.5)
        return np.ix_(rows, columns), radius <= (0.5 if self.is_round else 1)


@dataclass
class Scene:
    things: Sequence[Thing] = ()
    seconds: float = 8
    fps: int = 10
    width: int = 320
    height: int = 240
    noise: float = 2.0
    texture: float = 1.0
    is_grey: bool = False
    backdrop: Callable = lambda time, usual: usual  # the ground at a time
    light: Callable = lambda time, x: 1.0  # x runs from 0 to 1 across the frame
    camera: Callable = lambda time: (0, 0)  # pixels
    h264: dict = field(default_factory=dict)

    @property
    def times(self):
        return np.arange(round(self.seconds * self.fps)) / self.fps

    def truth(self, time, things=None):
        mask = np.zeros((self.height, self.width), bool)
        for thing in self.things if things is None else things:
            box, covered = thing.cover(time, self.width, self.height)
            mask[box] |= covered
        return self._filmed(mask, time)

    def _filmed(self, picture, time):
        dx, dy = self.camera(time)
        if not (dx or dy):
            return picture
        margin = max(abs(dx), abs(dy))
        wider = np.pad(picture, [(margin, margin)] * 2 + [(0, 0)] * (picture.ndim - 2), mode="reflect")
        return wider[margin - dy :, margin - dx :][: self.height, : self.width]

    def frames(self):
        random = np.random.default_rng(1)
        usual = ground(self.width, self.height, texture=self.texture)
        noise = self.noise * random.standard_normal((self.height + 64, self.width + 64, 1), np.float32) + 0.5
        across = np.linspace(0, 1, self.width, dtype=np.float32)[:, None]
        for time in self.times:
            picture = self.backdrop(time, usual).copy()
            for thing in self.things:
                if thing.shadow:
                    box, covered = thing.cover(time, self.width, self.height, aside=1)
                    picture[box] *= np.where(covered, thing.shadow, 1)[..., None]
                box, covered = thing.cover(time, self.width, self.height)
                picture[box] = np.where(covered[..., None], thing.colour, picture[box])
            picture *= self.light(time, across)
            top, left = random.integers(64, size=2)
            picture = self._filmed(picture, time) + noise[top : top + self.height, left : left + self.width]
            picture = picture.clip(0, 255, out=picture).astype(np.uint8)
            yield picture[..., 1].copy() if self.is_grey else picture

    def film(self, folder):
        return write_video(folder / "scene.mp4", self.frames(), rate=self.fps, options=self.h264)

    def masks(self, folder, settings=None):
        """The default method's masks, after H.264."""
        return [result.mask > 0 for result in analyse(self.film(folder), settings)]

    def during(self, masks, start=0, stop=np.inf):
        """(time, mask, truth) for the frames from `start` up to `stop`; there must be some."""
        chosen = [
            (t, mask, self.truth(t)) for t, mask in zip(self.times, masks, strict=True) if start <= t < stop
        ]
        assert chosen
        return chosen

    def f_measure(self, masks, start=0, stop=np.inf):
        pairs = [(mask, truth) for _, mask, truth in self.during(masks, start, stop)]
        return (
            2
            * sum(np.count_nonzero(m & t) for m, t in pairs)
            / sum(np.count_nonzero(m) + np.count_nonzero(t) for m, t in pairs)
        )

    def worst_false_share(self, masks, start=0, stop=np.inf):
        return max((mask & ~truth).mean() for _, mask, truth in self.during(masks, start, stop))

    def worst_recall(self, masks, start=0, stop=np.inf):
        return min(mask[truth].mean() for _, mask, truth in self.during(masks, start, stop))
