"""One suite against every writer."""

import json
import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest

from sbsdb_cli.settings.options import Settings
from sbsdb_cli.write import tiff
from tests.support import (
    ALL_KINDS,
    SBSDB,
    analyse,
    colours,
    ffmpeg,
    moving_square,
    planes_of,
    read_output,
    tree,
    write_video,
)

EXACT = ["folder/", "a.tif", "a.mkv", "a.avi"]
WATCHABLE = ["a.mp4", "a.mov"]
every_writer = pytest.mark.parametrize("name", EXACT + WATCHABLE)


@every_writer
@pytest.mark.parametrize("size", [(96, 64), (101, 45), (640, 360)])
def test_masks_read_back_bit_for_bit(sbsdb, tmp_path, name, size):
    path = write_video(tmp_path / "in.mkv", moving_square(7, *size), "ffv1", "gray")
    assert sbsdb("run", path, "--out", name).status == 0
    masks = read_output(name)
    assert np.array_equal(masks[..., 0] if masks.ndim == 4 else masks, planes_of(analyse(path), "mask"))
    assert (masks.dtype, set(np.unique(masks))) == (np.uint8, {0, 255})


@pytest.mark.parametrize("name", EXACT)
@pytest.mark.parametrize("kind", ["background", "difference"])
@pytest.mark.parametrize("gain", [np.uint8(1), np.uint16(200)])
def test_grey_pictures_are_lossless(sbsdb, tmp_path, name, kind, gain):
    path = write_video(
        tmp_path / "in.mkv", moving_square(7, 101, 45) * gain, "ffv1", "gray" if gain == 1 else "gray16le"
    )
    assert sbsdb("run", path, f"--{kind}", name).status == 0
    assert np.array_equal(read_output(name), planes_of(analyse(path, Settings(), ALL_KINDS), kind))


@every_writer
@pytest.mark.parametrize(
    "options",
    [
        "-pix_fmt yuv420p",
        "-pix_fmt yuvj420p",
        "-vf scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv420p",
    ],
)
def test_the_background_s_colours_match_the_input(sbsdb, tmp_path, name, options):
    master = write_video(tmp_path / "master.mkv", [colours(96, 64)] * 6, "ffv1", "bgr0")
    ffmpeg("-i", master, *options.split(), "-crf", "5", "in.mp4")
    assert sbsdb("run", "in.mp4", "--background", name).status == 0
    assert np.abs(read_output(name) - colours(96, 64).astype(float)).mean() < 2.5


@pytest.mark.parametrize("name", EXACT[1:])
def test_colour_pictures_equal_the_pngs(sbsdb, tmp_path, name):
    write_video(tmp_path / "in.mkv", [colours(101, 45)] * 3, "ffv1")
    for out in ("pngs", name):
        assert sbsdb("run", "in.mkv", "--background", out).status == 0
    assert np.array_equal(read_output(name), read_output("pngs"))


@pytest.mark.parametrize("name", WATCHABLE)
def test_videos_to_watch_are_what_browsers_play(sbsdb, tmp_path, name):
    write_video(tmp_path / "in.mkv", moving_square(7, 101, 45).astype(np.uint16) * 257, "ffv1", "gray16le")
    assert sbsdb("run", "in.mkv", "--difference", name).status == 0
    with av.open(name) as container:
        video = container.streams.video[0].codec_context
        assert (video.name, video.pix_fmt, video.width, video.height) == ("h264", "yuv420p", 102, 46)
    content = (tmp_path / name).read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.mov"])
def test_videos_keep_the_input_s_timestamps(sbsdb, tmp_path, name):
    times = [0, 40, 80, 900, 940, 2500, 2510, 6000]
    write_video(tmp_path / "in.mp4", moving_square(8), times=times)
    assert sbsdb("run", "in.mp4", "--out", name).status == 0
    with av.open(name) as container:
        assert [frame.pts * frame.time_base * 1000 for frame in container.decode()] == times


@pytest.mark.parametrize("name", ["a.mkv", "a.avi", "a.mp4", "a.mov"])
def test_videos_keep_the_rate_and_the_pixel_aspect(sbsdb, clip, name):
    ffmpeg("-r", "30000/1001", "-i", clip, "-vf", "setsar=4/3", "in.mp4")
    assert sbsdb("run", "in.mp4", "--out", name, "--background", "b.mkv").status == 0
    assert sbsdb("run", "in.mp4", "--out", "m", "--background", "b").status == 0
    assert np.array_equal(read_output("b.mkv"), read_output("b"))
    assert np.array_equal(np.atleast_3d(read_output(name)[5])[..., 0], read_output("m")[5])
    with av.open(name) as container:
        video = container.streams.video[0]
        assert (video.guessed_rate, video.sample_aspect_ratio) == (Fraction(30000, 1001), Fraction(4, 3))


