"""Frames of a live input that a clip may yet need. Beyond a budget, the oldest are kept as JPEG."""

from collections import deque
from dataclasses import replace
from fractions import Fraction
from typing import Any

import av

from sbsdb_cli.core.frames import Frame, Picture
from sbsdb_cli.imaging.conversion import Converter, to_av_frame

RAW_BYTES = 250_000_000  # three seconds of 1080p, which is all that is held while nothing stirs
PACKING = 8  # times as small, at the least, for ordinary footage
# The planes go in and come out as they are, whatever their range.
FINEST_JPEG = {"qmin": "2", "qmax": "2", "strict": "unofficial", "huffman": "default", "threads": "1"}


class Backlog:
    def __init__(self, model: Picture) -> None:
        """For 8-bit colour pictures like `model`."""
        self._model, self._converter = model, Converter()
        self._raw, self._packed = deque[Frame](), deque[tuple[Frame, bytes]]()
        self._encoder: Any = av.CodecContext.create("mjpeg", "w")
        self._decoder: Any = av.CodecContext.create("mjpeg", "r")
        self._encoder.height, self._encoder.width = model.luma.shape
        self._encoder.pix_fmt, self._encoder.time_base, self._encoder.options = (
            "yuv420p",
            Fraction(1),
            dict(FINEST_JPEG),
        )

    def add(self, frame: Frame) -> None:
        self._raw.append(frame)
        if len(self._raw) * self._model.nbytes > RAW_BYTES:
            oldest = self._raw.popleft()
            (packet,) = self._encoder.encode(to_av_frame(oldest.picture))
            self._packed.append((replace(oldest, picture=self._model), bytes(packet)))

    def take(self, is_wanted: bool) -> Frame | None:
        """The oldest frame."""
        if not is_wanted:
            (self._packed or self._raw).popleft()
            return None
        if not self._packed:
            return self._raw.popleft()
        frame, content = self._packed.popleft()
        (decoded,) = self._decoder.decode(av.Packet(content))
        return replace(frame, picture=self._model.with_planes(*self._converter.from_av_frame(decoded).planes))
