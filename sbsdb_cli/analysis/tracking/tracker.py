"""Objects -> tracks, with hindsight.

The follower decides frame by frame. Its rows are held back for a few seconds, so that a track can be joined
to an earlier one, its gaps filled, and all dropped that neither lasts nor travels.
"""

import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from sbsdb_cli.analysis.tracking.bodies import Blobs
from sbsdb_cli.analysis.tracking.follower import IS_REAL, KEY, Follower
from sbsdb_cli.analysis.tracking.ledger import Ledger, enter, rename, swap, trace_back
from sbsdb_cli.analysis.tracking.numbering import Arrivals, Roster
from sbsdb_cli.analysis.tracking.parameters import LONGEST_TICK, PATIENCE, PROBATION, SHORTEST_TICK
from sbsdb_cli.analysis.tracking.rows import COLUMNS
from sbsdb_cli.core.frames import Array

HELD_SECONDS = PATIENCE + PROBATION + 2 * LONGEST_TICK


def tick_for(seconds: float) -> float:
    return min(max(seconds, SHORTEST_TICK), LONGEST_TICK)


class Step(NamedTuple):
    """The tracks in one frame, in order."""

    frame: Any  # whatever came with its blobs
    rows: Array  # (tracks, COLUMNS)


class Tracker:
    def __init__(
        self, shape: tuple[int, ...], interval: float, count: int | None = None, earlier: int = 0
    ) -> None:
        """`interval` is the usual time between frames. New numbers follow the `earlier` ones."""
        self._interval = interval
        self._follower, self._numbering = Follower(shape), Roster(count) if count else Arrivals(earlier)
        self._ledger, self._real = Ledger.empty(math.ceil(HELD_SECONDS / SHORTEST_TICK) + 2), set[int]()
        self._held = deque[tuple[Any, float]]()  # frames, each with the sum of the ticks
        self._settled_count, self._settled_keys, self._clock = 0, set[int](), 0.0
        self._time: float | None = None

    def add(self, frame: Any, time: float, blobs: Blobs, gap: float = 0.0) -> list[Step]:
        """The frames that are now settled. `gap` is the seconds that are missing before this one."""
        if gap > PATIENCE:
            self._follower.forget()
        tick, self._time = tick_for(self._interval if self._time is None else time - self._time), time
        self._clock += tick
        self._held.append((frame, self._clock))
        known_keys, held = (
            self._follower.key_count,
            (self._settled_count, self._settled_count + len(self._held)),
        )
        rows = self._follower.follow(blobs, tick)
        links, swaps = self._follower.review()
        ledger = self._ledger = self._ledger.with_room(len(rows) + len(links) + 2 * len(swaps))
        enter(rows, self._clock, known_keys, held, ledger)
        self._real.update([int(key) for key, is_real in rows[:, KEY : IS_REAL + 1].tolist() if is_real])
        for one, other, seconds in swaps:
            swap(one, other, self._clock - seconds, held, ledger)
        for new, old in links:
            if old is None:
                trace_back(new, held, np.empty(COLUMNS), ledger)
            else:
                rename(new, old, held, ledger)
                self._real.discard(new)
        settled = []
        while self._clock - self._held[0][1] >= HELD_SECONDS:
            settled.append(self._settled())
        return settled

    def finish(self) -> list[Step]:
        return [self._settled() for _ in range(len(self._held))]

    def _settled(self) -> Step:
        ledger, places = self._ledger, self._ledger.places_of(self._settled_count)
        keys, self._settled_count = ledger.keys[places].tolist(), self._settled_count + 1
        earlier, self._settled_keys = self._settled_keys, set(keys)
        self._real -= earlier - self._settled_keys
        return Step(self._held.popleft()[0], self._numbering.numbered(keys, ledger.rows[places], self._real))
