"""The kernels that find objects on the grid, against their twins."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from sbsdb_cli.core import boxes, shapes
from sbsdb_cli.core.frames import Extent, Picture
from sbsdb_cli.methods.diffusion import (
    evidence,
    ghosts,
    grid,
    resting,
    samples,
    segmentation,
    shadows,
)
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
            (expected > limit - limit // 4)
            .reshape(shape[0] // 8, 8, -1, 8)
            .any(axis=(1, 3))
            .repeat(8, 0)
            .repeat(8, 1)
        )
        expected = np.where(is_open, np.minimum(expected, np.sort(away[:count], axis=0)[1]), expected)
    assert_array_equal(evidence.nearest_distances(cells, background, samples.tiled(known), limit), expected)


@twin_of(evidence.gradient_distance)
def test_gradient_distance(random, dtype):
    cells, other = noise(random, (2, 1, *grid_shape(random))) >> int(random.integers(3))
    change = np.pad(cells[0].astype(int) - other[0], ((1, 1), (0, 0)), mode="edge")
    expected = abs(change[1:-1, 2:] - change[1:-1, :-2]) + abs(change[2:, 1:-1] - change[:-2, 1:-1])
    assert_array_equal(
        evidence.gradient_distances(cells, other), np.pad(expected.clip(0, 255), ((0, 0), (1, 1)))
    )


@twin_of(evidence.ratio_to_limit, evidence.follow)
def test_tolerance(random, dtype):
    shape = grid_shape(random)
    usual, (luma, distance), hidden = (
        random.integers(0, 500, shape) / 4,
        noise(random, (2, *shape)),
        blobs(random, shape),
    )
    tolerance = evidence.Tolerance(usual, evidence.Margin(4.0, 0.0625, 1.25), luma)
    margin = 4 + 0.0625 * luma + 1.25 * usual
    limit = np.minimum(usual + margin, 255).astype(int)
    assert_array_equal(tolerance.limit, limit)
    ratio = np.minimum(evidence.ONE * (distance - usual.astype(int)).clip(0) / margin, 255)
    assert np.abs(tolerance.ratio(distance) - ratio).max() < 2
    tolerance.learn(distance, hidden, 0.25, luma)
    followed = usual + 0.25 * ~hidden * (np.minimum(distance, 2 * limit).clip(0.5) - usual)
    assert_allclose(tolerance.usual, followed, rtol=1e-6)


@twin_of(evidence.measure)
def test_evidence_is_made_of_its_parts(random, dtype):
    background = noise(random, (3, *grid_shape(random)))
    cells, known = near(random, background), samples.tiled(near(random, np.stack([background] * 3)))
    colour, texture = (
        evidence.Tolerance(noise(random, cells[0].shape) / 30, margin, background[0])
        for margin in (evidence.COLOUR_MARGIN, evidence.TEXTURE_MARGIN)
    )
    distance, gradient = (
        evidence.nearest_distances(cells, background, known, colour.limit),
        evidence.gradient_distances(cells, background),
    )
    found = evidence.Evidence(*np.empty((4, *distance.shape), np.uint8))
    evidence.measure(cells, background, known, colour.limits, texture.limits, found)
    assert_array_equal(found, [distance, gradient, colour.ratio(distance), texture.ratio(gradient)])


@twin_of(segmentation.combine)
def test_combine(random, dtype):
    contrast, texture, out = noise(random, (3, int(random.integers(1, 300)))) // 4
    segmentation.combine(contrast, texture, out)
    assert_array_equal(out, np.minimum(contrast, 46) + np.minimum(texture, 30).astype(int) * 218 // 256)


@twin_of(segmentation.changed_rows)
def test_changed_rows(random, dtype):
    shape = grid_shape(random)
    changed = (evidence.ONE + (random.random(shape) < 0.002)).astype(np.uint8)
    rows = np.flatnonzero((changed > evidence.ONE).any(axis=1))
    assert segmentation.changed_rows(changed) == ((rows[0], rows[-1] + 1) if rows.size else (shape[0], 0))


@twin_of(segmentation.trim)
def test_trim(random, dtype):
    shape = grid_shape(random)
    score, changed, around = noise(random, (3, *shape)) // np.array([[[9]], [[3]], [[1]]], np.uint8)
    bodies, inner = blobs(random, shape), random.integers(47, 50, shape, np.uint8)
    expected = bodies & ((np.maximum(score, changed) > np.maximum(around // 3, 10)) | (inner == 49))
    segmentation.trim(score, changed, around, inner, bodies)
    assert_array_equal(bodies, expected)


def components(mask, keep, diagonal=True):
    """Those for which `keep(cells)` holds."""
    labels, count = ndimage.label(mask, np.ones((3, 3)) if diagonal else None)
    return np.isin(labels, [label for label in range(1, count + 1) if keep(labels == label)])


def count_round(mask, radius):
    return ndimage.convolve(mask.astype(int), np.ones((2 * radius + 1,) * 2, int), mode="nearest")


@twin_of(segmentation.segment, segmentation.cover_bodies, segmentation.grade)
def test_segmentation_of_some_rows_equals_that_of_all(random, dtype):
    shape, (top, end) = (96, 8 * int(random.integers(1, 12))), np.sort(random.integers(-20, 116, 2)).clip(0)
    changed, fine, texture = noise(random, (3, *shape)) * (
        ndimage.uniform_filter(random.random(shape), 9) > 0.5
    )
    for plane in changed, fine, texture:
        plane[:top], plane[end:] = 0, 0
    fine = np.minimum(fine, changed) * (random.random(shape) < 0.4)
    texture *= changed > evidence.ONE
    changed *= changed > evidence.ONE
    plan = grid.Grid([Picture((changed,))], Extent(changed.size))
    objects = segmentation.Segmenter(plan).objects(segmentation.Ratios(changed, changed, fine, texture))

    score = np.minimum(changed, 46) + (np.minimum(texture, 30).astype(int) * 218 // 256).astype(np.uint8)
    smooth = boxes.box_mean(score, 2)
    bodies = components(smooth > 17, lambda cells: (smooth[cells] > 42).sum() >= 20)
    bodies |= components(
        ~bodies,
        lambda cells: cells.sum() == cells[1:-1, 1:-1].sum() and changed[cells].clip(0, 46).mean() >= 19.2,
        False,
    )
    bodies &= (np.maximum(score, changed) > np.maximum(boxes.box_mean(changed, 4) // 3, 10)) | (
        count_round(bodies, 3) == 49
    )
    cover = count_round(count_round(bodies, 4) > 43, 2)
    thin = count_round(components(fine > 51, lambda cells: (fine[cells] > 96).sum() >= 6), 1) > 0
    solid, doubtful, hidden = cover == 25, (cover > 11) | thin, (cover > 0) | thin
    found = solid | doubtful & (changed > 51)
    beside = components(hidden, lambda cells: found[cells].sum() >= 60)
    assert_array_equal(objects.grades, np.sum([solid, doubtful, found, hidden], axis=0))
    assert_array_equal(objects.beside_a_body[objects.rows], beside[objects.rows])
    assert hidden[objects.rows].sum() == hidden.sum()
    assert_array_equal(objects.visible_tiles, ~hidden.reshape(12, 8, -1, 8).any(axis=(1, 3)))


@twin_of(resting.count_rest)
def test_count_rest(random, dtype):
    shape = grid_shape(random)
    hidden, still, settled = (blobs(random, shape) for _ in range(3))
    found, seconds, enough = (
        hidden & blobs(random, shape),
        random.random(shape, np.float32),
        random.choice([0.5, 9]),
    )
    expected = (seconds + np.float32(0.25) * (found & still)) * hidden
    assert resting.count_rest(found, hidden, still, 0.25, enough, seconds, settled) == settled.any()
    assert_array_equal(seconds, expected)
    assert_array_equal(settled, found & still & (expected >= enough))


@twin_of(shadows.discount_shadows, shadows.unshade)
def test_discount_shadows(random, dtype):
    shape = grid_shape(random)
    background = near(random, np.full((3, *shape), 128), random.choice([20, 160]))
    cells = np.stack([noise(random, shape), *near(random, background[1:], random.choice([12, 255]))])
    cells[..., : shape[1] // 2] = near(random, background, 3)[..., : shape[1] // 2]
    contrast, (first, stop) = noise(random, shape) * blobs(random, shape), np.sort(random.integers(0, 27, 2))
    marks, unshaded, uncast = planes = noise(random, (3, *shape))
    is_any = shadows.unshade(cells, background, contrast, first, stop, shapes.run_table(shape), planes)
    light = (cells[0] + 1.0) / (background[0] + 1.0)
    tint = np.abs(cells[1:] - 128.0 - np.minimum(light, 1) * (background[1:] - 128.0)).sum(axis=0).round(9)
    step = (light * shadows.STEPS).round(9).astype(int)
    possible = (contrast > 0) & (tint < shadows.TINT) & (step >= shadows.DEEPEST) & (step < shadows.BRIGHTEST)
    assert_array_equal(marks, possible)
    assert_array_equal(unshaded, contrast * ~(possible & (step >= first) & (step < stop)))
    assert_array_equal(
        uncast,
        components(contrast > evidence.ONE, lambda part: part.sum() >= 40 and possible[part].mean() >= 0.9),
    )
    assert is_any == uncast.any()


@twin_of(shadows.pool_texture)
def test_pool_texture(random, dtype):
    shape, pools = grid_shape(random), np.zeros((2, shadows.BRIGHTEST))
    ground = near(random, np.full(shape, 120))
    luma, candidates = near(random, ground * random.uniform(0.3, 1.4), 9), blobs(random, shape)
    contrast = near(random, np.full(shape, evidence.ONE))
    shadows.pool_texture(luma, ground, candidates, contrast, pools)
    candidates &= contrast > evidence.ONE
    taken = np.s_[..., 1 : -1 : shadows.CELL_STEP, 1 : -1 : shadows.CELL_STEP]
    around = [
        np.array([np.roll(p, s, a) for a in (1, 0) for s in (-1, 1)], float)[taken] for p in (luma, ground)
    ]
    light = (around[0].sum(axis=0) + 1) / (around[1].sum(axis=0) + 1)
    seen, there = (values[::2] - values[1::2] for values in around)
    step = (light * shadows.STEPS).astype(int)
    counted = (
        candidates[taken]
        & (step < shadows.BRIGHTEST)
        & (np.abs(seen - light * there).sum(axis=0) < shadows.SMOOTH)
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
    ghosts.compare_parts(parts.table, mask.view(np.uint8), *pictures, totals)
    for direction in (0, 1), (0, -1), (1, 0), (-1, 0):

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
