"""Grey levels and differences, as every method writes them."""

import numpy as np

from sbsdb_cli.compiled.kernels import f32, i32, kernel
from sbsdb_cli.core.frames import Array, Picture


@kernel
def stretch_levels(plane: Array, black: int, gain: float, white: int, out: Array) -> None:
    """Flat arrays of one size, into uint8 or uint16: (plane - black) × gain, rounded and clipped."""
    for i in range(len(out)):
        out[i] = i32(min(max((f32(plane[i]) - f32(black)) * f32(gain) + f32(0.5), f32(0)), f32(white)))


def _to_full_range(picture: Picture, plane: Array, black: int) -> Array:
    if picture.full_range:
        return plane
    out = np.empty_like(plane)
    stretch_levels(plane.ravel(), black, picture.white / picture.luma_range()[1], picture.white, out.ravel())
    return out


def rounded(plane: Array, picture: Picture) -> Array:
    """Floating-point levels in the picture's type."""
    out = np.empty(plane.shape, picture.luma.dtype)
    stretch_levels(plane.ravel(), 0, 1.0, picture.white, out.ravel())
    return out


def full_range_grey(picture: Picture) -> Array:
    return _to_full_range(picture, picture.luma, picture.luma_range()[0])


def absolute_difference(picture: Picture, background: Picture) -> Picture:
    distance = np.maximum(picture.luma, background.luma)
    distance -= np.minimum(picture.luma, background.luma)
    return picture.as_difference(_to_full_range(picture, distance, 0))
