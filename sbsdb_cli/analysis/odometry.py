"""How far and how fast a track goes, in pixels or on the ground. Points are complex numbers, x + iy."""

from collections import deque
from typing import NamedTuple

import numpy as np

from sbsdb_cli.settings.options import Settings

JITTER_PIXELS, JITTER_SHARE = 1.0, 0.1  # and of the root of its area: a centroid that strays less is at rest
SPEED_SECONDS = 0.5  # over which the highest speed is measured


class Ground:
    """From pixels to the user's units."""

    def __init__(self, settings: Settings, pixel_aspect: float) -> None:
        scale = settings.scale or 1
        self._warp = [[scale * (pixel_aspect if settings.scale else 1), 0, 0], [0, scale, 0], [0, 0, 1.0]]
        self._is_slanted = bool(settings.ground)
        if settings.ground:
            points = np.reshape(settings.ground, (-1, 2, 2))
            points[:, 1] -= points[:, 1].mean(axis=0)  # map coordinates would use up the precision
            picture, ground = (np.vstack([points[:, side].T, np.ones(len(points))]) for side in (0, 1))
            picture, ground = (
                one[:, :3] * np.linalg.solve(one[:, :3], one[:, 3]) for one in (picture, ground)
            )
            self._warp = (ground @ np.linalg.inv(picture)).tolist()

    def _mapped(self, point: complex) -> complex | None:
        (a, b, c), (d, e, f), (g, h, i), x, y = *self._warp, point.real, point.imag
        depth = g * x + h * y + i
        return complex(a * x + b * y + c, d * x + e * y + f) / depth if depth > 0 else None

    def place_of(self, centroid: complex, bottom: float) -> complex | None:
        """None above the horizon. Seen from above, an object is where its centroid is; the more the view is
        slanted, the more it is where its box's bottom is."""
        if not self._is_slanted:
            return self._mapped(centroid)
        foot = complex(centroid.real, bottom)
        here, beside, below = (self._mapped(foot + step) for step in (0, 1, 1j))
        if here is None or beside is None or below is None:
            return None
        slant = max(1 - abs((beside - here) / (below - here)) ** 2, 0)
        return self._mapped(centroid + slant * (foot - centroid))


class Mark(NamedTuple):
    time: float
    centroid: complex
    bottom: float
    is_cut: bool  # by the frame's edge, where its centroid moves at only half its speed


class Odometer:
    """It sets a mark whenever the track is beyond jitter from the last, and adds up the way between them."""

    def __init__(self, ground: Ground, first: Mark) -> None:
        self._ground, self._mark, self._newest, self._foremost = ground, first, first, first
        self._place, self._heading = ground.place_of(first.centroid, first.bottom), 0j
        self.distance = self._seconds = self._whole_distance = self._whole_seconds = self._fastest = 0.0
        self._recent: deque[tuple[float, float]] = deque([(0, 0)])  # of the two whole sums

    def _lead(self, mark: Mark) -> float:
        return ((mark.centroid - self._mark.centroid) * self._heading.conjugate()).real

    def follow(self, now: Mark, area: float) -> None:
        self._newest, step = now, now.centroid - self._mark.centroid
        if abs(step) > JITTER_PIXELS + JITTER_SHARE * area**0.5:
            if self._lead(now) < 0:  # it has turned back, from somewhere beyond the mark
                self._go_to(self._foremost)
            self._go_to(now)
            self._heading = step
        elif self._lead(now) > self._lead(self._foremost):
            self._foremost = now

    def _go_to(self, mark: Mark) -> None:
        last, known, recent = self._mark, self._place, self._recent
        self._mark = self._foremost = mark
        self._place = self._ground.place_of(mark.centroid, mark.bottom)
        if self._place is None or known is None:
            return
        way, seconds = abs(self._place - known), mark.time - last.time
        self.distance, self._seconds = self.distance + way, self._seconds + seconds
        if mark.is_cut or last.is_cut:
            return
        self._whole_distance, self._whole_seconds = self._whole_distance + way, self._whole_seconds + seconds
        recent.append((self._whole_distance, self._whole_seconds))
        while self._whole_seconds - recent[1][1] >= SPEED_SECONDS:
            recent.popleft()
        if (seconds := self._whole_seconds - recent[0][1]) >= SPEED_SECONDS:
            self._fastest = max(self._fastest, (self._whole_distance - recent[0][0]) / seconds)

    def finish(self) -> tuple[float, float, float]:
        """The distance, the mean speed and the highest."""
        if self._heading:
            self._go_to(self._newest)
        way, seconds = (
            (self._whole_distance, self._whole_seconds)
            if self._whole_distance
            else (self.distance, self._seconds)
        )
        mean = way / seconds if seconds else 0.0
        return self.distance, mean, max(self._fastest, mean)
