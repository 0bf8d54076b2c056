"""The docs' examples run, and what they say of the code holds."""

import ast
import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import imageio.v3 as iio
import imageio_ffmpeg
import numpy as np
import pandas as pd
import pytest

from tests.cameras import rtsp_camera, serving
from tests.crowds import Crowd, Disc, along
from tests.support import SAMPLES, moving_square, read_output, visits, wait_for, write_images, write_video

ROOT = SAMPLES.parent
LAYERS = [
    {"core"},
    {"filenames", "runtime"},
    {"compiled"},
    {"settings", "imaging"},
    {"methods"},
    {"analysis"},
    {"read", "write"},
    {"pipeline"},
    {"jobs", "api", "evaluation"},
    {"cli", "subtractor"},
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("MAKEFLAGS", raising=False)
    Path("sample_videos").symlink_to(SAMPLES)

    def run(script, program="sh"):
        finished = subprocess.run([program, "-c", script], capture_output=True, text=True)
        assert finished.returncode == 0, finished.stderr
        return finished.stdout

    return run


def test_the_reference_is_what_the_commands_say():
    assert (
        runpy.run_path(ROOT / "docs/make_reference.py")["reference"]()
        == (ROOT / "docs/commands.md").read_text()
    )


def test_the_commands_on_the_sample_run(shell):
    text = "".join((ROOT / "docs" / page).read_text() for page in ("answers.md", "tracks.md"))
    lines = re.findall(r"^    (sbsdb .*)", text, re.MULTILINE)
    assert '"f_measure": 0.9' in shell(" && ".join(lines))


def test_the_recipes_run(shell):
    for folder in ("cctv", "piv", "night", "card"):
        Path(folder).mkdir()
    write_video("cctv/monday.mp4", moving_square(30).repeat(3, axis=1).repeat(3, axis=2))
    cars = [
        Disc(along((0, x, start), (2, x, 1100 - start)), 30)
        for x, start in ((200, 300), (400, 800), (600, 200))
    ]
    Crowd(cars, 2, 15, shape=(720, 800)).film("road.mp4")
    Crowd([Disc(along((0, 160, 240), (3.2, 480, 240)), 16)], 3.25, shape=(480, 640)).film("mouse.mp4")
    for name, frames in {
        "night/cam_20270104_220000": visits(50, 20)[:26],
        "night/cam_20270104_220003": visits(50, 20)[26:],
        "card/fox": visits(40, 20),
        "card/wind": visits(40),
    }.items():
        write_video(f"{name}.mp4", frames)
    write_images(Path("card/bird"), moving_square()[::4])
    Path("bin").mkdir()
    Path("bin/ffmpeg").symlink_to(imageio_ffmpeg.get_ffmpeg_exe())
    for index, frame in enumerate(moving_square()):
        iio.imwrite(f"piv/{index // 2}{'AB'[index % 2]}.jpg", frame)
    for script in blocks("recipes.md", "sh"):
        shell(f"set -e; PATH=bin:$PATH\n{script}")
    (counts,) = (shell(script, sys.executable) for script in blocks("recipes.md", "python"))
    assert re.search(r"cctv/monday.mp4 +1 +2.9", counts)
    assert pd.read_csv("night.csv").end_clock.tolist() == ["2027-01-04T22:00:03.100"]
    assert [
        len(read_output(name)) for name in ("night.mp4", "archive.mp4", "report/input-1-event-001.mp4")
    ] == [32, 50, 32]
    assert sorted(path.name for path in Path("keep").iterdir()) == ["bird", "fox.mp4"]
    assert sorted(pd.read_csv("crossings.csv").direction) == ["down", "down", "up"]
    (mouse,) = pd.read_csv("mouse.csv").itertuples()
    assert (mouse.distance, mouse.centre_entries, mouse.centre_seconds) == pytest.approx((40, 1, 2), rel=0.03)
    labels = json.loads(Path("labels.json").read_text())
    assert [image["file_name"] for image in labels["images"]] == sorted(
        path.name for path in Path("images").iterdir()
    )
    assert set(np.loadtxt("labels.txt", delimiter=",")[:, 1]) == {1, 2, 3}
    assert np.median(iio.imread("clean-B/5B.png")) < 5


def test_the_service_outlives_its_camera_and_a_restart(shell, tmp_path):
    (unit,) = blocks("recipes.md", "ini")
    command, stopped = (re.search(f"{key}=(.*)", unit)[1] for key in ("ExecStart", "SuccessExitStatus"))
    with serving(rtsp_camera(tmp_path, visits(60, 20), 10)) as (port, _):
        Path("gate.url").write_text(f"rtsp://127.0.0.1:{port}/\n")
        for count in 2, 5:
            with subprocess.Popen(command.split(), stderr=subprocess.DEVNULL) as service:
                wait_for(lambda count=count: len(list(Path("clips").glob("*.mp4"))) >= count)
                service.terminate()
            assert service.returncode == int(stopped)
    events = pd.read_csv("gate.csv")
    assert len(events) == len(list(Path("clips").glob("*.mp4"))) >= 5
    assert (events.start_frame.diff()[1:] > 12).all()


def test_the_example_of_a_kernel_runs(shell):
    Path("example.py").write_text(*blocks("kernels.md", "python"))
    assert shell(f"{sys.executable} example.py") == "True\n"


def test_the_makefile_does_only_what_is_due(shell):
    Path("Makefile").write_text(*blocks("batch.md", "make"))
    Path("camera.toml").write_text(*blocks("batch.md", "toml"))
    iio.imwrite("tree.png", np.eye(128, 96, dtype=bool))
    Path("cams/gate").mkdir(parents=True)
    for name in "ab":
        write_video(f"cams/gate/{name}.mp4", moving_square(height=128))

    def made():
        return re.findall(r"--out (\S+)", shell("make -j2"))

    assert sorted(made()) == ["events/gate/a.csv", "events/gate/b.csv", "masks/gate/a/", "masks/gate/b/"]
    assert made() == []
    Path("cams/gate/b.mp4").touch()
    assert sorted(made()) == ["events/gate/b.csv", "masks/gate/b/"]
    assert made() == []


def test_each_part_imports_only_from_those_below_it():
    level = {part: index for index, parts in enumerate(LAYERS) for part in parts}
    for file in (ROOT / "sbsdb_cli").rglob("*.py"):
        own = file.relative_to(ROOT).parts[1].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text())) if own in level else ():
            if isinstance(node, ast.ImportFrom) and node.module.startswith("sbsdb_cli"):
                part = [*node.module.split("."), node.names[0].name][1]
                assert part == own or level[part] < level[own], f"{file} imports {part}"


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], (
                page.name,
                anchor,
            )
