"""How unlike the background each cell is, measured against what is usual there."""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.compiling import U8_MAX, capped_sum, f32, gap, helper, i16, i32, kernel, u8, u16
from sbsdb_cli.core.frames import Array

ONE = 32  # a ratio of 1, in the bytes that hold ratios
RECIPROCAL_BITS = 8  # fixed point, to divide by multiplying
LANES = 32  # cells; stretches of a row are rounded to whole vectors


class Margin(NamedTuple):
    """By how much a cell's distance may exceed its usual one."""

    floor: float  # levels
    per_level: float  # of the background's brightness, as flicker and shading scale with it
    per_noise: float  # of the usual distance


COLOUR_MARGIN = Margin(floor=6.0, per_level=0.065, per_noise=1.2)
TEXTURE_MARGIN = Margin(floor=10.0, per_level=0, per_noise=1.2)


@helper
def colour_gap(y: int, cb: int, cr: int, other_y: int, other_cb: int, other_cr: int) -> int:
    """|ΔY| + 2(|ΔCb| + |ΔCr|), up to 255. Chroma counts double because it varies less."""
    chroma = capped_sum(gap(cb, other_cb), gap(cr, other_cr))
    return capped_sum(gap(y, other_y), capped_sum(chroma, chroma))


@kernel
def colour_distance(cells: Array, other: Array, out: Array) -> None:
    for y in range(out.shape[0]):
        luma, cb, cr, row = cells[0, y], cells[1, y], cells[2, y], out[y]
        other_luma, other_cb, other_cr = other[0, y], other[1, y], other[2, y]
        for x in range(len(row)):
            row[x] = colour_gap(luma[x], cb[x], cr[x], other_luma[x], other_cb[x], other_cr[x])


