import os
from pathlib import Path

import pytest
import tifffile

from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.filenames.names import Input, shown
from sbsdb_cli.jobs import batch
from sbsdb_cli.jobs.inputs import inputs_of, listed_in
from sbsdb_cli.jobs.job import Job
from sbsdb_cli.jobs.planning import Plan
from tests.support import moving_square, write_images


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def planned(names, template, kind="mask"):
    return [job.outputs[kind] for job in Plan(Job("run", Input(""), {kind: template}), inputs_of(names))]


def test_placeholders_take_each_inputs_name_and_folder():
    write_images(Path("lab/run.2"), moving_square(2))
    names = ["cams/gate/{parent}.mp4", "cams/yard/a.b.MP4", "lab/run.2/", "c.mp4.avi"]
    expected = ["m/gate/{parent}", "m/yard/a.b", "m/lab/run.2", f"m/{Path.cwd().name}/c.mp4/"]
    assert planned(names, "m/{parent}/{stem}") == expected
    assert planned(["lab/run.2/*.png"], "{stem}.mkv") == ["run.2.mkv"]
    assert planned(["rtsp://me:secret@cam.local:554/a"], "{stem}/") == ["cam.local_554/"]


@pytest.mark.parametrize(
    ("names", "template", "words"),
    [
        (["a/x.mp4", "b/x.mp4"], "m/{stem}/", "a/x.mp4 and b/x.mp4 would both write m/x/"),
        (["x.mp4", "x.avi"], "m/{stem}.mkv", "both write"),
        (["x.mp4", "y.mp4"], "m/", "both write"),
        (["x.mp4", "./x.mp4"], "m/{parent}/{stem}", "both write"),
        (["x.avi", "y.avi", "m/y.mkv"], "m/{stem}.mkv", "is an input"),
        (["x.mp4", "/"], "m/{stem}/", "no name"),
        (["x.mp4"], "m/{name}/", "{name} is neither"),
        (["x.mp4", "y.mp4"], "-", "several inputs"),
        (["x.mp4", "-"], "m/{stem}", "must be the only one"),
        (["x.mp4", "y.png"], "m/{stem}", "not both"),
    ],
)
def test_jobs_that_would_collide_are_refused(names, template, words):
    with pytest.raises(SettingsError, match=words.replace("{", r"\{")):
        planned(names, template)


def test_a_collision_through_a_link_or_by_nesting_is_seen():
    Path("m/a").mkdir(parents=True)
    Path("m/b").symlink_to("a")
    with pytest.raises(SettingsError, match="both write"):
        planned(["a/x.mp4", "b/x.mp4"], "m/{parent}/{stem}/")
    with pytest.raises(SettingsError, match="inside the output of x/a"):
        Plan(
            Job("run", Input(""), {"mask": "o/{stem}/", "objects": "o/{parent}/{stem}.csv"}),
            inputs_of(["x/a.mp4", "a/b.mp4"]),
        )


def test_pictures_of_a_folder_are_one_sequence_and_each_stack_is_a_job():
    singles = sorted(map(str, write_images(Path("one"), moving_square(11), ".tif").iterdir()))
    others = sorted(map(str, write_images(Path("two"), moving_square(3), "_a.png").iterdir()))
    for name in ("s1.tif", "s2.tif"):
        tifffile.imwrite(name, moving_square())
    assert inputs_of(singles + others) == [
        Input("one/in*.tif", tuple(singles)),
        Input("two/in*_a.png", tuple(others)),
    ]
    assert inputs_of(["s1.tif", "s2.tif"]) == inputs_of(["s*.tif"]) == [Input("s1.tif"), Input("s2.tif")]
    assert inputs_of(["one/*.tif"]) == [Input("one/*.tif")]
    with pytest.raises(SettingsError, match="not both"):
        inputs_of([*singles, "s1.tif"])


@pytest.mark.parametrize(
    "content",
    [
        b"a.mp4\n#b \xc3\xa9.mp4",
        b"\xef\xbb\xbfa.mp4\r\n\r\n#b \xc3\xa9.mp4 \r\n",
        b" a.mp4\r#b \xc3\xa9.mp4\r",
    ],
)
def test_a_list_is_read_as_editors_save_it(content):
    Path("list").write_bytes(content)
    assert listed_in("list") == ["a.mp4", "#b é.mp4"]


def test_a_list_may_name_files_in_the_systems_own_bytes():
    Path("list").write_bytes(b"caf\xe9.mp4\n")
    assert os.fsencode(listed_in("list")[0]) == b"caf\xe9.mp4"


@pytest.mark.parametrize(
    ("asked", "jobs", "shares"), [(None, 100, (8, 1)), (3, 100, (3, 2)), (64, 100, (8, 1)), (None, 2, (2, 4))]
)
def test_workers_and_their_threads_fit_the_cores(monkeypatch, asked, jobs, shares):
    monkeypatch.setattr(batch, "usable_cores", lambda: 8)
    monkeypatch.setattr(batch, "memory_at_hand", lambda: 64 * 10**9)
    assert batch.share_cores(asked, jobs) == shares


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:hunter2@cam/live",
        "rtsp://admin:a@hunter2/#?@cam/live",
        "http://cam/live?user=admin&pwd=hunter2",
        "http://cam/live?pwd=a@hunter2",
        "rtsp://cam/user=admin_password=hunter2_channel=1",
        "https://hunter2@cam/live",
    ],
)
def test_a_password_is_never_shown(url):
    assert "hunter2" not in shown(url)
    assert "admin" not in shown(url)
