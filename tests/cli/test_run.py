import contextlib
import json
import os
import pty
import re
import shutil
import subprocess
import sys
import termios
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest

from sbsdb_cli import pipeline
from sbsdb_cli.runtime import limits
from tests.scenes import Scene, Thing, route
from tests.support import (
    SAMPLES,
    SBSDB,
    colours,
    ffmpeg,
    moving_square,
    read_output,
    tree,
    write_images,
    write_video,
)

METHODS = [["diffusion"], ["paper"], ["paper", "--window", "all", "--blocks", "2x2"], ["eigen"]]
every_method = pytest.mark.parametrize("method", METHODS, ids=" ".join)


def test_the_main_job_gives_accurate_masks_and_one_line(sbsdb):
    outcome = sbsdb("run", SAMPLES / "street.avi", "--window", 5, "--out", "masks/")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (0, "", 1)
    assert "190 frames of 256x256" in outcome.err
    assert sorted(file.name for file in Path("masks").glob("*.png")) == [
        f"{n:06d}.png" for n in range(1, 191)
    ]
    assert json.loads(sbsdb("eval", "masks", SAMPLES / "street_truth.avi", "--json").out)["f_measure"] > 0.95


@every_method
@pytest.mark.parametrize("count", [1, 2, 4, 5, 6, 30])
def test_there_is_one_picture_of_each_kind_for_every_frame(sbsdb, tmp_path, method, count):
    write_video(tmp_path / "in.mp4", moving_square(count))
    assert (
        sbsdb(
            "run", "in.mp4", "--method", *method, "--out", "m", "--background", "b", "--difference", "d"
        ).status
        == 0
    )
    assert [read_output(name).shape[:3] for name in "mbd"] == [(count, 64, 96)] * 3


@pytest.mark.parametrize("method", ["diffusion", "paper", "eigen"])
@pytest.mark.parametrize("size", [(1, 1), (2, 3), (1500, 9), (9, 1500), (641, 483)])
def test_any_frame_size_works(sbsdb, tmp_path, method, size):
    frames = [np.roll(colours(*size), 40 * step, (0, 1)) for step in range(7)]
    write_video(tmp_path / "in.mkv", frames, "ffv1", "yuv444p")
    assert sbsdb("run", "in.mkv", "--method", method, "--out", "m", "--background", "b").status == 0
    assert read_output("m").shape == read_output("b").shape[:3] == (7, *size[::-1])


def test_a_still_scene_gives_empty_masks_and_itself_as_background(sbsdb, tmp_path):
    write_images(tmp_path / "in", moving_square(1)[[0] * 8])
    outcome = sbsdb("run", "in", "--out", "m", "--background", "b", "--difference", "d")
    assert "25 fps assumed" in outcome.err
    assert not read_output("m").any()
    assert not read_output("d").any()
    assert np.array_equal(read_output("b"), read_output("in"))


def test_frames_keep_their_numbers_and_stems(sbsdb, tmp_path, clip):
    sbsdb("run", clip, "--out", "a", "--start", "0.3s", "--end", "0:00.5")
    assert sorted(file.name for file in Path("a").glob("*.png")) == ["000004.png", "000005.png", "000006.png"]
    sbsdb("run", write_images(tmp_path / "in", moving_square(), ".jpg"), "--out", "b", "--start", 11)
    assert sorted(file.name for file in Path("b").glob("*.png")) == ["in11.png", "in12.png"]


@every_method
def test_results_do_not_depend_on_the_number_of_threads(sbsdb, monkeypatch, method):
    for threads in (1, 4):
        monkeypatch.setattr(pipeline, "usable_cores", lambda threads=threads: threads)
        sbsdb(
            "run",
            SAMPLES / "street.avi",
            "--end",
            40,
            "--method",
            *method,
            "--out",
            f"{threads}/m",
            "--difference",
            f"{threads}/d",
        )
    assert tree(Path("1")) == tree(Path("4")) != {}


