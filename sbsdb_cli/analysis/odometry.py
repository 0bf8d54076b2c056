"""How far and how fast a track goes, in pixels or on the ground. Points are complex numbers, x + iy.

An odometer sets a mark whenever its track is beyond jitter from the last, and adds up the way between them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sbsdb_cli.analysis.objects import AREA, HEIGHT, LEFT, TOP, WIDTH, X, Y
from sbsdb_cli.analysis.tracking.rows import SEEN
from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.settings.options import Settings

JITTER_PIXELS, JITTER_SHARE = 1.0, 0.1  # and of the root of its area: a centroid that strays less is at rest
SPEED_SECONDS = 0.5  # over which the highest speed is measured
READINGS = 64  # that are kept for that; marks that come faster are passed over

Mark = Any  # one record of MARK
MARK = np.dtype(
    [
        ("time", float),
        ("centroid", complex),
        ("bottom", float),
        ("is_cut", int),  # by the frame's edge, where its centroid moves at only half its speed
    ]
)
Odometer = Any  # one record of ODOMETER
ODOMETER = np.dtype(
    [
        ("has_begun", int),
        ("mark", MARK),
        ("newest", MARK),
        ("foremost", MARK),  # since the mark, along the heading
        ("heading", complex),
        ("distance", float),
        ("seconds", float),
        ("whole_distance", float),  # like those two, but only between marks that are not cut
        ("whole_seconds", float),
        ("readings", float, (READINGS, 2)),  # a ring, of those whole sums
        ("oldest", int),  # of the readings that are needed
        ("latest", int),
        ("fastest", float),
    ]
)


class Ground(NamedTuple):
    """From pixels to the user's units."""

    warp: Array  # float64 (3, 3)
    is_slanted: bool

    @classmethod
    def of(cls, settings: Settings, pixel_aspect: float) -> "Ground":
        if not settings.ground:
            scale = settings.scale or 1
            return cls(np.diag([scale * (pixel_aspect if settings.scale else 1), scale, 1.0]), False)
        points = np.reshape(settings.ground, (-1, 2, 2))
        points[:, 1] -= points[:, 1].mean(axis=0)  # map coordinates would use up the precision
        picture, ground = (np.vstack([points[:, side].T, np.ones(len(points))]) for side in (0, 1))
        picture, ground = (one[:, :3] * np.linalg.solve(one[:, :3], one[:, 3]) for one in (picture, ground))
        return cls(ground @ np.linalg.inv(picture), True)


@helper
def _mapped(warp: Array, point: complex) -> complex:
    """NaN above the horizon."""
    x, y = point.real, point.imag
    depth = warp[2, 0] * x + warp[2, 1] * y + warp[2, 2]
    place = complex(
        warp[0, 0] * x + warp[0, 1] * y + warp[0, 2], warp[1, 0] * x + warp[1, 1] * y + warp[1, 2]
    )
    return place * (1 / depth if depth > 0 else math.nan)


@helper
def _place_of(mark: Mark, ground: Ground) -> complex:
    """Seen from above, an object is where its centroid is; the more the view is slanted, the more it is where
    its box's bottom is."""
    foot, slant = complex(mark.centroid.real, mark.bottom), 0.0
    if ground.is_slanted:
        here = _mapped(ground.warp, foot)
        ratio = abs(_mapped(ground.warp, foot + 1) - here) / abs(_mapped(ground.warp, foot + 1j) - here)
        slant = 0.0 if ratio > 1 else 1 - ratio**2
    return _mapped(ground.warp, mark.centroid + slant * (foot - mark.centroid))


@helper
def _lead(odometer: Odometer, mark: Mark) -> float:
    return ((mark.centroid - odometer.mark.centroid) * odometer.heading.conjugate()).real


@helper
def _note_speed(odometer: Odometer) -> None:
    readings, distance, seconds = odometer.readings, odometer.whole_distance, odometer.whole_seconds
    if seconds - readings[odometer.latest % READINGS, 1] >= SPEED_SECONDS / (READINGS - 3):
        odometer.latest += 1
        readings[odometer.latest % READINGS, 0], readings[odometer.latest % READINGS, 1] = distance, seconds
    while (
        odometer.oldest < odometer.latest
        and seconds - readings[(odometer.oldest + 1) % READINGS, 1] >= SPEED_SECONDS
    ):
        odometer.oldest += 1
    oldest = readings[odometer.oldest % READINGS]
    if seconds - oldest[1] >= SPEED_SECONDS:
        odometer.fastest = max(odometer.fastest, (distance - oldest[0]) / (seconds - oldest[1]))


@helper
def _go_to(mark: Mark, ground: Ground, odometer: Odometer) -> None:
    last = odometer.mark
    way, seconds = abs(_place_of(mark, ground) - _place_of(last, ground)), mark.time - last.time
    if not math.isnan(way):
        odometer.distance += way
        odometer.seconds += seconds
        if not (mark.is_cut or last.is_cut):
            odometer.whole_distance += way
            odometer.whole_seconds += seconds
            _note_speed(odometer)
    odometer.mark = mark
    odometer.foremost = odometer.mark


@kernel
def follow_ways(rows: Array, time: float, shape: tuple[int, int], ground: Ground, odometers: Array) -> None:
    """Take each track's row into its odometer, which is zeros at first. `shape` is the frame's."""
    for index in range(len(rows)):
        row, odometer = rows[index], odometers[index]
        if odometer.has_begun and not row[SEEN]:
            continue
        now, right, bottom = odometer.newest, row[LEFT] + row[WIDTH], row[TOP] + row[HEIGHT]
        now.time, now.centroid, now.bottom = time, complex(row[X], row[Y]), bottom - 0.5
        now.is_cut = min(row[LEFT], row[TOP], shape[1] - right, shape[0] - bottom) <= 0
        if not odometer.has_begun:
            odometer.has_begun, odometer.mark, odometer.foremost = 1, now, now
        step = now.centroid - odometer.mark.centroid
        if abs(step) > JITTER_PIXELS + JITTER_SHARE * math.sqrt(row[AREA]):
            if _lead(odometer, now) < 0:  # it has turned back, from somewhere beyond the mark
                _go_to(odometer.foremost, ground, odometer)
            _go_to(now, ground, odometer)
            odometer.heading = step
        elif _lead(odometer, now) > _lead(odometer, odometer.foremost):
            odometer.foremost = now


@kernel
def finish_way(odometers: Array, index: int, ground: Ground) -> tuple[float, float, float]:
    """The distance of one, its mean speed and its highest."""
    odometer = odometers[index]
    if odometer.heading != 0:
        _go_to(odometer.newest, ground, odometer)
    way, seconds = odometer.distance, odometer.seconds
    if odometer.whole_distance:
        way, seconds = odometer.whole_distance, odometer.whole_seconds
    mean = way / seconds if seconds else 0.0
    return odometer.distance, mean, max(odometer.fastest, mean)
