"""Decoding one image file, or one page of a TIFF."""

from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from sbsdb_cli.core.conversion import Converter
from sbsdb_cli.core.frames import UINT16_WHITE, Array, FloatScale, Picture
from sbsdb_cli.core.limits import MAX_PIXELS, check_frame_size
from sbsdb_cli.read.orientation import Orientation

# FFmpeg gives a JPEG's planes as they are stored, and keeps the 16 bits of a colour PNG.
FFMPEG_DECODERS = {b"\xff\xd8\xff": "mjpeg", b"\x89PN": "png"}


def needs_scale(pixels: Array) -> bool:
    return pixels.dtype.kind != "b" and not (pixels.dtype.kind == "u" and pixels.itemsize <= 2)


def scale_for(lowest: float, highest: float, whole_numbers: bool) -> FloatScale:
    """Fit a range into uint16; whole numbers that fit stay exact."""
    step = (highest - lowest) / UINT16_WHITE
    return FloatScale(lowest, max(step, 1.0) if whole_numbers else step or 1.0)


class StillDecoder:
    """One for each thread."""

    def __init__(self) -> None:
        self._converter = Converter()
        self._decoders: dict[str, av.VideoCodecContext] = {}

    def read_file(self, path: Path) -> Picture:
        with path.open("rb", buffering=0) as file:  # half the system calls of `read_bytes`
            content = file.read()
        if not content:
            raise ValueError("the file is empty")
        if codec := FFMPEG_DECODERS.get(content[:3]):
            packet = av.Packet(content)
            packet.is_keyframe = True  # or a PNG is added to the one before, as in a video
            frames = self._decoder(codec).decode(packet)
            if not frames:
                raise ValueError("the file holds no picture")
            check_frame_size(str(path), frames[0].width, frames[0].height)
            return Orientation.of_av_frame(frames[0]).apply(self._converter.from_av_frame(frames[0]))
        import imageio.v3 as iio  # slow to import, and most runs never need it

        with iio.imopen(content, "r", plugin="pillow") as image:
            height, width = image.properties(index=0).shape[:2]
            check_frame_size(str(path), width, height)
            mode = image.metadata(index=0)["mode"]
            is_grey = mode in ("1", "L", "LA", "I") or mode.startswith("I;")
        pixels = iio.imread(content, plugin="pillow", index=0, rotate=True, mode=None if is_grey else "RGB")
        return self.from_pixels(pixels.astype(np.uint16) if mode == "I" else pixels)

    def from_pixels(self, pixels: Array, scale: FloatScale | None = None) -> Picture:
        """From grey or RGB pixels with the channels last. Alpha is dropped."""
        if pixels.ndim == 3:
            pixels = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
        if scale:
            pixels = scale.levels_of(pixels)
        elif pixels.dtype.kind == "b":
            pixels = pixels * np.uint8(255)
        pixels = np.require(pixels, f"=u{pixels.itemsize}", ["C", "W"])
        return replace(self._converter.from_array(pixels), float_scale=scale)

    def _decoder(self, codec: str) -> av.VideoCodecContext:
        if codec not in self._decoders:
            decoder = av.CodecContext.create(codec, "r")
            assert isinstance(decoder, av.VideoCodecContext)
            decoder.thread_count = 1
            decoder.options = {"err_detect": "explode+crccheck", "max_pixels": str(2 * MAX_PIXELS)}
            self._decoders[codec] = decoder
        return self._decoders[codec]
