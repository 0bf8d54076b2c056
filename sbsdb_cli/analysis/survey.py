"""Results -> tracks, with their crossings, visits, distances and speeds."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from sbsdb_cli.analysis.odometry import ODOMETER, Ground, finish_way, follow_ways
from sbsdb_cli.analysis.places import PASSING, VISITING, Places, follow_passings, follow_visits
from sbsdb_cli.analysis.result import Result
from sbsdb_cli.analysis.tracking.rows import TRACK
from sbsdb_cli.analysis.tracking.tracker import Step, Tracker
from sbsdb_cli.analysis.tracks import Crossing, Sighting, Stay, Totals, Track
from sbsdb_cli.core.frames import Array, ClipInfo, Frame
from sbsdb_cli.settings.options import Settings

LONGEST_WAIT = 10_000  # rows that wait for an earlier one, so that a table is in order


class Entry(NamedTuple):
    """One frame's tracks, and what has become final with it."""

    frame: Frame
    rows: Array
    crossings: list[Crossing]
    ended: list[Track]


@dataclass(slots=True)
class _Account:
    """Of one track: what the kernels do not keep."""

    start_frame: int
    start_time: float
    filmed_before: float
    crossings: list[Crossing] = field(default_factory=list)
    path: list[Sighting] = field(default_factory=list)


def _rearranged(records: Array, places: list[int]) -> Array:
    """A place of -1 gets zeros."""
    taken = np.zeros((len(places), *records.shape[1:]), records.dtype)
    if len(records) and taken.size:
        records.take(places, axis=0, out=taken, mode="wrap")
        taken[np.less(places, 0)] = 0
    return taken


class Survey:
    """Each frame is reported a few seconds later, once its tracks are settled."""

    def __init__(
        self,
        settings: Settings,
        info: ClipInfo,
        places: Places,
        keeps_pictures: bool = False,
        keeps_paths: bool = False,
        earlier_tracks: int = 0,
    ) -> None:
        self._info, self._places = info, places
        self._keeps_pictures, self._keeps_paths = keeps_pictures, keeps_paths
        self._interval, self._shape = float(1 / info.first_rate), info.first.luma.shape
        self._tracker = Tracker(self._shape, self._interval, settings.count, earlier_tracks)
        self._ground = Ground.of(settings, float(info.pixel_aspect or 1))
        self._lines = np.array([line[1:] for line in places.lines], complex)
        self._zones = np.array(list(places.zones.values()))
        # The last frame's tracks, and a row for each in the three arrays.
        self._tracks: list[float] = []
        self._accounts: dict[float, _Account] = {}
        self._odometers = np.zeros(0, ODOMETER)
        self._passings = np.zeros((0, len(places.lines)), PASSING)
        self._visits = np.zeros((0, len(places.zones)), VISITING)
        self._last: tuple[int, float] | None = None  # that frame's number and time
        self._filmed = 0.0  # seconds up to there, without the gaps
        self._crossings: list[Crossing] = []  # heaps of those that wait
        self._ended: list[Track] = []
        self.track_count = 0
        self.totals: Totals = {line.name: dict.fromkeys(sorted(line.directions), 0) for line in places.lines}

    def add(self, result: Result) -> Iterator[Entry]:
        frame = result.separation.frame
        frame = (
            frame
            if self._keeps_pictures
            else Frame(self._info.first, frame.number, frame.time, frame.file, gap=frame.gap)
        )
        return map(self._entry, self._tracker.add(frame, result.time, result.blobs, frame.gap))

    def finish(self) -> Iterator[Entry]:
        steps = self._tracker.finish()
        return (self._entry(step, step is steps[-1]) for step in steps)

    def _count(self, index: int, place: int) -> None:
        passing, line, track = self._passings[index, place], self._places.lines[place], self._tracks[index]
        direction = line.directions[bool(passing["last"].imag > 0)]
        crossing = Crossing(int(passing["frame"]), float(passing["time"]), int(track), line.name, direction)
        passing["frame"] = 0
        self.totals[line.name][direction] += 1
        heapq.heappush(self._crossings, crossing)
        self._accounts[track].crossings += [crossing] * self._keeps_paths

    def _close(self, index: int) -> None:
        assert self._last
        for place in self._passings["frame"][index].nonzero()[0].tolist():
            self._count(index, place)
        track, (end_frame, end_time) = self._tracks[index], self._last
        account, visits = self._accounts.pop(track), self._visits[index].tolist()
        zones = {name: Stay(*visit[1:]) for name, visit in zip(self._places.zones, visits, strict=True)}
        span = account.start_frame, end_frame, account.start_time, end_time
        figures = (
            self._filmed - account.filmed_before,
            *finish_way(self._odometers, index, self._ground),
        )
        heapq.heappush(
            self._ended, Track(int(track), *span, *figures, zones, account.crossings, account.path)
        )

    def _change_to(self, tracks: list[float], number: int, time: float) -> None:
        earlier = {track: index for index, track in enumerate(self._tracks)}
        places = [earlier.pop(track, -1) for track in tracks]
        for index in earlier.values():
            self._close(index)
        for track in set(tracks).difference(self._accounts):
            self._accounts[track], self.track_count = (
                _Account(number, time, self._filmed),
                self.track_count + 1,
            )
        self._tracks = tracks
        self._odometers, self._passings, self._visits = (
            _rearranged(records, places) for records in (self._odometers, self._passings, self._visits)
        )

    def _entry(self, step: Step, is_last: bool = False) -> Entry:
        (frame, rows), time = step, float(step.frame.time)
        seconds = time - self._last[1] - frame.gap if self._last else self._interval
        if (tracks := rows[:, TRACK].tolist()) != self._tracks:
            self._change_to(tracks, frame.number, time)
        self._last, self._filmed = (frame.number, time), self._filmed + seconds
        if tracks:
            self._follow(rows, frame.number, time, seconds)
        if is_last:
            self._change_to([], frame.number, time)
        pending = self._passings["frame"]
        crossings = self._due(self._crossings, pending[pending > 0].tolist()) if self._crossings else []
        return Entry(frame, rows, crossings, self._due(self._ended, self._tracks[:1]))

    def _follow(self, rows: Array, number: int, time: float, seconds: float) -> None:
        follow_ways(rows, self._filmed, self._shape, self._ground, self._odometers)
        if self._places.zones:
            follow_visits(rows, seconds, self._zones, self._visits)
        if self._places.lines and follow_passings(rows, number, time, self._lines, self._passings):
            for index, place in np.argwhere(self._passings["is_clear"]).tolist():
                self._count(index, place)
        for row in rows.tolist() if self._keeps_paths else ():
            values: Any = *row[:2], *map(int, row[2:-1]), bool(row[-1])
            self._accounts[row[TRACK]].path.append(Sighting(number, time, *values))

    def _due(self, waiting: list[Any], open_ones: list[float]) -> list[Any]:
        """Those whose first field comes before all that are still open. A live input waits for none."""
        due: list[Any] = []
        first_open = min(open_ones) if open_ones and not self._info.is_live else math.inf
        while waiting and (waiting[0][0] < first_open or len(waiting) > LONGEST_WAIT):
            due.append(heapq.heappop(waiting))
        return due
