"""8-bit colour conversion, against the definition and against swscale."""

import numpy as np
from numpy.testing import assert_array_equal

from sbsdb_cli.core.frames import UNSPECIFIED_MATRIX, Picture
from sbsdb_cli.imaging import colour
from sbsdb_cli.imaging.conversion import EXACT, YCBCR_MATRICES, Converter, to_av_frame
from tests.twins import any_shape, near, noise, twin_of


@twin_of(colour.split_rgb)
def test_rgb_becomes_full_range_bt601(random, dtype):
    height, width = any_shape(random)
    pixels = noise(random, (height, width, 3))
    luma, *chroma = Converter().from_array(pixels).planes
    assert np.abs(luma - pixels @ [0.299, 0.587, 0.114]).max() < 0.52
    even = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
    means = even.reshape(len(even) // 2, 2, -1, 2, 3).mean(axis=(1, 3))
    for plane, weights in zip(
        chroma, ([-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]), strict=True
    ):
        assert np.abs(plane - np.minimum(128 + means @ weights, 255)).max() < 0.52


@twin_of(colour.join_rgb)
def test_rgb_is_that_of_swscale_in_any_range_and_matrix(random, dtype):
    height, width = np.add(any_shape(random), 4)
    planes = noise(random, (2 * height, 2 * width)), *near(random, np.full((2, height, width), 128), 60)
    matrix = int(random.choice([*YCBCR_MATRICES, UNSPECIFIED_MATRIX]))
    picture, converter = Picture(planes, bool(random.integers(2)), matrix), Converter()
    expected = to_av_frame(picture).to_ndarray(format="rgb24", interpolation=EXACT, dst_color_range="JPEG")
    assert np.abs(converter.to_array(picture).astype(int) - expected).max() <= 1


def test_grey_of_odd_size_comes_back_exactly():
    grey, converter = noise(np.random.default_rng(0), (5, 131, 1)).repeat(3, axis=2), Converter()
    assert_array_equal(converter.to_array(converter.from_array(grey)), grey)