@kernel
def changed_stretches(distance: Array, limit: Array, out: Array) -> None:
    """For each row, the start and stop that enclose every cell beyond half its limit."""
    width = distance.shape[1]
    for y in range(len(out)):
        row, limits = distance[y], limit[y]
        first, last = i16(width), i16(-1)
        for x in range(width):
            is_changed = row[x] > u8(limits[x] >> 1)
            first = min(first, i16(x) if is_changed else i16(width))
            last = max(last, i16(x) if is_changed else i16(-1))
        out[y, 0] = first // LANES * LANES if last >= 0 else 0
        out[y, 1] = min((last + LANES) // LANES * LANES, width)


@kernel
def lower_to_second_nearest(
    cells: Array, samples: Array, stretches: Array, nearest: Array, distance: Array
) -> None:
    """Within the stretches, lower `distance` to that of the second nearest sample: one may be a stray."""
    for y in range(len(stretches)):
        start, stop = stretches[y, 0], stretches[y, 1]
        luma, cb, cr = cells[0, y, start:stop], cells[1, y, start:stop], cells[2, y, start:stop]
        second = distance[y, start:stop]
        for x in range(len(second)):
            nearest[x] = U8_MAX
        for sample in range(len(samples) if stop > start else 0):
            known = samples[sample]
            known_luma, known_cb, known_cr = known[0, y, start:], known[1, y, start:], known[2, y, start:]
            for x in range(len(second)):
                away = colour_gap(luma[x], cb[x], cr[x], known_luma[x], known_cb[x], known_cr[x])
                second[x] = min(second[x], max(nearest[x], away))
                nearest[x] = min(nearest[x], away)


@kernel
def gradient_distance(luma: Array, other: Array, out: Array) -> None:
    """|∂x| + |∂y| of the difference, over two cells and up to 255. The first and last column are left."""
    height, width = luma.shape
    for y in range(height):
        up, down = max(y - 1, 0), min(y + 1, height - 1)
        a, a_up, a_down = luma[y], luma[up], luma[down]
        b, b_up, b_down, row = other[y], other[up], other[down], out[y]
        for x in range(width - 2):
            across = i16(i16(a[x + 2] - b[x + 2]) - i16(a[x] - b[x]))
            along = i16(i16(a_down[x + 1] - b_down[x + 1]) - i16(a_up[x + 1] - b_up[x + 1]))
            row[x + 1] = u8(min(i16(max(across, i16(-across)) + max(along, i16(-along))), i16(U8_MAX)))


@kernel
def ratio_to_limit(distance: Array, usual: Array, reciprocal: Array, out: Array) -> None:
    """Flat arrays. 0 up to the usual distance and ONE at the limit, going on to 255."""
    for i in range(len(out)):
        excess = u8(distance[i] - min(distance[i], usual[i]))
        product = np.uint32(u16(u16(excess) << RECIPROCAL_BITS) * reciprocal[i])
        out[i] = u8(min(u16(product >> 2 * RECIPROCAL_BITS), u16(U8_MAX)))


@kernel
def follow(usual: Array, distance: Array, limit: Array, hidden: Array, rate: float) -> None:
    """Flat arrays. Move `usual` towards the distance, capped at twice the limit, where nothing hides it."""
    for i in range(len(usual)):
        seen = f32(min(distance[i], capped_sum(limit[i], limit[i])))
        # The half level keeps the mean of a still scene from decaying into slow, denormal numbers.
        usual[i] += (f32(0) if hidden[i] else f32(rate)) * (max(seen, f32(0.5)) - usual[i])


@kernel
def set_limits(
    usual: Array, luma: Array, terms: Array, rounded: Array, limit: Array, reciprocal: Array
) -> None:
    """Flat arrays. limit = usual + terms · (1, luma, usual)."""
    floor, per_level, per_noise = terms[0], terms[1], terms[2]
    for i in range(len(usual)):
        margin = floor + per_level * f32(luma[i]) + per_noise * usual[i]
        rounded[i] = u8(i32(usual[i]))
        limit[i] = u8(i32(min(usual[i] + margin, f32(U8_MAX))))
        reciprocal[i] = u16(i32(f32(ONE << RECIPROCAL_BITS) / margin))


def colour_distances(cells: Array, other: Array) -> Array:
    out = np.empty_like(cells[0])
    colour_distance(cells, other, out)
    return out


def gradient_distances(cells: Array, other: Array) -> Array:
    out = np.zeros_like(cells[0])
    gradient_distance(cells[0], other[0], out)
    return out


def nearest_distances(cells: Array, background: Array, samples: Array, limit: Array) -> tuple[Array, Array]:
    """The distance to the background or to the second nearest sample, and the stretches that changed."""
    distance = colour_distances(cells, background)
    stretches = np.empty((len(distance), 2), np.intp)
    changed_stretches(distance, limit, stretches)
    lower_to_second_nearest(cells, samples, stretches, np.empty_like(distance[0]), distance)
    return distance, stretches


class Tolerance:
    """How far each cell may stray and still be background. Wide on water and leaves, tight on a wall."""

    def __init__(self, usual: Array, margin: Margin, luma: Array) -> None:
        self.usual = usual.astype(np.float32)
        self._rounded = np.empty(usual.size, np.uint8)
        self._reciprocal = np.empty(usual.size, np.uint16)
        self._terms = np.array(margin, np.float32)
        self.refresh(luma)

    def refresh(self, luma: Array) -> None:
        self.limit = np.empty(self.usual.shape, np.uint8)  # anew, as a result may still be drawn from the old
        set_limits(
            self.usual.ravel(), luma.ravel(), self._terms, self._rounded, self.limit.ravel(), self._reciprocal
        )

    def learn(self, distance: Array, hidden: Array, rate: float, luma: Array) -> None:
        follow(self.usual.ravel(), distance.ravel(), self.limit.ravel(), hidden.ravel().view(np.uint8), rate)
        self.refresh(luma)

    def ratio(self, distance: Array) -> Array:
        out = np.empty_like(distance)
        ratio_to_limit(distance.ravel(), self._rounded, self._reciprocal, out.ravel())
        return out


class Evidence(NamedTuple):
    distance: Array  # levels of colour
    gradient: Array  # levels of gradient
    stretches: Array  # the part of each row that changed at all
    contrast: Array  # distance / limit
    texture: Array  # gradient / limit