@pytest.mark.parametrize("stem", ["a b", "café ñ", "cam-12:30", "100%", "%03d", "-dash", "a[1]", "x\udcff"])
@pytest.mark.parametrize("suffix", ["", ".mkv"])
def test_awkward_paths_work_in_and_out(sbsdb, clip, stem, suffix):
    shutil.copy(clip, f"{stem}.in.mkv")
    assert sbsdb("run", f"--out={stem}{suffix}", "--", f"{stem}.in.mkv").status == 0
    assert json.loads(sbsdb("eval", "--json", "--", f"{stem}{suffix}", f"{stem}{suffix}").out)["frames"] == 12


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing.avi", "No such file"),
        ("empty.avi", "empty"),
        ("text.mp4", "Invalid data"),
        ("notes.txt", "no video"),
        ("sound.wav", "no video"),
        ("text.png", "text.png"),
        ("text.tif", "TIFF"),
        ("folder", "no image files"),
        ("folder/*.jpg", "no image files"),
        ("wide.png", "past the limit"),
    ],
)
def test_a_bad_input_is_one_line_that_names_the_file_and_the_cause(sbsdb, name, cause):
    Path("folder").mkdir()
    Path("empty.avi").touch()
    for text in ("text.mp4", "text.png", "text.tif", "notes.txt"):
        Path(text).write_text("This is not a video.\n" * 99)
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.1", "sound.wav")
    iio.imwrite("wide.png", np.zeros((1, 20000), np.uint8))
    assert sbsdb("run", name, "--out", "new/masks").failed_with(1, name, cause)
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("--out m.png", "sbsdb background"),
        ("--out m.webm", ".mkv"),
        ("--window 1", "--window"),
        ("--window 257", "256"),
        ("--window all", "--method paper"),
        ("--window five", "five"),
        ("--rank 2", "--rank"),
        ("--no-stretch", "--no-stretch"),
        ("--sensitivity nan", "--sensitivity"),
        ("--absorb-after 0", "--absorb-after"),
        ("--start 0", "from 1"),
        ("--start 9 --end 3", "--end"),
        ("--start soon", "soon"),
        ("--fps 0", "--fps"),
        ("--fps 1/0", "1/0"),
        ("--method eigen --window 5", "--window"),
        ("--method eigen --rank 12", "below 12"),
        ("--method paper --sensitivity 2", "--sensitivity"),
        ("--method paper --mu 0.1", "below 0"),
        ("--method paper --epsilon 0", "--epsilon"),
        ("--method paper --blocks 2", "2x2"),
        ("--method paper --blocks 33x1", "32x32"),
        ("--method paper --blocks 9x9", "96x64"),
        ("--method paper --freeze", "--window all"),
        ("--method paper --reference clip.mkv", "--window all"),
    ],
)
def test_wrong_usage_is_one_line_and_status_2(sbsdb, tmp_path, clip, options, word):
    assert sbsdb("run", clip, "--out", "masks", *options.split()).failed_with(2, word)
    assert list(tree(tmp_path)) == [clip]


def test_a_run_needs_an_output(sbsdb, clip):
    assert sbsdb("run", clip).failed_with(2, "--out")


def test_a_run_past_the_memory_at_hand_is_refused_at_once(sbsdb, tmp_path, clip, monkeypatch):
    monkeypatch.setattr(limits, "memory_at_hand", lambda: 100_000)
    assert sbsdb("run", clip, "--out", "masks").failed_with(1, clip, "GB")
    assert list(tree(tmp_path)) == [clip]


@pytest.mark.parametrize(
    "method", [["diffusion"], ["eigen"], ["paper", "--window", "all", "--no-stretch", "--polarity", "both"]]
)
@pytest.mark.parametrize("reference", ["plate.png", "empty.mp4"])
def test_a_reference_shows_an_object_that_never_moves(sbsdb, tmp_path, method, reference):
    Scene([], 2).film(tmp_path).rename("empty.mp4")
    sbsdb("background", "empty.mp4", "--out", "plate.png")
    scene = Scene([Thing(route((0, 0.6, 0.5)), (235, 235, 235))], 5)
    assert (
        sbsdb(
            "run",
            scene.film(tmp_path),
            "--method",
            *method,
            "--reference",
            reference,
            "--start",
            31,
            "--out",
            "m",
        ).status
        == 0
    )
    masks = read_output("m") > 0
    assert len(masks) == 20
    assert masks[:, scene.truth(0)].mean() > 0.95
    assert masks[:, ~scene.truth(0)].mean() < 0.03


