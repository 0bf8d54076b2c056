"""How unlike the background each cell is, measured against what is usual there."""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.compiled.kernels import U8_MAX, helper, kernel
from sbsdb_cli.compiled.lanes import (
    LANES,
    TILE,
    Vector,
    as_f32,
    as_u8,
    as_u16,
    as_u32,
    bits,
    capped_sum,
    excess,
    gap,
    load,
    load_tile,
    maximum,
    minimum,
    prefetch,
    store,
    store_tile,
    where,
)
from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.parameters import MARGIN_FLOOR, MARGIN_PER_LEVEL, MARGIN_PER_NOISE

ONE = 32  # a ratio of 1, in the bytes that hold ratios
RECIPROCAL_BITS = 8  # fixed point, to divide by multiplying
WELL_WITHIN_BITS = 2  # by a quarter of the limit; searching on would double the work and change little
LEAST_USUAL = 0.5  # levels; keeps the mean of a still scene from decaying into slow, denormal numbers


class Limits(NamedTuple):
    """For each cell."""

    usual: Array  # uint8 levels
    limit: Array  # uint8 levels
    reciprocal: Array  # uint16: ONE / (limit - usual), in fixed point


class Evidence(NamedTuple):
    distance: Array  # levels of colour
    contrast: Array  # distance / limit


@helper
def colour_gap(y: Vector, cb: Vector, cr: Vector, other: Array, place: int, step: int) -> Vector:
    """|ΔY| + 2(|ΔCb| + |ΔCr|) up to 255, from planes `step` apart. Chroma varies less, so counts double."""
    chroma = capped_sum(gap(cb, load(other, place + step)), gap(cr, load(other, place + 2 * step)))
    return capped_sum(gap(y, load(other, place)), capped_sum(chroma, chroma))


@kernel
def colour_distance(cells: Array, other: Array, out: Array) -> None:
    """The `colour_gap` of two uint8 (3, rows, columns), into uint8 (rows, columns)."""
    size = out.size
    for i in range(0, size, LANES):
        store(
            out,
            i,
            colour_gap(load(cells, i), load(cells, size + i), load(cells, 2 * size + i), other, i, size),
        )


@kernel
def lower_to_second_nearest(cells: Array, samples: Array, limit: Array, distance: Array) -> None:
    """Lower `distance` to that of the second nearest of the tiled samples, since one may be a stray. It and
    `limit` are uint8 levels for each cell. A tile's search stops once all its cells are well within their
    limit."""
    for row in range(samples.shape[0]):
        for column in range(samples.shape[1]):
            corner, known = (row * distance.shape[1] + column) * TILE, samples[row, column]
            nearest, second = as_u8(U8_MAX), load_tile(distance, corner)
            limits = load_tile(limit, corner)
            enough = limits - (limits >> WELL_WITHIN_BITS)
            if not bits(second > enough):
                continue
            y, cb, cr = load_tile(cells[0], corner), load_tile(cells[1], corner), load_tile(cells[2], corner)
            for place in range(0, known.size, len(cells) * LANES):
                for plane in range(len(cells)):  # the next tile is likely to be searched as far
                    prefetch(known, known.size + place + plane * LANES)
                away = colour_gap(y, cb, cr, known, place, LANES)
                nearest, second = minimum(nearest, away), minimum(second, maximum(nearest, away))
                if not bits(second > enough):
                    break
            store_tile(distance, corner, second)


@kernel
def ratio_to_limit(distance: Array, usual: Array, reciprocal: Array, out: Array) -> None:
    """For each cell, uint8: 0 up to the usual distance and ONE at the limit, going on to 255."""
    for i in range(0, out.size, LANES):
        beyond = as_u16(excess(load(distance, i), load(usual, i))) << RECIPROCAL_BITS
        store(out, i, minimum(as_u16(as_u32(beyond) * load(reciprocal, i) >> 2 * RECIPROCAL_BITS), U8_MAX))


@kernel
def follow(
    usual: Array,
    distance: Array,
    limit: Array,
    hidden: Array,
    rate: float,
    luma: Array,
    limits: Limits,
) -> None:
    """Move `usual`, float32 levels for each cell, towards the uint8 `distance`, capped at twice the old
    `limit`, where nothing hides it. The new `limits` are a margin above that."""
    for i in range(0, usual.size, LANES):
        noise, most = load(usual, i), load(limit, i)
        seen = maximum(as_f32(minimum(load(distance, i), capped_sum(most, most))), LEAST_USUAL)
        noise = where(load(hidden, i) > 0, noise, noise + rate * (seen - noise))
        margin = MARGIN_FLOOR + MARGIN_PER_LEVEL * as_f32(load(luma, i)) + MARGIN_PER_NOISE * noise
        store(usual, i, noise)
        store(limits.usual, i, noise)
        store(limits.limit, i, minimum(noise + margin, U8_MAX))
        store(limits.reciprocal, i, (ONE << RECIPROCAL_BITS) / margin)


@kernel
def measure(cells: Array, background: Array, samples: Array, limits: Limits, out: Evidence) -> None:
    """The evidence of `cells`, uint8 (3, rows, columns), against the background and the tiled samples."""
    colour_distance(cells, background, out.distance)
    lower_to_second_nearest(cells, samples, limits.limit, out.distance)
    ratio_to_limit(out.distance, limits.usual, limits.reciprocal, out.contrast)


def colour_distances(cells: Array, other: Array) -> Array:
    out = np.empty(cells.shape[1:], np.uint8)
    colour_distance(cells, other, out)
    return out


def nearest_distances(cells: Array, background: Array, samples: Array, limit: Array) -> Array:
    """The distance to the background or to the second nearest of the tiled samples."""
    distance = colour_distances(cells, background)
    lower_to_second_nearest(cells, samples, limit, distance)
    return distance


class Tolerance:
    """How far each cell may stray and still be background. Wide on water and leaves, tight on a wall."""

    def __init__(self, usual: Array, luma: Array) -> None:
        self.usual = np.array(usual, np.float32)
        self.limits = Limits(*(np.zeros(usual.shape, kind) for kind in (np.uint8, np.uint8, np.uint16)))
        self.learn(self.limits.limit, np.ones(luma.shape, bool), 0.0, luma)

    def learn(self, distance: Array, hidden: Array, rate: float, luma: Array) -> None:
        old = self.limits.limit
        self.limits = Limits(*map(np.empty_like, self.limits))
        follow(self.usual, distance, old, hidden, rate, luma, self.limits)
