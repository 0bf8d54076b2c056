"""Random input, for testing each compiled kernel against its plain NumPy twin."""

from contextlib import contextmanager

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

randoms = st.integers(0, 2**32 - 1).map(np.random.default_rng)
depths = st.sampled_from([np.uint8, np.uint16])


def name_of(kernel):
    return f"{kernel.__module__}.{kernel.__name__}"


@contextmanager
def watching(kernels):
    """Gives the names of those that Python has not yet called."""
    unused, plain = set(map(name_of, kernels)), type(kernels[0])

    class Watched(plain):
        def __call__(self, *arguments):
            unused.discard(name_of(self))
            return super().__call__(*arguments)

    for kernel in kernels:
        kernel.__class__ = Watched
    try:
        yield unused
    finally:
        for kernel in kernels:
            kernel.__class__ = plain


def twin_of(*kernels):
    """Runs a test `(random, dtype)` on many seeds, and fails it unless it calls each of these kernels."""

    def decorate(compare):
        def test():
            with watching(kernels) as unused:
                given(randoms, depths)(compare)()
            assert not unused, f"{compare.__name__} never calls {sorted(unused)}"

        test.twinned = set(map(name_of, kernels))
        return test

    return decorate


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
