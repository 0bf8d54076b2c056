"""Video files. Masks are lossless in every container; other pictures in .mkv and .avi."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from sbsdb_cli.core.frames import ClipInfo, Frame, Picture
from sbsdb_cli.filenames.suffixes import LOSSLESS_VIDEO_SUFFIXES
from sbsdb_cli.imaging.conversion import Converter, to_av_frame
from sbsdb_cli.write.pixels import pixels_of
from sbsdb_cli.write.writer import Writer

LOSSLESS_H264 = {"qp": "0", "preset": "ultrafast"}
LOSSLESS_H264_CODECS = {"gray": "libx264", "bgr0": "libx264rgb"}
WATCHABLE_H264 = {"crf": "18", "preset": "veryfast", "bf": "0"}
WATCHABLE_FORMAT = "yuv420p"  # the only one that every browser plays
LOSSLESS_RGB = {1: "bgr0", 2: "gbrp16le"}
# By whether the file is QuickTime, and the bytes of a sample. Editors take these two codecs with alpha.
ALPHA_FORMATS = {(False, 1): "bgra", (False, 2): "gbrap16le", (True, 1): "argb", (True, 2): "rgba64be"}
QUICKTIME_ALPHA_CODECS = {"argb": "qtrle", "rgba64be": "png"}
GROWING_MATROSKA = {"cluster_time_limit": "1000"}  # milliseconds
GROWING_QUICKTIME = {"movflags": "+empty_moov+default_base_moof", "frag_duration": "1000000"}  # microseconds
RGB_MATRIX = 0  # FFmpeg's code
FINEST_TIME_BASE = Fraction(1, 1_000_000)  # MP4's 32-bit durations overflow in finer ones
FASTEST_RATE = (
    1000  # fps, of .mkv and .avi: FFmpeg's Matroska counts in milliseconds, and its AVI is no finer
)
LONGEST_FRAME = 2**31 - 1  # ticks, in an MP4
LARGEST_RATE_TERM = 100_000


def _with_even_sides(picture: Picture) -> Picture:
    height, width = picture.luma.shape
    if height % 2 == width % 2 == 0:
        return picture
    luma = np.pad(picture.luma, ((0, height % 2), (0, width % 2)), mode="edge")
    return picture.with_planes(luma, *picture.planes[1:])


class VideoWriter(Writer):
    def __init__(
        self, path: Path, info: ClipInfo, is_mask: bool, threads: int, coding: dict[str, str] = WATCHABLE_H264
    ) -> None:
        """`coding` is for a video that browsers play."""
        suffix = path.suffix.lower()
        self._info, self._threads, self._coding = info, threads, coding
        self._is_quicktime = suffix not in LOSSLESS_VIDEO_SUFFIXES
        self._is_watchable = self._is_quicktime and not is_mask
        self._keeps_times = suffix != ".avi"  # AVI has one fixed rate
        finest = FINEST_TIME_BASE if self._is_quicktime else Fraction(1, FASTEST_RATE)
        self._rate = min(info.rate.limit_denominator(LARGEST_RATE_TERM), 1 / finest)
        self._time_base = max(info.time_base, finest) if self._keeps_times else 1 / self._rate
        options = {"movflags": "+faststart"} if self._is_quicktime else {}
        if info.is_live:
            options = {"flush_packets": "1", **(GROWING_QUICKTIME if self._is_quicktime else {})}
            options |= GROWING_MATROSKA if suffix == ".mkv" else {}
        if self._is_quicktime and self._time_base == Fraction(
            1, 1000
        ):  # FFmpeg's finer one overflows in long gaps
            options["video_track_timescale"] = "1000"
        self._container = av.open(str(path.absolute()), "w", container_options=options)
        self._stream: av.VideoStream | None = None
        self._converter = Converter()
        self._stamp = -1

    def prepared(self, picture: Picture) -> av.VideoFrame:
        if picture.alpha is not None:
            pixel_format = ALPHA_FORMATS[self._is_quicktime, picture.luma.itemsize]
            return self._converter.repacked(pixels_of(picture, self._converter), pixel_format)
        if self._is_watchable:
            return self._converter.reformat(_with_even_sides(picture), WATCHABLE_FORMAT, full_range=False)
        if len(picture.planes) == 1:
            return to_av_frame(picture)
        # RGB, so that it equals the PNGs; AVI could not say which range and matrix its YCbCr is in.
        rgb = self._converter.reformat(picture, LOSSLESS_RGB[picture.luma.itemsize])
        rgb.colorspace = RGB_MATRIX
        return rgb

    def write(self, frame: Frame, picture: av.VideoFrame) -> None:
        if self._stream is None:
            self._stream = self._add_stream(picture)
        due = round(frame.time / self._time_base) if self._keeps_times else 0
        if self._is_quicktime and self._stamp >= 0 and due - self._stamp > LONGEST_FRAME:
            days = float((due - self._stamp) * self._time_base) / 86_400
            raise ValueError(f"its format cannot hold the gap of {days:.3g} days before frame {frame.number}")
        self._stamp = max(due, self._stamp + 1)
        picture.pts, picture.time_base = self._stamp, self._time_base
        self._container.mux(self._stream.encode(picture))

    def _codec_for(self, first: av.VideoFrame) -> tuple[str, dict[str, str]]:
        if self._is_quicktime and first.format.name in ALPHA_FORMATS.values():
            return QUICKTIME_ALPHA_CODECS[first.format.name], {}
        if self._is_watchable:
            return "libx264", self._coding
        # Only H.264 can carry the pixel aspect here, as PyAV cannot give it to the container.
        is_anamorphic = self._info.pixel_aspect not in (None, 1)
        if (self._is_quicktime or is_anamorphic) and first.format.name in LOSSLESS_H264_CODECS:
            return LOSSLESS_H264_CODECS[first.format.name], LOSSLESS_H264
        return "ffv1", {}

    def _add_stream(self, first: av.VideoFrame) -> av.VideoStream:
        codec, options = self._codec_for(first)
        if self._info.is_live and codec.startswith("libx264"):
            options = {**options, "tune": "zerolatency"}
        stream = self._container.add_stream(codec, self._rate, dict(options))
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.width, encoder.height = first.width, first.height
        encoder.thread_count = self._threads
        if not self._info.is_live:  # a thread for each frame is faster than one for each slice, but lags
            encoder.thread_type = av.codec.context.ThreadType.AUTO
        encoder.pix_fmt = first.format.name
        encoder.color_range, encoder.colorspace = first.color_range, first.colorspace
        encoder.time_base = stream.time_base = self._time_base
        if aspect := self._info.pixel_aspect:
            encoder.sample_aspect_ratio = aspect
        return stream

    def close(self) -> None:
        with self._container:
            if self._stream is not None:
                self._container.mux(self._stream.encode(None))