def test_a_reference_of_another_size_is_refused(sbsdb, clip):
    iio.imwrite("small.png", colours(20, 10))
    assert sbsdb("run", clip, "--reference", "small.png", "--out", "m").failed_with(
        1, "small.png", "20x10", "96x64"
    )


def test_a_frozen_background_does_not_adapt(sbsdb, tmp_path):
    path = Scene([], 6, is_grey=True, light=lambda time, x: 1 - 0.08 * time).film(tmp_path)
    sbsdb("run", path, "--background", "adapting")
    sbsdb("run", path, "--background", "frozen", "--freeze")
    assert read_output("adapting")[-1].mean() < 0.6 * read_output("adapting")[0].mean()
    assert (read_output("frozen") == read_output("frozen")[0]).all()


def test_a_terminal_gets_a_progress_bar(tmp_path):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    said = b""
    with subprocess.Popen([*SBSDB, "run", SAMPLES / "street.avi", "--out", tmp_path / "m"], stderr=theirs):
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while more := terminal.read(4096):
                said += more
    assert b"/190 [" in said
    assert b"190 frames of 256x256" in said


def test_compiling_is_announced_once_and_cached_when_the_package_cannot_be_written_to(tmp_path, clip):
    shutil.copytree(
        SAMPLES.parent / "sbsdb_cli", tmp_path / "sbsdb_cli", ignore=shutil.ignore_patterns("__pycache__")
    )
    for package in list(tmp_path.rglob("__init__.py")):
        package.with_name("__pycache__").touch()  # unlike permissions, this stops root too
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache"), "HOME": str(tmp_path / "cache")}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [*SBSDB, "run", clip, "--method", "paper", "--out", "m"]
    runs = [
        subprocess.run(
            command + more, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )
        for more in ([], ["--method", "eigen", "--overlay", "o.mp4"])
    ]
    assert [run.stderr.count("compiling") for run in runs] == [1, 0]


def test_help_needs_no_numpy():
    script = "import sys, sbsdb_cli.cli as c; c.exit_status(['run', '-h']); sys.exit('numpy' in sys.modules)"
    assert (
        "--window"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    )


@pytest.mark.parametrize(("arrival", "size"), [(0, (0.7, 0.7)), (0, (1.2, 0.95)), (2, (0.9, 0.9))])
@pytest.mark.parametrize("colour", [(200, 50, 40), (25, 25, 25), (235, 235, 235)])
def test_a_large_object_does_not_discard_the_reference(sbsdb, tmp_path, arrival, size, colour):
    iio.imwrite("plate.png", next(Scene([], 1, noise=0).frames()))
    scene = Scene([Thing(lambda time: (0.66, 0.5 if time >= arrival else 9), colour, size)], 4)
    assert sbsdb("run", scene.film(tmp_path), "--reference", "plate.png", "--out", "m").status == 0
    assert scene.f_measure(read_output("m") > 0) > 0.97


def test_the_summary_says_what_was_found_and_at_what_rate(sbsdb, tmp_path, clip):
    assert re.search("at 10 fps.*; 12 objects found", sbsdb("run", clip, "--out", "m").err)
    nothing = sbsdb("run", clip, "--background", "b", "--min-area", 999, "--fps", "30000/1001", "--json")
    assert re.search("at 29.97 fps.*; 0 objects found", nothing.err)
    assert {"objects": 0, "events": None, "fps": 30000 / 1001}.items() <= json.loads(nothing.out).items()
    assert "; 1 event" in sbsdb("preview", clip, "--out", "p.png").err
