"""One pass over a video file: packets in, decoded frames out, with the signs of what went wrong."""

import re
import struct
import sys
import time
import zlib
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Any

import av
from av.container import InputContainer

from sbsdb_cli.core.errors import InputError, cause_of
from sbsdb_cli.read.transport import Sign, state_of_stretch
from sbsdb_cli.runtime.limits import MAX_PIXELS, check_frame_size

Packet = Any  # or None, which drains a decoder

ALL_PACKETS = (range(sys.maxsize),)
SHORTFALL_FRAMES = 3  # healthy files miss their declared length by a frame or two
TEXT_DEMUXERS = {"tty", "bin", "xbin", "adf", "idf"}  # FFmpeg would draw a text file as a video
PICTURE_DEMUXERS = re.compile(r"mp?jpeg|image2.*|.*_pipe")  # they know no time, and FFmpeg invents 25 fps
MATROSKA, MULTIPART = "matroska,webm", "mpjpeg"
MATROSKA_HEADER, MULTIPART_HEADER = 64, 200  # bytes; more than each puts between two packets
PEEK_BYTES = 64_000_000
CHOICE_PACKETS = 50  # of one video stream are read, to choose among several
THUMBNAIL_SHARE = 0.25  # of the packets of a larger stream
SUMMED_PACKETS = 256  # of a stream, that tell it from another
KEPT_SIGNS = 1024  # of damage; enough for any that belong to frames still in the decoder
CROP = struct.Struct("<4I")  # FFmpeg's side data for it


def fraction(rational: Any) -> Fraction | None:
    """From PyAV's ratio. None if it is unset."""
    return Fraction(rational.numerator, rational.denominator) if rational else None


def _time_of(packet: Packet) -> Fraction:
    return (packet.pts or 0) * (fraction(packet.time_base) or Fraction(0))


def open_container(location: str, options: dict[str, str], **more: Any) -> InputContainer:
    # FFmpeg would take an MPEG clock that steps back for one that has overflowed, and add 26 hours.
    return av.open(location, "r", options={"correct_ts_overflow": "0", **options}, **more)


def _open_file(name: str, is_described: bool) -> InputContainer:
    # Absolute, or FFmpeg takes "cam-12:30.mp4" for a protocol. A playlist may name local files only.
    path, options = Path(name).absolute(), {"protocol_whitelist": "file"}
    if is_described and path.suffix.lower() in (".mp4", ".mov"):
        # FFmpeg decodes some frames to describe a file. An MP4's index tells all that decoding needs.
        container = open_container(str(path), options | {"skip_frame": "all", "probesize": "32"})
        if "mp4" in container.format.name and all(stream.frames for stream in container.streams.video):
            return container
        container.close()
    return open_container(str(path), options)


