"""Random input, for testing each compiled kernel against its plain NumPy twin."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

randoms = st.integers(0, 2**32 - 1).map(np.random.default_rng)
depths = st.sampled_from([np.uint8, np.uint16])


def twin_of(*kernels):
    """Marks a test `(random, dtype)` as the twin of these kernels, and runs it on many seeds."""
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
