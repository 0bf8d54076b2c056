"""Video files, through PyAV."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av

from sbsdb_cli.core.conversion import Converter
from sbsdb_cli.core.errors import DamagedInputError, InputError, reported_as
from sbsdb_cli.core.frames import ClipInfo, Frame
from sbsdb_cli.core.limits import check_frame_size
from sbsdb_cli.core.settings import ASSUMED_RATE, MAX_RATE, MIN_RATE, ReadSettings
from sbsdb_cli.read.container import VideoPass
from sbsdb_cli.read.index import VideoIndex
from sbsdb_cli.read.orientation import Orientation
from sbsdb_cli.read.source import OPEN_END, Frames, Source

ALL_PACKETS = (range(OPEN_END),)
OPENING_BUDGET = 100_000_000  # pixels decoded twice to sample the opening: about 0.2 s

Stamped = tuple[int, int, av.VideoFrame]  # number, ticks of the time base since the first frame, frame


class VideoSource(Source):
    def __init__(self, name: str, settings: ReadSettings) -> None:
        super().__init__(name, [Path(name)], settings)
        with VideoPass(name) as video:
            video.decoder.thread_type = av.codec.context.ThreadType.SLICE  # frame threads read ahead
            first = next(video.decode(ALL_PACKETS), None)
            if first is None:
                cause = video.demuxer_error or "the file is damaged or empty"
                raise InputError(f"{name}: no frame can be decoded: {cause}")
            check_frame_size(name, first.width, first.height)
            self._orientation = Orientation.of_av_frame(first)
            self._origin = self._stamp_of(video, first)
            # H.264 may store the two fields of a frame as two packets.
            self._packets_are_frames = not (first.interlaced_frame and video.decoder.name == "h264")
            self._describe(video, first)
        self._index: VideoIndex | None = None

    def _describe(self, video: VideoPass, first: av.VideoFrame) -> None:
        stream = video.stream
        rates = [stream.average_rate, stream.guessed_rate]
        if self._origin is None:  # a raw stream: the demuxer's rate is a guess, and the codec's is not
            rates = [video.decoder.framerate]
        elif video.container.format.name == "avi":  # its average counts the slots of dropped frames
            rates.reverse()
        rate = next((rate for rate in rates if rate and MIN_RATE <= rate <= MAX_RATE), None)
        self._own_rate = rate or ASSUMED_RATE
        self._tick = stream.time_base if self._origin is not None and stream.time_base else 1 / self._own_rate
        aspect = stream.sample_aspect_ratio or None
        seconds = video.declared_seconds()
        count = round(seconds * self._own_rate) if seconds else None
        fps = self.settings.fps
        self.info = ClipInfo(
            first=self._orientation.apply(Converter().from_av_frame(first)),
            rate=fps or self._own_rate,
            rate_assumed=not (fps or rate),
            time_base=1 / fps if fps else self._tick,
            frame_count=count if video.container.format.name == "avi" else stream.frames or count,
            pixel_aspect=1 / aspect if aspect and self._orientation.transpose else aspect,
        )

    @staticmethod
    def _stamp_of(video: VideoPass, frame: av.VideoFrame) -> int | None:
        return frame.dts if video.stamps_follow_decoding else frame.pts

    def _index_up_to(self, last: int = OPEN_END, stamp: float = math.inf) -> VideoIndex:
        origin = self._origin if self._packets_are_frames else None
        with reported_as(InputError, self.name):
            return VideoIndex(self.name, origin, lambda count, reached: count >= last or reached > stamp)

    def _count_up_to(self, last: int) -> int:
        self._index = self._index_up_to(last)
        return min(self._index.count, last)

    def _number_at(self, time: Fraction, after: bool) -> int:
        if self.settings.fps or self._origin is None:
            return super()._number_at(time, after)
        ticks = math.ceil(time / self._tick) if after else math.floor(time / self._tick) + 1
        index = self._index_up_to(stamp=self._origin + ticks)
        if index.exact:
            return index.number_of(min(self._origin + ticks, OPEN_END)) - (not after)
        with reported_as(InputError, self.name), VideoPass(self.name) as video:
            later = (number for number, reached, _ in self._stamped(video, ALL_PACKETS) if reached >= ticks)
            return next(later, OPEN_END) - (not after)

    def _cheap_stand_ins(self, numbers: list[int]) -> list[int]:
        """Pull each frame towards its keyframe, all by one factor, until the decoding fits the budget."""
        assert self._index is not None
        starts = [max(self._index.keyframe_before(number)[0], numbers[0]) for number in numbers]
        cost = sum({start: number - start for start, number in zip(starts, numbers, strict=True)}.values())
        budget = max(len(numbers), OPENING_BUDGET // self.info.first.luma.size)
        pull = min(1, budget / max(cost, 1))
        return sorted({start + int(pull * (n - start)) for start, n in zip(starts, numbers, strict=True)})

    def _stamped(
        self, video: VideoPass, stretches: Sequence[range], index: VideoIndex | None = None
    ) -> Iterator[Stamped]:
        """Number and time the frames. Time always rises, even where the file's clock does not."""
        usual_step = max(1, round(1 / (self._own_rate * self._tick)))
        number, ticks, origin = 0, -usual_step, self._origin
        for frame in video.decode(stretches):
            stamp = self._stamp_of(video, frame)
            if index and stamp is not None and origin is not None and number <= index.count - 1:
                if index.number_of(stamp) <= number:
                    continue
                number, ticks = index.number_of(stamp), stamp - origin
            else:
                number += 1
                if stamp is not None and origin is not None and stamp - origin > ticks:
                    ticks = stamp - origin
                else:
                    ticks += usual_step
                    if stamp is not None and origin is not None and stamp - origin < ticks - 2 * usual_step:
                        origin = stamp - ticks
            yield number, ticks, frame

    def _frame(self, converter: Converter, number: int, ticks: int, frame: av.VideoFrame) -> Frame:
        time = (number - 1) / self.settings.fps if self.settings.fps else ticks * self._tick
        picture = self._orientation.apply(converter.from_av_frame(frame))
        # Some encoders tag the first frame only.
        picture = replace(picture, full_range=self.info.first.full_range, matrix=self.info.first.matrix)
        return Frame(picture, number, time)

    def _read_some(self, numbers: list[int]) -> Frames:
        converter, due = Converter(), deque(numbers)
        # Not every keyframe stands alone (intra refresh). What is missed by way of them is read from the top.
        for index in [self._index, None] if self._index and self._index.exact else [None]:
            if not due:
                return
            with reported_as(InputError, self.name), VideoPass(self.name) as video:
                stretches = index.stretches_for(numbers) if index else ALL_PACKETS
                for number, ticks, frame in self._stamped(video, stretches, index):
                    if number == due[0]:
                        yield self._frame(converter, due.popleft(), ticks, frame)
                    if not due or number > due[0]:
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
        converter = Converter()
        number = ticks = last_step = 0
        with reported_as(InputError, self.name), VideoPass(self.name) as video:
            for number, reached, frame in self._stamped(video, stretches, index):
                ticks, last_step = reached, max(reached - ticks if number > span.start else 0, 0)
                if number in span:
                    yield self._frame(converter, number, ticks, frame)
                if number >= span.stop - 1:
                    break
            else:
                held = max(frame.duration or 0, last_step) if number else 0
                self._check_ending(video, number, ticks + held)
            if video.decoder_errors:
                self.warnings = [
                    f"{self.name}: the decoder concealed or skipped errors in {video.decoder_errors} "
                    "of its frames; the results around them may be wrong"
                ]

    def _check_ending(self, video: VideoPass, read: int, end_ticks: int) -> None:
        video_end = ((self._origin or 0) + end_ticks) * self._tick
        if video.demuxer_error or video.ends_early(video_end, 1 / self._own_rate):
            declared = f" of {self.info.frame_count}" if self.info.frame_count else ""
            cause = video.demuxer_error or "it ends before its declared length"
            raise DamagedInputError(f"{self.name}: damaged: read {read}{declared} frames: {cause}")
