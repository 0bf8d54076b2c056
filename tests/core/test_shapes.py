"""Smoothing and components, against SciPy."""

import numpy as np
from numpy.testing import assert_array_equal
from scipy import ndimage

from sbsdb_cli.core import shapes
from tests.twins import any_shape, blobs, noise, twin_of


@twin_of(shapes.box_filter)
def test_box_filter(random, dtype):
    plane, radius = noise(random, any_shape(random)), int(random.integers(1, 8))
    side = 2 * radius + 1
    sums = ndimage.convolve(plane.astype(int), np.ones((side, side), int), mode="nearest")
    assert np.abs(shapes.box_mean(plane, radius) - sums / side**2).max() < 1
    mask = plane > 20
    assert_array_equal(shapes.dilated(~mask, radius), ndimage.maximum_filter(~mask, side))
    counts = ndimage.convolve(mask.astype(int), np.ones((side, side), int), mode="nearest")
    assert_array_equal(shapes.box_count(plane, radius, above=20), counts)


@twin_of(shapes.find_runs, shapes.link_runs, shapes.size_runs, shapes.sum_runs, shapes.paint_runs)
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
    assert_array_equal(parts.counts(plane, 99), np.bincount(labels.ravel(), plane.ravel() > 99)[1:])
    assert_array_equal(parts.sums(plane, 40), np.bincount(labels.ravel(), plane.ravel().clip(0, 40))[1:])
    assert_array_equal(parts.only(chosen).areas(), parts.areas() * chosen)
    assert shapes.Components.above(plane, 200).count == ndimage.label(plane > 200, np.ones((3, 3)))[1]


def test_components_of_a_strided_view():
    mask = blobs(np.random.default_rng(0), (40, 300))[::2, 7:200]
    assert_array_equal(shapes.Components(mask).sums(mask), shapes.Components(mask.copy()).areas())
