"""The kernels that work at full resolution, against their twins."""

import numpy as np
from numpy.testing import assert_array_equal
from scipy import ndimage

from sbsdb_cli.methods.diffusion import (
    grid,
    outlines,
    plate,
)
from tests.twins import any_shape, blobs, grid_shape, near, noise, twin_of


def by_pixel(cells, halvings, shape):
    rows, columns = (np.arange(side) * 2 >> halvings + 1 for side in shape)
    return cells[..., rows[:, None], columns]


@twin_of(plate.blend, plate.add_offsets)
def test_blend_and_add_offsets(random, dtype):
    shape, halvings, white = any_shape(random), int(random.integers(-1, 4)), np.iinfo(dtype).max
    old, seen, out = noise(random, (3, *shape), dtype)
    shares, offsets = random.integers(0, plate.WHOLE + 1, (2, 40, 400), np.int32)
    offsets -= 64
    plate.add_offsets(old, offsets, halvings, white, out)
    assert_array_equal(out, (old + by_pixel(offsets, halvings, shape)).clip(0, white))
    expected = np.floor(
        old + (seen.astype(int) - old) * by_pixel(shares, halvings, shape) / plate.WHOLE + 0.5
    )
    plate.blend(old, seen, shares.astype(np.uint8), halvings, out)
    assert_array_equal(out, expected)


@twin_of(plate.find_offsets)
def test_find_offsets(random, dtype):
    background = noise(random, (3, *grid_shape(random)))
    own, wanted, gain = (
        near(random, background, 4),
        blobs(random, background.shape[1:]),
        random.choice([1, 0.75, 1.25]),
    )
    out, zeros = np.empty(background.shape, np.int32), np.array([0, 128, 128])[:, None, None]
    plate.find_offsets(background, grid.fixed_point(gain), own, 2.5, wanted, out)
    levels = np.floor(zeros + (background - zeros) * gain + 0.5).clip(0, 255) - own
    assert_array_equal(out[:, wanted], np.trunc(2.5 * levels * (abs(levels) > plate.ROUNDING))[:, wanted])


@twin_of(outlines.outline_bars)
def test_outline_bars(random, dtype):
    limit, distance = noise(random, (2, *grid_shape(random)))
    rim, bars = blobs(random, limit.shape), np.empty(limit.shape, np.int32)
    outlines.outline_bars(rim, limit, distance, 1.5, 0.75, bars)
    assert_array_equal(
        bars[rim], np.maximum(1.5 * limit, 0.75 * ndimage.maximum_filter(distance, 3))[rim] // 1
    )


@twin_of(outlines.mark_pixels, outlines.fill_cells)
def test_mark_pixels_and_fill_cells(random, dtype):
    shape, halvings, count = any_shape(random), int(random.integers(0, 4)), int(random.choice([1, 3]))
    cells = tuple(-(-side >> halvings) for side in shape)
    sizes = [shape, *[[(side + 1) // 2 for side in shape]] * 2][:count]
    frame, known = (tuple(noise(random, size, dtype) for size in sizes) for _ in range(2))
    solid, judged = blobs(random, cells), blobs(random, cells)
    bars = random.integers(0, np.iinfo(dtype).max, cells, np.int32)
    offsets, mask = random.integers(-30, 30, (3, *cells), np.int32), noise(random, shape)
    outlines.fill_cells(solid, halvings, mask)
    assert_array_equal(mask, by_pixel(solid, halvings, shape) * 255)
    outlines.mark_pixels(judged, halvings, bars, offsets, frame, known, mask)
    changes = [by_pixel(frame[c].astype(int) - known[c], min(c, 1), shape) for c in range(count)]
    away = np.abs(changes - by_pixel(offsets[:count], halvings, shape)).sum(axis=0)
    solid, judged, bars = (by_pixel(plane, halvings, shape) for plane in (solid, judged, bars))
    assert_array_equal(mask, (solid | judged & (away > bars)) * 255)
