"""Timestamps as cameras really write them -> a frame rate, and times that always rise."""

import statistics
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

NUDGE = 1  # ticks that a muxer adds to a repeated timestamp, to keep its stamps rising
COARSE_TICKS = 100  # stamps that mostly differ by a nudge, and now and then by this much, are such repeats
JITTER_FRAMES = 2  # a stamp that goes back further belongs to a clock that was set back
STRAY_FRAMES = 16  # at most, that a decoder gives out of order after damage
RATE_DIGITS = 4


class Pace(NamedTuple):
    """What the first timestamps of a video say. A run is the frames that share one stamp."""

    typical_rate: Fraction | None = None  # frames a second, leaving pauses out
    mean_rate: Fraction | None = None
    repeat_ticks: int = 0  # a stamp that is no further ahead of the last is the same one
    missed: int = 0  # frames of the first run that came before the video began

    @classmethod
    def of(cls, stamps: Sequence[int], tick: Fraction) -> "Pace":
        ordered = sorted(stamps)
        gaps = [later - earlier for earlier, later in pairwise(ordered)]
        if not any(gaps):
            return cls()
        repeat_ticks = NUDGE if statistics.median(gaps) <= NUDGE and max(gaps) >= COARSE_TICKS else 0
        starts = [0, *(place for place, gap in enumerate(gaps, 1) if gap > repeat_ticks)]
        runs = [(stop - start, ordered[stop] - ordered[start]) for start, stop in pairwise(starts)]
        whole_runs = runs[1:] or runs
        usual = statistics.median_low(ticks / frames for frames, ticks in whole_runs)
        typical = [(frames, ticks) for frames, ticks in whole_runs if usual / 2 < ticks / frames < usual * 2]
        missed = statistics.median_low(frames for frames, _ in whole_runs) - runs[0][0]
        return cls(_rate(typical, tick), _rate(whole_runs, tick), repeat_ticks, max(missed, 0))


def _rate(runs: Sequence[tuple[int, int]], tick: Fraction) -> Fraction:
    frames, ticks = map(sum, zip(*runs, strict=True))
    rate = frames / (ticks * tick)
    return Fraction(f"{float(rate):.{RATE_DIGITS}g}") if rate >= 1 else rate


class Clock:
    """Gives each frame of one pass its seconds since the video's first frame."""

    def __init__(self, tick: Fraction, rate: Fraction, pace: Pace, origin: int | None = None) -> None:
        """`origin` is the stamp of the video's first frame, if the pass may not begin with that."""
        self._tick, self._step, self._pace = tick, 1 / rate, pace
        self._time = -self._step
        self._offset = None if origin is None else -origin * tick
        self._former_offset: Fraction | None = None
        self._jitter_ticks = int(JITTER_FRAMES * self._step / tick)
        self._stamp: int | None = None  # the last frame's
        self._origin: int | None = None  # the stamp of time zero, while times follow the stamps exactly
        self._run_stamp = self._place_in_run = 0

    def time_of(self, stamp: int | None) -> Fraction:
        """A frame without a stamp, or with the last one's, comes one usual step after that."""
        if stamp is None:
            self._time, self._origin = self._time + self._step, None
            return self._time
        last, self._stamp = self._stamp, stamp
        if (
            self._origin is not None
            and last is not None
            and self._pace.repeat_ticks < stamp - last <= self._jitter_ticks
        ):
            # The usual case, without the cost of several sums of fractions.
            self._run_stamp, self._time = (
                stamp,
                Fraction((stamp - self._origin) * self._tick.numerator, self._tick.denominator),
            )
            return self._time
        if last is not None and 0 <= stamp - last <= self._pace.repeat_ticks:
            self._place_in_run += 1
        else:
            self._run_stamp, self._place_in_run = stamp, self._pace.missed if last is None else 0
        stamped = self._run_stamp * self._tick + self._place_in_run * self._step
        if self._offset is None:
            self._offset = self._time + self._step - stamped
        elif last is not None and abs(stamp - last) > self._jitter_ticks:
            self._offset = self._offset_after_jump(self._offset, stamped, is_back=stamp < last)
        due = stamped + self._offset
        self._time = due if due > self._time else self._time + self._step / 2  # so that the stamps catch up
        origin = -self._offset / self._tick
        is_plain = self._time == due and not self._place_in_run and origin.denominator == 1
        self._origin = origin.numerator if is_plain else None
        return self._time

    def _offset_after_jump(self, offset: Fraction, stamped: Fraction, is_back: bool) -> Fraction:
        """A jump forward is a pause, unless it undoes a jump back: then a few frames were out of order."""
        former, self._former_offset = self._former_offset, offset if is_back else None
        if is_back:
            return self._time + self._step - stamped
        is_undone = former is not None and abs(stamped + former - self._time) < STRAY_FRAMES * self._step
        return former if former is not None and is_undone else offset
