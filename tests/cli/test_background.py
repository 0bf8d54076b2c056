import imageio.v3 as iio
import numpy as np
import pytest

from tests.scenes import BLUE, Scene, Thing, ground, route
from tests.support import moving_square, read_output, write_images


@pytest.mark.parametrize("name", ["plate.png", "plate.tif", "plate.jpg"])
def test_the_plate_is_clean_where_a_median_is_not(sbsdb, tmp_path, name):
    lingering = Thing(route((0, 0.3, 0.3), (8, 0.3, 0.3), (9, -0.3, 0.3)), size=(0.3, 0.3))
    fidgeting = Thing(lambda time: (0.9 + 0.03 * np.sin(5 * time) + (time < 2), 0.7), BLUE, (0.3, 0.3))
    path = Scene([lingering, fidgeting], 11).film(tmp_path)
    assert sbsdb("background", path, "--out", name).status == 0
    plate_error, median_error = (
        np.abs(picture - ground(320, 240))
        for picture in (iio.imread(name), np.median(read_output(path), axis=0))
    )
    assert plate_error.mean() < median_error.mean() / 2
    assert (plate_error > 20).mean() < 0.001


def test_the_plate_keeps_sixteen_bits(sbsdb, tmp_path):
    frames = moving_square(30).astype(np.uint16) * 16 + 3
    sbsdb("background", write_images(tmp_path / "in", frames), "--out", "plate.png")
    assert np.array_equal(iio.imread("plate.png"), frames.min(axis=0))
    assert sbsdb("background", "in", "--out", "plate.jpg").failed_with(1, "16 bits")


@pytest.mark.parametrize("name", ["plate/", "plate.mp4"])
def test_the_plate_must_be_one_picture(sbsdb, clip, name):
    assert sbsdb("background", clip, "--out", name).failed_with(2, ".png")
