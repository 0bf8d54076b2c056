"""Lines that tracks cross, and zones that they visit. Points are complex numbers, x + iy, in pixels."""

from typing import NamedTuple

from sbsdb_cli.analysis.tracks import Crossing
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


class Passing:
    """One track at one line. A crossing counts once the whole box is past, or the track ends, so that to
    linger on the line counts once at most."""

    def __init__(self, line: Line, track: int, point: complex) -> None:
        self._line, self._track, self._last = line, track, line.place_of(point)
        self.pending: Crossing | None = None

    def follow(self, number: int, time: float, point: complex, size: complex) -> Crossing | None:
        line, last = self._line, self._last
        self._last = now = line.place_of(point)
        if (now.imag > 0) != (last.imag > 0):
            along = last.real + (now.real - last.real) * last.imag / (last.imag - now.imag)
            is_new = self.pending is None and 0 <= along <= 1
            direction = line.directions[now.imag > 0]
            self.pending = Crossing(number, time, self._track, line.name, direction) if is_new else None
        if self.pending is None:
            return None
        step = line.end - line.start
        if 2 * abs(now.imag) * abs(step) ** 2 < size.real * abs(step.imag) + size.imag * abs(step.real):
            return None
        crossing, self.pending = self.pending, None
        return crossing


class Visiting:
    """One track at one zone."""

    def __init__(self, zone: Array) -> None:
        self._zone, self._is_away, self.entries, self.seconds = zone, True, 0, 0.0

    def _holds(self, point: complex) -> bool:
        (height, width), x, y = self._zone.shape, round(point.real), round(point.imag)
        return self._zone.item(min(max(y, 0), height - 1), min(max(x, 0), width - 1))

    def follow(self, seconds: float, point: complex, size: complex) -> None:
        if self._holds(point):
            self.entries, self.seconds, self._is_away = (
                self.entries + self._is_away,
                self.seconds + seconds,
                False,
            )
        elif not self._is_away:
            steps = size.real, -size.real, size.imag * 1j, -size.imag * 1j
            self._is_away = not any(self._holds(point + LEEWAY * step) for step in steps)
