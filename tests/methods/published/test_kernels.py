"""The published methods' kernels against their twins."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from sbsdb_cli.compiled.lanes import LANES
from sbsdb_cli.imaging import grey
from sbsdb_cli.methods.published import eigen, paper, subtraction
from tests.twins import any_shape, noise, twin_of


@twin_of(grey.stretch_levels)
def test_stretch_levels(random, dtype):
    plane, out = noise(random, (2, int(random.integers(1, 300))), dtype)
    white = np.iinfo(dtype).max
    grey.stretch_levels(plane, 16, 255 / 219, white, out)
    assert np.abs(out - ((plane - 16.0) * 255 / 219).clip(0, white)).max() < 0.51


@twin_of(paper.squared_distance, subtraction.mix)
def test_distances_and_sums_of_frames(random, dtype):
    one, other = noise(random, (2, *any_shape(random)), dtype)
    assert paper.squared_distance(one, other) == np.square(one.astype(int) - other).sum()
    planes, weights = np.stack([one, other, one]), np.array([[0.3, 0.7], [-1, 2]])
    expected = np.tensordot(weights, planes[:2], 1)
    for kind, tolerance in (np.float64, 1e-9), (np.float32, 0.02):
        sums, *extremes = subtraction.mixtures(planes, weights, kind)
        assert_allclose(sums, expected, atol=tolerance)
        assert extremes == [sums.min(), sums.max()]


@twin_of(eigen.project)
def test_project(random, dtype):
    greys = noise(random, (2, int(random.integers(1, 5000))), dtype)
    images, sums = random.random((3, greys.shape[1]), np.float32), np.zeros((2, 3, LANES))
    eigen.project(greys, images, sums)
    assert_allclose(sums.sum(axis=2)[:, 1:], (greys - images[0].astype(float)) @ images[1:].T, rtol=1e-5)


@twin_of(subtraction.subtract, subtraction.subtract_in_levels, subtraction.count_levels)
def test_subtract_and_count(random, dtype):
    grey, plane = noise(random, (2, int(random.integers(1, 300))), dtype)
    background = subtraction.Background(plane * np.float32(2), -0.5, 0.5)
    away, levels = np.empty(len(grey), np.float32), np.empty(len(grey), np.uint8)
    excess, to_level = grey - (plane + 0.25), 255 / np.iinfo(dtype).max
    for polarity, expected in {
        "bright": excess.clip(0),
        "dark": (-excess).clip(0),
        "both": abs(excess),
    }.items():
        subtraction.subtract(grey, background, *subtraction.SIGNS[polarity], away)
        subtraction.subtract_in_levels(grey, background, *subtraction.SIGNS[polarity], to_level, levels)
        assert_array_equal(away, expected)
        assert np.abs(levels - expected * to_level).max() < 0.501
    tallies = np.zeros((subtraction.TALLIES, 256), np.uint32)
    subtraction.count_levels(levels, tallies)
    assert_array_equal(tallies.sum(axis=0), np.bincount(levels, minlength=256))
