import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sbsdb_cli.core.sliding import SlidingKernel
from sbsdb_cli.methods.diffusion.tiles import tile_distances


def frame_distances(item, others):
    return np.array([np.square(item.astype(float) - other).sum() for other in others])


@given(
    st.integers(1, 7),
    st.integers(1, 40),
    st.integers(0, 99),
    st.sampled_from([frame_distances, tile_distances]),
)
def test_the_incremental_kernel_equals_a_full_recomputation_after_any_number_of_slides(
    size, count, seed, measure
):
    items = list(np.random.default_rng(seed).integers(0, 256, (count, 3, 8, 16), np.uint8))
    kernel = SlidingKernel(size, measure)
    slots = [kernel.push(item) for item in items][-size:]

    window = np.array(items[-size:], float)
    squares = np.square(window[:, None] - window).sum(axis=2)
    by_tile = squares.reshape(*squares.shape[:2], 1, 8, 2, 8).mean(axis=(3, 5))
    distances = by_tile if measure is tile_distances else squares.sum(axis=(2, 3))
    epsilon = distances.mean() + 1
    np.testing.assert_allclose(kernel.distances[np.ix_(slots, slots)], distances, rtol=1e-6)
    np.testing.assert_allclose(
        kernel.degrees(epsilon)[slots], np.exp(-distances / epsilon).sum(axis=1), rtol=1e-5
    )


def test_a_slide_measures_one_row_only():
    rows = []

    def counting(item, others):
        rows.append(len(others))
        return frame_distances(item, others)

    kernel = SlidingKernel(3, counting)
    for value in range(6):
        kernel.push(np.full(4, value))
    assert rows == [1, 2, 3, 3, 3, 3]
