"""`release_0.1.0/` holds what that release wrote, with records of format 1, by the commands below."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support import read_output

COMMANDS = [
    "run clip.mkv --config camera.toml --out masks --objects objects.csv",
    "run clip.mkv --start 2 --out late.mkv",
    "events clip.mkv --config camera.toml --out events.csv",
]


@pytest.fixture(autouse=True)
def _stored(tmp_path):
    shutil.copytree(Path(__file__).with_name("release_0.1.0"), tmp_path, dirs_exist_ok=True)
    os.utime(tmp_path / "clip.mkv", (1, 1))


def resumed(sbsdb, command):
    return json.loads(sbsdb(*command.split(), "--resume", "--json").out)["status"]


@pytest.mark.parametrize("command", COMMANDS)
def test_an_old_result_is_known_as_ours_and_made_again_once(sbsdb, command):
    assert (resumed(sbsdb, command), resumed(sbsdb, command)) == ("done", "skipped")


def test_the_version_alone_makes_a_result_stale(sbsdb):
    resumed(sbsdb, COMMANDS[0])
    record = Path("masks/.sbsdb.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"version": "0.1.9"}))
    assert resumed(sbsdb, COMMANDS[0]) == "done"


def test_an_old_record_still_tells_its_files_and_its_first_frame(sbsdb):
    Path("masks/000001.png").unlink()
    assert json.loads(sbsdb("eval", "late.mkv", "masks", "--json").out)["frames"] == 3
    assert sbsdb("run", "clip.mkv", "--out", "masks", "--end", 2).status == 0
    assert len(read_output("masks")) == 2
