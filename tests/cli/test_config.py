import json
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest

from tests.support import read_output, tree

CAMERA = """\
# Südtor
roi = ["0,0,60,64", [70, 0, 20, 64]]
exclude = [[0, 0], [9, 0], [0, 9]]
min_area = 20
absorb-after = "never"
start = 00:00:00.2
freeze = true
merge = 5

[run]
out = "m"
"""
FLAGS = (
    "--roi 0,0,60,64 --roi 70,0,20,64 --exclude 0,0,9,0,0,9 "
    "--min-area 20 --absorb-after never --start 0.2s --freeze"
)


def settings_in(folder):
    return json.loads(Path(folder, ".sbsdb.json").read_text())["settings"]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_config_file_stands_for_its_flags(sbsdb, clip, encoding, newline):
    Path("camera.toml").write_text(CAMERA, encoding, newline=newline)
    assert sbsdb("run", clip, "--config", "camera.toml").status == 0
    sbsdb("run", clip, "--out", "flags", *FLAGS.split())
    assert tree(Path("m")) == tree(Path("flags"))
    assert sbsdb("events", clip, "--config", "camera.toml").out == sbsdb("events", clip, *FLAGS.split()).out


def test_flags_win(sbsdb, clip):
    Path("camera.toml").write_text(CAMERA)
    sbsdb("run", clip, "--min-area", 1, "--config", "camera.toml", "--roi", "1,2,30,40", "--out", "other")
    settings = settings_in("other")
    assert (settings["min_area"], settings["roi"], settings["freeze"]) == (1, [[1, 2, 30, 40]], True)


def test_pictures_are_found_beside_the_file(sbsdb, clip):
    Path("site").mkdir()
    iio.imwrite("site/left.png", np.tile(np.arange(96) < 48, (64, 1)))
    Path("site/camera.toml").write_text(
        'roi = "left.png"\nmethod = "paper"\nblocks = [2, 1]\nno-stretch = true'
    )
    assert sbsdb("run", clip, "--config", "site/camera.toml", "--out", "m").status == 0
    assert not read_output("m")[:, :, 48:].any()
    assert (settings_in("m")["blocks"], settings_in("m")["stretch"]) == ([2, 1], False)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sensitivty = 2", "camera.toml: unknown key 'sensitivty'; did you mean 'sensitivity'?"),
        ("[run]\nmerge = 2", "unknown key 'merge' in [run]"),
        ("[evnts]\nmerge = 2", "did you mean 'events'"),
        ("window = 2.5", "whole number"),
        ("window = [2, 3]", "one value"),
        ("window = true", "not be true or false"),
        ('freeze = "no"', "be true or false"),
        ("min-area = 2\nmin_area = 3", "twice"),
        ("roi = 5", "not a rectangle"),
        ("jobs = 0", "--jobs"),
        ("rank = 2", "does not apply"),
        ("window = ", "camera.toml: Invalid value"),
    ],
)
def test_a_wrong_config_file_is_one_line(sbsdb, clip, text, words):
    Path("camera.toml").write_text(text)
    assert sbsdb("run", clip, "--out", "m", "--config", "camera.toml").failed_with(2, words)
