"""Between pictures and the pixel formats of FFmpeg and NumPy."""

import threading
from functools import cache
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from sbsdb_cli.core.frames import UNSPECIFIED_MATRIX, Array, Picture
from sbsdb_cli.imaging.colour import from_rgb, to_rgb

# Without exact rounding swscale shifts every level by one or two.
EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
PIXEL_FORMATS = {(1, 1): "gray", (1, 2): "gray16le", (3, 1): "yuv420p", (3, 2): "yuv420p16le"}
RGBA = {1: "rgba", 2: "rgba64le"}
# FFmpeg's codes for the matrices that swscale can invert, and swscale's own.
YCBCR_MATRICES = {
    1: Colorspace.ITU709,
    4: Colorspace.FCC,
    5: Colorspace.ITU601,
    6: Colorspace.ITU601,
    7: Colorspace.SMPTE240M,
    9: Colorspace.BT2020,
}


def pixel_format_of(picture: Picture) -> str:
    return PIXEL_FORMATS[len(picture.planes), picture.luma.itemsize]


@cache
def _traits_of(pixel_format: str) -> tuple[bool, int, int]:
    """Whether it is RGB, and the planes and the bytes of a sample that a picture needs for it."""
    source = av.VideoFormat(pixel_format)
    is_rgb = source.is_rgb or source.has_palette
    return (
        is_rgb,
        3 if is_rgb or len(source.components) >= 3 else 1,
        2 if source.components[0].bits > 8 else 1,
    )


def _view(plane: Any, itemsize: int) -> Array:
    rows = np.frombuffer(plane, np.uint8 if itemsize == 1 else np.uint16).reshape(plane.height, -1)
    return rows[:: 1 if plane.line_size > 0 else -1, : plane.width]


def to_av_frame(picture: Picture) -> av.VideoFrame:
    height, width = picture.luma.shape
    frame = av.VideoFrame(width, height, pixel_format_of(picture))
    for target, plane in zip(frame.planes, picture.planes, strict=True):
        _view(target, plane.itemsize)[:] = plane
    frame.color_range = ColorRange.JPEG if picture.full_range else ColorRange.MPEG
    frame.colorspace = picture.matrix
    return frame


class Converter(threading.local):
    """Keeps swscale's tables from frame to frame, apart for each thread."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def from_av_frame(self, frame: av.VideoFrame) -> Picture:
        """The frame in the one plane layout; without a copy where the decoder already uses it."""
        name = frame.format.name
        if name == "rgb24":
            return self.from_array(frame.to_ndarray())
        is_rgb, plane_count, itemsize = _traits_of(name)
        full_range = is_rgb or plane_count == 1 or frame.color_range == ColorRange.JPEG
        target = PIXEL_FORMATS[plane_count, itemsize]
        if not is_rgb and frame.colorspace not in YCBCR_MATRICES:
            frame.colorspace = UNSPECIFIED_MATRIX
        if name not in (target, "yuvj420p"):
            frame = self._reformatter.reformat(
                frame,
                format=target,
                interpolation=EXACT,
                dst_colorspace=Colorspace.ITU601 if is_rgb else None,
                dst_color_range=ColorRange.JPEG if full_range else ColorRange.MPEG,
                threads=1,
            )
        planes = tuple(np.ascontiguousarray(_view(plane, itemsize)) for plane in frame.planes)
        return Picture(planes, full_range, frame.colorspace)

    def from_array(self, pixels: Array) -> Picture:
        """From uint8 or uint16 pixels, (height, width) grey or (height, width, 3) RGB."""
        pixels = np.ascontiguousarray(pixels)
        if pixels.ndim == 2:
            return Picture((pixels,))
        if pixels.itemsize == 1:
            return from_rgb(pixels)
        return self.from_av_frame(av.VideoFrame.from_ndarray(pixels, "rgb48le"))

    def to_array(self, picture: Picture) -> Array:
        """(height, width) grey or (height, width, 3) RGB, full range, at the picture's depth."""
        if len(picture.planes) == 1:
            return picture.luma
        if picture.luma.itemsize == 1:
            return to_rgb(picture)
        # Planar at 16 bits, where swscale's exact rounding to packed RGB gives wrong colours.
        return self.reformat(picture, "gbrp16le").to_ndarray()

    def reformat(
        self,
        picture: Picture,
        pixel_format: str,
        full_range: bool = True,
        matrix: Colorspace | None = None,
        shape: tuple[int, ...] | None = None,
    ) -> av.VideoFrame:
        height, width = shape or picture.luma.shape
        if pixel_format_of(picture) == "yuv420p" and av.VideoFormat(pixel_format).is_rgb:
            # By way of `to_array`, so that videos and images have the same colours.
            source = av.VideoFrame.from_numpy_buffer(self.to_array(picture), "rgb24")
        elif pixel_format_of(picture) == "yuv420p16le" and matrix not in (
            None,
            YCBCR_MATRICES.get(picture.matrix, Colorspace.ITU601),
        ):
            source = self.reformat(picture, "gbrp16le")  # swscale would go by way of packed RGB
        else:
            source = to_av_frame(picture)
        return self._reformatter.reformat(
            source,
            width,
            height,
            format=pixel_format,
            interpolation=EXACT,
            dst_colorspace=matrix,
            dst_color_range=ColorRange.JPEG if full_range else ColorRange.MPEG,
            threads=1,
        )

    def repacked(self, rgba: Array, pixel_format: str) -> av.VideoFrame:
        source = av.VideoFrame.from_numpy_buffer(rgba, RGBA[rgba.itemsize])
        return self._reformatter.reformat(source, format=pixel_format, threads=1)

    def stored_like(self, model: Picture, picture: Picture) -> Picture:
        """The picture in the model's size, depth, range, matrix and scale."""
        if picture.float_scale and model.float_scale:
            values = picture.float_scale.values_of(picture.luma)
            picture = picture.with_planes(model.float_scale.levels_of(values), *picture.planes[1:])
        matrix = YCBCR_MATRICES.get(model.matrix, Colorspace.ITU601)
        frame = self.reformat(picture, pixel_format_of(model), model.full_range, matrix, model.luma.shape)
        return model.with_planes(*self.from_av_frame(frame).planes)
