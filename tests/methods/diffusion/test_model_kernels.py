"""The kernels of the grid, its tiles, the alignment and the memory, against their twins."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from sbsdb_cli.methods.diffusion import (
    grid,
    memory,
    shake,
    tiles,
)
from tests.twins import any_shape, grid_shape, near, noise, twin_of


@twin_of(grid.halve)
def test_halve(random, dtype):
    plane = noise(random, any_shape(random), dtype)
    even = np.pad(plane.astype(int), [(0, side % 2) for side in plane.shape], mode="edge")
    assert_array_equal(
        grid.halved(plane, 1),
        (even[::2, ::2] + even[::2, 1::2] + even[1::2, ::2] + even[1::2, 1::2] + 2) // 4,
    )


@twin_of(grid.rescale)
def test_rescale(random, dtype):
    plane = noise(random, any_shape(random), dtype)
    zero, gain = (
        int(noise(random, (), dtype)),
        int(random.integers(1, 1 << grid.GAIN_BITS + 4 * (dtype is np.uint8))),
    )
    out = np.empty(np.add(plane.shape, (3, 5)), np.uint8)
    grid.rescale(plane, zero, gain, 128, out)
    expected = np.floor(128.5 + (plane.astype(int) - zero) * gain / 2**grid.GAIN_BITS).clip(0, 255)
    assert_array_equal(out, np.pad(expected, ((0, 3), (0, 5)), mode="edge"))


@twin_of(tiles.squared_distance, tiles.mean_of, tiles._mean_over_tiles)
def test_tile_sums(random, dtype):
    height, width = grid_shape(random)
    one, other = noise(random, (2, 3, height, width))
    tiled = (height // 8, 8, width // 8, 8)
    squares = np.square(one.astype(int) - other).sum(axis=0)
    assert_allclose(
        tiles.tile_distances(one, [other])[0], squares.reshape(tiled).mean(axis=(1, 3)), rtol=1e-6
    )
    assert_array_equal(tiles.tile_means(one[0]), one[0].reshape(tiled).mean(axis=(1, 3)))


@twin_of(shake.correlate)
def test_correlate(random, dtype):
    frame, background = random.integers(-12, 13, (2, 24, 70), np.int16)
    (dx, dy), step, out = (
        random.integers(-6, 7, 2).tolist(),
        int(random.integers(1, 4)),
        np.empty((3, 3), np.int64),
    )
    shake.correlate(frame, background, dx, dy, step, out)
    for i, j in np.ndindex(3, 3):
        moved = ndimage.shift(frame, (1 - i - dy, 1 - j - dx), order=0)
        assert out[i, j] == (moved * background)[::step].sum()


@twin_of(shake.is_in_place)
def test_is_in_place(random, dtype):
    background = near(random, np.full((20, 90), 100), int(random.integers(1, 9)))
    luma = near(random, background, int(random.integers(0, 20)))
    costs = [
        np.minimum(np.abs(np.roll(luma, shift, (0, 1)).astype(int) - background), shake.DETAIL_CAP)[
            1 : -1 : shake.ROW_STEP, 1:-1
        ].sum()
        for shift in ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0))
    ]
    assert shake.is_in_place(luma, background) == (costs[0] <= shake.IN_PLACE * min(costs[1:]))


@twin_of(memory.blend_samples)
def test_blend_samples(random, dtype):
    height, width = grid_shape(random)
    samples, out = noise(random, (5, 3, height, width)), np.empty((3, height, width), np.uint8)
    weights = random.random((5, height // 8, width), np.float32)
    weights /= weights.sum(axis=0)
    memory.blend_samples(samples, weights, np.empty(width, np.float32), out)
    expected = np.einsum("scyx,syx->cyx", samples.astype(float), tiles.interpolation(height // 8) @ weights)
    assert np.abs(out - expected).max() < 0.501
