"""`encode_png`, read back by another library."""

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sbsdb_cli.write.deflate import deflate_mask
from sbsdb_cli.write.png import encode_png
from tests.twins import blobs, noise, twin_of


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
def test_every_kind_of_pixel_reads_back_exactly(channels, dtype):
    pixels = noise(np.random.default_rng(0), (7, 13, *channels), dtype)
    assert_array_equal(imagecodecs.png_decode(encode_png(pixels)), pixels)


@twin_of(deflate_mask)
def test_a_mask_reads_back(random, dtype):
    shape = int(random.integers(1, 40)), int(random.choice([1, 63, 64, 128, 258, 259, 700]))
    for mask in blobs(random, shape), random.random(shape) < random.choice([0, 0.002, 0.5, 0.998, 1]):
        assert_array_equal(imagecodecs.png_decode(encode_png(mask * np.uint8(255), is_mask=True)), mask * 255)
