"""Which events' clips each frame belongs in, told as soon as that is certain."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from sbsdb_cli.analysis.events import TOLERANCE, Event, EventFinder
from sbsdb_cli.analysis.passages import Moment


class Cue(NamedTuple):
    """Events are counted from 0."""

    moment: Moment
    shown_in: tuple[int, ...]
    within: int | None  # the event that it is part of, and does not only pad


class Cues:
    def __init__(self, pad: float) -> None:
        self._pad, self._held = pad + TOLERANCE, deque[Moment]()
        self._ended = deque[tuple[int, Event]]()  # that may still have frames to come
        self._count = 0

    def add(self, moment: Moment, ended: list[Event], finder: EventFinder) -> Iterator[Cue]:
        """After the finder has had the moment, and has given these events."""
        self._held.append(moment)
        horizon, running = moment.time - self._pad, finder.open
        if running:
            horizon = min(
                horizon, running.end_time + TOLERANCE if finder.is_sure else running.start_time - self._pad
            )
        return self._before(horizon, ended, running if finder.is_sure else None)

    def finish(self, ended: list[Event]) -> Iterator[Cue]:
        return self._before(math.inf, ended, None)

    def _before(self, horizon: float, ended: list[Event], running: Event | None) -> Iterator[Cue]:
        self._ended.extend(enumerate(ended, self._count))
        self._count += len(ended)
        while self._held and (time := self._held[0].time) < horizon:
            while self._ended and self._ended[0][1].end_time + self._pad < time:
                self._ended.popleft()
            events = [*self._ended, *([(self._count, running)] if running else [])]
            near = [(index, one) for index, one in events if one.start_time - self._pad <= time]
            within = next((index for index, one in near if one.start_time <= time <= one.end_time), None)
            yield Cue(self._held.popleft(), tuple(index for index, _ in near), within)
