"""The rows of the last few seconds, and the ways in which hindsight amends them."""

import math
from typing import NamedTuple

import numpy as np

from sbsdb_cli.analysis.objects import AREA, X, Y
from sbsdb_cli.analysis.tracking import state
from sbsdb_cli.analysis.tracking.parameters import HALF
from sbsdb_cli.analysis.tracking.rows import (
    COLUMNS,
    SEEN,
    TRACK,
    copy_row,
    holds,
    interpolate,
    shrink_to_part,
    unite,
)
from sbsdb_cli.compiled.kernels import helper, kernel, runtime_int
from sbsdb_cli.core.frames import Array

NONE, GAP_ENDS = runtime_int(state.NONE), runtime_int(2)


class Ledger(NamedTuple):
    """A ring with a page of places for each frame. The kernels take `held`, the first frame and the one after
    the last, and need a free place on every page for each row that they may add."""

    rows: Array  # float64 (places, COLUMNS)
    keys: Array  # int64 (places,): whose each row is, or NONE
    counts: Array  # int64 (pages,): the places in use
    clocks: Array  # float64 (pages,): seconds

    @classmethod
    def empty(cls, pages: int) -> "Ledger":
        return cls(np.zeros((pages, COLUMNS)), np.zeros(pages, int), np.zeros(pages, int), np.zeros(pages))

    def places_of(self, frame: int) -> slice:
        page = frame % len(self.counts)
        start = page * (len(self.keys) // len(self.counts))
        return slice(start, start + self.counts[page])

    def with_room(self, more: int) -> "Ledger":
        needed = len(self.counts) * (self.counts[self.counts.argmax()] + more)
        if needed <= len(self.keys):
            return self
        grown = self._replace(rows=np.zeros((2 * needed, COLUMNS)), keys=np.zeros(2 * needed, int))
        for page in self.counts.nonzero()[0].tolist():
            old, new = self.places_of(page), grown.places_of(page)
            grown.rows[new], grown.keys[new] = self.rows[old], self.keys[old]
        return grown


@helper
def _places(ledger: Ledger, frame: int) -> tuple[int, int]:
    page = frame % len(ledger.counts)
    start = page * (len(ledger.keys) // len(ledger.counts))
    return start, start + ledger.counts[page]


@helper
def _clock(ledger: Ledger, frame: int) -> float:
    return ledger.clocks[frame % len(ledger.clocks)]


@helper
def _find(ledger: Ledger, frame: int, key: int, known: int) -> int:
    """The search spreads out from the like of a `known` place of the key, which changes little."""
    start, stop = _places(ledger, frame)
    guess = min(start + max(known, 0) % (len(ledger.keys) // len(ledger.counts)), stop)
    for step in range(max(guess - start, stop - guess)):
        if guess + step < stop and ledger.keys[guess + step] == key:
            return guess + step
        if guess - step > start and ledger.keys[guess - step - 1] == key:
            return guess - step - 1
    return NONE


@helper
def _new_place(ledger: Ledger, frame: int, key: int) -> int:
    place = _places(ledger, frame)[1]
    ledger.keys[place] = key
    ledger.counts[frame % len(ledger.counts)] += 1
    return place


@helper
def _fill_gap(key: int, start: int, first: int, end: int, last: int, ledger: Ledger) -> None:
    """Between the frames `start` and `end`, whose rows are at `first` and `last`."""
    rows, origin = ledger.rows, _clock(ledger, start)
    for frame in range(start + 1, end):
        share = (_clock(ledger, frame) - origin) / (_clock(ledger, end) - origin)
        interpolate(rows[first], rows[last], share, rows[_new_place(ledger, frame, key)])


@helper
def _fill_gaps(key: int, held: tuple[int, int], most: int, ledger: Ledger) -> None:
    """Between so many of its latest rows."""
    frame, later, last = held[1], NONE, NONE
    while most and frame > held[0]:
        frame -= 1
        first = _find(ledger, frame, key, last)
        if first != NONE:
            _fill_gap(key, frame, first, later, last, ledger)
            later, last, most = frame, first, most - 1


@kernel
def enter(rows: Array, clock: float, known_keys: int, held: tuple[int, int], ledger: Ledger) -> None:
    """Begin the last frame's page with these rows, which have keys for TRACK. One below `known_keys` that
    was missed just before has that gap filled."""
    now, page = held[1] - 1, (held[1] - 1) % len(ledger.counts)
    ledger.counts[page], ledger.clocks[page] = 0, clock
    for index in range(len(rows)):
        key = int(rows[index, TRACK])
        place = _new_place(ledger, now, key)
        copy_row(rows[index], ledger.rows[place])
        ledger.rows[place, SEEN] = 1
        if key < known_keys and _find(ledger, now - 1, key, place) == NONE:
            _fill_gaps(key, held, GAP_ENDS, ledger)


@kernel
def rename(new: int, old: int, held: tuple[int, int], ledger: Ledger) -> None:
    """Give one track's rows to another. Where both were seen, they were pieces of one object."""
    rows, place, other = ledger.rows, NONE, NONE
    for frame in range(held[1] - 1, held[0] - 1, -1):
        later, place = place, _find(ledger, frame, new, place)
        if place == NONE != later:  # its rows have no gaps
            break
        if place != NONE:
            other = _find(ledger, frame, old, other)
            if other != NONE:
                if rows[place, SEEN] and rows[other, SEEN]:
                    unite(rows[other], rows[place])
                ledger.keys[other] = NONE
            ledger.keys[place] = old
    _fill_gaps(old, held, held[1], ledger)


@kernel
def swap(one: int, other: int, since: float, held: tuple[int, int], ledger: Ledger) -> None:
    """Exchange two tracks' rows, from the frame where they were nearest after the clock showed `since`."""
    (rows, keys), nearest, least, first, second = ledger[:2], held[1], math.inf, NONE, NONE
    for frame in range(held[0], held[1]):
        if _clock(ledger, frame) >= since:
            nearest = min(nearest, frame)
            first, second = _find(ledger, frame, one, first), _find(ledger, frame, other, second)
            if first != NONE and second != NONE:
                gap = math.hypot(rows[first, X] - rows[second, X], rows[first, Y] - rows[second, Y])
                nearest, least = (frame, gap) if gap < least else (nearest, least)
    for frame in range(nearest, held[1]):
        start, stop = _places(ledger, frame)
        for place in range(start, stop):
            keys[place] = other if keys[place] == one else one if keys[place] == other else keys[place]
    for key in one, other:
        _fill_gaps(key, held, held[1], ledger)


@kernel
def trace_back(key: int, held: tuple[int, int], both: Array, ledger: Ledger) -> None:
    """If a track split off from another, the two came together: share that one's earlier rows between them.
    `both` is a row of scratch."""
    rows, born, place = ledger.rows, held[1], NONE
    while born > held[0]:
        found = _find(ledger, born - 1, key, place)
        if found == NONE:
            break
        born, place = born - 1, found
    if born == held[0] or place == NONE:
        return
    child, (start, stop) = rows[place], _places(ledger, born - 1)
    for index in range(start, stop):
        joint, parent = rows[index], ledger.keys[index]
        place = _find(ledger, born, parent, index) if parent != NONE and holds(joint, child) else NONE
        if place == NONE:
            continue
        rest = rows[place]
        if min(child[AREA], rest[AREA]) > HALF * joint[AREA] and rest[AREA] + child[AREA] / 2 < joint[AREA]:
            copy_row(child, both)
            unite(rest, both)
            for frame in range(held[0], born):
                place = _find(ledger, frame, parent, place)
                if place != NONE:
                    part = rows[_new_place(ledger, frame, key)]
                    copy_row(rows[place], part)
                    shrink_to_part(child, both, part)
                    shrink_to_part(rest, both, rows[place])
            return
