"""Clips whose frames can be read in any order: image files, a stack's pages, or arrays."""

import bisect
from abc import abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from fractions import Fraction

from sbsdb_cli.core.errors import DamagedInputError, InputError
from sbsdb_cli.core.frames import Array, ClipInfo, Frame, Picture
from sbsdb_cli.read.orientation import Orientation
from sbsdb_cli.read.scale import needs_scale, scale_for
from sbsdb_cli.read.source import Frames, RereadableSource
from sbsdb_cli.read.stills import StillDecoder
from sbsdb_cli.settings.options import ASSUMED_RATE

Page = Picture | tuple[Array, Orientation]  # raw pixels wait for the scale of the whole clip
Pages = Generator[tuple[int, Page], None, None]


class PageSource(RereadableSource):
    _times: Sequence[Fraction] = ()  # of the frames, unless they come at the rate

    @abstractmethod
    def _pages(self, numbers: Iterable[int], decoder: StillDecoder) -> Pages:
        """Raises InputError for one that cannot be read."""

    def _describe(self, count: int, own_rate: Fraction | None = None) -> None:
        """Completes the construction."""
        rate = self.settings.fps or own_rate
        self._count, self._rate = count, rate or ASSUMED_RATE
        self._scale = scale_for(self._pixels_to_scale())
        with closing(self._read([1])) as frames:
            first = next(frames).picture
        self.info = ClipInfo(first, self._rate, not rate, 1 / self._rate, count, has_files=bool(self.stems))

    def _pixels_to_scale(self) -> Iterator[Array]:
        """For float and wide integer pixels, one pass over the clip finds their range."""
        with suppress(InputError), closing(self._pages(range(1, self._count + 1), StillDecoder())) as pages:
            for _, page in pages:
                if isinstance(page, Picture) or not needs_scale(page[0]):
                    break
                yield page[0]

    def _time_of(self, number: int) -> Fraction:
        return (
            self._times[number - 1]
            if self._times
            else Fraction((number - 1) * self._rate.denominator, self._rate.numerator)
        )

    def number_at(self, time: Fraction, after: bool) -> int:
        if not self._times:
            return super().number_at(time, after)
        return bisect.bisect_left(self._times, time) + 1 if after else bisect.bisect_right(self._times, time)

    def _read(self, numbers: Iterable[int]) -> Frames:
        decoder = StillDecoder()
        with closing(self._pages(numbers, decoder)) as pages:
            for number, page in pages:
                if not isinstance(page, Picture):
                    if needs_scale(page[0]) != bool(self._scale):
                        raise InputError(f"{self.name}: frame {number} has another pixel type than the first")
                    page = page[1].apply(decoder.from_pixels(page[0], self._scale))
                yield Frame(
                    page, number, self._time_of(number), self.files[number - 1] if self.stems else None
                )

    def count_up_to(self, last: int) -> int:
        return min(self._count, last)

    def _read_some(self, numbers: list[int]) -> Frames:
        frame = None
        try:
            for frame in self._read(numbers):
                yield frame
        except InputError:
            if frame is None:
                raise

    def _read_span(self, span: range) -> Frames:
        reached = span.start - 1
        try:
            for frame in self._read(range(span.start, min(span.stop, self._count + 1))):
                yield frame
                reached = frame.number
        except InputError as error:
            raise DamagedInputError(
                f"{self.name}: damaged: read {reached} of {self._count} frames: {error}"
            ) from error
