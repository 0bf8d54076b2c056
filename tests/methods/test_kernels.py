"""Each compiled kernel against its plain NumPy twin."""

import ast
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import sbsdb_cli
from sbsdb_cli.core import shapes
from sbsdb_cli.methods import difference, paper, subtraction
from sbsdb_cli.methods.diffusion import (
    evidence,
    ghosts,
    grid,
    memory,
    outlines,
    plate,
    segmentation,
    shadows,
    shake,
    tiles,
)

randoms = st.integers(0, 2**32 - 1).map(np.random.default_rng)
depths = st.sampled_from([np.uint8, np.uint16])
TWINNED = set()


def twin_of(*kernels):
    TWINNED.update(kernel.__name__ for kernel in kernels)
    return given(randoms, depths)


def any_shape(random):
    """Wide enough to cross the vector loops' remainders."""
    return int(random.integers(1, 20)), int(random.integers(1, 200))


def grid_shape(random):
    return 8 * int(random.integers(1, 4)), 8 * int(random.integers(1, 24))


def noise(random, shape, dtype=np.uint8):
    """Both ends of the range are common."""
    white = np.iinfo(dtype).max
    return random.integers(-white // 8, white + white // 8, shape).clip(0, white).astype(dtype)


def near(random, cells, spread=12):
    return (cells + random.integers(-spread, spread + 1, cells.shape)).clip(0, 255).astype(np.uint8)


def blobs(random, shape):
    return ndimage.uniform_filter(random.random(shape), random.integers(1, 6)) > random.uniform(0.3, 0.7)


def by_pixel(cells, halvings, shape):
    rows, columns = (np.arange(side) * 2 >> halvings + 1 for side in shape)
    return cells[..., rows[:, None], columns]


def colour_gap(one, other):
    away = np.abs(one.astype(int) - other)
    return np.minimum(away[..., 0, :, :] + 2 * away[..., 1:, :, :].sum(axis=-3), 255)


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


@twin_of(shapes.box_filter)
def test_box_filter(random, dtype):
    plane, radius = noise(random, any_shape(random)), int(random.integers(1, 8))
    side = 2 * radius + 1
    sums = ndimage.convolve(plane.astype(int), np.ones((side, side), int), mode="nearest")
    assert np.abs(shapes.box_mean(plane, radius) - sums / side**2).max() < 1
    mask = plane > 20
    assert_array_equal(shapes.dilated(~mask, radius), ndimage.maximum_filter(~mask, side))
    assert_array_equal(shapes.box_mean(mask, radius) == 255, ndimage.minimum_filter(mask, side))


@twin_of(shapes.find_runs, shapes.link_runs, shapes.sum_runs, shapes.paint_runs)
def test_components(random, dtype):
    shape, diagonal = any_shape(random), bool(random.integers(2))
    mask, plane = blobs(random, shape), noise(random, shape)
    labels, count = ndimage.label(mask, np.ones((3, 3)) if diagonal else None)
    parts, chosen = shapes.Components(mask, diagonal), random.random(count) > 0.5
    on_border = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    assert_array_equal(parts.areas(), np.bincount(labels.ravel())[1:])
    assert_array_equal(parts.sums(plane), np.bincount(labels.ravel(), plane.ravel())[1:])
    assert_array_equal(parts.paint(chosen), np.append(False, chosen)[labels])
    assert_array_equal(parts.touch_border(), np.isin(np.arange(1, count + 1), on_border))
    assert_array_equal(labels[parts.places()], np.arange(1, count + 1))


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


@twin_of(evidence.colour_distance, evidence.changed_stretches, evidence.lower_to_second_nearest)
def test_nearest_distances(random, dtype):
    shape = grid_shape(random)
    background = noise(random, (3, *shape))
    samples = near(random, np.stack([background] * 6))
    cells = np.where(random.random(shape) < 0.02, near(random, background, 90), background)
    limit = noise(random, shape) // 4
    distance, stretches = evidence.nearest_distances(cells, background, samples, limit)
    expected = colour_gap(cells, background)
    second = np.sort(colour_gap(cells, samples), axis=0)[1]
    for y, (start, stop) in enumerate(stretches):
        changed = np.flatnonzero(expected[y] > limit[y] // 2) // evidence.LANES * evidence.LANES
        assert (start, stop) == (
            (changed[0], min(changed[-1] + evidence.LANES, shape[1])) if changed.size else (0, 0)
        )
        expected[y, start:stop] = np.minimum(expected, second)[y, start:stop]
    assert_array_equal(distance, expected)


@twin_of(evidence.gradient_distance)
def test_gradient_distance(random, dtype):
    cells, other = noise(random, (2, 1, *grid_shape(random))) >> int(random.integers(3))
    change = np.pad(cells[0].astype(int) - other[0], ((1, 1), (0, 0)), mode="edge")
    expected = abs(change[1:-1, 2:] - change[1:-1, :-2]) + abs(change[2:, 1:-1] - change[:-2, 1:-1])
    assert_array_equal(
        evidence.gradient_distances(cells, other), np.pad(expected.clip(0, 255), ((0, 0), (1, 1)))
    )


@twin_of(evidence.set_limits, evidence.ratio_to_limit, evidence.follow)
def test_tolerance(random, dtype):
    shape = grid_shape(random)
    usual, (luma, distance), hidden = (
        random.integers(0, 500, shape) / 4,
        noise(random, (2, *shape)),
        blobs(random, shape),
    )
    tolerance = evidence.Tolerance(usual, evidence.Margin(4, 0.0625, 1.25), luma)
    margin = 4 + 0.0625 * luma + 1.25 * usual
    limit = np.minimum(usual + margin, 255).astype(int)
    assert_array_equal(tolerance.limit, limit)
    ratio = np.minimum(evidence.ONE * (distance - usual.astype(int)).clip(0) / margin, 255)
    assert np.abs(tolerance.ratio(distance) - ratio).max() < 2
    tolerance.learn(distance, hidden, 0.25, luma)
    followed = usual + 0.25 * ~hidden * (np.minimum(distance, 2 * limit).clip(0.5) - usual)
    assert_allclose(tolerance.usual, followed, rtol=1e-6)


@twin_of(segmentation.combine)
def test_combine(random, dtype):
    contrast, texture, out = noise(random, (3, int(random.integers(1, 300)))) // 4
    segmentation.combine(contrast, texture, 46, 30, 218, out)
    assert_array_equal(out, np.minimum(contrast, 46) + np.minimum(texture, 30).astype(int) * 218 // 256)


@twin_of(shadows.mark_shaded)
def test_mark_shaded(random, dtype):
    height, width = grid_shape(random)
    background = near(random, np.full((3, height, width), 128), 20)
    cells = np.stack([noise(random, (height, width)), *near(random, background[1:])])
    steps, out = np.flatnonzero(random.random(shadows.BRIGHTEST) > 0.5), np.zeros((height, width), np.uint8)
    stretches = np.sort(random.integers(0, width + 1, (height, 2)))
    shadows.mark_shaded(cells, background, stretches, int(np.sum(1 << steps)), 11, out)
    light = (cells[0] + np.float32(1)) / (background[0] + np.float32(1))
    tint = np.abs(
        cells[1:] - np.float32(128) - np.minimum(light, 1) * (background[1:] - np.float32(128))
    ).sum(axis=0)
    step = (light * np.float32(shadows.STEPS)).astype(int)
    inside = (np.arange(width) >= stretches[:, :1]) & (np.arange(width) < stretches[:, 1:])
    possible = inside & (tint < 11) & (step >= shadows.DEEPEST) & (step < shadows.BRIGHTEST)
    assert_array_equal(out, possible * (1 + np.isin(step, steps)))


@twin_of(shadows.pool_texture)
def test_pool_texture(random, dtype):
    shape, pools = grid_shape(random), np.zeros((2, shadows.BRIGHTEST))
    ground = near(random, np.full(shape, 120))
    luma, candidates = near(random, ground * random.uniform(0.3, 1.4), 5), blobs(random, shape)
    shadows.pool_texture(luma, ground, candidates.view(np.uint8), 14.001, 6.0, pools)
    taken = np.s_[..., 1 : -1 : shadows.CELL_STEP, 1 : -1 : shadows.CELL_STEP]
    around = [
        np.array([np.roll(p, s, a) for a in (1, 0) for s in (-1, 1)], float)[taken] for p in (luma, ground)
    ]
    light = (around[0].sum(axis=0) + 1) / (around[1].sum(axis=0) + 1)
    seen, there = (values[::2] - values[1::2] for values in around)
    step = (light * shadows.STEPS).astype(int)
    counted = (
        candidates[taken] & (step < shadows.BRIGHTEST) & (np.abs(seen - light * there).sum(axis=0) < 14.001)
    )
    for pool, factor in zip(pools, (seen / light, there), strict=True):
        products = (factor.clip(-6, 6) * there.clip(-6, 6)).sum(axis=0)
        assert_allclose(pool, np.bincount(step[counted], products[counted], len(pool)), atol=0.05, rtol=1e-5)


@twin_of(ghosts.compare_parts)
def test_compare_parts(random, dtype):
    shape = grid_shape(random)
    mask, pictures = blobs(random, shape), near(random, np.full((2, 3, *shape), 100), 20)
    parts = shapes.Components(mask)
    totals, expected = np.zeros((parts.count, 6), np.int64), np.zeros((6, *shape), int)
    ghosts.compare_parts(*parts.runs, mask.view(np.uint8), *pictures, totals)
    for direction in ghosts.DIRECTIONS:

        def at(array, steps, direction=direction):
            return np.roll(array, np.multiply(direction, -steps), (-2, -1)).astype(int)

        is_outline = (at(mask, 1) + at(mask, 2)) == 0
        inside = np.where(at(mask, -1), at(pictures, -1), pictures)
        expected[:2] += is_outline * np.abs(inside - at(pictures, 2)).sum(axis=1)
        expected[5] += is_outline
        if sum(direction) > 0:
            seen, known = (at(pictures, 1) - at(pictures, -1))[:, 0].clip(
                -ghosts.GRADIENT_CAP, ghosts.GRADIENT_CAP
            )
            expected[2:5] += seen * known, seen * seen, known * known
    labels = ndimage.label(mask, np.ones((3, 3)))[0][2:-2, 2:-2].ravel()
    assert_array_equal(
        totals.T, [np.bincount(labels, plane[2:-2, 2:-2].ravel(), parts.count + 1)[1:] for plane in expected]
    )


@twin_of(plate.blend, plate.add_offsets, plate.spread_row)
def test_blend_and_add_offsets(random, dtype):
    shape, halvings, white = any_shape(random), int(random.integers(-1, 4)), np.iinfo(dtype).max
    old, seen, out = noise(random, (3, *shape), dtype)
    shares, offsets = random.integers(0, plate.WHOLE + 1, (2, 40, 400), np.int32)
    offsets -= 64
    plate.add_offsets(old, offsets, halvings, white, np.empty(shape[1], np.int32), out)
    assert_array_equal(out, (old + by_pixel(offsets, halvings, shape)).clip(0, white))
    expected = np.floor(
        old + (seen.astype(int) - old) * by_pixel(shares, halvings, shape) / plate.WHOLE + 0.5
    )
    plate.blend(old, seen, shares, halvings, np.empty(shape[1], np.int32), out)
    assert_array_equal(out, expected)


@twin_of(outlines.outline_bars)
def test_outline_bars(random, dtype):
    limit, distance = noise(random, (2, *grid_shape(random)))
    places = np.flatnonzero(blobs(random, limit.shape))
    bars = np.empty(len(places), np.float32)
    outlines.outline_bars(places, limit, distance, 1.5, 0.75, bars)
    assert_array_equal(
        bars, np.maximum(1.5 * limit, 0.75 * ndimage.maximum_filter(distance, 3)).ravel()[places]
    )


@twin_of(outlines.mark_pixels, outlines.fill_cells)
def test_mark_pixels_and_fill_cells(random, dtype):
    shape, halvings, count = any_shape(random), int(random.integers(0, 4)), int(random.choice([1, 3]))
    cells = tuple(-(-side >> halvings) for side in shape)
    sizes = [shape, *[[(side + 1) // 2 for side in shape]] * 2][:count]
    frame, known = (tuple(noise(random, size, dtype) for size in sizes) for _ in range(2))
    solid, judged = blobs(random, cells), blobs(random, cells)
    bars = random.uniform(0, np.iinfo(dtype).max, cells).astype(np.float32)
    offsets, mask = random.integers(-30, 30, (3, *cells), np.int32), np.zeros(shape, np.uint8)
    outlines.fill_cells(solid.view(np.uint8), halvings, mask)
    assert_array_equal(mask, by_pixel(solid, halvings, shape) * 255)
    outlines.mark_pixels(
        np.flatnonzero(judged),
        cells[1],
        halvings,
        bars[judged],
        offsets[:, judged].copy(),
        frame,
        known,
        mask,
    )
    changes = [by_pixel(frame[c].astype(int) - known[c], min(c, 1), shape) for c in range(count)]
    away = np.abs(changes - by_pixel(offsets[:count], halvings, shape)).sum(axis=0)
    solid, judged, bars = (by_pixel(plane, halvings, shape) for plane in (solid, judged, bars))
    assert_array_equal(mask, np.where(judged, away > bars, solid) * 255)


@twin_of(difference.stretch_levels)
def test_stretch_levels(random, dtype):
    plane, out = noise(random, (2, int(random.integers(1, 300))), dtype)
    white = np.iinfo(dtype).max
    difference.stretch_levels(plane, 16, 255 / 219, white, out)
    assert np.abs(out - ((plane - 16.0) * 255 / 219).clip(0, white)).max() < 0.51


@twin_of(paper.squared_distance, paper.weighted_sum)
def test_distances_and_sums_of_frames(random, dtype):
    one, other = noise(random, (2, *any_shape(random)), dtype)
    assert paper.squared_distance(one, other) == np.square(one.astype(int) - other).sum()
    total = np.empty(one.shape)
    paper.weighted_sum(np.stack([one, other, one]), np.array([0.3, 0.7]), total)
    assert_allclose(total, 0.3 * one + 0.7 * other)


@twin_of(subtraction.subtract, subtraction.count_levels)
def test_subtract_and_count(random, dtype):
    grey, background = noise(random, (2, int(random.integers(1, 300))), dtype)
    away, levels, tallies = (
        np.empty(len(grey), np.float32),
        np.empty(len(grey), np.uint8),
        np.zeros((4, 256), np.int64),
    )
    excess, to_level = grey - (background + 0.25), 255 / np.iinfo(dtype).max
    for polarity, expected in {
        "bright": excess.clip(0),
        "dark": (-excess).clip(0),
        "both": abs(excess),
    }.items():
        subtraction.subtract(
            grey, background + np.float32(0.25), *subtraction.SIGNS[polarity], to_level, away, levels
        )
        assert_array_equal(away, expected)
        assert np.abs(levels - expected * to_level).max() < 0.501
    subtraction.count_levels(levels, tallies)
    assert_array_equal(tallies.sum(axis=0), np.bincount(levels, minlength=256))


def test_every_kernel_has_a_twin():
    modules = (ast.parse(path.read_bytes()) for path in Path(sbsdb_cli.__file__).parent.rglob("*.py"))
    functions = [node for module in modules for node in module.body if isinstance(node, ast.FunctionDef)]
    assert {node.name for node in functions if "kernel" in map(ast.unparse, node.decorator_list)} == TWINNED
