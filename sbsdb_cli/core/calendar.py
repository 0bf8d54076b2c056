"""Where a time of a recording lies: in which of its files, and at what time of day."""

import bisect
from datetime import datetime, timedelta
from typing import Any, NamedTuple

TIME_DIGITS = 6  # of seconds, in tables


class Stamp(NamedTuple):
    file: str | None = None
    file_time: float | None = None  # seconds since that file's first frame
    clock: str | None = None  # ISO 8601


class Listed(NamedTuple):
    """An event, a track or a crossing for a table, with a stamp for each of its times."""

    item: Any
    stamps: tuple[Stamp, ...]


class _Anchor(NamedTuple):
    time: float
    file: str | None
    clock: datetime | None


def stamp_fields(is_joined: bool, has_clock: bool) -> tuple[str, ...]:
    return ("file", "file_time") * is_joined + ("clock",) * has_clock


class Calendar:
    """A reader adds to it as it goes, before it hands over the frames concerned."""

    def __init__(self, fields: tuple[str, ...] = (), is_local: bool = False) -> None:
        """`fields` are those of a Stamp that it can tell. A local one follows this machine's time zone."""
        self.fields, self._is_local = fields, is_local
        self._anchors = [_Anchor(-1.0, None, None)]
        self.lead = 0.0  # seconds that a stamp's times are ahead of the reader's, as they carry on a table

    def add(self, time: float, file: str | None, clock: datetime | None) -> None:
        self._anchors.append(_Anchor(time, file, clock))

    def forget_before(self, time: float) -> None:
        self._anchors = self._anchors[self._place_of(time) :]

    def place(
        self, due: float, file: str | None, stated: datetime | None, early: float, late: float
    ) -> float:
        """Add what states its own time of day, and return the seconds by which it comes after `due`. That
        time is rounded, so it changes nothing if it is only so many seconds `early` or `late`."""
        expected = self.clock_at(due)
        delay = 0.0
        if stated and expected and (stated.tzinfo is None) == (expected.tzinfo is None):
            delay = (stated - expected).total_seconds()
            stated, delay = (None, 0.0) if -early <= delay <= late else (stated, max(delay, 0.0))
        self.add(due + delay, file, stated or expected)
        return delay

    def _place_of(self, time: float) -> int:
        return max(bisect.bisect(self._anchors, time + 10**-TIME_DIGITS, key=lambda one: one.time) - 1, 0)

    def clock_at(self, time: float) -> datetime | None:
        start, _, clock = self._anchors[self._place_of(time)]
        clock = clock and clock + timedelta(seconds=time - start)
        return clock.astimezone() if clock and self._is_local else clock

    def stamp(self, time: float) -> Stamp:
        if not self.fields:
            return Stamp()
        time -= self.lead
        (start, file, _), clock = self._anchors[self._place_of(time)], self.clock_at(time)
        text = (clock + timedelta(milliseconds=0.5)).isoformat(timespec="milliseconds") if clock else None
        return Stamp(file, round(max(time - start, 0.0), TIME_DIGITS) if file else None, text)

    def listed(self, item: Any, *times: float) -> Listed:
        return Listed(item, tuple(map(self.stamp, times)))