@every_writer
def test_a_hidden_record_describes_the_output_and_nothing_else_is_left(sbsdb, tmp_path, clip, name):
    assert (
        sbsdb(
            "run", clip, "--out", f"new/{name}", "--window", 3, "--start", 2, "--absorb-after", "never"
        ).status
        == 0
    )
    hidden = {path: content for path, content in tree(tmp_path / "new").items() if "sbsdb" in path}
    assert list(hidden) == ["folder/.sbsdb.json" if name == "folder/" else f".{name}.sbsdb.json"]
    record = json.loads(*hidden.values())
    assert (record["format_version"], record["input"], record["first_frame"], record["frames"]) == (
        2,
        f"../{clip}",
        2,
        11,
    )
    assert {"method": "diffusion", "window": 3, "absorb_after": "never"}.items() <= record["settings"].items()


@every_writer
def test_a_rerun_replaces_its_own_result_and_leaves_no_stale_frames(sbsdb, tmp_path, clip, name):
    sbsdb("run", clip, "--out", name)
    assert sbsdb("run", clip, "--out", name, "--start", 3, "--end", 8).status == 0
    assert len(read_output(name)) == 6
    write_video(tmp_path / clip, moving_square(5), "ffv1", "gray")
    assert sbsdb("run", f"./{clip}", "--out", name, "--method", "paper").status == 0
    assert len(read_output(name)) == 5


@every_writer
def test_another_input_s_result_needs_overwrite(sbsdb, tmp_path, clip, name):
    sbsdb("run", clip, "--out", name)
    write_video(tmp_path / "other.mkv", moving_square(5), "ffv1", "gray")
    before = tree(tmp_path)
    assert sbsdb("run", "other.mkv", "--out", name).failed_with(1, name, clip, "--overwrite")
    assert tree(tmp_path) == before
    assert sbsdb("run", "other.mkv", "--out", name, "--overwrite").status == 0
    assert len(read_output(name)) == 5


@pytest.mark.parametrize("matrix", ["bt709", "bt470bg", "bt2020nc"])
@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuvj420p", "yuv420p10le"])
def test_y4m_has_the_input_s_colours_in_ffmpeg(tmp_path, matrix, pixel_format):
    master = write_video(tmp_path / "master.mkv", [colours(96, 64)] * 6, "ffv1", "bgr0")
    coding = ("-vf", f"scale=out_color_matrix={matrix}", "-colorspace", matrix, "-pix_fmt", pixel_format)
    ffmpeg("-i", master, *coding, "-crf", "5", tmp_path / "in.mp4")
    with (tmp_path / "b.y4m").open("wb") as pipe:
        subprocess.run([*SBSDB, "run", tmp_path / "in.mp4", "--background", "-"], stdout=pipe, check=True)
    ffmpeg("-i", tmp_path / "b.y4m", "-c:v", "ffv1", "-pix_fmt", "bgr0", tmp_path / "b.mkv")
    assert np.abs(read_output(tmp_path / "b.mkv") - colours(96, 64).astype(float)).mean() < 2


@pytest.mark.parametrize("name", ["a.mkv", "a.avi", "a.mp4", "a.mov"])
@pytest.mark.parametrize("fps", [960, 1001, 5000, 1_000_000])
def test_ffmpeg_finds_every_frame_of_a_high_speed_recording(sbsdb, tmp_path, name, fps):
    write_video(tmp_path / "in.mkv", moving_square(60), "ffv1", "gray")
    outcome = sbsdb("run", "in.mkv", "--fps", fps, "--out", name)
    assert (outcome.status, "at 1000 fps" in outcome.err) == (0, fps > 1000 and name in EXACT)
    ffmpeg("-i", name, "-pix_fmt", "gray", "%d.png")
    sbsdb("run", "in.mkv", "--fps", fps, "--out", "masks")
    assert np.array_equal(read_output("."), read_output("masks"))


def test_a_stack_is_classic_tiff_for_as_long_as_it_fits(sbsdb, tmp_path, monkeypatch):
    path = write_video(tmp_path / "in.264", moving_square(30))  # which declares no length
    assert sbsdb("run", path, "--background", "small.tif").status == 0
    monkeypatch.setattr(tiff, "CLASSIC_TIFF_BYTES", 100_000)
    assert sbsdb("run", path, "--background", "large.tif").status == 0
    assert [(tmp_path / name).read_bytes()[2] for name in ("small.tif", "large.tif")] == [42, 43]
    assert np.array_equal(read_output("small.tif"), read_output("large.tif"))
    assert len(tree(tmp_path)) == 5
