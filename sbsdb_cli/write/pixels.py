"""Pictures as the interleaved pixels that files hold."""

import numpy as np

from sbsdb_cli.compiled.kernels import kernel
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.imaging.conversion import Converter

RGB_CHANNELS = 3


@kernel
def cut_out(pixels: Array, mask: Array, opaque: int, out: Array) -> None:
    """Copy `pixels`, (height, width, 1 or 3), into `out`, RGBA zeros of the same type, where the uint8
    `mask` is set. What is transparent stays black, and so takes no room."""
    height, width, channels = pixels.shape
    for y in range(height):
        for x in range(width):
            if mask[y, x]:
                for channel in range(RGB_CHANNELS):
                    out[y, x, channel] = pixels[y, x, min(channel, channels - 1)]
                out[y, x, RGB_CHANNELS] = opaque


def pixels_of(picture: Picture, converter: Converter) -> Array:
    """Grey, RGB or, of a cut-out, RGBA."""
    pixels = converter.to_array(picture)
    if picture.alpha is None:
        return pixels
    out = np.zeros((*picture.alpha.shape, RGB_CHANNELS + 1), pixels.dtype)
    cut_out(np.ascontiguousarray(pixels).reshape(*picture.alpha.shape, -1), picture.alpha, picture.white, out)
    return out
