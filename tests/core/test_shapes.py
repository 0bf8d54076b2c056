"""Smoothing and components, against SciPy."""

import numpy as np
from numpy.testing import assert_array_equal
from scipy import ndimage

from sbsdb_cli.core import boxes, shapes
from tests.twins import any_shape, blobs, noise, twin_of


@twin_of(boxes.box_filter)
def test_box_filter(random, dtype):
    plane, radius = noise(random, any_shape(random)), int(random.integers(1, 8))
    side = 2 * radius + 1
    sums = ndimage.convolve(plane.astype(int), np.ones((side, side), int), mode="nearest")
    assert np.abs(boxes.box_mean(plane, radius) - sums / side**2).max() < 1
    mask = plane > 20
    assert_array_equal(shapes.dilated(~mask, radius), ndimage.maximum_filter(~mask, side))
    counts = ndimage.convolve(mask.astype(int), np.ones((side, side), int), mode="nearest")
    assert_array_equal(boxes.box_count(plane, radius, above=20), counts)


@twin_of(shapes.find_runs, shapes.link_runs, shapes.sum_runs, shapes.paint_runs)
def test_components(random, dtype):
    shape, diagonal = any_shape(random), bool(random.integers(2))
    mask, plane = blobs(random, shape), noise(random, shape)
    labels, count = ndimage.label(mask, np.ones((3, 3)) if diagonal else None)
    parts, chosen = shapes.Components(mask, diagonal), random.random(count) > 0.5
    assert_array_equal(parts.areas(), np.bincount(labels.ravel())[1:])
    assert_array_equal(parts.sums(plane), np.bincount(labels.ravel(), plane.ravel())[1:])
    assert_array_equal(parts.paint(chosen), np.append(False, chosen)[labels])
    assert_array_equal(labels[parts.places()], np.arange(1, count + 1))
    assert_array_equal(
        parts.sums(plane, floor=99, cap=1), np.bincount(labels.ravel(), plane.ravel() > 99)[1:]
    )
    assert_array_equal(parts.sums(plane, cap=40), np.bincount(labels.ravel(), plane.ravel().clip(0, 40))[1:])
    assert_array_equal(parts.only(chosen).sums(mask), parts.areas() * chosen)


@twin_of(shapes.select)
def test_select(random, dtype):
    plane, scores = noise(random, (2, *any_shape(random)))
    lowest, diagonal, enclosed, grown = (
        int(random.integers(100)),
        *(random.random(2) > 0.5).tolist(),
        int(random.integers(2)),
    )
    rule = shapes.Rule(lowest, lowest + 150, diagonal, 50, 100, 120.0, 45.0, 3, enclosed, grown)
    out = np.zeros_like(plane)
    span = shapes.select(plane, scores, rule, shapes.run_table(plane.shape), out)
    labels = ndimage.label(
        (plane >= rule.lowest) & (plane <= rule.highest), np.ones((3, 3)) if diagonal else None
    )[0]
    areas, sums = np.bincount(labels.ravel()), np.bincount(labels.ravel(), scores.ravel().clip(50, 150) - 50)
    chosen = (sums >= 120) & (sums >= 45 * areas) & (areas >= 3)
    chosen[np.concatenate([[0], labels[0], labels[-1], labels[:, 0], labels[:, -1]]) if enclosed else 0] = (
        False
    )
    assert_array_equal(out, ndimage.maximum_filter(chosen[labels], 2 * grown + 1))
    rows = np.flatnonzero(chosen[labels].any(axis=1))
    assert span == ((rows[0], rows[-1] + 1) if rows.size else (len(plane), 0))


def test_a_chequerboard_has_room_for_all_its_runs():
    mask = np.indices((9, 301)).sum(axis=0) % 2 == 0
    assert shapes.Components(mask, diagonal=False).count == mask.sum()


def test_components_of_a_strided_view():
    mask = blobs(np.random.default_rng(0), (40, 300))[::2, 7:200]
    assert_array_equal(shapes.Components(mask).sums(mask), shapes.Components(mask.copy()).areas())
