"""Which motion belongs to something that lasts and travels. Rain does not last, and a leaf stays put."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from sbsdb_cli.analysis.events import TOLERANCE
from sbsdb_cli.analysis.objects import AREA, HEIGHT, WIDTH, X, Y
from sbsdb_cli.compiled.kernels import kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.warps import mapped

MOST_OBJECTS = 24  # the largest of a frame are followed; one is enough to make an event
LOST_SECONDS = 0.4  # for which an object may be missed. Frames further apart cannot be linked, so all count.
FASTEST = 0.6  # frame sizes a second, by which an object may jump clear of its last box
LEAST_SEEN = 0.7  # the share of its frames in which an object must be found
LEAST_TRAVEL, ENOUGH_TRAVEL = 0.02, 0.035  # frame sizes; between the two, half the object's shorter side
# After several flashes within a second, as in rain, a few in a row may look like one object that travels. So
# whatever is not clearly larger than they are may not jump, and must last as long.
SHOWER_FLASHES, SHOWER_SECONDS, CLEARLY_LARGER = 3, 1.0, 2
PATIENCE_SECONDS = 10.0  # before it has travelled, for which an object's motion is kept in hand


@dataclass
class Moment:
    number: int
    time: float
    moving_area: int
    objects: Array  # the frame's table
    moving: Array  # which of its rows move
    gap: float = 0.0
    counts: bool = False


@dataclass
class _Passage:
    origin: list[float]  # its row of the table of objects, when it was first seen
    first: Moment
    last: Moment
    row: list[float]  # and last
    sightings: int = 0
    is_proven: bool = False
    unproven_motion: deque[Moment] = field(default_factory=deque)


@kernel
def match_objects(
    table: Array, known: Array, is_proven: Array, reach: float, least: float, chosen: Array
) -> None:
    """For each row of a table of objects in turn, choose the nearest of the `known` rows whose box it
    touches, a proven one if it can, or else -1. One of more than the `least` area may be `reach` pixels
    clear of that box. Those that are chosen get NaN for X."""
    for index in range(len(table)):
        row, best, nearest = table[index], -1, (True, math.inf)
        for other in range(len(known)):
            across, down = abs(row[X] - known[other, X]), abs(row[Y] - known[other, Y])
            jump = reach * (row[AREA] > least)
            is_near = across - (row[WIDTH] + known[other, WIDTH]) / 2 <= jump
            is_near &= down - (row[HEIGHT] + known[other, HEIGHT]) / 2 <= jump
            if is_near and (not is_proven[other], across + down) < nearest:
                best, nearest = other, (not is_proven[other], across + down)
        chosen[index] = best
        if best >= 0:
            known[best, X] = math.nan


class Passages:
    """Holds each frame back until it is known whether its motion counts."""

    def __init__(self, frame_pixels: int, least_seconds: float, is_rate_assumed: bool) -> None:
        self._size = math.sqrt(frame_pixels)
        self._least_seconds, self._is_rate_assumed = least_seconds, is_rate_assumed
        self._flashes: list[_Passage] = []  # that were seen once, and missed in the next frame
        self._shower_area = 0.0  # pixels; up to this size, an object may be one of them
        self._passages: list[_Passage] = []
        self._held: deque[Moment] = deque()
        self._last: Moment | None = None

    def add(self, now: Moment) -> list[Moment]:
        """Returns the frames that are settled, in order."""
        table, moving = now.objects, now.moving
        last, self._last = self._last or now, now
        step = now.time - last.time
        self._held.append(now)
        if self._is_rate_assumed or step - now.gap > LOST_SECONDS + TOLERANCE:
            now.counts = last.counts = True
        self._passages = [
            one for one in self._passages if now.time - one.last.time <= LOST_SECONDS + TOLERANCE
        ]
        if len(table) and not self._is_rate_assumed:
            largest = (-table[:, AREA]).argsort(kind="stable")[:MOST_OBJECTS]
            self._follow(now, step, table.take(largest, axis=0), moving[largest].tolist())
        self._count_flashes(last)
        for passage in self._passages:
            self._settle(passage, step)
        waiting = [one.unproven_motion[0].number for one in self._passages if one.unproven_motion]
        return self.settled(min([now.number, *waiting]) if waiting or now.moving_area else now.number + 1)

    def turn_with(self, camera_step: Array) -> None:
        """Keep the places fixed to the ground, so that a subject travels while the camera follows it."""
        for one in self._passages:
            one.origin, one.row = (
                [*mapped(camera_step, np.array(row[: Y + 1])), *row[Y + 1 :]] for row in (one.origin, one.row)
            )

    def settled(self, before: float = math.inf) -> list[Moment]:
        count = sum(moment.number < before for moment in self._held)
        return [self._held.popleft() for _ in range(count)]

    def _count_flashes(self, last: Moment) -> None:
        new = [one for one in self._passages if one.first is one.last is last is not self._last]
        self._flashes = [one for one in self._flashes + new if last.time - one.first.time < SHOWER_SECONDS]
        is_shower = len(self._flashes) >= SHOWER_FLASHES
        self._shower_area = CLEARLY_LARGER * max(one.row[AREA] for one in self._flashes) if is_shower else 0

    def _follow(self, now: Moment, step: float, table: Array, moving: list[bool]) -> None:
        known, reach = list(self._passages), FASTEST * self._size * step
        places = np.array([one.row for one in known], float).reshape(-1, table.shape[1])
        chosen, is_proven = np.empty(len(table), int), np.array([one.is_proven for one in known], bool)
        match_objects(table, places, is_proven, reach, float(self._shower_area), chosen)
        for row, moves, index in zip(table.tolist(), moving, chosen.tolist(), strict=True):
            if index >= 0:
                passage = known[index]
            else:
                self._passages.append(passage := _Passage(row, now, now, row))
            passage.last, passage.row, passage.sightings = now, row, passage.sightings + 1
            passage.unproven_motion += [now] * moves

    def _settle(self, passage: _Passage, step: float) -> None:
        if passage.last is self._last and not passage.is_proven:
            passage.is_proven = self._is_proven(passage, step) and not self._is_a_piece(passage)
        motion = passage.unproven_motion
        while motion and (passage.is_proven or passage.last.time - motion[0].time > PATIENCE_SECONDS):
            motion.popleft().counts |= passage.is_proven

    def _is_a_piece(self, passage: _Passage) -> bool:
        """Crumbs within a larger object's box come and go, and only seem to travel."""
        x, y, *_, area = passage.row
        rows = (one.row for one in self._passages if one.last is passage.last and one.row[AREA] > area)
        return any(abs(x - row[X]) <= row[WIDTH] / 2 and abs(y - row[Y]) <= row[HEIGHT] / 2 for row in rows)

    def _is_proven(self, passage: _Passage, step: float) -> bool:
        first, last, row = passage.first, passage.last, passage.row
        seconds, origin = last.time - first.time + step + TOLERANCE, passage.origin
        # A patch of light or blur comes and goes, and its centre shifts as it grows. So in its first second,
        # an object must move by its whole width, not counting growth.
        is_brief, width = seconds < SHOWER_SECONDS, min(row[WIDTH], row[HEIGHT])
        least, enough = LEAST_TRAVEL * self._size, ENOUGH_TRAVEL * self._size
        far = max(width, enough) if is_brief else min(max(width / 2, least), enough)
        moves = (
            max(abs(row[axis] - origin[axis]) - is_brief * abs(row[side] - origin[side]) / 2, 0)
            for axis, side in ((X, WIDTH), (Y, HEIGHT))
        )
        return (
            seconds >= self._least_seconds
            and not (is_brief and row[AREA] <= self._shower_area)
            and passage.sightings >= LEAST_SEEN * (last.number - first.number + 1)
            and math.hypot(*moves) >= far
        )
