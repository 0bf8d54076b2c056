from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
from PIL import Image

from sbsdb_cli import separate
from sbsdb_cli.read.regions import watched_pixels
from sbsdb_cli.settings.options import Settings
from tests.scenes import Scene, Thing, patrol
from tests.support import ffmpeg, moving_square, read_output, write_images, write_video

SHAPE = (64, 96)
BOX = np.zeros(SHAPE, bool)
BOX[11:41, 21:62] = True


def watched(**options):
    return watched_pixels(Settings(**options), SHAPE, "clip")


@pytest.mark.parametrize(
    "roi",
    [
        "21,11,41,30",
        " 21, 11, 41, 30 ",
        "21,11 61,11 61,40 21,40",
        (21, 11, 41, 30),
        [(21, 11), (61, 11), (61, 40), (21, 40)],
        np.array([(21, 11), (61, 11), (61, 40), (21, 40)]),
        [(21, 11, 41, 10), "21,21,41,20"],
        BOX,
        [BOX],
        BOX[..., None] * np.uint8([200, 190, 0]) + 9,
    ],
)
def test_a_region_may_be_given_in_many_ways(roi):
    np.testing.assert_array_equal(watched(roi=roi), BOX)
    np.testing.assert_array_equal(watched(exclude=roi), ~BOX)


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("grey.png", BOX * np.uint8(255)),
        ("ones.png", BOX * np.uint8(1)),
        ("bits.png", BOX),
        ("deep.png", BOX * np.uint16(51000) + 300),
        ("red.bmp", BOX[..., None] * np.uint8([200, 0, 0])),
        ("lossy.jpg", BOX * np.uint8(255)),
        ("white on clear.png", np.where(BOX[..., None], 255, [255, 255, 255, 0]).astype(np.uint8)),
        ("black on clear.png", BOX[..., None] * np.uint8([0, 0, 0, 255])),
    ],
)
def test_a_mask_picture_is_read_as_editors_save_it(tmp_path, name, pixels):
    Image.fromarray(pixels).save(tmp_path / name)
    np.testing.assert_array_equal(watched(roi=tmp_path / name), BOX)


@pytest.mark.parametrize("method", ["diffusion", "paper", "eigen"])
def test_ignored_pixels_have_no_effect_at_all(method):
    frames = np.stack(list(Scene([Thing(patrol(0.6, 3))], 3, width=160, height=120, is_grey=True).frames()))
    flashing = frames.copy()
    flashing[:, 5:40, 9:100] = np.random.default_rng(0).integers(0, 256, (len(frames), 35, 91))
    for region in ({"exclude": (9, 5, 91, 35)}, {"roi": [(0, 119), (20, 41), (159, 41), (159, 119)]}):
        calm, disturbed = (list(separate(clip, method=method, **region)) for clip in (frames, flashing))
        assert any(result.mask.any() for result in calm)
        for one, other in zip(calm, disturbed, strict=True):
            np.testing.assert_array_equal(one.mask, other.mask)
            np.testing.assert_array_equal(one.difference, other.difference)
            np.testing.assert_array_equal(other.background[5:40, 9:100], other.image[5:40, 9:100])
            assert not other.mask[5:40, 9:100].any()


@pytest.mark.parametrize("roi", [(101, 91, 45, 61), (150, 0, 9, 240), (-20, 115, 400, 5)])
def test_a_small_region_finds_what_the_whole_frame_does(tmp_path, roi):
    scene = Scene([Thing(patrol(0.5, 5), size=(0.25, 0.3))], 10)
    inside = watched_pixels(Settings(roi=roi), (240, 320), "")
    found = np.array([result.mask > 0 for result in separate(scene.film(tmp_path), roi=roi)])
    truth = np.array([scene.truth(time) & inside for time in scene.times])
    assert not (found & ~inside).any()
    assert (
        2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.93
    )  # a pixel may be lost along the edge


def test_regions_are_in_the_orientation_that_a_player_shows(sbsdb, tmp_path):
    ffmpeg(
        "-display_rotation", 90, "-i", write_video(tmp_path / "a.mp4", moving_square()), "-c", "copy", "b.mp4"
    )
    sbsdb("run", "b.mp4", "--roi", "0,70,64,26", "--out", "m")
    masks = read_output("m")
    assert masks.shape[1:] == (96, 64)
    assert masks[:, 70:].any()
    assert not masks[:, :70].any()


def test_a_plate_is_cleaned_within_the_region_only(sbsdb, clip):
    sbsdb("background", clip, "--out", "plate.png", "--exclude", "0,0,10,64")
    plate = iio.imread("plate.png")
    np.testing.assert_array_equal(plate[:, :10], moving_square()[0, :, :10])
    assert plate[:, 10:].max() < 120


def test_a_reference_is_confined_too(sbsdb, clip):
    sbsdb("background", clip, "--out", "plate.png")
    sbsdb("run", clip, "--reference", "plate.png", "--roi", "21,11,41,30", "--out", "m")
    truth = (moving_square() == 230) & BOX
    assert ((read_output("m") > 0) != truth).sum() < 0.01 * truth.sum()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--roi", "1,2,3"], 2, "is not a rectangle"),
        (["--roi", "0.1,0.1,0.8,0.8"], 2, "in pixels"),
        (["--reference", ""], 2, "is not a file"),
        (["--roi", "1,2,0,4"], 2, "is not a rectangle"),
        (["--roi", "1,2,3,4,5,6,7"], 2, "is not a rectangle"),
        (["--roi", "500,0,10,10"], 1, "holds no pixel of the 96x64"),
        (["--exclude", "0,0,96,64"], 1, "leaves no pixel"),
        (["--roi", "nowhere.png"], 1, "nowhere.png: No such file"),
        (["--roi", "small/in1.png"], 1, "is 48x64, but the frames are 96x64"),
        (["--roi", "clip.mkv"], 1, "clip.mkv"),
        (["--min-area", "9", "--max-area", "8"], 2, "no less than"),
    ],
)
def test_a_wrong_region_is_one_line(sbsdb, clip, arguments, status, words):
    write_images(Path("small"), moving_square(1, width=48))
    assert sbsdb("run", clip, "--out", "m", *arguments).failed_with(status, words)
    assert not Path("m").exists()


@pytest.mark.parametrize("roi", [(0, 200, 1280, 320), (0, 330, 1280, 64), (500, 0, 200, 720)])
def test_shake_is_taken_out_in_a_narrow_region(roi):
    jolts = np.random.default_rng(0).integers(-6, 7, (20, 2))
    scene = Scene([], 2, width=1280, height=720, texture=2, camera=lambda time: jolts[round(10 * time)])
    found = [np.count_nonzero(result.mask) for result in separate(list(scene.frames()), fps=10, roi=roi)]
    assert np.mean(found) < 0.005 * roi[2] * roi[3]
