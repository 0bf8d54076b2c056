"""Frames with motion -> events."""

from fractions import Fraction
from typing import NamedTuple

from sbsdb_cli.settings.options import Settings

PAUSE_FRAMES = 2.5  # a step in time so much longer than the last is a recorder that paused, as nothing moved
LONGEST_JITTER = 1.0  # seconds; frames may come in bunches, but a mean rate may also count the pauses
TOLERANCE = 1e-6  # seconds; five frames at 25 fps must count as 0.2 s


class Event(NamedTuple):
    """From the first to the last frame in which something moved. Times are those frames', in seconds."""

    start_frame: int
    end_frame: int
    start_time: float
    end_time: float
    peak_area: int  # the most pixels in moving objects, in any one frame


class EventRow(NamedTuple):
    event: Event
    pictures: tuple[str, ...] = ()  # the files of its first and last frame, in an image sequence


class EventFinder:
    """Gives each event as soon as nothing can be merged with it any more."""

    def __init__(self, settings: Settings, rate: Fraction, is_rate_assumed: bool = False) -> None:
        self._merge, self._min_duration = settings.merge, settings.least_duration(is_rate_assumed)
        self.open: Event | None = None
        self._still_since: float | None = None
        self._last_time: float | None = None
        self._step = float(1 / rate)  # seconds between the last two frames
        self._jitter = min(self._step, LONGEST_JITTER)
        self._last_length = self._step  # of the open event's last frame

    def add(self, number: int, time: float, moving_area: int) -> list[Event]:
        before, step = self._step, self._step if self._last_time is None else time - self._last_time
        self._last_time, self._step = time, step
        if self.open and self._still_since is None:
            self._last_length = min(before, step)
            if step > PAUSE_FRAMES * max(before, self._jitter):
                self._still_since = self.open.end_time + before
            elif not moving_area:
                self._still_since = time
        is_over = self._still_since is not None and time - self._still_since >= self._merge - TOLERANCE
        ended = self.finish() if is_over else []
        if moving_area:
            first = self.open or Event(number, number, time, time, 0)
            self.open = first._replace(
                end_frame=number, end_time=time, peak_area=max(first.peak_area, moving_area)
            )
            self._still_since, self._last_length = None, step
        return ended

    @property
    def is_sure(self) -> bool:
        """Whether the open event is long enough already."""
        return self.open is not None and self.open.end_time - self.open.start_time >= self._min_duration

    def finish(self) -> list[Event]:
        event, self.open = self.open, None
        if event is None:
            return []
        duration = event.end_time - event.start_time + self._last_length
        return [event] if duration >= self._min_duration - TOLERANCE else []
