"""Objects -> tracks, with hindsight.

The follower decides frame by frame. Its rows are held back for a few seconds, so that a track can be joined
to an earlier one, its gaps filled, and all dropped that neither lasts nor travels.
"""

import math
from collections import deque
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any, NamedTuple

from sbsdb_cli.analysis.objects import AREA, LEFT
from sbsdb_cli.analysis.tracking.bodies import Blobs
from sbsdb_cli.analysis.tracking.follower import IS_REAL, KEY, Follower
from sbsdb_cli.analysis.tracking.numbering import Arrivals, Roster
from sbsdb_cli.analysis.tracking.parameters import HALF, LONGEST_TICK, PATIENCE, PROBATION, SHORTEST_TICK
from sbsdb_cli.analysis.tracking.rows import SEEN, Row, between, holds, part_of, united

HELD_SECONDS = PATIENCE + PROBATION + 2 * LONGEST_TICK


def tick_for(seconds: float) -> float:
    return min(max(seconds, SHORTEST_TICK), LONGEST_TICK)


class Step(NamedTuple):
    """The tracks in one frame, in order."""

    frame: Any  # whatever came with its blobs
    rows: list[Row]


@dataclass(slots=True)
class _Held:
    frame: Any
    clock: float  # the sum of the ticks
    rows: dict[int, Row] = field(default_factory=dict)  # by key


class Tracker:
    def __init__(self, shape: tuple[int, ...], interval: float, count: int | None = None) -> None:
        """`interval` is the usual time between frames."""
        self._interval = interval
        self._follower, self._numbering = Follower(shape), Roster(count) if count else Arrivals()
        self._held, self._real = deque[_Held](), set[int]()
        self._time: float | None = None

    def add(self, frame: Any, time: float, blobs: Blobs) -> list[Step]:
        """The frames that are now settled."""
        held, follower = self._held, self._follower
        tick, self._time = tick_for(self._interval if self._time is None else time - self._time), time
        before, known_keys = held[-1] if held else _Held(None, 0), follower.key_count
        held.append(now := _Held(frame, before.clock + tick))
        for row in follower.follow(blobs, tick):
            now.rows[key := int(row[KEY])] = row
            if row[IS_REAL]:
                self._real.add(key)
            row[SEEN] = 1
            if key < known_keys and key not in before.rows:
                self._fill_gaps(key, most=1)
        links, swaps = follower.review()
        for one, other, seconds in swaps:
            self._swap(one, other, now.clock - seconds)
        for new, old in links:
            self._trace_back(new) if old is None else self._rename(new, old)
        settled = []
        while now.clock - held[0].clock >= HELD_SECONDS:
            settled.append(self._settled())
        return settled

    def finish(self) -> list[Step]:
        return [self._settled() for _ in range(len(self._held))]

    def _fill_gaps(self, key: int, most: int | None = None) -> None:
        """Between so many of its latest rows."""
        held = self._held
        places = (place for place, one in enumerate(reversed(held), 1) if key in one.rows)
        for stop, start in islice(pairwise(places), most):
            for place in range(stop + 1, start):
                first, missing, last = held[-start], held[-place], held[-stop]
                share = (missing.clock - first.clock) / (last.clock - first.clock)
                missing.rows[key] = between(first.rows[key], last.rows[key], share)

    def _rename(self, new: int, old: int) -> None:
        """Where both were seen, they were pieces of one object."""
        for one in self._held:
            if row := one.rows.pop(new, None):
                other = one.rows.get(old)
                one.rows[old] = united(row, other) if other and other[SEEN] and row[SEEN] else row
        self._real.discard(new)
        self._fill_gaps(old)

    def _swap(self, one: int, other: int, since: float) -> None:
        """From where they were nearest."""
        both = [held.rows for held in self._held if held.clock >= since]
        gaps = [
            math.dist(rows[one][:LEFT], rows[other][:LEFT]) if one in rows and other in rows else math.inf
            for rows in both
        ]
        for rows in both[gaps.index(min(gaps)) :]:
            rows |= {
                new: row for new, row in ((other, rows.pop(one, None)), (one, rows.pop(other, None))) if row
            }
        self._fill_gaps(one)
        self._fill_gaps(other)

    def _trace_back(self, key: int) -> None:
        """If it split off from another, the two came together: share that one's earlier rows between them."""
        held = list(self._held)
        if key not in held[-1].rows:
            return
        first = next(place for place, one in enumerate(held) if key in one.rows)
        child, then = held[first].rows[key], held[first].rows
        for parent, joint in held[first - 1].rows.items() if first else ():
            if not (holds(joint, child) and (rest := then.get(parent))):
                continue
            if (
                min(child[AREA], rest[AREA]) > HALF * joint[AREA]
                and rest[AREA] + child[AREA] / 2 < joint[AREA]
            ):
                both = united(child, rest)
                for one in held[:first]:
                    if whole := one.rows.get(parent):
                        one.rows[key], one.rows[parent] = (
                            part_of(whole, child, both),
                            part_of(whole, rest, both),
                        )
                return

    def _settled(self) -> Step:
        one = self._held.popleft()
        step = Step(one.frame, self._numbering.numbered(one.rows, self._real))
        if self._held:
            self._real -= one.rows.keys() - self._held[0].rows.keys()
        return step
