"""A camera that runs for weeks: it drops, and so may the program that watches it."""

import io
import json
import os
import threading
import time
from datetime import datetime
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pandas as pd
import pytest

from sbsdb_cli.read import backlog, stream
from tests.cameras import dropping_camera, rtsp_camera, serving
from tests.support import read_output, tree, visits, write_video


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(stream, "FIRST_WAIT", 0.005)


def segment(frames, index=0):
    """Each differs from the others, as a camera's do."""
    path = write_video(
        "segment.ts", frames, options={"qp": "0", "bf": "0"}, times=np.arange(len(frames)) * 100 + index
    )
    content = Path(path).read_bytes()
    Path(path).unlink()
    return content


def watch(sbsdb, camera, command, *options):
    with serving(camera) as (port, _):
        return sbsdb(command, f"http://127.0.0.1:{port}/live", *options)


def test_a_hundred_drops_lose_and_double_no_row_and_leave_nothing_open(sbsdb):
    frames, in_use = visits(40, 20), []

    def count_resources(_):
        in_use.append((threading.active_count(), len(os.listdir("/dev/fd"))))  # noqa: PTH208

    camera = dropping_camera([segment(frames, index) for index in range(101)], count_resources)
    outcome = watch(sbsdb, camera, "events", "--end", 4040)
    assert outcome.status == 0
    assert pd.read_csv(io.StringIO(outcome.out)).start_frame.tolist() == list(range(21, 4040, 40))
    assert outcome.err.count("it hung up; reconnecting") == outcome.err.count("after a gap of") == 100
    assert "reconnected 100 times" in outcome.err
    assert (np.min(in_use[-10:], axis=0) <= np.max(in_use[2:12], axis=0)).all()


def test_what_was_learnt_is_kept_and_the_gap_is_in_the_times(sbsdb):
    frames, stalls = visits(30, 18), threading.Event()
    stays = np.repeat(frames[-1:], 30, axis=0)
    camera = dropping_camera([segment(frames), None, None, segment(stays)], stalls=stalls)
    began = time.time()
    with serving(camera) as (port, _):
        outcome = sbsdb(
            "run", f"http://127.0.0.1:{port}/", "--objects", "o.csv", "--timeout", 0.3, "--end", 58
        )
        stalls.set()
    assert [outcome.err.count(words) for words in ("stalled", "trying again", "connected again")] == [1, 1, 1]
    rows = pd.read_csv("o.csv").set_index("frame")
    assert rows.index.tolist() == list(range(19, 59))
    assert rows.time[31] > rows.time[30] > rows.time[29]
    assert began - 1 < datetime.fromisoformat(rows.clock[31]).timestamp() < time.time()


def test_the_waits_double_and_a_camera_is_given_up_only_on_request(sbsdb):
    moments = []
    camera = dropping_camera([segment(visits(40, 20))], lambda _: moments.append(time.monotonic()))
    outcome = watch(sbsdb, camera, "events", "--out", "e.csv", "--reconnect", 1)
    assert (outcome.status, "gave up after 1 s" in outcome.err, len(pd.read_csv("e.csv"))) == (1, True, 1)
    assert 2 <= len(moments) <= 10


def test_an_rtsp_camera_is_reconnected_unless_that_is_turned_off(sbsdb, tmp_path):
    with serving(rtsp_camera(tmp_path, visits(40, 20), 10)) as (port, _):
        once, thrice = (
            sbsdb("events", f"rtsp://127.0.0.1:{port}/", *more)
            for more in (["--reconnect", 0], ["--end", 118])
        )
    assert [(one.status, one.out.count("\n")) for one in (once, thrice)] == [(0, 2), (0, 4)]


def test_a_picture_in_place_of_the_stream_is_only_a_failed_attempt(sbsdb):
    picture = iio.imwrite("<bytes>", visits(1)[0], extension=".jpg")
    answers = [
        b"\r\n" + segment(visits(40, 20)),
        b"Content-Length: %d\r\n\r\n%s" % (len(picture), picture),
        b"\r\n" + segment(visits(40, 20), 1),
    ]
    outcome = watch(
        sbsdb, lambda _, send: send(b"HTTP/1.0 200 OK\r\n" + answers.pop(0)), "events", "--end", 80
    )
    assert (outcome.out.count("\n"), "answers with a file" in outcome.err) == (3, True)


def test_a_file_that_states_no_length_is_read_once(sbsdb):
    outcome = watch(sbsdb, dropping_camera([segment(visits(40, 20))] * 3), "events")
    assert (outcome.status, outcome.out.count("\n"), "warning" in outcome.err) == (0, 2, False)