class VideoPass:
    is_timed_by_arrival = False

    def __init__(
        self, name: str, threads: int = 0, container: InputContainer | None = None, is_described: bool = True
    ) -> None:
        """Of the file `name`, or of a container that is open. With 0 threads, FFmpeg chooses how many. The
        pixel aspect of a file that `is_described` already may be missing."""
        self.name = name
        self.container = container or _open_file(name, is_described)
        self.format = self.container.format.name
        self.demuxer_error: str | None = None
        self.decoder_errors = 0
        self._signs: deque[tuple[Fraction, Sign]] = deque(maxlen=KEPT_SIGNS)
        self._places: deque[tuple[int, int]] = deque(maxlen=KEPT_SIGNS)  # of packets: timestamp and byte
        self._is_file = container is None
        self._last_packets: dict[int, Packet] = {}
        self._peeked: deque[Packet] = deque()
        self.opening_sums: list[int] = []  # of a stream's packets
        self.is_abandoned = False  # set it to end a read that would go on for ever, as of sound alone
        self._coming: Iterator[Packet] = self._demux()
        self.last_arrival = time.monotonic()  # of a packet
        try:
            self.stream = self._main_video()
            self.decoder = self.stream.codec_context
            if self.decoder is None:
                raise InputError(f"{name}: there is no decoder for its video")
            check_frame_size(name, self.decoder.width, self.decoder.height)
        except InputError:
            self.container.close()
            raise
        self.decoder.thread_type = av.codec.context.ThreadType.AUTO
        self.decoder.thread_count = threads
        self.decoder.options = {"max_pixels": str(2 * MAX_PIXELS)}  # FFmpeg counts its padding too
        # Seconds in a unit of the timestamps, or None if they mean nothing.
        self.tick = None if PICTURE_DEMUXERS.fullmatch(self.format) else fraction(self.stream.time_base)

    def __enter__(self) -> "VideoPass":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        # The generator refers to this pass, whose decoder would keep its threads and frames for a while.
        self._coming = iter(())
        self.container.close()

    def _main_video(self) -> av.VideoStream:
        """The first video stream that is neither a cover nor thumbnails."""
        cover = av.stream.Disposition.attached_pic
        videos = [stream for stream in self.container.streams.video if not stream.disposition & cover]
        if not videos or self.format in TEXT_DEMUXERS:
            raise InputError(f"{self.name}: it holds no video")
        if len(videos) == 1:
            return videos[0]
        counts: Counter[int] = Counter()

        def is_enough(packet: Packet) -> bool:
            counts[packet.stream_index] += packet.stream.type == "video"
            return counts[packet.stream_index] >= CHOICE_PACKETS

        def pixels(stream: av.VideoStream) -> int:
            return stream.codec_context.width * stream.codec_context.height if stream.codec_context else 0

        self.peek(is_enough)
        busiest = max(videos, key=lambda stream: counts[stream.index])
        for stream in videos:
            is_sparse = counts[stream.index] < THUMBNAIL_SHARE * counts[busiest.index]
            if counts[stream.index] > 1 and not (is_sparse and pixels(stream) < pixels(busiest)):
                return stream
        return busiest

    @property
    def stamps_follow_decoding(self) -> bool:
        """AVI stores no presentation times, so those of reordered frames are guesses."""
        return self.format == "avi" and self.decoder.has_b_frames

    def stamp_of(self, item: Packet | av.VideoFrame) -> int | None:
        return None if self.tick is None else item.dts if self.stamps_follow_decoding else item.pts

    def crop(self) -> tuple[int, ...]:
        """The pixels that the container hides at the top, bottom, left and right."""
        return CROP.unpack(self.stream.codec_context.coded_side_data.get("frame_cropping", bytes(CROP.size)))

    def _demux(self) -> Iterator[Packet]:
        """Every stream's packets, until the file ends or the demuxer fails."""
        start = end = extras = 0  # in bytes: the last block of packets, and what was stored with it
        try:
            for packet in self.container.demux():
                if self.is_abandoned:
                    return
                if not packet.size:
                    continue
                if not self._is_file and len(self.opening_sums) < SUMMED_PACKETS:
                    self.opening_sums.append(zlib.crc32(packet, (packet.pts or 0) % 2**32))
                if (place := packet.pos or end) != start:
                    # Matroska's demuxer passes in silence over what it cannot parse.
                    if (
                        end
                        and self.format == MATROSKA
                        and not -MATROSKA_HEADER < place - end < MATROSKA_HEADER + extras
                    ):
                        self._signs.append((_time_of(packet), "broken"))
                    start, end, extras = place, place, 0
                end += packet.size
                extras += sum(extra.data_size for extra in packet.iter_sidedata())
                if packet.is_corrupt:
                    self._signs.append((_time_of(packet), "joined"))  # or broken: the demuxer cannot tell
                self.last_arrival = time.monotonic()
                yield packet
        except av.FFmpegError as error:
            # A multipart stream ends with a boundary, and FFmpeg then misses the part that should follow.
            is_over = self.format == MULTIPART and (self.container.size or 0) <= end + MULTIPART_HEADER
            self.demuxer_error = None if is_over else cause_of(error)

    def peek(self, is_enough: Callable[[Packet], bool]) -> None:
        """Show it the coming packets of all streams until it has seen enough, without using them up."""
        if any(map(is_enough, self._peeked)):
            return
        held = 0
        for packet in self._coming:
            self._peeked.append(packet)
            held += packet.size
            if is_enough(packet) or held > PEEK_BYTES:
                return

    def repeats(self, sums: list[int]) -> bool:
        """Whether it begins with the packets that had these `opening_sums`."""
        own = self.opening_sums
        self.peek(lambda _: len(own) >= len(sums) or own != sums[: len(own)])
        return own[: len(sums)] == sums

    def seconds_peeked(self, origin: Fraction) -> float:
        """From this time on the container's clock to the newest packet of the video that has come."""
        times = (
            (one.pts or 0) * (self.tick or 0) for one in self._peeked if one.stream_index == self.stream.index
        )
        return float(max([origin, *times]) - origin)

    def packets(self) -> Iterator[Packet]:
        """The video's packets."""
        while (packet := self._peeked.popleft() if self._peeked else next(self._coming, None)) is not None:
            if packet.stream_index == self.stream.index:
                if packet.pts is not None and packet.pos is not None:
                    self._places.append((packet.pts, packet.pos))
                yield packet
            elif packet.pts:  # not at 0: a timecode track's one packet claims the whole length
                self._last_packets[packet.stream_index] = packet

    def decode(self, stretches: Sequence[range], wanted: Collection[int] = ()) -> Iterator[av.VideoFrame]:
        """Decode the packets in these ascending stretches of positions, and pass over the others. If some are
        `wanted`, frames that those do not depend on may be left out."""
        packets = enumerate(self.packets())
        may_skip = wanted and self.decoder.name == "h264"  # HEVC's "non-reference" frames can be referred to
        for stretch in stretches:
            for position, packet in packets:
                if may_skip:
                    self.decoder.skip_frame = "DEFAULT" if position in wanted else "NONREF"
                if position in stretch:
                    yield from self._decode(packet)
                if position == stretch.stop - 1:
                    break
            yield from self._decode(None)
            self.decoder.flush_buffers()

    def _decode(self, packet: Packet) -> list[av.VideoFrame]:
        try:
            return self.decoder.decode(packet)
        except av.FFmpegError:
            self.decoder_errors += 1
            return []

    def signs_between(self, start: Fraction, end: Fraction) -> set[Sign]:
        """Of damage, between these times on the container's clock."""
        signs: set[Sign] = {sign for time, sign in tuple(self._signs) if start <= time <= end}
        places = [place for stamp, place in self._places if self.tick and start <= stamp * self.tick <= end]
        if self._is_file and self.format == "mpegts" and places:
            signs.add(state_of_stretch(self.name, min(places), max(places), self.stream.id))
        return signs

    def declared_seconds(self) -> Fraction | None:
        if self.format == "avi" and self.tick:
            # For a cut AVI, FFmpeg scales the duration down to what is left; the header's count is intact.
            return self.stream.frames * self.tick or None
        return Fraction(self.container.duration, av.time_base) if self.container.duration else None

    def ends_early(self, video_end: Fraction, frame_interval: Fraction) -> bool:
        """Whether every stream stopped clearly short. `video_end` is on the container's clock."""
        declared = self.declared_seconds()
        if declared is None or self.format in ("mpegts", "mpeg"):  # for these two, it is FFmpeg's guess
            return False
        ends = [(last.pts + (last.duration or 0)) * last.time_base for last in self._last_packets.values()]
        reached = max([video_end, *ends])
        if self.format not in ("avi", MATROSKA):  # these two count from time zero
            reached -= min(Fraction(self.container.start_time or 0, av.time_base), reached)
        return declared - reached > SHORTFALL_FRAMES * frame_interval
