"""Video files, through PyAV."""

import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from sbsdb_cli.core.errors import DamagedInputError, InputError, reported_as
from sbsdb_cli.core.frames import Array, Frame, Sound
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.read.container import ALL_PACKETS, VideoPass
from sbsdb_cli.read.faults import Faults
from sbsdb_cli.read.index import VideoIndex
from sbsdb_cli.read.source import OPEN_END, Frames, RereadableSource
from sbsdb_cli.read.timeline import Timeline
from sbsdb_cli.settings.options import Settings

LONGEST_PAUSE = 1  # seconds of the opening that a recorder may spend waiting for motion
KEPT_BYTES = 50_000_000  # an opening that fits is decoded only once


class VideoSource(RereadableSource):
    def __init__(self, name: str, settings: Settings, threads: int = 0, stays_open: bool = False) -> None:
        """One that `stays_open` goes on from its first frame when it is read, and must be closed."""
        super().__init__(name, [Path(name)], settings)
        self._threads = threads
        with ExitStack() as stack:  # more threads would read ahead
            video = stack.enter_context(
                VideoPass(name, threads if stays_open else 1, is_described=stays_open)
            )
            self._timeline = timeline = Timeline(video, settings.fps)
            self._origin, self._tick, self.info = timeline.origin, timeline.tick, timeline.info
            # H.264 may store the two fields of a frame as two packets.
            is_in_fields = timeline.is_interlaced and video.decoder.name == "h264"
            self._has_usable_stamps = not (is_in_fields or timeline.pace.repeat_ticks)
            if video.container.streams.audio and not settings.fps:
                decoder = video.container.streams.audio[0].codec_context
                traits: Any = (
                    (decoder.name, decoder.sample_rate, decoder.layout.nb_channels) if decoder else ()
                )
                origin = max(
                    (self._origin or 0) * self._tick, Fraction(video.container.start_time or 0, av.time_base)
                )
                self.sounds = [Sound(self.files[0], origin, *traits)]
            self.origin = None if self._origin is None or settings.fps else self._origin * self._tick
            self.drops_sound = bool(video.container.streams.audio and settings.fps)
            self.tags = {**video.stream.metadata, **video.container.metadata}
            self._unread = video if stays_open else None
            if stays_open:
                stack.pop_all()
            else:
                timeline.opening = iter(())
        self._index: VideoIndex | None = None
        self._indexed = 0  # the frames that it was asked to cover
        self._begun: Frames | None = None

    def close(self) -> None:
        if self._unread:
            self._unread.__exit__(None, None, None)

    def _keep(self, numbers: range) -> list[Frame]:
        most = KEPT_BYTES // self.info.first.nbytes
        if min(len(numbers), self.expected_count or OPEN_END) > most:
            return []
        rest, damage = super().frames(), None
        kept: deque[Frame] = deque()
        try:
            kept.extend(itertools.islice(rest, min(len(numbers), most + 1)))
        except DamagedInputError as error:
            damage = error

        def replay() -> Frames:
            with closing(rest):
                while kept:
                    yield kept.popleft()
                if damage:
                    raise damage
                yield from rest

        self._begun = replay()
        return list(kept) if len(kept) <= most else []  # or else it declared too few

    def frames(self, first: int = 1) -> Frames:
        begun, self._begun = self._begun, None
        return begun if begun and first == 1 else super().frames(first)

    @contextmanager
    def _pass(self, opened: VideoPass | None = None) -> Iterator[VideoPass]:
        with reported_as(InputError, self.name), opened or VideoPass(self.name, self._threads) as video:
            yield video

    def _index_up_to(self, last: int = OPEN_END, stamp: float = math.inf) -> VideoIndex:
        origin = self._origin if self._has_usable_stamps else None
        with reported_as(InputError, self.name):
            return VideoIndex(self.name, origin, lambda count, reached: count >= last or reached > stamp)

    def count_up_to(self, last: int) -> int:
        if self._index is None or last > self._indexed:
            self._index, self._indexed = self._index_up_to(last), last
        return min(self._index.count, last)

    def lengths_of(self, numbers: range) -> Array:
        if self.settings.fps or not (self._index and self._index.exact):
            return super().lengths_of(numbers)
        lengths = self._index.lengths[numbers.start - 1 : numbers.stop - 1] * float(self._tick)
        return lengths.clip(0, max(float(1 / self.info.first_rate), LONGEST_PAUSE))

    def number_at(self, time: Fraction, after: bool) -> int:
        if self.settings.fps or self._origin is None:
            return super().number_at(time, after)
        ticks = math.ceil(time / self._tick) if after else math.floor(time / self._tick) + 1
        index = self._index_up_to(stamp=self._origin + ticks)
        if index.exact:
            number = index.number_of(min(self._origin + ticks, OPEN_END))
            return (number if number <= index.count else OPEN_END) - (not after)  # a break must still be met
        with self._pass() as video:
            frames = self._timeline.stamped(video, video.decode(ALL_PACKETS))
            later = (number for number, reached, _ in frames if reached > time or (after and reached == time))
            return next(later, OPEN_END) - (not after)

    def keyframe_before(self, number: int) -> int:
        assert self._index is not None
        return self._index.keyframe_before(number)[0]

    def _read_some(self, numbers: list[int]) -> Frames:
        converter, due = Converter(), deque(numbers)
        # Not every keyframe stands alone (intra refresh). What is missed by way of them is read from the top.
        for index in [self._index, None] if self._index and self._index.exact else [None]:
            if not due:
                return
            with self._pass() as video:
                decoded = (
                    video.decode(index.stretches_for(numbers), index.packets_of(numbers))
                    if index
                    else video.decode(ALL_PACKETS)
                )
                for stamped in self._timeline.stamped(video, decoded, index, numbers[-1]):
                    if stamped.number == due[0]:
                        due.popleft()
                        yield self._timeline.frame(converter, stamped)
                    if not due or stamped.number > due[0]:
                        break

    def _read_span(self, span: range) -> Frames:
        index = self._index_up_to(span.start) if span.start > 1 else None
        if index and index.exact and span.start <= index.count:
            *before, last = index.stretches_for([span.start])
            with closing(self._read_on(span, [*before, range(last.start, OPEN_END)], index)) as frames:
                first = next(frames, None)
                if first and first.number == span.start:  # or else the keyframe did not stand alone
                    yield first
                    yield from frames
                    return
        yield from self._read_on(span, ALL_PACKETS, None)

    def _read_on(self, span: range, stretches: Sequence[range], index: VideoIndex | None) -> Frames:
        converter, unread = Converter(), None
        if index is None:
            unread, self._unread = self._unread, None
        with self._pass(unread) as video:
            decoded = self._timeline.opening if unread else video.decode(stretches)
            faults, break_off = Faults(video, self._timeline, span.start), None
            for stamped in self._timeline.stamped(video, decoded, index, span.start):
                faults.add(stamped)
                if stamped.number in span:
                    yield self._timeline.frame(converter, stamped)
                if stamped.number >= span.stop - 1:
                    break
            else:
                is_short, self.length = faults.ends_early(), None if self.settings.fps else faults.length
                break_off = video.demuxer_error or (
                    "it ends before its declared length" if is_short else None
                )
            self.warnings = faults.warnings or self.warnings
        if causes := [cause for cause in (faults.holes, break_off) if cause]:
            declared = f" of {self.info.frame_count}" if self.info.frame_count else ""
            raise DamagedInputError(
                f"{self.name}: damaged: read {faults.frames_read}{declared} frames: {', and '.join(causes)}"
            )
