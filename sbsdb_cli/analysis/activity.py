"""When and where things happened in a clip."""

import math
from array import array
from collections.abc import Callable, Iterator

import numpy as np

from sbsdb_cli.analysis.events import Event, EventFinder
from sbsdb_cli.analysis.motion import with_motion
from sbsdb_cli.analysis.objects import AREA
from sbsdb_cli.analysis.passages import Moment, Passages
from sbsdb_cli.analysis.result import Result
from sbsdb_cli.core.frames import Array, ClipInfo
from sbsdb_cli.settings.options import Settings
from sbsdb_cli.settings.parsers import Position

HEAT_PIXELS = 250_000  # at most; about what a preview can show


OnFrame = Callable[[Result, int], None]  # hears of each frame at once, with its moving area


def moments_in(
    results: Iterator[Result], settings: Settings, info: ClipInfo, on_frame: OnFrame
) -> Iterator[Moment]:
    """Each frame, once it is known whether its motion counts."""
    passages = Passages(info.first.luma.size, settings.least_duration(info.rate_assumed), info.rate_assumed)
    for result, moving in with_motion(results):
        area, gap = int(result.table[moving, AREA].sum()), result.separation.frame.gap
        on_frame(result, area)
        if (step := result.appearance.camera_step) is not None:
            passages.turn_with(step)
        yield from passages.add(Moment(result.number, result.time, area, result.table, moving, gap))
    yield from passages.settled()


def events_in(
    results: Iterator[Result],
    settings: Settings,
    info: ClipInfo,
    on_frame: OnFrame = lambda result, area: None,
) -> Iterator[Event]:
    finder = EventFinder(settings, info.first_rate, info.rate_assumed)
    for moment in moments_in(results, settings, info, on_frame):
        yield from finder.add(moment.number, moment.time, moment.moving_area * moment.counts)
    yield from finder.finish()


class Activity:
    """A summary of all results, and the one at a position: by default, where the most is moving."""

    heat: Array  # for each place, the number of frames with an object there
    chosen: Result

    def __init__(self, results: Iterator[Result], settings: Settings, info: ClipInfo) -> None:
        self.times, self.found, self.moving = array("d"), array("q"), array("q")  # areas, in pixels
        self._at, self._interval, self._most = settings.at, float(1 / info.rate), 0
        self.events = list(events_in(results, settings, info, self._add))

    def _add(self, result: Result, moving: int) -> None:
        step = math.ceil(math.sqrt(result.mask.size / HEAT_PIXELS))
        marks = result.mask[::step, ::step]
        if not self.times:
            self.heat, self.first_number = np.zeros(marks.shape, np.uint32), result.number
        if len(result.table):
            self.heat += marks & 1
        at, frame = self._at, result.separation.frame
        if not self.times or (moving > self._most if at is None else frame.place_like(at) <= at):
            self.chosen, self._most = result, moving
        self.times.append(result.time)
        self.found.append(int(result.table[:, AREA].sum()))
        self.moving.append(moving)

    @property
    def extent(self) -> str:
        last = self.first_number + len(self.times) - 1
        return f"frames {self.first_number} to {last} ({self.times[0]:.2f} s to {self.times[-1]:.2f} s)"

    def holds(self, at: Position | None) -> bool:
        if isinstance(at, int):
            return self.chosen.number == at
        return at is None or self.times[0] - self._interval < at <= self.times[-1] + self._interval
