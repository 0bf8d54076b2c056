"""One pass over a video file: packets in, decoded frames out, with a tally of what went wrong."""

import sys
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Any

import av
from av.container import InputContainer

from sbsdb_cli.core.errors import InputError, cause_of
from sbsdb_cli.core.limits import MAX_PIXELS, check_frame_size

Packet = Any  # generic in some releases of PyAV, and not in others

ALL_PACKETS = (range(sys.maxsize),)
SHORTFALL_FRAMES = 3  # healthy files miss their declared length by a frame or two
TEXT_DEMUXERS = {"tty", "bin", "xbin", "adf", "idf"}  # FFmpeg would draw a text file as a video


class VideoPass:
    def __init__(self, name: str, threads: int = 0, container: InputContainer | None = None) -> None:
        """Of the file `name`, or of a container that is open. With 0 threads, FFmpeg chooses how many."""
        self.name = name
        # Absolute, or FFmpeg takes "cam-12:30.mp4" for a protocol. A playlist may name local files only.
        self.container = container or av.open(
            str(Path(name).absolute()), options={"protocol_whitelist": "file"}, metadata_errors="replace"
        )
        cover = av.stream.Disposition.attached_pic
        videos = [stream for stream in self.container.streams.video if not stream.disposition & cover]
        try:
            if not videos or self.container.format.name in TEXT_DEMUXERS:
                raise InputError(f"{name}: it holds no video")
            self.stream = videos[0]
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
        self.demuxer_error: str | None = None
        self.decoder_errors = 0
        self._last_packets: dict[int, Packet] = {}

    def __enter__(self) -> "VideoPass":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.container.close()

    @property
    def stamps_follow_decoding(self) -> bool:
        """AVI stores no presentation times, so those of reordered frames are guesses."""
        return self.container.format.name == "avi" and self.decoder.has_b_frames

    @property
    def warnings(self) -> list[str]:
        concealed = (
            f"{self.name}: the decoder concealed or skipped errors in {self.decoder_errors} "
            "of its frames; the results around them may be wrong"
        )
        return [concealed] if self.decoder_errors else []

    def packets(self) -> Iterator[Packet]:
        """The video's packets, until the file ends or the demuxer fails."""
        try:
            for packet in self.container.demux():
                if packet.size and packet.stream_index == self.stream.index:
                    yield packet
                elif (
                    packet.size and packet.pts
                ):  # not at 0: a timecode track's one packet claims the whole length
                    self._last_packets[packet.stream_index] = packet
        except av.FFmpegError as error:
            self.demuxer_error = cause_of(error)

    def decode(self, stretches: Sequence[range]) -> Iterator[av.VideoFrame]:
        """Decode the packets in these ascending stretches of positions, and pass over the others."""
        packets = enumerate(self.packets())
        for stretch in stretches:
            for position, packet in packets:
                if position in stretch:
                    yield from self._decode(packet)
                if position == stretch.stop - 1:
                    break
            yield from self._decode(None)
            self.decoder.flush_buffers()

    def _decode(self, packet: Packet) -> list[av.VideoFrame]:
        try:
            frames = self.decoder.decode(packet)
        except av.FFmpegError:
            self.decoder_errors += 1
            return []
        self.decoder_errors += sum(frame.is_corrupt for frame in frames)
        return frames

    def declared_seconds(self) -> Fraction | None:
        if self.container.format.name == "avi" and self.stream.time_base:
            # For a cut AVI, FFmpeg scales the duration down to what is left; the header's count is intact.
            return self.stream.frames * self.stream.time_base or None
        return Fraction(self.container.duration, av.time_base) if self.container.duration else None

    def ends_early(self, video_end: Fraction, frame_interval: Fraction) -> bool:
        """Whether every stream stopped clearly short. `video_end` is on the container's clock."""
        declared = self.declared_seconds()
        if declared is None:
            return False
        ends = [(last.pts + (last.duration or 0)) * last.time_base for last in self._last_packets.values()]
        reached = max([video_end, *ends])
        if self.container.format.name not in ("avi", "matroska,webm"):  # these two count from time zero
            reached -= min(Fraction(self.container.start_time or 0, av.time_base), reached)
        return declared - reached > SHORTFALL_FRAMES * frame_interval
