"""Objects, overlays, cut-outs and the preview."""

import io
from pathlib import Path

import av
import imageio.v3 as iio
import numpy as np
import pandas as pd
import pytest
import tifffile

from sbsdb_cli import separate
from sbsdb_cli.write.figures import preview
from tests.support import moving_square, read_output, write_images, write_video


def test_objects_have_real_times_and_go_to_a_file_or_a_pipe(sbsdb, tmp_path):
    times = [0, 40, 90, 400, 440, 480, 1000, 1040, 1080, 1500, 1540, 1580]
    write_video(tmp_path / "a.mkv", moving_square(), "ffv1", "gray", times=[time + 700 for time in times])
    sbsdb("run", "a.mkv", "--objects", "o.csv")
    assert sbsdb("run", "a.mkv", "--objects", "-").out == Path("o.csv").read_text()
    table = pd.read_csv("o.csv")
    assert list(table) == ["frame", "time", "x", "y", "left", "top", "width", "height", "area"]
    expected = [
        (n + 1, time / 1000, 11.5 + 6 * n, 27.5, 4 + 6 * n, 20, 16, 16, 256) for n, time in enumerate(times)
    ]
    np.testing.assert_allclose(table, expected)


def test_area_limits_apply_to_masks_objects_and_events_alike(sbsdb, tmp_path):
    frames = moving_square()
    for index, frame in enumerate(frames):
        frame[48:56, 80 - 6 * index : 88 - 6 * index] = 10
    write_video(tmp_path / "a.mkv", frames, "ffv1", "gray")
    for limit, area, level in ((["--min-area", 65], 256, 230), (["--max-area", 64], 64, 10)):
        rows = sbsdb("run", "a.mkv", "--out", "m", "--objects", "-", *limit).out
        assert pd.read_csv(io.StringIO(rows)).area.tolist() == [area] * 12
        np.testing.assert_array_equal(read_output("m") > 0, frames == level)
        assert sbsdb("events", "a.mkv", *limit).out.endswith(f"a.mkv,1,12,0.0,1.1,{area}\n")
    assert sbsdb("events", "a.mkv", "--min-area", 257).out.count("\n") == 1


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(4), np.float32(0.01)])
def test_the_overlay_plays_in_browsers_and_marks_the_object(sbsdb, scale):
    tifffile.imwrite("a.tif", moving_square(width=97) * scale)
    sbsdb("run", "a.tif", "--overlay", "o.mp4")
    with av.open("o.mp4") as container:
        decoder = container.streams.video[0].codec_context
        assert (decoder.name, decoder.pix_fmt, decoder.profile) == ("h264", "yuv420p", "High")
    content = Path("o.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    frame = read_output("o.mp4")[5].astype(int)
    (red, green, _), (yellow, _, blue), ground = frame[28, 42], frame[18, 42], frame[55, 42]
    assert red > green + 50
    assert yellow > blue + 80
    assert np.ptp(ground) < 8


@pytest.mark.parametrize("name", ["f", "f.tif", "f.mkv", "f.avi", "f.mov"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_cut_outs_have_the_mask_for_alpha(sbsdb, name, scale):
    frames, white = moving_square() * scale, np.iinfo(scale.dtype).max
    tifffile.imwrite("a.tif", frames)
    assert sbsdb("run", "a.tif", "--foreground", name).status == 0
    if name == "f.tif":
        found = tifffile.imread(name)
    else:
        with av.open("f/%06d.png" if name == "f" else name) as container:
            layout = "rgba" if white == 255 else "rgba64le"
            found = np.stack([frame.to_ndarray(format=layout) for frame in container.decode(video=0)])
    np.testing.assert_array_equal(found, (frames == frames.max())[..., None] * [*[frames.max()] * 3, white])


def test_a_colour_cut_out_has_the_frames_colours(sbsdb, tmp_path):
    frames = moving_square(width=200)
    write_video(tmp_path / "a.mp4", np.stack([frames, frames // 2, 255 - frames], axis=3))
    sbsdb("run", "a.mp4", "--foreground", "f")
    expected = [np.dstack([one.image, one.mask]) * (one.mask[..., None] > 0) for one in separate("a.mp4")]
    np.testing.assert_array_equal(read_output("f"), expected)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "--foreground", "f.mp4"], "cannot hold alpha"),
        (["run", "--objects", "objects"], "name a .csv"),
        (["run", "--out", "objects.csv"], "--objects"),
        (["run", "--out", "-", "--objects", "-"], "share"),
        (["run", "--objects", "-", "--json"], "share"),
        (["preview", "--out", "p.mp4"], "one picture"),
        (["events", "--clips", "c.mp4"], "give a folder"),
        (["events", "--merge", "nan"], "--merge"),
    ],
)
def test_an_output_that_cannot_be_is_refused(sbsdb, clip, arguments, words):
    assert sbsdb(*arguments, clip).failed_with(2, words)


def holds(picture, colour):
    return np.all(picture == colour, axis=2).sum() > 200


def test_the_preview_shows_objects_regions_and_for_paper_a_histogram(sbsdb, clip):
    assert "shows frame 4" in sbsdb("preview", clip, "--out", "plain.png", "--at", "0.35s").err
    sbsdb("preview", clip, "--out", "paper.png", "--method", "paper", "--no-stretch", "--roi", "9,9,70,40")
    plain, paper = iio.imread("plain.png"), iio.imread("paper.png")
    assert all(
        holds(picture, colour) for picture in (plain, paper) for colour in (preview.OBJECT, preview.MOVING)
    )
    assert holds(paper, preview.REGION)
    assert not holds(plain, preview.REGION)
    assert len(paper) > len(plain) + preview.CHART_HEIGHT


@pytest.mark.parametrize("shape", [(1, 8, 8), (5, 600, 20), (5, 6, 900)])
def test_any_shape_of_clip_has_a_preview(sbsdb, tmp_path, shape):
    folder = write_images(tmp_path / ("é" * 100), np.zeros(shape, np.uint16))
    assert sbsdb("preview", folder, "--out", "p.jpg", "--method", "eigen").status == 0
    assert iio.imread("p.jpg").shape[1] > 1000


@pytest.mark.parametrize("at", ["13", "5s"])
def test_a_preview_past_the_end_is_refused(sbsdb, clip, at):
    assert sbsdb("preview", clip, "--out", "p.png", "--at", at).failed_with(1, "frames 1 to 12")
    assert not Path("p.png").exists()
