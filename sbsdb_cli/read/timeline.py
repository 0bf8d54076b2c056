"""Decoded video frames -> frames with a number and a time, as a player shows them."""

import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

import av

from sbsdb_cli.core.errors import InputError
from sbsdb_cli.core.frames import ClipInfo, Frame
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.read.clock import NUDGE, Clock, Pace
from sbsdb_cli.read.container import ALL_PACKETS, Packet, VideoPass, fraction
from sbsdb_cli.read.framing import Framing
from sbsdb_cli.read.index import VideoIndex
from sbsdb_cli.runtime.limits import check_frame_size
from sbsdb_cli.settings.options import ASSUMED_RATE
from sbsdb_cli.settings.parsers import MAX_RATE, MIN_RATE

PACE_SECONDS, MOST_PACE_PACKETS = 1, 256  # of the opening, that the rate is measured over
FILE_STAMPS, LIVE_STAMPS = 32, 4  # different ones at least; a live input has to be waited for
STEADY = 0.005  # the share by which rounded timestamps may seem to stray from a steady rate
RATE_TOLERANCE = Fraction(11, 10)  # a header's rate stands if the timestamps agree within this factor


class Stamped(NamedTuple):
    number: int
    time: Fraction  # by the video's own timing
    frame: av.VideoFrame


def _pace_of(video: VideoPass, fewest_stamps: int) -> Pace:
    tick = video.tick
    if tick is None or video.format in ("avi", "yuv4mpegpipe"):  # these two have one fixed rate
        return Pace()
    stamps: list[int] = []
    unstamped = different = 0

    def is_enough(packet: Packet) -> bool:
        nonlocal unstamped, different
        if packet.stream_index != video.stream.index:
            return False
        if packet.pts is None:
            unstamped += 1
            return unstamped >= fewest_stamps  # a raw stream, which has none
        different += not stamps or abs(packet.pts - stamps[-1]) > NUDGE
        stamps.append(packet.pts)
        is_long = (stamps[-1] - stamps[0]) * tick >= PACE_SECONDS
        return len(stamps) >= MOST_PACE_PACKETS or (different >= fewest_stamps and is_long)

    video.peek(is_enough)
    return Pace.of(stamps, tick)


def _own_rate(video: VideoPass, pace: Pace) -> Fraction | None:
    """The header's rate, unless the timestamps contradict it."""
    stream = video.stream
    offers = [stream.average_rate, stream.guessed_rate]
    if video.tick is None or video.is_timed_by_arrival or (pace.repeat_ticks and stream.frames):
        offers = []
    elif av.format.Flags.no_timestamps in av.format.Flags(video.container.format.flags):
        offers = [video.decoder.framerate]  # a raw stream: the demuxer's rate is a guess
    elif video.format == "avi":  # its average counts the slots of dropped frames
        offers.reverse()
    rates = [rate for rate in map(fraction, offers) if rate]
    is_exact_mean = rates and stream.frames
    if pace.typical_rate and pace.mean_rate and not is_exact_mean:
        slowest, fastest = sorted([pace.typical_rate, pace.mean_rate])
        rates = [rate for rate in rates if slowest / RATE_TOLERANCE <= rate <= fastest * RATE_TOLERANCE]
        rates.append(pace.mean_rate if video.is_timed_by_arrival else pace.typical_rate)
    return next((rate for rate in rates if MIN_RATE <= rate <= MAX_RATE), None)


def _opening_rate(pace: Pace, own_rate: Fraction) -> Fraction | None:
    """If it is another. A pause lowers the mean, and frames that come in bunches raise the typical rate."""
    rates = filter(None, (pace.typical_rate, pace.mean_rate))
    nearer = min(rates, key=lambda rate: max(rate / own_rate, own_rate / rate), default=own_rate)
    return nearer if abs(nearer / own_rate - 1) > STEADY else None


class Timeline:
    def __init__(self, video: VideoPass, fps: Fraction | None, is_live: bool = False) -> None:
        """Decodes the first frame. `opening` goes on from there, and `fps` replaces the video's timing."""
        self._fps, self.pace = fps, _pace_of(video, LIVE_STAMPS if is_live else FILE_STAMPS)
        decoded = video.decode(ALL_PACKETS)
        if (first := next(decoded, None)) is None:
            cause = video.demuxer_error or "it is damaged or empty"
            if is_live and "mp4" in video.format:
                cause = "an MP4 can be streamed only if its index comes first"
            raise InputError(f"{video.name}: no frame can be decoded: {cause}")
        check_frame_size(video.name, first.width, first.height)
        self.opening: Iterator[av.VideoFrame] = itertools.chain([first], decoded)
        self.origin, self.is_interlaced = video.stamp_of(first), first.interlaced_frame
        self._framing = Framing(first, video.crop())
        rate = _own_rate(video, self.pace)
        self.own_rate = rate or ASSUMED_RATE
        is_stamped = self.origin is not None or self.pace.typical_rate
        self.tick = video.tick if video.tick and is_stamped else 1 / self.own_rate
        aspect, seconds = fraction(video.stream.sample_aspect_ratio), video.declared_seconds()
        count = round(seconds * self.own_rate) if seconds and seconds > 0 else None
        self.info = ClipInfo(
            first=self._framing.picture(Converter(), first),
            rate=fps or self.own_rate,
            rate_assumed=not (fps or rate),
            time_base=1 / fps if fps else min(self.tick, 1 / self.own_rate),
            frame_count=count if video.format == "avi" else video.stream.frames or count,
            pixel_aspect=1 / aspect if aspect and self._framing.orientation.transpose else aspect,
            opening_rate=None if fps else _opening_rate(self.pace, self.own_rate),
        )

    def stamped(
        self,
        video: VideoPass,
        frames: Iterable[av.VideoFrame],
        index: VideoIndex | None = None,
        trusted: int = 0,
    ) -> Iterator[Stamped]:
        """Number and time the frames.

        The index numbers them up to frame `trusted`; past that it may lack frames that are stored later.
        """
        number, clock = 0, Clock(self.tick, self.own_rate, self.pace, self.origin if index else None)
        for frame in frames:
            stamp = video.stamp_of(frame)
            if index and stamp is not None and number < min(trusted, index.count):
                if index.number_of(stamp) <= number:
                    continue
                number = index.number_of(stamp)
            else:
                number += 1
            yield Stamped(number, clock.time_of(stamp), frame)

    def frame(self, converter: Converter, stamped: Stamped) -> Frame:
        number, time, frame = stamped
        return Frame(
            self._framing.picture(converter, frame), number, (number - 1) / self._fps if self._fps else time
        )
