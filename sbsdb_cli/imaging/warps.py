"""Warps: homographies, as 3×3 arrays. The centre of the top left pixel is (0, 0).

A warp from one picture to another says that what the first has at a point, the second has at the warped one.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.compiled.lanes import (
    LANES,
    Vector,
    as_f32,
    as_i32,
    bits,
    gather,
    leading,
    load,
    maximum,
    minimum,
    store,
    where,
)
from sbsdb_cli.core.frames import FOREGROUND, PLANE_STEPS, Array, Picture

IN_PLACE = np.eye(3)  # code may test for this very array, to spare itself the work
HALF = 0.5  # a picture reaches so far beyond the centres of its outermost pixels
NO_MOVES = np.zeros((4, 2))
LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


def translation(dx: float, dy: float) -> Array:
    return np.array([[1, 0, dx], [0, 1, dy], [0, 0, 1]], float)


def inverse(warp: Array) -> Array:
    return warp if warp is IN_PLACE else np.linalg.inv(warp)


@cache
def enlarging(factor: float) -> Array:
    """From a picture to one with so many times the pixels a side."""
    return np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])


def enlarged(warp: Array, factor: float) -> Array:
    """The same warp, for pictures with so many times the pixels a side."""
    return warp if warp is IN_PLACE or factor == 1 else enlarging(factor) @ warp @ enlarging(1 / factor)


def mapped(warp: Array, points: Array) -> Array:
    """Rows of x and y."""
    placed = points @ warp[:, :2].T + warp[:, 2]
    return placed[..., :2] / placed[..., 2:]


@cache
def corners_of(shape: tuple[int, ...]) -> Array:
    return np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float) * (shape[1] - 1, shape[0] - 1)


def corner_moves(warp: Array, shape: tuple[int, ...]) -> Array:
    return NO_MOVES if warp is IN_PLACE else mapped(warp, corners_of(shape)) - corners_of(shape)


def displacement(warp: Array, shape: tuple[int, ...]) -> float:
    """How far it moves the farthest corner of a picture."""
    return 0.0 if warp is IN_PLACE else float(np.hypot(*corner_moves(warp, shape).T).max())


def centre_move(warp: Array, shape: tuple[int, ...]) -> Array:
    centre = corners_of(shape)[2] / 2
    return mapped(warp, centre) - centre


@helper
def _between(word: Vector, depth: int, share: Vector) -> Vector:
    """Of the first two pixels in the word."""
    first = as_f32(word & (1 << depth) - 1)
    return first + share * (as_f32(word >> depth & (1 << depth) - 1) - first)


@kernel
def resample(
    planes: Array, size: tuple[int, ...], rim: float, warp: Array, open_pixels: Array, out: Array
) -> None:
    """Bilinear, from uint8 or uint16 (n, rows, columns) into `out`, which `warp` leads from. The picture is
    the first `size` rows and columns, with its edge repeated for `rim` pixels. Only the boolean `open_pixels`
    that it shows are written, and those are then cleared."""
    (_, rows, stride), (height, width), depth = planes.shape, open_pixels.shape, 8 * planes.itemsize
    for y in range(height):
        for x in range(0, width, LANES):
            was_open, xs = load(open_pixels, y * width + x), load(LANE_NUMBERS, 0) + x
            if not bits((was_open > 0) & leading(width - x)):
                continue
            scale = 1 / (xs * warp[2, 0] + (y * warp[2, 1] + warp[2, 2]))
            across = (xs * warp[0, 0] + (y * warp[0, 1] + warp[0, 2])) * scale
            down = (xs * warp[1, 0] + (y * warp[1, 1] + warp[1, 2])) * scale
            is_shown = (minimum(across, down) >= -rim) & (
                maximum(across - size[1], down - size[0]) <= rim - 1
            )
            chosen = where(is_shown & (scale > 0) & leading(width - x), was_open, 0)
            store(open_pixels, y * width + x, was_open - chosen)
            across, down = minimum(maximum(across, 0), size[1] - 1), minimum(maximum(down, 0), size[0] - 1)
            left, top = as_i32(across), as_i32(down)
            for plane in range(len(planes) if bits(chosen > 0) else 0):
                places, at = (top + plane * rows) * stride + left, (plane * height + y) * width + x
                upper = _between(gather(planes, places), depth, across - left)
                lower = _between(gather(planes, places + stride), depth, across - left)
                levels, old = as_i32(upper + (down - top) * (lower - upper) + 0.5), load(out, at)
                store(out, at, where(chosen > 0, levels, old))


def draw_warped(
    planes: Array, warp: Array, out: Array, wanted: Array | None = None, size: Sequence[int] | None = None
) -> Array:
    """Draw one plane, or a stack, over the `wanted` pixels of `out`. Returns those that it does not show."""
    left_open = np.ones(out.shape[-2:], bool) if wanted is None else wanted.copy()
    stack, target = (one.reshape(-1, *one.shape[-2:]) for one in (planes, out))
    resample(stack, tuple(size or planes.shape[-2:]), HALF, warp, left_open, target)
    return left_open


def warped(planes: Array, warp: Array, filler: Array | int, size: Sequence[int] | None = None) -> Array:
    """The planes in the place that the warp leads from, and `filler` where they show nothing."""
    if warp is IN_PLACE:
        return planes
    draw_warped(planes, warp, out := np.full_like(planes, filler), size=size)
    return out


def warped_mask(mask: Array, warp: Array) -> Array:
    """An object at its edge is taken to go on beyond."""
    if warp is IN_PLACE:
        return mask
    resample(
        mask[None], mask.shape, math.inf, warp, np.ones(mask.shape, bool), out := np.zeros_like(mask[None])
    )
    return (out[0] > FOREGROUND // 2) * np.uint8(FOREGROUND)


def draw_picture(picture: Picture, warp: Array, out: Picture, wanted: Array | None = None) -> None:
    for plane, target, step in zip(picture.planes, out.planes, PLANE_STEPS, strict=False):
        draw_warped(
            plane, enlarged(warp, 1 / step), target, None if wanted is None else wanted[::step, ::step]
        )


def warped_picture(picture: Picture, warp: Array, filler: Picture, wanted: Array | None = None) -> Picture:
    if warp is IN_PLACE:
        return picture
    draw_picture(picture, warp, out := picture.with_planes(*map(np.copy, filler.planes)), wanted)
    return out
