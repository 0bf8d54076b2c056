"""Decoded video frames -> frames with a number and a time, as a player shows them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

import av

from sbsdb_cli.core.conversion import Converter
from sbsdb_cli.core.errors import InputError
from sbsdb_cli.core.frames import ClipInfo, Frame
from sbsdb_cli.core.limits import check_frame_size
from sbsdb_cli.core.settings import ASSUMED_RATE, MAX_RATE, MIN_RATE
from sbsdb_cli.read.container import VideoPass
from sbsdb_cli.read.index import VideoIndex
from sbsdb_cli.read.orientation import Orientation

Stamped = tuple[int, int, av.VideoFrame]  # number, ticks of the time base since the first frame, frame


def _stamp_of(video: VideoPass, frame: av.VideoFrame) -> int | None:
    return frame.dts if video.stamps_follow_decoding else frame.pts


class Timeline:
    def __init__(self, video: VideoPass, first: av.VideoFrame | None, fps: Fraction | None) -> None:
        """From a video's first frame. `fps` replaces its own timing."""
        if first is None:
            cause = video.demuxer_error or "it is damaged or empty"
            raise InputError(f"{video.name}: no frame can be decoded: {cause}")
        check_frame_size(video.name, first.width, first.height)
        self._fps, self._orientation = fps, Orientation.of_av_frame(first)
        self.origin = _stamp_of(video, first)
        stream, is_avi = video.stream, video.container.format.name == "avi"
        rates = [stream.average_rate, stream.guessed_rate]
        if self.origin is None:  # a raw stream: the demuxer's rate is a guess, and the codec's is not
            rates = [video.decoder.framerate]
        elif is_avi:  # its average counts the slots of dropped frames
            rates.reverse()
        rate = next((rate for rate in rates if rate and MIN_RATE <= rate <= MAX_RATE), None)
        self.own_rate = rate or ASSUMED_RATE
        self.tick = stream.time_base if self.origin is not None and stream.time_base else 1 / self.own_rate
        aspect = stream.sample_aspect_ratio or None
        seconds = video.declared_seconds()
        count = round(seconds * self.own_rate) if seconds else None
        self.info = ClipInfo(
            first=self._orientation.apply(Converter().from_av_frame(first)),
            rate=fps or self.own_rate,
            rate_assumed=not (fps or rate),
            time_base=1 / fps if fps else self.tick,
            frame_count=count if is_avi else stream.frames or count,
            pixel_aspect=1 / aspect if aspect and self._orientation.transpose else aspect,
        )

    def stamped(
        self,
        video: VideoPass,
        frames: Iterable[av.VideoFrame],
        index: VideoIndex | None = None,
        trusted: int = 0,
    ) -> Iterator[Stamped]:
        """Number and time the frames. Time always rises, even where the file's clock does not.

        The index numbers them up to frame `trusted`; past that it may lack frames that are stored later.
        """
        usual_step = max(1, round(1 / (self.own_rate * self.tick)))
        number, ticks, origin = 0, -usual_step, self.origin
        for frame in frames:
            stamp = _stamp_of(video, frame)
            if index and stamp is not None and origin is not None and number < min(trusted, index.count):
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

    def ends_early(self, video: VideoPass, end_ticks: int) -> bool:
        return video.ends_early(((self.origin or 0) + end_ticks) * self.tick, 1 / self.own_rate)

    def frame(self, converter: Converter, number: int, ticks: int, frame: av.VideoFrame) -> Frame:
        time = (number - 1) / self._fps if self._fps else ticks * self.tick
        picture, first = self._orientation.apply(converter.from_av_frame(frame)), self.info.first
        # Some encoders tag the first frame only.
        if (picture.full_range, picture.matrix) != (first.full_range, first.matrix):
            picture = replace(picture, full_range=first.full_range, matrix=first.matrix)
        return Frame(picture, number, time)
