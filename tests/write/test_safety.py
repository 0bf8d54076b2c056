"""No output is ever silently wrong, partial or lost."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from sbsdb_cli.methods.diffusion.resting import Rest
from sbsdb_cli.read.timeline import Timeline
from sbsdb_cli.write.png import PngFolderWriter
from tests.support import SBSDB, cut, moving_square, read_output, tree, write_images, write_video

folder_and_file = pytest.mark.parametrize("name", ["masks", "masks.mkv"])


def visible(files):
    return {name: content for name, content in files.items() if "sbsdb-work" not in name}


def test_the_user_s_own_file_is_refused_even_where_a_result_once_was(sbsdb, tmp_path, clip):
    sbsdb("run", clip, "--out", "a.mkv")
    Path("a.mkv").write_text("mine")
    assert sbsdb("run", clip, "--out", "a.mkv").failed_with(1, "a.mkv", "--overwrite")
    assert Path("a.mkv").read_text() == "mine"


@pytest.mark.parametrize("name", ["masks", "."])
def test_other_files_in_a_folder_are_never_deleted(sbsdb, tmp_path, clip, name):
    (tmp_path / name / "sub").mkdir(parents=True)
    mine = [tmp_path / name / file for file in ("notes.txt", "sub/deep.txt", "holiday.png", "000099.png")]
    for file in mine:
        file.write_text("mine")
    assert sbsdb("run", clip, "--out", name).failed_with(1, "--overwrite")
    assert sbsdb("run", clip, "--out", name, "--overwrite").status == 0
    assert sbsdb("run", clip, "--out", name).failed_with(1, "000099.png")
    assert sbsdb("run", clip, "--out", name, "--end", 3, "--overwrite").status == 0
    assert all(file.read_text() == "mine" for file in mine)
    assert len(list((tmp_path / name).glob("0*.png"))) == 3 + 1
    mine[-1].unlink()
    assert sbsdb("run", clip, "--out", name).status == 0
    assert all(file.read_text() == "mine" for file in mine[:-1])


def test_an_input_is_never_overwritten(sbsdb, tmp_path, clip):
    write_images(tmp_path / "frames", moving_square())
    Path("link.mkv").symlink_to(clip)
    os.link(clip, "twin.mkv")
    before = tree(tmp_path)
    for source, out in [
        (clip, clip),
        (clip, "link.mkv"),
        (clip, "twin.mkv"),
        ("frames", "frames/"),
        ("frames/*.png", "frames"),
    ]:
        assert sbsdb("run", source, "--out", out, "--overwrite").failed_with(1, "an input")
    assert sbsdb("run", "frames", "--reference", clip, "--out", clip, "--overwrite").failed_with(
        1, "an input"
    )
    assert sbsdb("background", "frames", "--out", "frames/in1.png", "--overwrite").failed_with(1, "an input")
    assert tree(tmp_path) == before


@pytest.mark.parametrize(
    ("one", "other"), [("a.mkv", "./a.mkv"), ("a", "a/"), ("a", "a/b"), ("a/b.mkv", "a")]
)
def test_outputs_may_not_share_a_path_or_nest(sbsdb, clip, one, other):
    assert sbsdb("run", clip, "--out", one, "--background", other, "--overwrite").failed_with(2, "output")


def test_an_empty_folder_siblings_and_links_are_fine(sbsdb, clip):
    Path("empty").mkdir()
    Path("link").symlink_to("empty")
    assert (
        sbsdb("run", clip, "--out", "link", "--background", "run1/b/", "--difference", "run1/d.mkv").status
        == 0
    )
    assert [len(read_output(name)) for name in ("empty", "run1/b", "run1/d.mkv")] == [12] * 3
    assert Path("link").is_symlink()


def test_a_project_folder_can_be_moved_and_run_again(sbsdb, tmp_path, clip):
    Path("old").mkdir()
    sbsdb("run", shutil.copy(clip, "old"), "--out", "old/masks", "--difference", "old/d.mkv")
    shutil.copytree("old", "new", copy_function=shutil.copy)
    assert sbsdb("run", f"new/{clip}", "--out", "new/masks", "--difference", "new/d.mkv").status == 0


@pytest.mark.parametrize(
    ("name", "partial"), [("masks/", "masks.partial/"), ("masks.mkv", "masks.partial.mkv")]
)
def test_a_damaged_input_is_kept_as_partial_until_a_run_succeeds(sbsdb, tmp_path, name, partial):
    path = write_video(tmp_path / "in.avi", moving_square(40), "ffv1", "gray")
    sbsdb("run", path, "--out", name)
    cut(path, 0.5)
    for _ in range(2):
        outcome = sbsdb("run", path, "--out", name)
        kept = len(read_output(partial))
        assert outcome.failed_with(1, f"read {kept} of 40 frames", partial, "--allow-damaged")
        assert len(read_output(name)) == 40
    accepted = sbsdb("run", path, "--out", name, "--allow-damaged")
    assert (accepted.status, "warning" in accepted.err, len(read_output(name))) == (0, True, kept)
    assert not [file for file in tree(tmp_path) if "partial" in file or "work" in file]


def test_a_damaged_input_or_reference_gives_no_plate_or_masks(sbsdb, tmp_path, clip):
    cut(write_video(tmp_path / "in.avi", moving_square(40), "ffv1", "gray"), 0.5)
    assert sbsdb("background", "in.avi", "--out", "plate.png").failed_with(1, "damaged", "plate.partial.png")
    assert sbsdb("run", clip, "--reference", "in.avi", "--out", "masks").failed_with(1, "in.avi", "damaged")
    assert not Path("plate.png").exists()
    assert not Path("masks").exists()


@pytest.mark.parametrize(
    ("owner", "step"), [(Timeline, "frame"), (Rest, "_step"), (PngFolderWriter, "write")]
)
def test_a_failure_in_any_stage_ends_the_run_promptly_and_loses_nothing(
    sbsdb, tmp_path, monkeypatch, owner, step
):
    write_video(tmp_path / "long.mkv", moving_square(400), "ffv1", "gray")
    sbsdb("run", "long.mkv", "--out", "masks", "--end", 4)
    before, calls, original = tree(tmp_path), itertools.count(), getattr(owner, step)

    def failing(*arguments):
        if next(calls) >= 60:
            raise MemoryError
        return original(*arguments)

    monkeypatch.setattr(owner, step, failing)
    assert sbsdb("run", "long.mkv", "--out", "masks", "--background", "new/b.mkv").failed_with(
        1, "out of memory"
    )
    assert next(calls) < 100
    assert tree(tmp_path) == before


@pytest.mark.parametrize("name", ["b", "b.mkv", "b.mp4", "b.tif"])
def test_a_full_disk_is_one_line_and_the_earlier_result_survives(sbsdb, tmp_path, clip, name):
    sbsdb("run", clip, "--background", name)
    before = tree(tmp_path)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))  # noqa: E731
    run = subprocess.run(
        [*SBSDB, "run", clip, "--background", name], capture_output=True, text=True, preexec_fn=limit
    )
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert f"{name}: " in run.stderr
    assert tree(tmp_path) == before


@folder_and_file
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_leaves_the_earlier_result_and_no_pile_of_leftovers(sbsdb, tmp_path, name, stop):
    write_video(tmp_path / "long.mp4", np.tile(moving_square(38), (150, 1, 1)))
    sbsdb("run", "long.mp4", "--out", name, "--end", 4)
    before = tree(tmp_path)
    with subprocess.Popen(
        [*SBSDB, "run", "long.mp4", "--out", name], stderr=subprocess.PIPE, text=True
    ) as run:
        while run.poll() is None and not any(path.is_file() for path in tmp_path.glob(".*-work/**/*")):
            time.sleep(0.01)
        run.send_signal(stop)
        assert "Traceback" not in run.stderr.read()
    assert run.returncode in (-stop, 128 + stop)
    assert (visible(tree(tmp_path)) if stop == signal.SIGKILL else tree(tmp_path)) == before
    assert sbsdb("run", "long.mp4", "--out", name, "--end", 4).status == 0
    assert tree(tmp_path).keys() == before.keys()


class Killed(BaseException):
    pass


@folder_and_file
def test_dying_at_any_rename_leaves_a_whole_result_or_none_and_a_rerun_mends_it(
    sbsdb, tmp_path, clip, monkeypatch, name
):
    sbsdb("run", clip, "--out", name)
    notes = Path(name if name == "masks" else ".", "notes.txt")
    notes.write_text("mine")
    for survived in itertools.count():
        calls = itertools.count()

        def dying(original, calls=calls, survived=survived):
            def rename(*arguments):
                if next(calls) >= survived:
                    raise Killed
                return original(*arguments)

            return rename

        with monkeypatch.context() as patch:
            patch.setattr(os, "rename", dying(os.rename))
            patch.setattr(os, "replace", dying(os.replace))
            try:
                sbsdb("run", clip, "--out", name, "--end", 5)
                break
            except Killed:
                assert not Path(name).exists() or len(read_output(name)) in (5, 12)
        assert sbsdb("run", clip, "--out", name).status == 0
        assert (len(read_output(name)), notes.read_text()) == (12, "mine")
        assert visible(tree(tmp_path)) == tree(tmp_path)
    assert survived >= 2
