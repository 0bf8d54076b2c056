"""One recording in parts, and times of day."""

import io
import json
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.support import cut, ffmpeg, moving_square, read_output, tree, visits, write_video

FRAMES = visits(150, 20, 70, 120)
CUTS = (0, 25, 26, 76, 100, 150)  # two of them within an event
NAMES = [f"cam/part{number}.mkv" for number in (1, 2, 9, 10, 11)]
PATTERN = "cam_%Y%m%d_%H%M%S"


def lossless(name, frames):
    Path(name).parent.mkdir(exist_ok=True)
    return write_video(name, frames, "ffv1", "gray")


def table(outcome):
    assert outcome.status == 0, outcome
    return pd.read_csv(io.StringIO(outcome.out))


@pytest.fixture
def parts(sbsdb):
    lossless("whole.mkv", FRAMES)
    return [
        lossless(name, FRAMES[start:stop]) for name, (start, stop) in zip(NAMES, pairwise(CUTS), strict=True)
    ]


@pytest.mark.parametrize(
    "command",
    [
        "events",
        "run --objects -",
        "track --out -",
        "track --zone z=0,0,40,60",
        "events --start 73 --end 13s",
        "run --objects - --start 7.55s --end 128",
        "run --objects - --method eigen",
        "events --fps 7",
    ],
)
def test_parts_give_the_rows_of_the_whole(sbsdb, parts, command):
    whole = table(sbsdb(*command.split(), "whole.mkv")).drop(columns="file", errors="ignore")
    assert len(whole) > 1
    pd.testing.assert_frame_equal(
        table(sbsdb(*command.split(), *sorted(parts), "--join"))[whole.columns], whole
    )


def test_a_video_that_is_cut_at_its_keyframes_gives_the_same_masks(sbsdb, monkeypatch):
    monkeypatch.setattr("sbsdb_cli.read.source.OPENING_BUDGET", 1)  # so that samples are drawn to keyframes
    monkeypatch.setattr("sbsdb_cli.read.video.KEPT_BYTES", 1)
    noisy = (FRAMES + np.random.default_rng(0).normal(0, 4, FRAMES.shape)).astype(np.uint8)
    write_video("whole.mp4", noisy, rate=30, options={"g": "25", "sc_threshold": "0"})
    ffmpeg(
        "-i",
        "whole.mp4",
        "-c",
        "copy",
        "-f",
        "segment",
        "-segment_time",
        0.8,
        "-reset_timestamps",
        1,
        "p%d.mp4",
    )
    sbsdb("run", "whole.mp4", "--out", "a.mkv", "--background", "a.tif")
    assert (
        "joined from 6 parts"
        in sbsdb("run", "p?.mp4", "--join", "--out", "b.mkv", "--background", "b.tif").err
    )
    assert read_output("a.mkv").any()
    for suffix in "mkv", "tif":
        np.testing.assert_array_equal(read_output(f"a.{suffix}"), read_output(f"b.{suffix}"))


def test_parts_of_a_video_whose_rate_falls_give_the_tracks_of_the_whole(sbsdb):
    noisy = (FRAMES + np.random.default_rng(0).normal(0, 4, FRAMES.shape)).astype(np.uint8)
    times = np.cumsum([0, *[40] * 75, *[200] * 74]).tolist()
    write_video("whole.mp4", noisy, options={"g": "50", "sc_threshold": "0", "bf": "0"}, times=times)
    ffmpeg("-i", "whole.mp4", "-c", "copy", "-f", "segment", "-segment_time", 1, "p%d.mp4")
    for name, *inputs in ("a", "whole.mp4"), ("b", "p?.mp4", "--join"):
        assert sbsdb("track", *inputs, "--priming", 5, "--out", f"{name}.txt").status == 0
        assert sbsdb("run", *inputs, "--priming", 5, "--difference", f"{name}.mkv").status == 0
    assert Path("a.txt").read_text() == Path("b.txt").read_text() != ""
    np.testing.assert_array_equal(read_output("a.mkv"), read_output("b.mkv"))


