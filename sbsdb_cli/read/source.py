"""What every reader offers, and the rules that they share."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import numpy as np

from sbsdb_cli.core.errors import InputError
from sbsdb_cli.core.frames import Array, ClipInfo, Frame, Picture, Sampling, Sound
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.settings.options import Settings
from sbsdb_cli.settings.parsers import Position

Frames = Generator[Frame, None, None]

OPEN_END = sys.maxsize
ROUNDING = 1e-6  # seconds
GAP_TICK = Fraction(1, 1000)  # in a finer time base, an MP4 could not hold a gap of days
OPENING_BUDGET = 100_000_000  # pixels decoded twice to sample the opening: about 0.2 s


def spread(numbers: range, count: int) -> list[int]:
    """At most `count` of the numbers, evenly spaced, with the first and the last among them."""
    places = np.linspace(0, len(numbers) - 1, min(count, len(numbers)))
    return [numbers[round(place)] for place in places]


def _coloured_like(model: Picture, picture: Picture) -> Picture:
    """A camera may store grey files by night and colour files by day."""
    if len(model.planes) == 1:
        return picture.with_planes(picture.luma)
    height, width = picture.luma.shape
    neutral = np.full(((height + 1) // 2, (width + 1) // 2), picture.neutral, picture.luma.dtype)
    return picture.with_planes(picture.luma, neutral, neutral)


def conformed(model: Picture, picture: Picture, converter: Converter) -> Picture:
    """A picture of another file or connection, stored like the first."""
    is_alike = (picture.full_range, picture.matrix, picture.float_scale) == (
        model.full_range,
        model.matrix,
        model.float_scale,
    )
    return picture if is_alike and picture.form == model.form else converter.stored_like(model, picture)


class Source(ABC):
    info: ClipInfo
    may_read_ahead = True  # on another thread
    drops_sound = False  # it has sound that it cannot give
    sounds: Sequence[Sound] = ()  # of the files that have been read so far

    def __init__(self, name: str, files: list[Path], settings: Settings) -> None:
        self.name = name
        self.files = files
        self.settings = settings
        self.warnings: list[str] = []
        self.notes: list[str] = []  # for the summary
        self.stems: list[str] = []  # the frames' names, where they come from image files

    @property
    def expected_count(self) -> int | None:
        return None

    @abstractmethod
    def frames(self, first: int = 1) -> Frames:
        """The frames from --start, or a later `first`, to --end. DamagedInputError ends a broken clip."""

    @abstractmethod
    def sample(self, sampling: Sampling) -> Frames:
        """Frames spread over those, or over their opening, in order."""

    def check_sampling(self, sampling: Sampling) -> None:  # noqa: B027 - a file can give any sample
        """Refuse a sample that cannot be given."""

    def close(self) -> None:  # noqa: B027 - only a live source holds anything between its passes
        """Let go of the input."""

    def _checked(self, frames: Frames) -> Frames:
        first, form, frame = self.info.first, self.info.first.form, None
        try:
            for frame in frames:
                if len(frame.picture.planes) != len(first.planes):
                    frame = replace(frame, picture=_coloured_like(first, frame.picture))
                if frame.picture.form != form:
                    which = f"frame {frame.number}" + (f" ({frame.file.stem})" if frame.file else "")
                    raise InputError(
                        f"{self.name}: {which} is {frame.picture.layout}, but the first is {first.layout}"
                    )
                yield frame
        finally:
            frames.close()
        if frame is None:
            raise InputError(f"{self.name}: no frame lies between --start and --end")


class RereadableSource(Source):
    """A clip that can be read any number of times."""

    origin: Fraction | None = None  # its own timestamp of its first frame, in seconds
    length: Fraction | None = None  # seconds to the end of its last frame, once that is read, if it knows

    @cached_property
    def span(self) -> range:
        """The numbers that --start and --end select. It may reach past the clip's end."""
        first = self._number_of(self.settings.start, 1, after=True)
        last = self._number_of(self.settings.end, OPEN_END - 1, after=False)
        return range(first, last + 1)

    @property
    def expected_count(self) -> int | None:
        declared = self.info.frame_count
        return None if declared is None else len(self._span_within(declared))

    def frames(self, first: int = 1) -> Frames:
        span = range(max(first, self.span.start), self.span.stop)
        return self._checked(self._read_span(span) if span else self._read_some([]))

    def sample(self, sampling: Sampling) -> Frames:
        last = self.span.stop - 1
        if sampling.opening is not None:
            length = max(sampling.count, self._frames_in_first(sampling.opening))
            last = min(last, self.span.start + length - 1)
            if kept := self._keep(self._span_within(last)):
                return (kept[place] for place in spread(range(len(kept)), sampling.count))
        numbers = spread(self._span_within(self.count_up_to(last)), sampling.count)
        if sampling.opening is not None:
            numbers = self._cheap_stand_ins(numbers)
        return self._checked(self._read_some(numbers))

    def _frames_in_first(self, seconds: float) -> int:
        """By their own times, as a mean rate would differ between a recording and its first part."""
        start, most = self.span.start, math.ceil(seconds * self.info.first_rate) + 1
        while True:
            numbers = self._span_within(self.count_up_to(start + most - 1))
            ends = self.lengths_of(numbers).cumsum()
            count = int(ends.searchsorted(seconds - ROUNDING)) + 1
            if count <= len(numbers) or len(numbers) < most:
                return count
            most *= 2

    def lengths_of(self, numbers: range) -> Array:
        """The seconds for which each is shown, of frames that have been counted."""
        return np.full(len(numbers), float(1 / self.info.first_rate))

    def pick(self, numbers: list[int]) -> Frames:
        """These ascending frames."""
        if numbers:
            self.count_up_to(numbers[-1])
            yield from self._checked(self._read_some(numbers))

    def _span_within(self, last: int) -> range:
        return range(self.span.start, min(self.span.stop, last + 1))

    def _number_of(self, position: Position | None, default: int, after: bool) -> int:
        if position is None:
            return default
        return min(position if isinstance(position, int) else self.number_at(position, after), OPEN_END - 1)

    def number_at(self, time: Fraction, after: bool) -> int:
        """The first frame at or after `time`, or else the last one at or before it."""
        return 1 + (math.ceil if after else math.floor)(time * self.info.rate)

    def _keep(self, numbers: range) -> list[Frame]:
        """These frames of the opening, if it pays to hold them all for the next `frames`."""
        return []

    def _cheap_stand_ins(self, numbers: list[int]) -> list[int]:
        """Pull each frame towards its keyframe, all by one factor, until the decoding fits the budget."""
        starts = [max(self.keyframe_before(number), numbers[0]) for number in numbers]
        cost = sum({start: number - start for start, number in zip(starts, numbers, strict=True)}.values())
        budget = max(len(numbers), OPENING_BUDGET // self.info.first.luma.size)
        pull = min(1, budget / max(cost, 1))
        return sorted({start + int(pull * (n - start)) for start, n in zip(starts, numbers, strict=True)})

    def keyframe_before(self, number: int) -> int:
        """Of a frame that has been counted."""
        return number

    @abstractmethod
    def count_up_to(self, last: int) -> int:
        """How many frames the clip has, counting no further than `last`."""

    @abstractmethod
    def _read_span(self, span: range) -> Frames: ...

    @abstractmethod
    def _read_some(self, numbers: list[int]) -> Frames:
        """Those of the ascending `numbers` that can be read; damage is left for `_read_span` to report."""
