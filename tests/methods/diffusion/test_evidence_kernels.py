"""The kernels that measure a frame and learn from it, against their twins."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from sbsdb_cli.methods.diffusion import learn, parameters
from sbsdb_cli.methods.diffusion.measure import changes, evidence, planes
from sbsdb_cli.methods.diffusion.measure.snapshot import Snapshot
from sbsdb_cli.methods.diffusion.model import samples, shadows
from tests.twins import blobs, grid_shape, near, noise, twin_of


def colour_gap(one, other):
    away = np.abs(one.astype(int) - other)
    return np.minimum(away[..., 0, :, :] + 2 * away[..., 1:, :, :].sum(axis=-3), 255)


@twin_of(evidence.colour_distance, evidence.lower_to_second_nearest)
def test_nearest_distances(random, dtype):
    shape = grid_shape(random)
    background = noise(random, (3, *shape))
    known = near(random, np.stack([background] * 6))
    cells = np.where(random.random(shape) < 0.01, near(random, background, 20), background)
    limit = noise(random, shape) // 4
    expected, away = colour_gap(cells, background), colour_gap(cells, known)
    for count in range(2, len(known) + 1):
        is_open = (
            (expected > limit - (limit >> evidence.WELL_WITHIN_BITS))
            .reshape(shape[0] // 8, 8, -1, 8)
            .any(axis=(1, 3))
            .repeat(8, 0)
            .repeat(8, 1)
        )
        expected = np.where(is_open, np.minimum(expected, np.sort(away[:count], axis=0)[1]), expected)
    assert_array_equal(evidence.nearest_distances(cells, background, samples.tiled(known), limit), expected)


def ratio(tolerance, distance):
    out = np.empty_like(distance)
    evidence.ratio_to_limit(distance, tolerance.limits.usual, tolerance.limits.reciprocal, out)
    return out


@twin_of(evidence.ratio_to_limit, evidence.follow)
def test_tolerance(random, dtype):
    shape = grid_shape(random)
    usual, hidden = random.integers(0, 500, shape) / 4, blobs(random, shape)
    luma, distance = noise(random, (2, *shape))
    tolerance = evidence.Tolerance(usual, luma)
    margin = (
        parameters.MARGIN_FLOOR + parameters.MARGIN_PER_LEVEL * luma + parameters.MARGIN_PER_NOISE * usual
    )
    limit = tolerance.limits.limit.astype(int)
    assert np.abs(limit + 0.5 - np.minimum(usual + margin, 255)).max() < 0.501
    expected = np.minimum(evidence.ONE * (distance - usual.astype(int)).clip(0) / margin, 255)
    assert np.abs(ratio(tolerance, distance) - expected).max() < 2
    tolerance.learn(distance, hidden, 0.25, luma)
    followed = usual + 0.25 * ~hidden * (np.minimum(distance, 2 * limit).clip(evidence.LEAST_USUAL) - usual)
    assert_allclose(tolerance.usual, followed, rtol=1e-6)


@twin_of(evidence.measure)
def test_evidence_is_made_of_its_parts(random, dtype):
    background = noise(random, (3, *grid_shape(random)))
    cells, known = near(random, background), samples.tiled(near(random, np.stack([background] * 3)))
    tolerance = evidence.Tolerance(noise(random, cells[0].shape) / 30, background[0])
    distance = evidence.nearest_distances(cells, background, known, tolerance.limits.limit)
    found = Snapshot(background, known, tolerance.limits, (0, 0)).measure(cells)
    assert_array_equal(found, [distance, ratio(tolerance, distance)])


@twin_of(changes.mark_changed_blocks)
def test_changed_blocks(random, dtype):
    rows, columns = np.floor_divide(grid_shape(random), 8)
    contrast = (
        noise(random, (16 * rows, 16 * columns)) // 5 * (random.random((16 * rows, 16 * columns)) < 0.01)
    )
    beyond = (contrast / evidence.ONE - parameters.QUIET).clip(0).reshape(rows, 2, 8, columns, 2, 8)
    expected = (beyond.sum(axis=(2, 5)) >= parameters.CHANGED).any(axis=(1, 3))
    assert_array_equal(changes.changed_blocks(contrast), expected)


def squashed(levels):
    levels = levels.astype(int)
    low, middle, high = (levels.clip(-knee, knee) for knee in planes.KNEES)
    return (4 * low + 2 * middle + high // 2 + levels // 8).clip(-127, 127)


def plain_planes(frames, contrast, usual, deepest):
    """The first and last columns are wrong where a plane looks sideways."""
    (seen, *tints), (known, *known_tints) = (
        cells - np.array([0, 128, 128])[:, None, None] for cells in frames[:2]
    )
    light = np.minimum(np.float32(seen + planes.DARK) / np.float32(known + planes.DARK), 2)
    edges, known_edges = (
        np.array([ndimage.correlate1d(luma, [-1, 0, 1], axis, mode="nearest") for axis in (0, 1)])
        for luma in (seen, known)
    )
    colour_edges, known_colour_edges = (
        sum(
            np.abs(ndimage.correlate1d(pair, [-1, 0, 1], axis, mode="nearest")).sum(axis=0) for axis in (1, 2)
        )
        for pair in (tints, known_tints)
    )
    around = np.isin(np.indices((7, 7)) - 3, planes.NEAR).all(axis=0)
    lowest, highest = (
        bound(known, footprint=around, mode="nearest")
        for bound in (ndimage.minimum_filter, ndimage.maximum_filter)
    )
    step = (seen + 1) * shadows.STEPS // (known + 1)
    return {
        "brightness": seen // 2 + np.minimum(seen, planes.KNEES[2]) - 127,
        "saturation": squashed(np.abs(tints).sum(axis=0)),
        "difference": squashed(seen - known),
        "ratio": np.trunc(127 * (seen - known) / (seen + known + 2 * planes.DARK)),
        "blue tint": squashed(2 * (tints[0] - np.trunc(light * np.float32(known_tints[0])))),
        "red tint": squashed(2 * (tints[1] - np.trunc(light * np.float32(known_tints[1])))),
        "contrast": squashed(contrast // 2),
        "usual noise": squashed(usual),
        "ahead": squashed(colour_gap(frames.cells, frames.ahead)),
        "behind": squashed(colour_gap(frames.cells, frames.behind)),
        "out of range": squashed(seen - seen.clip(lowest, highest)),
        "shadow depth": 63 * ((step >= deepest) & (step < shadows.STEPS)),
        "frame's edges": squashed(np.abs(edges).sum(axis=0)),
        "background's edges": squashed(np.abs(known_edges).sum(axis=0)),
        "shared edges": squashed(
            (np.abs(edges + known_edges) - np.abs(edges - known_edges)).sum(axis=0) // 2
        ),
        "new colour edges": squashed(colour_edges - known_colour_edges),
    }


@twin_of(planes.fill_planes)
def test_fill_planes(random, dtype):
    blocks = random.random(np.floor_divide(grid_shape(random), 8)) < 0.5
    chosen = blocks.repeat(16, 0).repeat(16, 1)
    frames = planes.Compared(
        *near(random, np.stack([noise(random, (3, *chosen.shape))] * 4), random.choice([9, 200]))
    )
    (contrast, usual), deepest = noise(random, (2, *chosen.shape)), int(random.integers(5, 20))
    out = np.zeros((len(chosen), len(planes.NAMES), chosen.shape[1]), np.int16)
    planes.fill_planes(frames, contrast, usual, deepest, blocks, out)
    chosen[:, :3] = chosen[:, -3:] = False
    expected = plain_planes(frames, contrast, usual, deepest)
    for index, name in enumerate(planes.NAMES):
        is_rounded = name in ("ratio", "blue tint", "red tint")  # the compiler may multiply by a reciprocal
        is_off = np.abs(out[:, index] - expected[name])[chosen] > 0
        assert is_off.sum() <= is_rounded * (2 + is_off.size // 50), name


@twin_of(learn.count_rest)
def test_count_rest(random, dtype):
    shape, enough = grid_shape(random), random.choice([0.5, 9])
    hidden, still, seconds = blobs(random, shape), blobs(random, shape), random.random(shape, np.float32)
    expected = (seconds + np.float32(0.25) * still) * hidden
    assert (
        learn.count_rest(hidden.ravel(), still.ravel(), 0.25, enough, seconds.ravel())
        == (expected >= enough).any()
    )
    assert_array_equal(seconds, expected)


@twin_of(shadows.pool_texture)
def test_pool_texture(random, dtype):
    shape, pools, cap = grid_shape(random), np.zeros((2, shadows.STEPS)), parameters.GRADIENT_CAP
    background = near(random, np.full((3, *shape), 120))
    cells = near(random, background * np.array([random.uniform(0.3, 1.1), 1, 1])[:, None, None], 9)
    contrast = near(random, np.full(shape, evidence.ONE))
    shadows.pool_texture(cells, background, contrast, pools)
    tint = np.abs(cells[1:].astype(int) - background[1:]).sum(axis=0)
    candidates = (contrast > evidence.ONE) & (cells[0] < background[0]) & (tint < parameters.SHADOW_TINT)
    taken = np.s_[..., 1:-1:2, 1:-1:2]
    around = [
        np.array([np.roll(p[0], s, a) for a in (1, 0) for s in (-1, 1)], float)[taken]
        for p in (cells, background)
    ]
    light = (around[0].sum(axis=0) + 1) / (around[1].sum(axis=0) + 1)
    seen, there = (values[::2] - values[1::2] for values in around)
    step = (light * shadows.STEPS).astype(int)
    is_smooth = np.abs(seen - light * there).sum(axis=0) < parameters.OUTLINE
    counted = candidates[taken] & (step < shadows.STEPS) & is_smooth
    for pool, factor in zip(pools, (seen / light, there), strict=True):
        products = (factor.clip(-cap, cap) * there.clip(-cap, cap)).sum(axis=0)
        assert_allclose(pool, np.bincount(step[counted], products[counted], len(pool)), atol=0.05, rtol=1e-5)
