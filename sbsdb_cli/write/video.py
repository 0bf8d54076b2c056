"""Video files. Masks are lossless in every container; other pictures in .mkv and .avi."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from sbsdb_cli.core.conversion import EXACT, pixel_format_of, to_av_frame
from sbsdb_cli.core.frames import ClipInfo, Frame, Picture
from sbsdb_cli.core.suffixes import LOSSLESS_VIDEO_SUFFIXES

LOSSLESS_H264 = {"qp": "0", "preset": "ultrafast"}
WATCHABLE_H264 = {"crf": "18", "preset": "veryfast", "bf": "0"}
WATCHABLE_FORMAT = "yuv420p"  # the only one that every browser plays
FINEST_TIME_BASE = Fraction(1, 1_000_000)  # MP4's 32-bit durations overflow in finer ones
LARGEST_RATE_TERM = 100_000


def _with_even_sides(picture: Picture) -> Picture:
    height, width = picture.luma.shape
    if height % 2 == width % 2 == 0:
        return picture
    luma = np.pad(picture.luma, ((0, height % 2), (0, width % 2)), mode="edge")
    return picture.with_planes(luma, *picture.planes[1:])


class VideoWriter:
    def __init__(self, path: Path, info: ClipInfo, is_mask: bool) -> None:
        suffix = path.suffix.lower()
        self._info = info
        self._codec = "ffv1" if suffix in LOSSLESS_VIDEO_SUFFIXES else "libx264"
        self._is_watchable = self._codec == "libx264" and not is_mask
        self._keeps_times = suffix != ".avi"  # AVI has one fixed rate
        self._rate = info.rate.limit_denominator(LARGEST_RATE_TERM)
        self._time_base = max(info.time_base, FINEST_TIME_BASE) if self._keeps_times else 1 / self._rate
        options = {} if self._codec == "ffv1" else {"movflags": "+faststart"}
        self._container = av.open(str(path.absolute()), "w", container_options=options)
        self._stream: av.VideoStream | None = None
        self._reformatter = VideoReformatter()
        self._stamp = -1

    def write(self, frame: Frame, picture: Picture) -> None:
        if self._is_watchable:
            encoded = self._reformatter.reformat(
                to_av_frame(_with_even_sides(picture)),
                format=WATCHABLE_FORMAT,
                interpolation=EXACT,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
        else:
            encoded = to_av_frame(picture)
        if self._stream is None:
            self._stream = self._add_stream(encoded, picture)
        due = round(frame.time / self._time_base) if self._keeps_times else 0
        self._stamp = max(due, self._stamp + 1)
        encoded.pts, encoded.time_base = self._stamp, self._time_base
        self._container.mux(self._stream.encode(encoded))

    def _add_stream(self, first: av.VideoFrame, picture: Picture) -> av.VideoStream:
        h264_options = WATCHABLE_H264 if self._is_watchable else LOSSLESS_H264
        options = h264_options if self._codec == "libx264" else {}
        stream = self._container.add_stream(self._codec, self._rate, dict(options))
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.width, encoder.height = first.width, first.height
        encoder.pix_fmt = WATCHABLE_FORMAT if self._is_watchable else pixel_format_of(picture)
        encoder.color_range, encoder.colorspace = first.color_range, first.colorspace
        encoder.time_base = stream.time_base = self._time_base
        if self._info.pixel_aspect:
            encoder.sample_aspect_ratio = self._info.pixel_aspect
        return stream

    def close(self) -> None:
        with self._container:
            if self._stream is not None:
                self._container.mux(self._stream.encode(None))
