"""Pictures as the interleaved pixels that files hold."""

import numpy as np

from sbsdb_cli.core.compiling import kernel
from sbsdb_cli.core.conversion import Converter
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.core.lanes import LANES, bits, load, lowest_bit

RGB_CHANNELS = 3


@kernel
def cut_out(pixels: Array, mask: Array, opaque: int, out: Array) -> None:
    """Into RGBA zeros, from one channel or three. What is transparent stays black, and so takes no room."""
    height, width, channels = pixels.shape
    for y in range(height):
        for start in range(0, width, LANES):
            marked = bits(load(mask[y], start) != 0)
            while marked:
                x = start + lowest_bit(marked)
                marked &= marked - 1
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
