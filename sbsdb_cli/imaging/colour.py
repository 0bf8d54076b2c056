"""Between 8-bit RGB and YCbCr 4:2:0, many times as fast as swscale with exact rounding."""

from functools import cache

import numpy as np

from sbsdb_cli.compiled.kernels import U8_MAX, helper, kernel
from sbsdb_cli.compiled.lanes import (
    LANES,
    Vector,
    as_i32,
    as_u8,
    as_u16,
    bits,
    doubled,
    load,
    maximum,
    minimum,
    paired,
    picker,
    prefetch,
    store,
)
from sbsdb_cli.core.frames import Array, Picture

NEUTRAL = 128  # the chroma of grey
LIMITED_CHROMA_SPAN = 224
BITS = 14  # fixed point
HALF = 1 << BITS - 1
CHANNELS = 3
NEAR, TAPS = 3, 4  # a pixel takes 3/4 of the nearest chroma sample, and 1/4 of the next, in each direction
BLEND_BITS = 4  # of TAPS²
BT601, BT601_CODE = (0.299, 0.114), 6
# The shares of red and blue in luma, by FFmpeg's code for the matrix.
SHARES = {1: (0.2126, 0.0722), 4: (0.30, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}

reds, greens, blues = (picker(range(first, CHANNELS * LANES, CHANNELS)) for first in range(CHANNELS))
_INTERLEAVED = [lane + LANES * channel for lane in range(LANES) for channel in range(CHANNELS)]
first_third, second_third, last_third = (picker(_INTERLEAVED[i * LANES :][:LANES]) for i in range(CHANNELS))
next_nearest = picker(lane // 2 + 2 * (lane % 2) for lane in range(LANES))  # of samples from one before


def _to_ycbcr(red: float, blue: float) -> Array:
    luma = np.array([red, 1 - red - blue, blue])
    return np.array([luma, (np.eye(3)[2] - luma) / (2 - 2 * blue), (np.eye(3)[0] - luma) / (2 - 2 * red)])


def _fixed(matrix: Array) -> Array:
    return np.rint(matrix * (1 << BITS)).astype(np.int32)


TO_YCBCR = _fixed(_to_ycbcr(*BT601))


@helper
def _channels(pixels: Array, place: int) -> tuple[Vector, Vector, Vector]:
    a = load(pixels, CHANNELS * place)
    b = load(pixels, CHANNELS * place + LANES)
    c = load(pixels, CHANNELS * place + 2 * LANES)
    return as_u16(reds(a, b, c)), as_u16(greens(a, b, c)), as_u16(blues(a, b, c))


@helper
def _mixed(weights: Array, a: Vector, b: Vector, c: Vector) -> Vector:
    return as_i32(a) * weights[0] + as_i32(b) * weights[1] + as_i32(c) * weights[2]


@kernel
def split_rgb(pixels: Array, luma: Array, cb: Array, cr: Array) -> None:
    """From uint8 (height, width, 3), both even, to uint8 planes. Chroma is that of the mean of 2×2 pixels."""
    height, width = luma.shape
    for y in range(0, height, 2):
        for x in range(0, width, LANES):
            red = green = blue = as_u16(0)
            for row in range(y, y + 2):
                r, g, b = _channels(pixels, row * width + x)
                for third in range(CHANNELS):
                    prefetch(pixels, CHANNELS * ((row + 2) * width + x) + third * LANES)
                store(luma[row], x, (_mixed(TO_YCBCR[0], r, g, b) + HALF) >> BITS)
                red, green, blue = red + r, green + g, blue + b
            for plane, weights in (cb, TO_YCBCR[1]), (cr, TO_YCBCR[2]):
                levels = (_mixed(weights, paired(red), paired(green), paired(blue)) + 4 * HALF) >> BITS + 2
                store(plane, (y // 2 * width + x) // 2, minimum(levels + NEUTRAL, U8_MAX))


@helper
def _blend_rows(chroma: Array, y: int, out: Array) -> None:
    """The chroma at row `y` of the luma, times TAPS, with its edge repeated once on each side."""
    height, width = chroma.shape
    near, far = y // 2 * width, min(max(y // 2 + 2 * (y % 2) - 1, 0), height - 1) * width
    for x in range(0, width, LANES):
        store(out, 1 + x, as_u16(load(chroma, near + x)) * NEAR + load(chroma, far + x))
    out[0], out[width + 1] = out[1], out[width]


@helper
def _blend_columns(row: Array, x: int) -> Vector:
    """Times TAPS², about zero."""
    return doubled(load(row, 1 + x // 2)) * NEAR + next_nearest(load(row, x // 2)) - NEUTRAL * TAPS * TAPS


@helper
def _level(weights: Array, y: Vector, blue: Vector, red: Vector) -> Vector:
    rounded = (_mixed(weights, y, blue, red) + HALF * TAPS * TAPS) >> BITS + BLEND_BITS
    return as_u8(minimum(maximum(rounded, 0), U8_MAX))


@kernel
def join_rgb(
    luma: Array, cb: Array, cr: Array, black: int, matrix: Array, alpha: Array, rows: Array, out: Array
) -> None:
    """From uint8 planes to uint8 (height, width, 3), by a fixed-point `matrix`. Chroma is interpolated
    linearly, in the scratch `rows`. Only what `alpha` marks is needed, unless that is empty."""
    height, width = luma.shape
    for row in range(height):
        _blend_rows(cb, row, rows[0])
        _blend_rows(cr, row, rows[1])
        for x in range(0, width, LANES):
            if alpha.size and not bits(load(alpha, row * width + x) != 0):
                continue
            y = (as_i32(load(luma, row * width + x)) - black) * (TAPS * TAPS)
            blue, red = _blend_columns(rows[0], x), _blend_columns(rows[1], x)
            r = _level(matrix[0], y, blue, red)
            g = _level(matrix[1], y, blue, red)
            b = _level(matrix[2], y, blue, red)
            for third, levels in enumerate(
                (first_third(r, g, b), second_third(r, g, b), last_third(r, g, b))
            ):
                store(out, CHANNELS * (row * width + x) + third * LANES, levels)


def from_rgb(pixels: Array) -> Picture:
    """From uint8 (height, width, 3), to full-range BT.601."""
    height, width = pixels.shape[:2]
    if height % 2 or width % 2:
        pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
    luma: Array = np.empty(pixels.shape[:2], np.uint8)
    cb, cr = np.empty((2, len(luma) // 2, luma.shape[1] // 2), np.uint8)
    split_rgb(np.ascontiguousarray(pixels), luma, cb, cr)
    return Picture((np.ascontiguousarray(luma[:height, :width]), cb, cr), matrix=BT601_CODE)


@cache
def _to_rgb(matrix: int, luma_span: int, chroma_span: int) -> Array:
    inverse = np.linalg.inv(_to_ycbcr(*SHARES.get(matrix, BT601)))
    return _fixed(inverse * U8_MAX / [luma_span, chroma_span, chroma_span])


def to_rgb(picture: Picture) -> Array:
    """From 8-bit colour, to full-range uint8 (height, width, 3). What is transparent may be left unset."""
    alpha = np.empty((0, 0), np.uint8) if picture.alpha is None else picture.alpha
    (luma, cb, cr), (black, span) = picture.planes, picture.luma_range()
    matrix = _to_rgb(int(picture.matrix), span, U8_MAX if picture.full_range else LIMITED_CHROMA_SPAN)
    out = np.empty((*luma.shape, CHANNELS), np.uint8)
    join_rgb(luma, cb, cr, black, matrix, alpha, np.empty((2, cb.shape[1] + 2 * LANES), np.int16), out)
    return out
