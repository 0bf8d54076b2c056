"""Smoothing and components, against SciPy."""

import numpy as np
from numpy.testing import assert_array_equal
from scipy import ndimage

from sbsdb_cli.imaging import boxes, components
from tests.twins import any_shape, blobs, noise, twin_of


@twin_of(boxes.box_filter)
def test_box_filter(random, dtype):
    plane, radius = noise(random, any_shape(random)), int(random.integers(1, 8))
    side = 2 * radius + 1
    sums = ndimage.convolve(plane.astype(int), np.ones((side, side), int), mode="nearest")
    assert np.abs(boxes.box_mean(plane, radius) - sums / side**2).max() < 1
    mask = plane > 20
    assert_array_equal(components.dilated(~mask, radius), ndimage.maximum_filter(~mask, side))
    counts = ndimage.convolve(mask.astype(int), np.ones((side, side), int), mode="nearest")
    assert_array_equal(boxes.box_count(plane, radius, above=20), counts)


@twin_of(components.find_runs, components.link_runs, components.find_components, components.erase_runs)
def test_components(random, dtype):
    mask = blobs(random, any_shape(random))
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    parts, chosen = components.Components(mask), random.random(count) > 0.5
    assert_array_equal(parts.areas(), np.bincount(labels.ravel())[1:])
    table = components.room_for_runs(mask)
    runs = table[: components.find_runs(mask.view(np.uint8), table)]
    assert (len(runs), components.link_runs(runs, parts.runs[1])) == (
        (np.diff(mask * 1, prepend=0) > 0).sum(),
        count,
    )
    parts.erase(chosen, mask)
    assert_array_equal(mask, np.append(False, ~chosen)[labels])


def test_a_mask_of_thin_stripes_has_room_for_all_its_runs():
    assert components.Components(np.indices((9, 301))[1] % 2 == 0).count == 151
    stripes = np.uint8(np.indices((900, 301))[1] % 2 == 0)
    assert components.find_components(stripes, components.room_for_runs(stripes)) == (900 * 151, 151)


def test_components_of_a_strided_view():
    mask = blobs(np.random.default_rng(0), (40, 300))[::2, 7:200]
    assert_array_equal(components.Components(mask).areas(), components.Components(mask.copy()).areas())
