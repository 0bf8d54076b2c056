"""Lines that tracks cross, and zones that they visit. Points are complex numbers, x + iy, in pixels."""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.analysis.objects import HEIGHT, WIDTH, X, Y
from sbsdb_cli.analysis.tracking.bodies import squared
from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array

LEEWAY = 0.3  # of its box, by which a track must have left a zone before it can enter again


class Line(NamedTuple):
    name: str
    start: complex
    end: complex

    def place_of(self, point: complex) -> complex:
        """Along the line, from 0 to 1, and across it, in its lengths."""
        return (point - self.start) / (self.end - self.start)

    @property
    def directions(self) -> tuple[str, str]:
        """As seen in the picture: of going to the side where `place_of` is negative, and to the other."""
        step = self.end - self.start
        if abs(step.real) >= abs(step.imag):
            return ("up", "down") if step.real > 0 else ("down", "up")
        return ("right", "left") if step.imag > 0 else ("left", "right")

    def meets_frame(self, shape: tuple[int, ...]) -> bool:
        (height, width), xs, ys = shape, (self.start.real, self.end.real), (self.start.imag, self.end.imag)
        sides = {self.place_of(complex(x, y)).imag > 0 for x in (0, width - 1) for y in (0, height - 1)}
        return len(sides) > 1 and max(xs) > 0 and min(xs) < width and max(ys) > 0 and min(ys) < height


class Places(NamedTuple):
    lines: list[Line]
    zones: dict[str, Array]  # boolean planes


# One track at one line. A crossing counts once the whole box is past, or the track ends, so that to linger on
# the line counts once at most.
PASSING = np.dtype(
    [
        ("has_begun", int),
        ("last", complex),  # its `place_of`
        ("frame", int),  # of the crossing that is pending, or 0
        ("time", float),
        ("is_clear", int),  # its box is past
    ]
)
VISITING = np.dtype([("is_near", int), ("entries", int), ("seconds", float)])  # one track at one zone


@kernel
def follow_passings(rows: Array, frame: int, time: float, lines: Array, passings: Array) -> int:
    """Take each track's row into `passings`, (tracks, lines), which are zeros at first. `lines` is complex
    (lines, 2). Returns how many crossings have come clear; the caller takes those away."""
    count = 0
    for index in range(len(rows)):
        for line in range(len(lines)):
            row, passing, step = rows[index], passings[index, line], lines[line, 1] - lines[line, 0]
            now = (complex(row[X], row[Y]) - lines[line, 0]) * step.conjugate() * (1 / squared(step))
            last = passing.last if passing.has_begun else now
            passing.has_begun, passing.last = 1, now
            if (now.imag > 0) != (last.imag > 0):
                along = last.real + (now.real - last.real) * last.imag / (last.imag - now.imag)
                passing.frame, passing.time = frame if not passing.frame and 0 <= along <= 1 else 0, time
            reach = row[WIDTH] * abs(step.imag) + row[HEIGHT] * abs(step.real)
            passing.is_clear = passing.frame > 0 and 2 * abs(now.imag) * squared(step) >= reach
            count += passing.is_clear
    return count


@helper
def _holds(zone: Array, x: float, y: float) -> bool:
    return zone[min(max(int(np.rint(y)), 0), len(zone) - 1), min(max(int(np.rint(x)), 0), zone.shape[1] - 1)]


@kernel
def follow_visits(rows: Array, seconds: float, zones: Array, visits: Array) -> None:
    """Take each track's row, which stands for so many seconds, into `visits`, (tracks, zones), which are
    zeros at first. `zones` is boolean (zones, height, width)."""
    for index in range(len(rows)):
        for place in range(len(zones)):
            row, visit, zone = rows[index], visits[index, place], zones[place]
            x, y, across, down = row[X], row[Y], LEEWAY * row[WIDTH], LEEWAY * row[HEIGHT]
            if _holds(zone, x, y):
                visit.entries += 1 - visit.is_near
                visit.is_near, visit.seconds = 1, visit.seconds + seconds
            elif visit.is_near:
                is_beside = _holds(zone, x + across, y) or _holds(zone, x - across, y)
                visit.is_near = is_beside or _holds(zone, x, y + down) or _holds(zone, x, y - down)
