import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support import moving_square, write_images, write_video

# Bands of 8 columns, with every label under both answers. Foreground is found on 3 bands and missed on 1.
LABELS = np.tile(np.repeat(np.uint8([255, 255, 255, 0, 50, 85, 170, 255, 0, 0, 50, 85, 170, 0]), 8), (8, 1))
MASK = np.tile(np.repeat(np.uint8([255] * 7 + [0] * 7), 8), (8, 1))
BAND = 64


@pytest.fixture
def folders(tmp_path):
    write_images(tmp_path / "masks", [MASK] * 4, prefix="cam2_in000")
    write_images(tmp_path / "scene/groundtruth", [LABELS] * 4, prefix="gt")


def figures(sbsdb, masks="masks", truth="scene/groundtruth"):
    return json.loads(sbsdb("eval", masks, truth, "--json").out)


def test_figures_follow_the_cdnet_protocol(sbsdb, folders):
    counts = {"frames": 4, "tp": 3 * 4 * BAND, "fp": 2 * 4 * BAND, "fn": 4 * BAND, "tn": 4 * 4 * BAND}
    ratios = {
        "precision": 3 / 5,
        "recall": 3 / 4,
        "f_measure": 6 / 9,
        "specificity": 4 / 6,
        "fpr": 2 / 6,
        "fnr": 1 / 4,
        "pwc": 30,
    }
    assert figures(sbsdb) == pytest.approx(counts | ratios)
    assert ["F-measure", "0.6667"] in [
        line.split() for line in sbsdb("eval", "masks", "scene").out.splitlines()
    ]


def test_counts_are_summed_before_dividing(sbsdb, folders, tmp_path):
    write_images(tmp_path / "masks", [MASK * 0], prefix="cam2_in000")
    assert figures(sbsdb)["f_measure"] == pytest.approx(2 * 9 / (2 * 9 + 6 + 7))


def test_paletted_labels_and_videos_give_the_same_figures(sbsdb, folders, tmp_path):
    expected = figures(sbsdb)
    Image.fromarray(LABELS).convert("RGB").quantize().save("scene/groundtruth/gt2.png")
    masks = write_video(tmp_path / "m.mkv", [MASK] * 4, "ffv1", "gray")
    truth = write_video(tmp_path / "t.mp4", [LABELS] * 4, options={"crf": "0"})
    assert (
        figures(sbsdb)
        == figures(sbsdb, masks)
        == figures(sbsdb, masks, truth)
        == figures(sbsdb, truth=truth)
        == expected
    )


@pytest.mark.parametrize("listing", [b"2 3", b"\xef\xbb\xbf2\t3\r\n"])
def test_only_the_temporal_region_is_scored(sbsdb, folders, listing):
    Path("scene/temporalROI.txt").write_bytes(listing)
    Path("masks/cam2_in0001.png").unlink()
    assert figures(sbsdb)["frames"] == figures(sbsdb, truth="scene")["frames"] == 2


def test_frames_without_labels_are_passed_over(sbsdb, folders):
    Path("scene/groundtruth/gt2.png").unlink()
    assert figures(sbsdb)["frames"] == 3


@pytest.mark.parametrize("number", [1, 3, 4])
def test_a_labelled_frame_without_a_mask_is_an_error(sbsdb, folders, number):
    Path(f"masks/cam2_in000{number}.png").unlink()
    assert sbsdb("eval", "masks", "scene").failed_with(1, f"no mask for frame {number}")


def test_another_size_is_an_error(sbsdb, folders, tmp_path):
    write_images(tmp_path / "small", [MASK[:4]] * 4)
    assert sbsdb("eval", "small", "scene").failed_with(1, "112x4", "112x8")


@pytest.mark.parametrize("name", ["extra.png", "other3.png"])
def test_what_cannot_be_paired_is_refused(sbsdb, folders, name):
    Image.fromarray(MASK).save(f"masks/{name}")
    assert sbsdb("eval", "masks", "scene").failed_with(1, "cannot pair")


def test_a_shorter_video_of_labels_is_refused(sbsdb, folders, tmp_path):
    truth = write_video(tmp_path / "t.mkv", [LABELS] * 3, "ffv1", "gray")
    assert sbsdb("eval", "masks", truth).failed_with(1, "cannot pair")


def test_a_mask_video_made_with_start_keeps_its_frame_numbers(sbsdb, tmp_path, clip):
    write_images(tmp_path / "truth", (moving_square() > 200) * np.uint8(255))
    (tmp_path / "truth/temporalROI.txt").write_text("3 12")
    sbsdb("run", clip, "--start", 3, "--out", "m.mkv")
    assert figures(sbsdb, "m.mkv", "truth")["f_measure"] > 0.9


def test_a_ratio_of_nothing_is_undefined(sbsdb, tmp_path):
    write_images(tmp_path / "empty", [MASK * 0])
    assert figures(sbsdb, "empty", "empty")["f_measure"] is None