def test_rows_name_the_file_and_the_time_within_it(sbsdb, parts):
    first = table(sbsdb("events", "cam", "--join", "--clock", "2027-01-04T23:59:57+01:00")).iloc[0]
    assert first.iloc[6:].to_dict() == {
        "start_file": NAMES[0],
        "start_file_time": 2.0,
        "start_clock": "2027-01-04T23:59:59.000+01:00",
        "end_file": NAMES[2],
        "end_file_time": 0.5,
        "end_clock": "2027-01-05T00:00:00.100+01:00",
    }
    objects = table(sbsdb("run", "cam", "--join", "--objects", "-")).set_index("frame")
    assert objects.loc[[25, 26, 27], ["file", "file_time"]].values.tolist() == [
        [NAMES[0], 2.4],
        [NAMES[1], 0],
        [NAMES[2], 0],
    ]
    crossings = table(sbsdb("track", "cam", "--join", "--line", "a=50,0,50,64", "--crossings", "-"))
    assert crossings[["file", "file_time"]].values.tolist() == [
        [NAMES[2], 0.1],
        [NAMES[3], 0.1],
        [NAMES[4], 2.7],
    ]


@pytest.mark.parametrize(
    "harm", [lambda path: cut(path, 0.5), lambda path: cut(path, 0), lambda path: path.write_text("no video")]
)
@pytest.mark.parametrize("place", [0, 3])
def test_a_damaged_part_is_reported_and_the_rest_go_on(sbsdb, parts, harm, place):
    harm(Path(parts[place]))
    assert sbsdb("events", "cam", "--join", "--out", "e.csv", "--clips", "c").failed_with(
        1, parts[place], "kept as"
    )
    last = pd.read_csv("e.partial.csv").iloc[-1]
    assert (last.file, last.start_file_time, Path("e.csv").exists()) == (parts[-1], 2, False)
    assert len(list(Path("c").glob("*.mp4"))) == last.name + 1
    assert (
        f"warning: {parts[place]}"
        in sbsdb("events", "cam", "--join", "--out", "e.csv", "--allow-damaged").err
    )


def test_a_part_of_another_size_and_colour_is_fitted_to_the_first(sbsdb, parts):
    write_video(parts[-1], FRAMES[100:].repeat(2, axis=1).repeat(2, axis=2), options={"crf": "5"})
    outcome = sbsdb("events", "cam", "--join")
    assert table(outcome).start_frame.tolist() == [21, 71, 121]
    assert f"warning: {parts[-1]}: it is 192x128" in outcome.err


def test_a_gap_between_the_names_is_a_gap_in_time_but_their_rounding_is_none(sbsdb):
    for name, frames in {"220000": FRAMES[:26], "220002": FRAMES[26:76], "231000": FRAMES[76:]}.items():
        lossless(f"night/cam_20270104_{name}.mkv", frames)
    arguments = "night", "--join", "--clock", PATTERN
    events = table(sbsdb("events", *arguments))
    assert events.start_time.tolist() == [2, 7, 4200, 4204.4]
    assert events.start_clock.str[11:].tolist() == [
        "22:00:02.000",
        "22:00:07.000",
        "23:10:00.000",
        "23:10:04.400",
    ]
    assert table(sbsdb("track", *arguments)).duration.tolist() == [1.2, 0.6, 0.6, 1.2]
    assert table(sbsdb("track", *arguments, "--count", 1)).duration.tolist() == [13]


def test_the_clock_may_come_from_a_videos_metadata(sbsdb, parts):
    ffmpeg("-i", "whole.mkv", "-metadata", "creation_time=2027-01-04T21:00:00Z", "dated.mp4")
    assert (
        table(sbsdb("events", "dated.mp4", "--clock", "metadata")).start_clock[0]
        == "2027-01-04T21:00:02.000+00:00"
    )
    assert sbsdb("events", "whole.mkv", "--clock", "metadata").failed_with(1, "whole.mkv", "no time of day")


def test_photos_are_timed_each_by_its_own_metadata(sbsdb):
    times = ["06:00:00", "06:00:00", "06:00:01", "09:30:00", "09:30:01", "09:30:02"]
    for number, (frame, time) in enumerate(zip(moving_square()[::2], times, strict=True)):
        (exif := Image.Exif())[0x8769] = {0x9003: f"2027:01:04 {time}"}
        Image.fromarray(frame).save(f"IMG_{number}.jpg", exif=exif, quality=95)
    events = table(sbsdb("events", ".", "--clock", "metadata"))
    assert events[["start_picture", "end_clock"]].values.tolist() == [
        ["IMG_0.jpg", "2027-01-04T06:00:01.000"],
        ["IMG_3.jpg", "2027-01-04T09:30:02.000"],
    ]


