import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from sbsdb_cli.imaging import warps
from tests.twins import any_shape, noise, twin_of


@twin_of(warps.resample)
def test_resampling_is_bilinear_and_leaves_what_is_unwanted_or_not_shown(random, dtype):
    planes, shape = noise(random, (2, *np.add(any_shape(random), 2)), dtype), any_shape(random)
    size = planes.shape[1] - int(random.integers(2)), planes.shape[2] - int(random.integers(2))
    warp = np.eye(3) + random.normal(0, [[0.1, 0.1, 3], [0.03, 0.1, 3], [3e-4, 3e-4, 0]])
    before, wanted = noise(random, (2, *shape), dtype), random.random(shape) < 0.8
    left_open = warps.draw_warped(planes, warp, after := before.copy(), wanted, size)
    places = np.moveaxis(warps.mapped(warp, np.dstack(np.indices(shape)[::-1]))[..., ::-1], 2, 0)
    inside = np.min(
        [np.minimum(places[axis], size[axis] - 1 - places[axis]) + 0.5 for axis in (0, 1)], axis=0
    )
    is_clear, drawn = np.abs(inside) > 1e-3, wanted & ~left_open
    assert_array_equal(drawn[is_clear], (wanted & (inside > 0))[is_clear])
    for plane, old, new in zip(planes, before, after, strict=True):
        expected = ndimage.map_coordinates(plane[: size[0], : size[1]], places, float, 1, "nearest")
        assert_allclose(new, np.where(drawn, expected, old), atol=0.51 + 1e-4 * np.iinfo(dtype).max)


def test_an_enlarged_warp_keeps_the_pictures_corners_together():
    mirroring = np.array([[-1.0, 0, 9], [0, 1, 0], [0, 0, 1]])  # of ten pixels
    assert_allclose(
        warps.mapped(warps.enlarged(mirroring, 4), np.array([[0, 5], [39, 0]])), [[39, 5], [0, 0]]
    )


def test_a_mask_goes_on_beyond_its_edge():
    mask = np.zeros((6, 9), np.uint8)
    mask[2:4, 7:] = 255
    assert_array_equal(warps.warped_mask(mask, warps.translation(3, 0))[2], [0] * 4 + [255] * 5)