def test_a_playlist_that_is_served_again_doubles_no_frame(sbsdb):
    frames, served = visits(120, 20, 60, 100), []

    def part(index):
        times = np.arange(40 * index, 40 * index + 40) * 100
        return Path(
            write_video("part.ts", frames[40 * index :][:40], options={"qp": "0"}, times=times)
        ).read_bytes()

    parts = [part(index) for index in range(3)]

    def answer(request, send):
        path = request.split()[1]
        if path.endswith(".ts"):
            served.append(int(path[1]))
            return send(b"HTTP/1.0 200 OK\r\n\r\n" + parts[served[-1]])
        if served == [0, 1]:
            served.append(None)
            return send(b"HTTP/1.0 503 No\r\n\r\n")
        listed = [1, 2] if None in served else [0, 1]
        lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:1", f"#EXT-X-MEDIA-SEQUENCE:{listed[0]}"]
        return send(
            "\n".join(
                ["HTTP/1.0 200 OK\r\n\r", *lines, *(f"#EXTINF:0.1,\n{one}.ts" for one in listed), ""]
            ).encode()
        )

    with serving(answer) as (port, _):
        outcome = sbsdb("events", f"http://127.0.0.1:{port}/live.m3u8", "--end", 116)
    assert pd.read_csv(io.StringIO(outcome.out)).start_frame.tolist() == [21, 61, 101]
    assert (served.count(1), "connected again" in outcome.err) == (2, True)


@pytest.mark.parametrize("raw_bytes", [backlog.RAW_BYTES, 30_000])
def test_live_clips_have_their_lead_in(sbsdb, monkeypatch, raw_bytes):
    monkeypatch.setattr(backlog, "RAW_BYTES", raw_bytes)
    frames = visits(120, 30, 80)
    options = "--clips", "c", "--pad", 2.5, "--end", 115, "--report", "r", "--reel", "r.mp4"
    assert watch(sbsdb, dropping_camera([segment(frames)]), "events", *options).status == 0
    for clip, span in zip(sorted(Path("c").glob("*.mp4")), (slice(5, 67), slice(55, 115)), strict=True):
        np.testing.assert_allclose(
            read_output(clip)[..., 1].mean(axis=(1, 2)), frames[span].mean(axis=(1, 2)), atol=2
        )
        np.testing.assert_array_equal(read_output(clip)[..., 1] > 170, frames[span] > 170)
    assert (len(read_output("r.mp4")), len(list(Path("r").iterdir()))) == (110, 6)


def run_once(sbsdb, *arguments):
    return watch(sbsdb, dropping_camera([segment(visits(40, 20))]), *arguments, "--reconnect", 0)


@pytest.mark.parametrize("name", ["e.csv", "e.json"])
@pytest.mark.parametrize("ending", ["whole", "killed", "torn", "no line end"])
def test_a_table_and_its_clips_are_carried_on(sbsdb, name, ending):
    with serving(dropping_camera([segment(visits(40, 20))] * 2)) as (port, _):
        arguments = (
            "events",
            f"http://127.0.0.1:{port}/",
            "--out",
            name,
            "--clips",
            "c",
            "--append",
            "--end",
            40,
        )
        assert sbsdb(*arguments).status == 0
        rows = Path(name).read_text().removesuffix("]\n")
        left = {"killed": rows, "torn": rows + rows.splitlines()[-1][:-20], "no line end": rows[:-1]}
        if ending in left:
            Path(f".{name}.sbsdb.json").unlink()
            Path(name).write_text(left[ending])
        assert sbsdb(*arguments).status == 0
    events = pd.read_csv(name) if name == "e.csv" else pd.DataFrame(json.loads(Path(name).read_text()))
    assert events.start_frame.tolist() == [21, 53]
    assert events.start_time[1] > events.end_time[0] + 2
    assert sorted(clip.name[-7:] for clip in Path("c").glob("*.mp4")) == ["001.mp4", "002.mp4"]


def test_tracks_are_numbered_on_and_time_goes_on_by_the_clock(sbsdb):
    for hour in (20, 21):
        run_once(
            sbsdb,
            "track",
            "--out",
            "t.csv",
            "--summary",
            "s.csv",
            "--append",
            "--clock",
            f"2027-01-04T{hour}:00",
        )
    assert pd.read_csv("s.csv")[["track", "start_time"]].values.tolist() == [[1, 2], [2, 3602]]
    assert pd.read_csv("t.csv").groupby("track").clock.first().str[11:].tolist() == [
        "20:00:02.000",
        "21:00:02.000",
    ]


def test_a_table_of_the_first_release_is_carried_on_in_its_own_columns(sbsdb):
    earlier = (Path(__file__).parents[1] / "write/release_0.1.0/events.csv").read_text()
    Path("e.csv").write_text(earlier)
    assert run_once(sbsdb, "events", "--out", "e.csv", "--append").status == 0
    assert Path("e.csv").read_text().startswith(earlier)
    assert pd.read_csv("e.csv").shape == (2, 6)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["events", "--out", "mine.csv"], 1, "columns"),
        (["events", "--out", "mine.json"], 1, "columns"),
        (["events", "--out", "e.csv", "--overwrite"], 2, "not both"),
        (["events"], 2, "--out"),
        (["run", "--out", "masks"], 2, "masks: --append"),
        (["run", "--objects", "o.json"], 2, "o.json: --append"),
    ],
)
def test_what_cannot_be_carried_on_is_refused_and_left_alone(sbsdb, tmp_path, arguments, status, words):
    Path("mine.csv").write_text("name,price\ntea,3")
    Path("mine.json").write_text("[\n 1]")
    before = tree(tmp_path)
    assert run_once(sbsdb, *arguments, "--append").failed_with(status, words)
    assert tree(tmp_path) == before
