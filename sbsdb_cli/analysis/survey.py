"""Results -> tracks, with their crossings, visits, distances and speeds."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from sbsdb_cli.analysis.odometry import Ground, Mark, Odometer
from sbsdb_cli.analysis.places import Passing, Places, Visiting
from sbsdb_cli.analysis.result import Result
from sbsdb_cli.analysis.tracking.rows import TRACK, Row
from sbsdb_cli.analysis.tracking.tracker import Step, Tracker
from sbsdb_cli.analysis.tracks import Crossing, Sighting, Stay, Totals, Track
from sbsdb_cli.core.frames import ClipInfo, Frame
from sbsdb_cli.settings.options import Settings

LONGEST_WAIT = 10_000  # rows that wait for an earlier one, so that a table is in order


class Entry(NamedTuple):
    """One frame's tracks, and what has become final with it."""

    frame: Frame
    rows: list[Row]
    crossings: list[Crossing]
    ended: list[Track]


class _Account:
    """Of one track."""

    def __init__(self, frame: Frame, time: float, row: Row, places: Places, ground: Ground) -> None:
        self._track, self._first, self._last = int(row[TRACK]), (frame.number, time), (frame.number, time)
        self._shape, self._ground = frame.picture.luma.shape, ground
        self.passings = [Passing(line, self._track, complex(*row[:2])) for line in places.lines]
        self._visitings = {name: Visiting(zone) for name, zone in places.zones.items()}
        self._odometer: Odometer | None = None
        self._duration = 0.0
        self.crossings: list[Crossing] = []
        self.path: list[Sighting] = []

    def follow(self, number: int, time: float, seconds: float, row: Row) -> list[Crossing]:
        x, y, left, top, width, height, area, _, is_seen = row
        point, size = complex(x, y), complex(width, height)
        self._last, self._duration = (number, time), self._duration + seconds
        if is_seen or not self._odometer:
            is_cut = min(left, top, self._shape[1] - left - width, self._shape[0] - top - height) <= 0
            mark = Mark(time, point, top + height - 0.5, is_cut)
            self._odometer = self._odometer or Odometer(self._ground, mark)
            self._odometer.follow(mark, area)
        for visiting in self._visitings.values():
            visiting.follow(seconds, point, size)
        return [one for passing in self.passings if (one := passing.follow(number, time, point, size))]

    def closed(self) -> Track:
        assert self._odometer
        (start_frame, start_time), (end_frame, end_time) = self._first, self._last
        zones = {name: Stay(one.entries, one.seconds) for name, one in self._visitings.items()}
        figures = start_frame, end_frame, start_time, end_time, self._duration, *self._odometer.finish()
        return Track(self._track, *figures, zones, self.crossings, self.path)


class Survey:
    """Each frame is reported a few seconds later, once its tracks are settled."""

    def __init__(
        self,
        settings: Settings,
        info: ClipInfo,
        places: Places,
        keeps_pictures: bool = False,
        keeps_paths: bool = False,
    ) -> None:
        self._info, self._places, self._keeps_pictures, self._keeps_paths = (
            info,
            places,
            keeps_pictures,
            keeps_paths,
        )
        self._tracker = Tracker(info.first.luma.shape, float(1 / info.rate), settings.count)
        self._ground = Ground(settings, float(info.pixel_aspect or 1))
        self._accounts: dict[int, _Account] = {}
        self._time: float | None = None
        self._crossings: list[Crossing] = []  # heaps of those that wait
        self._ended: list[Track] = []
        self.track_count = 0
        self.totals: Totals = {line.name: dict.fromkeys(sorted(line.directions), 0) for line in places.lines}

    def add(self, result: Result) -> Iterator[Entry]:
        frame = result.separation.frame
        frame = frame if self._keeps_pictures else replace(frame, picture=self._info.first)
        return map(self._entry, self._tracker.add(frame, result.time, result.blobs))

    def finish(self) -> Iterator[Entry]:
        steps = self._tracker.finish()
        return (self._entry(step, step is steps[-1]) for step in steps)

    def _count(self, account: _Account, crossing: Crossing) -> None:
        self.totals[crossing.line][crossing.direction] += 1
        heapq.heappush(self._crossings, crossing)
        account.crossings += [crossing] * self._keeps_paths

    def _entry(self, step: Step, is_last: bool = False) -> Entry:
        frame, time, earlier, accounts = step.frame, float(step.frame.time), self._accounts, {}
        seconds, self._time = float(1 / self._info.rate) if self._time is None else time - self._time, time
        for row in step.rows:
            if not (account := earlier.pop(track := int(row[TRACK]), None)):
                account, self.track_count = (
                    _Account(frame, time, row, self._places, self._ground),
                    self.track_count + 1,
                )
            accounts[track] = account
            for crossing in account.follow(frame.number, time, seconds, row):
                self._count(account, crossing)
            if self._keeps_paths:
                values: Any = *row[:2], *map(int, row[2:-1]), bool(row[-1])
                account.path.append(Sighting(frame.number, time, *values))
        self._accounts = {} if is_last else accounts
        for account in (earlier | accounts if is_last else earlier).values():
            for crossing in filter(None, (passing.pending for passing in account.passings)):
                self._count(account, crossing)
            heapq.heappush(self._ended, account.closed())
        pending = (
            one.pending.frame
            for account in self._accounts.values()
            for one in account.passings
            if one.pending
        )
        return Entry(
            frame,
            step.rows,
            self._due(self._crossings, pending),
            self._due(self._ended, iter(self._accounts)),
        )

    def _due(self, waiting: list[Any], open_ones: Iterator[int]) -> list[Any]:
        """Those whose first field comes before all that are still open. A live input waits for none."""
        due: list[Any] = []
        first_open = min(open_ones, default=math.inf) if waiting and not self._info.is_live else math.inf
        while waiting and (waiting[0][0] < first_open or len(waiting) > LONGEST_WAIT):
            due.append(heapq.heappop(waiting))
        return due
