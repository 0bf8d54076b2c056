"""Decoding one image file, or one page of a TIFF."""

from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from sbsdb_cli.core.frames import Array, FloatScale, Picture
from sbsdb_cli.filenames.listing import is_animation
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.read.orientation import Orientation
from sbsdb_cli.runtime.limits import MAX_PIXELS, check_frame_size

# By a file's first bytes. FFmpeg gives a JPEG's planes as they are stored, and keeps 16 bits of colour.
FFMPEG_DECODERS = {b"\xff\xd8": "mjpeg", b"\x89P": "png", b"P6": "ppm", b"P3": "ppm"}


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
        if is_animation(content):
            raise ValueError("it is animated; give an animation as an input of its own")
        if codec := FFMPEG_DECODERS.get(content[:2]):
            return self.by_ffmpeg(path, codec, content)
        import imageio.v3 as iio  # slow to import, and most runs never need it

        with iio.imopen(content, "r", plugin="pillow") as image:
            height, width = image.properties(index=0).shape[:2]
            check_frame_size(str(path), width, height)
            mode = image.metadata(index=0)["mode"]
            is_grey = mode in ("1", "L", "LA", "I") or mode.startswith("I;")
        if not is_grey and path.suffix.lower() == ".jp2":  # of which Pillow keeps 8 bits
            return self.by_ffmpeg(path, "jpeg2000", content)
        pixels = iio.imread(content, plugin="pillow", index=0, rotate=True, mode=None if is_grey else "RGB")
        return self.from_pixels(pixels.astype(np.uint16) if mode == "I" else pixels)

    def by_ffmpeg(self, path: Path, codec: str, content: bytes) -> Picture:
        packet = av.Packet(content)
        packet.is_keyframe = True  # or a PNG is added to the one before, as in a video
        frames = self._decoder(codec).decode(packet)
        if not frames:
            raise ValueError("the file holds no picture")
        check_frame_size(str(path), frames[0].width, frames[0].height)
        return Orientation.of_av_frame(frames[0]).apply(self._converter.from_av_frame(frames[0]))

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
            checks = "crccheck" if codec == "tiff" else "explode+crccheck"  # or any unknown tag is an error
            decoder.options = {"err_detect": checks, "max_pixels": str(2 * MAX_PIXELS)}
            self._decoders[codec] = decoder
        return self._decoders[codec]
