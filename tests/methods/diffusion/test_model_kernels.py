"""The kernels of the grid, its tiles, the alignment and the memory, against their twins."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from sbsdb_cli.core.sliding import affinities
from sbsdb_cli.imaging import shrinking
from sbsdb_cli.methods.diffusion import grid, parameters, tiles
from sbsdb_cli.methods.diffusion.model import memory, samples
from sbsdb_cli.methods.diffusion.register import exposure
from tests.twins import any_shape, blobs, grid_shape, near, noise, twin_of


def shrunk(plane, halvings):
    side = 1 << halvings
    whole = np.pad(plane, [(0, -length % side) for length in plane.shape], mode="edge")
    return np.floor(whole.reshape(len(whole) // side, side, -1, side).mean(axis=(1, 3)) + 0.5)


@twin_of(shrinking.shrink)
def test_halved(random, dtype):
    plane, halvings = noise(random, any_shape(random), dtype), int(random.integers(1, 6))
    assert_array_equal(shrinking.halved(plane, halvings), shrunk(plane, halvings))


@twin_of(grid.fill_grid)
def test_fill_grid(random, dtype):
    shape, halvings, white = any_shape(random), int(random.integers(4)), np.iinfo(dtype).max
    planes = noise(random, shape, dtype), *noise(random, (2, *((side + 1) // 2 for side in shape)), dtype)
    black, gain = (
        int(noise(random, (), dtype)),
        int(random.integers(1, 1 << grid.GAIN_BITS + 4 * (white == 255))),
    )
    if random.integers(2):
        black, gain = 0, 1 << grid.GAIN_BITS
    cells = np.empty((3, *(-(-side // (8 << halvings)) * 8 for side in shape)), np.uint8)
    grid.fill_grid(planes, halvings, black, white // 2 + 1, gain, np.empty(400, np.int32), cells)
    for index, plane in enumerate(planes):
        levels = shrunk(plane.repeat(2, 0).repeat(2, 1) if index else plane, halvings)
        old_zero, new_zero = (white // 2 + 1, 128) if index else (black, 0)
        expected = np.floor(new_zero + 0.5 + (levels - old_zero) * gain / 2**grid.GAIN_BITS).clip(0, 255)
        margins = [(0, margin) for margin in np.subtract(cells[0].shape, expected.shape)]
        assert_array_equal(cells[index], np.pad(expected, margins, mode="edge"))


@twin_of(tiles.squared_distance, tiles.tile_moments)
def test_tile_sums(random, dtype):
    height, width = grid_shape(random)
    one, other = noise(random, (2, 3, height, width))
    tiled = (height // 8, 8, width // 8, 8)
    squares = np.square(one.astype(int) - other).sum(axis=0)
    assert_allclose(
        tiles.tile_distances(one, [other])[0], squares.reshape(tiled).mean(axis=(1, 3)), rtol=1e-6
    )
    wanted = random.random(tiled[::2]) < 0.1
    assert_array_equal(*(tiles.tile_distances(one, [other], part)[0][wanted] for part in (wanted, None)))
    marks = random.random((height, width)) < 0.01
    assert_array_equal(tiles.empty_tiles(marks), ~marks.reshape(tiled).any(axis=(1, 3)))
    shading = tiles.Shading(one, other)
    assert_array_equal(shading.moments[:3], one.reshape(3, *tiled).mean(axis=(2, 4)))
    assert_allclose(shading.moments[-2:].sum(axis=0), squares.reshape(tiled).mean(axis=(1, 3)), rtol=1e-6)
    assert_allclose([shading.level, shading.brightest], [one[0].mean(), shading.moments[0].max()])
    assert_allclose(shading.variance, one[0].reshape(tiled).var(axis=(1, 3)), atol=0.01)


@twin_of(exposure.fit_light)
def test_lighting(random, dtype):
    shape = grid_shape(random)
    background = near(random, np.full((3, *shape), 128), 40)
    cells = near(random, background * np.array([random.uniform(0.7, 1.3), 1, 1])[:, None, None], 14)
    fit, unclipped = (
        np.empty((2, shape[0] // 8, shape[1] // 8), np.float32),
        np.empty(np.floor_divide(shape, 8), bool),
    )
    moments = tiles.Shading(cells, background).moments, tiles.Shading.of(background).moments
    detailed, shared = exposure.fit_light(*moments, fit, unclipped)
    seen, known = (
        planes.reshape(3, shape[0] // 8, 8, -1, 8).swapaxes(2, 3).reshape(3, shape[0] // 8, -1, 64) * 1.0
        for planes in (cells, background)
    )
    ratio = (seen[0].mean(-1) + 1) / (known[0].mean(-1) + 1)
    misfit = (seen[0] - ratio[..., None] * known[0]).var(-1) + (seen[1:] - known[1:]).var(-1).sum(0)
    room = parameters.MISFIT_FLOOR + parameters.MISFIT_SHARE * seen[0].var(-1) - misfit
    assert_allclose(fit[exposure.RATIO], ratio, rtol=1e-6)
    assert_allclose(
        fit[exposure.COVARIANCE],
        (seen[0] * known[0]).mean(-1) - seen[0].mean(-1) * known[0].mean(-1),
        atol=0.05,
    )
    assert_array_equal(unclipped[abs(room) > 0.1], room[abs(room) > 0.1] > 0)
    assert (detailed, shared) == (unclipped.size, unclipped.sum())


@twin_of(exposure.median_ratio)
def test_median_ratio(random, dtype):
    ratios = random.lognormal(0, 0.7, any_shape(random)).astype(np.float32).clip(0, 26)
    conditions, witnesses = random.random((3, *ratios.shape)) < 0.8, np.empty(ratios.shape, bool)
    conditions[:, 0, 0] = True
    median, count = exposure.median_ratio(ratios, tuple(conditions), witnesses)
    assert_array_equal(witnesses, conditions.all(axis=0))
    assert count == witnesses.sum()
    assert abs(median - np.sort(ratios[witnesses])[count // 2]) < 2**-14


@twin_of(exposure.expose)
def test_in_light_of(random, dtype):
    cells, background = noise(random, (2, 3, *grid_shape(random)))
    factor, zeros = random.choice([0.75, 1.25]), np.array([0, 128, 128])[:, None, None]
    expected = np.floor(zeros + (cells - zeros) * factor + 0.5).clip(0, 255)
    expected[0] = np.maximum(
        expected[0], background[0] * (cells[0] >= 255 - parameters.CLIPPED) * (factor < 1)
    )
    assert_array_equal(exposure.in_light_of(background, cells, 1 / factor), expected)


@twin_of(samples.put_sample, samples.sample_distances)
def test_tiled_samples(random, dtype):
    shape = grid_shape(random)
    known, (cells, other), hidden = (
        noise(random, (4, 3, *shape)),
        noise(random, (2, 3, *shape)),
        blobs(random, shape),
    )
    stack = samples.tiled(known)
    samples.put_sample(cells, hidden, 1, stack)
    known[1] = np.where(hidden, known[1], cells)
    assert_array_equal(samples.untiled(stack), known)
    assert_allclose(
        samples.distances_among(stack, 1, 3), tiles.tile_distances(known[1], known[:3]), rtol=1e-6
    )
    moved = memory.Memory(list(known))
    before = moved.background
    moved.move_to(other)
    assert_array_equal(moved.samples, (known.astype(int) + other - before).clip(0, 255))


@twin_of(samples.keep_lowest)
def test_nth_lowest(random, dtype):
    stack, rank = noise(random, (7, *any_shape(random))), int(random.integers(7))
    for values in stack, stack / np.float32(3):
        assert_array_equal(samples.nth_lowest(values, rank), np.sort(values, axis=0)[rank])


@twin_of(memory.add_degrees)
def test_add_degrees(random, dtype):
    shape = any_shape(random)
    halves = random.exponential(random.uniform(1, 300), (5, 5, *shape)).astype(np.float32)
    distances, epsilon = halves + halves.swapaxes(0, 1), random.uniform(4, 9, shape).astype(np.float32)
    degrees = np.zeros((5, *shape), np.float32)
    memory.add_degrees(distances, epsilon, degrees)
    others = ~np.eye(5, dtype=bool)[..., None, None]
    assert_allclose(degrees, (affinities(distances, epsilon) * others).sum(axis=1), rtol=2e-3)


@twin_of(memory.blend_samples)
def test_blend_samples(random, dtype):
    height, width = grid_shape(random)
    known, out = noise(random, (5, 3, height, width)), np.empty((3, height, width), np.uint8)
    weights = random.random((5, height // 8, width // 8), np.float32)
    weights /= weights.sum(axis=0)
    by_cell = tiles.interpolation(height // 8) @ weights @ tiles.interpolation(width // 8).T
    padded = np.pad(weights, ((0, 0), (1, 1), (1, 1)), "edge")
    memory.blend_samples(samples.tiled(known), padded, memory.INTERPOLATION, out)
    assert np.abs(out - np.einsum("scyx,syx->cyx", known.astype(float), by_cell)).max() < 0.501