@pytest.mark.parametrize("suffix", ["mp4", "ts"])
def test_a_clip_spans_two_files_with_its_sound(sbsdb, suffix):
    write_video("silent.mkv", FRAMES, options={"crf": "10", "g": "25", "sc_threshold": "0"})
    tone = "aevalsrc='between(t,2,3)*sin(3000*t)':d=15"
    Path("it's").mkdir()
    ffmpeg(
        "-i",
        "silent.mkv",
        "-f",
        "lavfi",
        "-i",
        tone,
        "-c:v",
        "copy",
        "-f",
        "segment",
        "-segment_time",
        2.4,
        "-reset_timestamps",
        1,
        f"it's/p%d.{suffix}",
    )
    assert "warning" not in sbsdb("events", "it's", "--join", "--clips", "c").err
    np.testing.assert_array_equal(read_output("c/p0-event-001.mp4")[..., 1] > 170, FRAMES[10:42] > 170)
    with av.open("c/p0-event-001.mp4") as clip:
        loud = [frame.time for frame in clip.decode(audio=0) if np.abs(frame.to_ndarray()).max() > 0.3]
    np.testing.assert_allclose((loud[0], loud[-1]), (1, 2), atol=0.08)


def test_a_joined_result_is_resumed_until_a_part_is_added(sbsdb, parts):
    def status():
        return json.loads(sbsdb("events", "cam", "--join", "--out", "e.csv", "--resume", "--json").out)[
            "status"
        ]

    assert [status(), status()] == ["done", "skipped"]
    lossless("cam/part12.mkv", FRAMES[:9])
    assert status() == "done"
    assert sbsdb("events", parts[0], "--out", "e.csv").failed_with(1, "--overwrite")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["cam", "--join", "--clock", PATTERN], 2, "part1.mkv: its name holds no time"),
        (["cam", "--clock", "2027-01-04T22:00"], 2, "give --join"),
        (["cam", "--join", "--clock", "tonight"], 2, "is not a start time"),
        (["cam", "--join", "--clock", "%H%M%S"], 2, "with a date"),
        (["cam", "--join", "--clock", "%Y%Q"], 2, "--clock"),
        (["cam", "missing.mkv", "--join"], 1, "missing.mkv"),
        (["cam", "--reel", "r.mp4"], 2, "--join"),
        (["cam", "--join", "--reel", "r.mkv"], 2, "name a .mp4"),
        (["cam", "--join", "--append", "--out", "e.csv"], 2, "--append is for a live input"),
        (["cam", "--report", "r", "--clips", "r/c"], 2, "clips of its own"),
        (["-", "--join"], 2, "no parts"),
        (["-", "--clock", "metadata"], 2, "a start time"),
    ],
)
def test_a_wrong_request_is_one_line(sbsdb, tmp_path, parts, arguments, status, words):
    before = tree(tmp_path)
    assert sbsdb("events", *arguments).failed_with(status, words)
    assert tree(tmp_path) == before


def test_no_part_is_written_over(sbsdb, parts):
    assert sbsdb("run", "cam", "--join", "--out", parts[3], "--overwrite").failed_with(1, "is an input")


def test_an_end_beyond_a_break_does_not_hide_it(sbsdb, parts):
    cut(Path(parts[2]), 0.5)
    assert sbsdb("events", "cam", "--join", "--end", "7s", "--out", "e.csv").failed_with(
        1, parts[2], "damaged"
    )
    assert sbsdb("events", parts[2], "--end", "4s", "--out", "f.csv").failed_with(1, "damaged")


def test_timestamps_that_go_on_from_part_to_part_are_kept(sbsdb):
    times = np.r_[1000, 1000 + np.tile([100] * 24 + [300], 6).cumsum()[:-1]]
    for start in range(0, 150, 25):
        write_video(f"p{start}.ts", FRAMES[start:][:25], options={"bf": "0"}, times=times[start:])
    assert table(sbsdb("events", "p*.ts", "--join")).start_time.tolist() == [2, 7.4, 12.8]


def test_parts_whose_clock_goes_back_are_warned_of(sbsdb):
    for day in "01-02-2027", "29-01-2027":
        lossless(f"{day}.mkv", FRAMES[:9])
    assert (
        "warning: 29-01-2027.mkv: by its clock" in sbsdb("events", ".", "--join", "--clock", "%d-%m-%Y").err
    )
