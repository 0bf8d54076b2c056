import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support import SBSDB, cut, moving_square, read_output, tree, wait_for, write_images, write_video

OUT = ("--out", "m/{parent}/{stem}/")


@pytest.fixture
def cams(tmp_path):
    names = ["cams/gate/a.mkv", "cams/gate/b.mkv", "cams/yard/a.mkv"]
    for count, name in enumerate(names, 10):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write_video(tmp_path / name, moving_square(count), "ffv1", "gray")
    return names


@pytest.fixture
def slow(tmp_path):
    """Long enough to be caught at work."""
    return write_video(tmp_path / "slow.mp4", np.tile(moving_square(38), (80, 1, 1))).name


def statuses(outcome):
    return [json.loads(line)["status"] for line in outcome.out.splitlines()]


def workers_of(process):
    children = Path(f"/proc/{process.pid}/task").glob("*/children")
    found = [int(child) for listing in children for child in listing.read_text().split()]
    return [pid for pid in found if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def test_a_bad_file_is_named_and_the_rest_are_as_if_run_alone(sbsdb, cams):
    Path("cams/gate/bad.mkv").write_text("no video")
    outcome = sbsdb("run", cams[0], "cams/gate/bad.mkv", *cams[1:], *OUT, "--jobs", 2, "--json", "--quiet")
    assert (outcome.status, statuses(outcome)) == (1, ["done", "failed", "done", "done"])
    assert outcome.err.startswith("sbsdb: error: cams/gate/bad.mkv")
    assert outcome.err.count("\n") == 1
    first = json.loads(outcome.out.splitlines()[0])
    assert (first["input"], first["frames"], first["outputs"]) == (cams[0], 10, ["m/gate/a/"])
    together = tree(Path("m"))
    shutil.rmtree("m")
    assert [sbsdb("run", name, *OUT, "--quiet") for name in cams] == [(0, "", "")] * 3
    assert tree(Path("m")) == together


def test_events_and_plates_of_many_inputs(sbsdb, cams):
    Path("list.txt").write_text("\n".join(cams[1:]))
    outcome = sbsdb("events", cams[0], "--inputs-from", "list.txt", "--clips", "c/{parent}")
    assert [row.split(",")[:3] for row in outcome.out.splitlines()[1:]] == [
        [name, "1", str(last)] for last, name in enumerate(cams, 10)
    ]
    assert outcome.err.endswith("3 inputs: 3 done\n")
    assert len(list(Path("c").glob("*/[ab]-event-001.mp4"))) == 3
    assert sbsdb("events", *cams, "--clips", "c").failed_with(2, "both write")
    assert sbsdb("background", "cams/*/*.mkv", "--out", "p/{parent}-{stem}.png").status == 0
    assert len(list(Path("p").glob("[!.]*.png"))) == 3


def test_pictures_as_a_shell_expands_them_are_one_sequence(sbsdb, tmp_path):
    files = sorted(map(str, write_images(Path("lab"), moving_square()).iterdir()))
    assert sbsdb("run", *files, "--out", "{stem}-masks").status == 0
    np.testing.assert_array_equal(read_output("lab-masks") > 0, moving_square() == 230)


def test_resume_redoes_whatever_has_changed(sbsdb, clip):
    sbsdb("background", clip, "--out", "plate.png")

    def resumed(*more):
        arguments = ("--out", "m", "--objects", "o.csv", "--reference", "plate.png", "--resume", "--json")
        return statuses(sbsdb("run", clip, *arguments, *more))[0]

    assert (resumed(), resumed()) == ("done", "skipped")
    for change in (
        lambda: os.utime(clip, (1, 1)),
        lambda: os.utime("plate.png", (1, 1)),
        Path("m/000003.png").unlink,
        Path("o.csv").unlink,
    ):
        change()
        assert (resumed(), resumed()) == ("done", "skipped")
    for more in (
        ["--min-area", 5],
        ["--roi", "0,0,50,50"],
        ["--end", "0.5s"],
        ["--absorb-after", "never"],
        ["--difference", "d"],
    ):
        assert (resumed(*more), resumed(*more)) == ("done", "skipped")


def test_resume_knows_of_clips_and_of_damage(sbsdb, tmp_path, clip):
    def resumed(*arguments):
        return statuses(sbsdb("events", *arguments, "--out", "{stem}.csv", "--resume", "--json"))[0]

    assert [resumed(clip), resumed(clip, "--clips", "c"), resumed(clip, "--clips", "c")] == [
        "done",
        "done",
        "skipped",
    ]
    Path("c/clip-event-001.mp4").unlink()
    assert resumed(clip, "--clips", "c") == "done"
    cut(write_video(tmp_path / "cut.avi", moving_square(40), "ffv1", "gray"), 0.5)
    assert [resumed("cut.avi", "--allow-damaged") for _ in range(2)] == ["done", "skipped"]
    assert resumed("cut.avi") == "failed"
    assert sbsdb("events", clip, "--resume").failed_with(2, "needs an --out")


def test_a_worker_that_dies_costs_only_its_own_job(sbsdb, cams, slow):
    command = [*SBSDB, "run", slow, *cams, "--out", "m/{parent}-{stem}", "--jobs", "1", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: any(Path("m").glob(".*/*/output/000002.png")))
        os.kill(workers_of(process)[0], signal.SIGKILL)
        out, err = process.communicate()
    assert process.returncode == 1
    assert [json.loads(line)["status"] for line in out.splitlines()] == ["failed", "done", "done", "done"]
    assert "error: slow.mp4: its worker process died" in err
    assert statuses(sbsdb(*command[len(SBSDB) :], "--resume")) == ["done", "skipped", "skipped", "skipped"]
    assert not list(Path("m").glob(".*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_batch_leaves_no_worker_and_no_half_result(sbsdb, slow, number):
    shutil.copy(slow, "other.mp4")
    command = [*SBSDB, "run", slow, "other.mp4", "--out", "m/{stem}", "--jobs", "1", "--quiet"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: any(Path("m").glob(".*/*/output/000002.png")))
        process.send_signal(number)
        err = process.communicate()[1]  # ends only when the workers have closed the pipe too
    assert not Path("m").exists()
    assert number == signal.SIGKILL or (process.returncode, err) == (128 + number, "")


def test_a_folders_pictures_are_one_input_however_they_are_named(sbsdb):
    files = sorted(map(str, write_images(Path("lab"), moving_square()).iterdir()))
    assert sbsdb("background", "lab", "--out", "lab/plate.png").status == 0
    for status, inputs in (("done", files), ("skipped", ["lab/"]), ("skipped", ["lab/*.png"])):
        assert statuses(sbsdb("run", *inputs, "--out", "m", "--resume", "--json")) == [status]
    assert len(read_output("m")) == 12
    assert sbsdb("run", *files[:5], "--out", "m").failed_with(1, "holds the mask of lab")


def test_a_signal_that_python_drops_still_ends_the_process():
    script = """
import os, signal, time
from sbsdb_cli.runtime.process import exit_on_signals
class Dying:
    def __del__(self):
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(60)
exit_on_signals()
Dying()
time.sleep(60)
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (finished.returncode, finished.stderr) == (143, b"")


def test_a_folder_of_videos_is_those_videos(sbsdb, tmp_path, cams):
    Path("cams/gate/notes.txt").touch()
    write_images(tmp_path / "cams/gate", moving_square(2), ".jpg")  # their thumbnails
    for _ in range(2):  # the second time, beside its own clips
        outcome = sbsdb("events", "cams/gate", "cams/yard/", "--clips", "cams/{parent}")
        assert [row.split(",")[0] for row in outcome.out.splitlines()[1:]] == cams
    write_images(tmp_path / "cams/gate", moving_square(), ".jpg")
    assert "read as pictures; name its 2 videos" in sbsdb("run", "cams/gate", "--out", "m").err
