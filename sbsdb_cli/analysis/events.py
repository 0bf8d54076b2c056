"""Frames with motion -> events."""

from fractions import Fraction
from typing import NamedTuple

from sbsdb_cli.core.settings import EventSettings

PAUSE_FRAMES = 2.5  # a longer step in time is a recorder that paused, as nothing moved
TOLERANCE = 1e-6  # seconds; five frames at 25 fps must count as 0.2 s


class Event(NamedTuple):
    """From the first to the last frame in which something moved. Times are those frames', in seconds."""

    start_frame: int
    end_frame: int
    start_time: float
    end_time: float
    peak_area: int  # the most pixels in moving objects, in any one frame


class EventFinder:
    """Gives each event as soon as nothing can be merged with it any more."""

    def __init__(self, settings: EventSettings, rate: Fraction) -> None:
        self._settings, self._interval = settings, float(1 / rate)
        self._open: Event | None = None
        self._still_since: float | None = None

    def add(self, number: int, time: float, moving_area: int) -> list[Event]:
        if self._open and self._still_since is None:
            if time - self._open.end_time > PAUSE_FRAMES * self._interval:
                self._still_since = self._open.end_time + self._interval
            elif not moving_area:
                self._still_since = time
        is_over = (
            self._still_since is not None and time - self._still_since >= self._settings.merge - TOLERANCE
        )
        ended = self.finish() if is_over else []
        if moving_area:
            first = self._open or Event(number, number, time, time, 0)
            self._open = first._replace(
                end_frame=number, end_time=time, peak_area=max(first.peak_area, moving_area)
            )
            self._still_since = None
        return ended

    def finish(self) -> list[Event]:
        event, self._open = self._open, None
        if event is None:
            return []
        duration = event.end_time - event.start_time + self._interval
        return [event] if duration >= self._settings.min_duration - TOLERANCE else []
