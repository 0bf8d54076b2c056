import csv
import io
import json
import shutil
from pathlib import Path

import av
import numpy as np
import pytest

from sbsdb_cli.write.tables import as_text
from tests.support import ffmpeg, moving_square, read_output, tree, visits, write_images, write_video

HEADER = "file,start_frame,end_frame,start_time,end_time,peak_area\n"


def two_events():
    """Ten seconds at 10 fps, with motion in frames 21 to 32 and 71 to 82."""
    return visits(100, 20, 70)


@pytest.fixture
def yard(tmp_path):
    """With one keyframe, and a tone from 2 s to 3 s."""
    silent = write_video(tmp_path / "silent.mkv", two_events(), options={"crf": "10"})
    tone = "aevalsrc='between(t,2,3)*sin(3000*t)':d=10"
    ffmpeg(
        "-i", silent, "-f", "lavfi", "-i", tone, "-c:v", "copy", "-c:a", "pcm_s16le", tmp_path / "yard.mkv"
    )
    return "yard.mkv"


def test_events_are_csv_or_json_on_standard_output_or_in_a_file(sbsdb, yard):
    table = sbsdb("events", yard).out
    assert table == HEADER + "yard.mkv,21,32,2.0,3.1,256\nyard.mkv,71,82,7.0,8.1,256\n"
    listed = json.loads(sbsdb("events", yard, "--json").out)
    assert [{key: str(value) for key, value in row.items()} for row in listed] == list(
        csv.DictReader(io.StringIO(table))
    )
    assert sbsdb("events", yard, "--out", "e.csv").out == sbsdb("events", yard, "--out", "e.json").out == ""
    assert (Path("e.csv").read_text(), json.loads(Path("e.json").read_text())) == (table, listed)
    assert sbsdb("events", yard, "--merge", 4).out == HEADER + "yard.mkv,21,82,2.0,8.1,256\n"


def test_no_event_is_an_empty_table_and_a_failure_is_none(sbsdb, yard):
    assert sbsdb("events", yard, "--min-duration", 2, "--clips", "c").out == HEADER
    assert json.loads(sbsdb("events", yard, "--end", 15, "--json").out) == []
    assert sbsdb("events", "missing.mp4").failed_with(1, "missing.mp4")


@pytest.mark.parametrize("container", ["mkv", "mov", "avi", "ts"])
def test_a_clip_holds_its_event_its_padding_and_its_sound(sbsdb, yard, container):
    sound = ("-c:a", "aac") if container == "ts" else ("-c:a", "copy")
    picture = ("-c:v", "ffv1") if container == "avi" else ("-c:v", "copy")
    ffmpeg("-i", yard, *picture, *sound, f"in.{container}")
    assert sbsdb("events", f"./in.{container}", "--clips", "c", "--pad", 0.5).status == 0
    assert sorted(file.name for file in Path("c").glob("[!.]*")) == ["in-event-001.mp4", "in-event-002.mp4"]
    for name, span in (("001", slice(15, 37)), ("002", slice(65, 87))):
        np.testing.assert_array_equal(
            read_output(f"c/in-event-{name}.mp4")[..., 1] > 170, two_events()[span] > 170
        )
    with av.open("c/in-event-001.mp4") as clip:
        loud = [frame.time for frame in clip.decode(audio=0) if np.abs(frame.to_ndarray()).max() > 0.3]
    np.testing.assert_allclose((loud[0], loud[-1]), (0.5, 1.5), atol=0.06)


def test_clips_of_images_may_overlap_and_stop_at_the_ends(sbsdb, tmp_path):
    write_images(tmp_path / "lab", two_events())
    sbsdb("events", "lab", "--fps", 10, "--clips", "c", "--pad", 3)
    assert [len(read_output(f"c/lab-event-00{number}.mp4")) for number in (1, 2)] == [62, 60]


def test_a_rerun_leaves_no_stale_clip_and_never_takes_the_users_file(sbsdb, tmp_path, yard):
    sbsdb("events", yard, "--clips", "c")
    Path("c/notes.txt").write_text("mine")
    sbsdb("events", yard, "--clips", "c", "--merge", 9)
    assert sorted(tree(Path("c"))) == [".yard-event-001.mp4.sbsdb.json", "notes.txt", "yard-event-001.mp4"]
    Path("c/yard-event-002.mp4").write_text("mine too")
    before = tree(tmp_path)
    assert sbsdb("events", yard, "--clips", "c").failed_with(1, "yard-event-002.mp4", "--overwrite")
    assert tree(tmp_path) == before


@pytest.mark.parametrize("name", ["=1+1.mkv", "-v.mkv", "@x.mkv", "+x.mkv", 'a,"b";=c.mkv', "a:b %d é.mkv"])
def test_a_files_name_stays_text_and_still_names_it(sbsdb, yard, name):
    shutil.copy(yard, name)
    outcome = sbsdb("events", "--clips", "c", "--", name)
    for delimiter in ",;":
        cell = list(csv.reader(io.StringIO(outcome.out), delimiter=delimiter))[1][0]
        assert cell[0] not in "=+-@"
    assert Path(next(csv.DictReader(io.StringIO(outcome.out)))["file"]).samefile(name)
    assert Path("c", name.replace(".mkv", "-event-002.mp4")).exists()


def test_a_folder_named_like_a_number_or_a_date_stays_text():
    names = ["007", "2024-01-05", "1e5", "2024/01/05", "TRUE", "frames", "2024-01-05.mp4", "/data/007"]
    assert [as_text(name) for name in names] == [f"./{name}" for name in names[:5]] + names[5:]


def test_sound_that_cannot_be_converted_costs_no_clip(sbsdb, yard):
    Path("odd.mkv").write_bytes(Path(yard).read_bytes().replace(b"A_PCM/INT/LIT", b"A_UNHEARD/OF/"))
    outcome = sbsdb("events", "odd.mkv", "--clips", "c")
    assert (outcome.status, outcome.err.count("has no sound")) == (0, 2)
    assert len(read_output("c/odd-event-002.mp4")) == 32


def test_overwriting_another_inputs_clips_leaves_none_of_them(sbsdb, yard):
    sbsdb("events", yard, "--clips", "c")
    shutil.copy(yard, "yard.bak")
    assert sbsdb("events", "yard.bak", "--clips", "c", "--end", 50, "--overwrite").status == 0
    assert not Path("c/yard-event-002.mp4").exists()


def test_a_burst_of_three_photos_is_an_event_and_its_rows_name_the_pictures(sbsdb, tmp_path, clip):
    write_images(tmp_path / "burst", moving_square()[::4], prefix="=100%,")
    header, row = csv.reader(io.StringIO(sbsdb("events", "burst").out))
    assert header == [*HEADER.strip().split(","), "start_picture", "end_picture"]
    assert (row[1:3], row[6:]) == (["1", "3"], ["./=100%,1.png", "./=100%,3.png"])
    assert json.loads(sbsdb("events", "burst", "--json").out)[0]["end_picture"] == "=100%,3.png"
    objects = csv.DictReader(io.StringIO(sbsdb("run", "burst", "--objects", "-").out))
    assert [row["picture"] for row in objects] == [f"./=100%,{number}.png" for number in (1, 2, 3)]
    mixed = csv.DictReader(io.StringIO(sbsdb("events", clip, "burst").out))
    assert [row["end_picture"] for row in mixed] == ["", "./=100%,3.png"]
    for stated in (["--fps", 25], ["--min-duration", 0.2]):
        assert sbsdb("events", "burst", *stated).out.count("\n") == 1
