"""Input that can be read only once. What a method wants to see in advance is held back for it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from sbsdb_cli.core.errors import DamagedInputError, SettingsError
from sbsdb_cli.core.frames import ClipInfo, Frame, Sampling
from sbsdb_cli.read.source import Frames, Source, spread
from sbsdb_cli.runtime.limits import check_memory
from sbsdb_cli.settings.options import Settings


class LiveSource(Source):
    may_read_ahead = False

    def __init__(self, name: str, settings: Settings, info: ClipInfo, frames: Iterator[Frame]) -> None:
        super().__init__(name, [], settings)
        self.info = replace(info, frame_count=None, is_live=True)
        self._coming = self._checked(self._within_span(frames))
        self._held: deque[Frame] = deque()
        self._damage: DamagedInputError | None = None
        self._earlier = 0, Fraction(0)

    def carry_on(self, frames: int, seconds: float) -> None:
        """Number and time the frames as if so many had come before. --start and --end take no notice."""
        self._earlier = frames, Fraction(round(1000 * seconds), 1000)
        self.info.calendar.lead = float(self._earlier[1])

    def _within_span(self, frames: Iterator[Frame]) -> Frames:
        start, end = self.settings.start, self.settings.end
        for frame in frames:
            if (start is None or frame.place_like(start) >= start) and (
                end is None or frame.place_like(end) <= end
            ):
                count, seconds = self._earlier
                yield (
                    replace(frame, number=frame.number + count, time=frame.time + seconds) if count else frame
                )
            if end is not None and frame.place_like(end) >= end:
                return

    def frames(self, first: int = 1) -> Frames:
        while self._held:
            if (frame := self._held.popleft()).number >= first:
                yield frame
        if self._damage:
            raise self._damage
        yield from self._coming

    def check_sampling(self, sampling: Sampling) -> None:
        length, end = sampling.opening, self.settings.end
        if length is None and end is None:
            raise SettingsError(
                f"{self.name}: this needs the whole clip, and a live input has no end; give one with --end"
            )
        count = end if length is None and isinstance(end, int) else (length or end or 0) * self.info.rate
        check_memory(self.name, round(count * self.info.first.nbytes))

    def sample(self, sampling: Sampling) -> Frames:
        held, length = self._held, sampling.opening
        try:
            for frame in self._coming:
                held.append(frame)
                if length is not None and frame.time - held[0].time >= length:
                    break
        except DamagedInputError as damage:
            if not held:
                raise
            self._damage = damage
        yield from [held[place] for place in spread(range(len(held)), sampling.count)]
