"""`encode_png`, read back by another library."""

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sbsdb_cli.write.png import encode_png
from tests.twins import noise


@pytest.mark.parametrize("is_flat", [False, True])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
def test_every_kind_of_pixel_reads_back_exactly(channels, dtype, is_flat):
    pixels = noise(np.random.default_rng(0), (7, 13, *channels), dtype)
    assert_array_equal(imagecodecs.png_decode(encode_png(pixels, is_flat)), pixels)
