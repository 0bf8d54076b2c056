"""`sbsdb track` on synthetic footage, through H.264."""

import io
import json
import subprocess
from pathlib import Path

import cv2
import imageio.v3 as iio
import motmetrics
import numpy as np
import pandas as pd
import pytest

from sbsdb_cli import find_tracks
from sbsdb_cli.write.figures.style import LINE_COLOUR, ZONE_COLOUR, colour_of
from tests.crowds import Crowd, Disc, along
from tests.flights import Flight, swing, view
from tests.support import SBSDB, read_output, tree, write_images, write_video

BLUE = (40, 60, 220)
STREET = Crowd(
    [
        Disc(along((0, -15, 40), (5, 335, 40))),
        Disc(along((1, 335, 100), (4.5, -15, 100)), colour=BLUE),
        Disc(along((2, -22, 190), (7.2, 342, 190)), 16),
    ],
    7.5,
)
GATE = "--line", "gate=160,0,160,240"


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    return STREET.film(tmp_path_factory.mktemp("street") / "street.mp4")


def table(text):
    return pd.read_csv(io.StringIO(text))


def figures_of(path, seconds, **options):
    (track,) = find_tracks(list(Crowd([Disc(path)], seconds).frames()), fps=20, **options)
    return track


def has_colour(picture, colour, levels=35):
    return np.abs(picture.astype(int) - colour).max(axis=-1) < levels


def test_crossings_are_counted_by_direction_and_within_the_line(sbsdb, street):
    outcome = sbsdb("track", street, *GATE, "--line", "top=200,70,200,0", "--crossings", "c.csv", "--json")
    assert "3 tracks; gate: 1 left, 2 right; top: 0 left, 1 right" in outcome.err
    assert json.loads(outcome.out)["crossings"]["gate"] == {"left": 1, "right": 2}
    crossings = pd.read_csv("c.csv")
    assert list(crossings) == ["file", "frame", "time", "track", "line", "direction"]
    assert crossings.iloc[:, 3:].to_numpy().tolist() == [
        [1, "gate", "right"],
        [2, "gate", "left"],
        [1, "top", "right"],
        [3, "gate", "right"],
    ]
    assert crossings.time.tolist() == pytest.approx([2.5, 2.75, 3.07, 4.6], abs=0.06)


def test_distances_and_speeds_are_true_and_the_summary_is_the_default(sbsdb, street):
    summary = table(sbsdb("track", street, "--scale", 0.05, "--zone", "middle=100,0,140,240").out)
    assert summary.track.tolist() == [1, 2, 3]
    assert summary.distance.tolist() == pytest.approx([16] * 3, rel=0.03)
    assert summary.mean_speed.tolist() == pytest.approx([3.5, 5, 3.5], rel=0.03)
    assert summary.max_speed.tolist() == pytest.approx([3.5, 5, 3.5], rel=0.03)
    assert summary.middle_entries.tolist() == [1] * 3
    assert summary.middle_seconds.tolist() == pytest.approx([2, 1.4, 2], abs=0.06)


@pytest.mark.parametrize(
    ("path", "distance"),
    [
        (lambda time: (160 + 60 * np.cos(time), 120 + 60 * np.sin(time)), 60 * 7.95),
        (along(*((second, 100 + 80 * (second % 2), 120) for second in range(9))), 80 * 7.95),
    ],
)
def test_the_distance_is_true_round_bends_and_to_and_fro(path, distance):
    assert figures_of(path, 8).distance == pytest.approx(distance, rel=0.03)


def test_jitter_at_rest_adds_no_distance():
    random, way = (
        np.random.default_rng(0),
        along((0, -15, 120), (2, 140, 120), (17, 140, 120), (19, 335, 120)),
    )
    track = figures_of(lambda time: tuple(way(time) + random.uniform(-0.8, 0.8, 2)), 19.5)
    assert track.distance == pytest.approx(320, rel=0.03)


def test_someone_who_lingers_on_a_line_or_a_zone_s_edge_counts_once():
    way = along((0, 20, 120), (2, 160, 120), (6, 160, 120), (8, 300, 120))
    track = figures_of(
        lambda time: np.add(way(time), (5 * swing(time, 0.8), 0)).tolist(),
        8,
        line=GATE[1],
        zone={"far": (160, 0, 160, 240)},
    )
    assert [crossing.direction for crossing in track.crossings] == ["right"]
    assert track.zones["far"].entries == 1


def test_going_there_and_back_counts_each_way():
    track = figures_of(
        along((0, 160, 20), (2, 160, 200), (4, 160, 20), (6, 160, 200)),
        6,
        line="a=320,120,0,120",
        zone="b=circle:160,200,40",
    )
    assert [crossing.direction for crossing in track.crossings] == ["down", "up", "down"]
    assert track.zones["b"] == pytest.approx((2, 3 * 40 / 90), abs=0.1)


def test_points_on_the_ground_undo_the_perspective(sbsdb):
    flat, slanted = (
        np.float32([(0, 0), (320, 0), (320, 240), (0, 240)]),
        np.float32([(70, 60), (250, 60), (320, 240), (0, 240)]),
    )
    warp, crowd = (
        cv2.getPerspectiveTransform(flat, slanted),
        Crowd([Disc(along((0, 60, 30), (4, 260, 180)))], 4.05),
    )
    write_video("in.mp4", (cv2.warpPerspective(frame, warp, (320, 240)) for frame in crowd.frames()), rate=20)
    points = " ".join(
        f"{x},{y}={500_000 + a / 10},{4_000_000 - b / 10}"
        for (x, y), (a, b) in zip(slanted.tolist(), flat.tolist(), strict=True)
    )
    (row,) = table(sbsdb("track", "in.mp4", "--ground", points).out).itertuples()
    assert (row.distance, row.mean_speed) == pytest.approx((25, 25 / 4), rel=0.03)


@pytest.mark.filterwarnings("ignore:Operation with tuple")  # in motmetrics
def test_the_rows_are_those_of_objects_and_load_as_mot(sbsdb, street):
    objects, tracks = (
        table(sbsdb(*words, "-").out) for words in (("run", street, "--objects"), ("track", street, "--out"))
    )
    assert list(tracks) == [*objects, "track", "seen"]
    assert len(tracks.merge(objects)) > 0.97 * len(objects)
    sbsdb("track", street, "--out", "t.txt")
    loaded = motmetrics.io.loadtxt("t.txt", min_confidence=1).reset_index()
    assert np.array_equal(
        loaded[["FrameId", "Id", "X", "Y", "Width", "Height"]],
        tracks[["frame", "track", "left", "top", "width", "height"]],
    )


def test_the_api_the_threads_and_a_live_input_agree(sbsdb, street):
    sbsdb("track", street, "--out", "t.csv")
    rows = pd.DataFrame(
        sorted(
            (one for track in find_tracks(street, threads=1) for one in track.path),
            key=lambda one: (one.frame, one.track),
        )
    )
    assert np.allclose(rows.astype(float), pd.read_csv("t.csv"), atol=0.006)
    stream = write_video("street.ts", STREET.frames(), rate=20)
    live = subprocess.run(
        [*SBSDB, "track", "-", *GATE, "--map", "m.png", "--crossings", "-"],
        input=Path(stream).read_bytes(),
        capture_output=True,
        check=True,
    )
    assert table(live.stdout.decode()).direction.tolist() == ["right", "left", "right"]


def test_a_batch_shares_one_summary_and_takes_a_config_file(sbsdb, street):
    Path("=a.mp4").symlink_to(street)
    Path("site").mkdir()
    iio.imwrite("site/all.png", np.ones((240, 320), bool))
    Path("site/c.toml").write_text(
        'exclude = ["circle:160,400,260"]\nzone = ["all=all.png"]\n[track]\nline.gate = [160, 0, 160, 240]\n'
    )
    outcome = sbsdb("track", "=a.mp4", street, "--config", "site/c.toml", "--end", 110)
    summary = table(outcome.out)
    assert summary.file.value_counts().keys().tolist() == ["./=a.mp4", str(street)]
    assert summary.all_seconds.tolist() == summary.duration.tolist()
    assert outcome.err.count("gate: 1 left, 1 right") == 2


def test_outputs_are_resumed_unless_a_line_changes(sbsdb, street):
    def status(line):
        return json.loads(
            sbsdb(
                "track", street, "--end", 20, "--line", line, "--summary", "s.json", "--resume", "--json"
            ).out
        )["status"]

    assert [status(line) for line in ("a=0,9,99,9", "a=0,9,99,9", "a=0,8,99,9")] == [
        "done",
        "skipped",
        "done",
    ]
    assert json.loads(Path("s.json").read_text())[0]["track"] == 1


def test_the_pictures_show_tracks_lines_and_zones(sbsdb, street):
    places = *GATE, "--zone", "pond=circle:60,140,20"
    sbsdb("track", street, *places, "--overlay", "o.mkv", "--map", "m.png")
    frames = read_output("o.mkv")
    assert len(frames) == len(STREET.times)
    assert has_colour(frames[40, 120:, 160], LINE_COLOUR, 90).all()
    assert has_colour(frames[40, 70:120, 210:260], colour_of(2)).sum() > 50
    assert not np.array_equal(frames[0, :14, 200:].round(-2), frames[-1, :14, 200:].round(-2))  # the counts
    sbsdb("preview", street, *places, "--out", "p.png")
    for name, colours in ("m.png", map(colour_of, (1, 2, 3))), ("p.png", ()):
        assert all(
            has_colour(iio.imread(name), colour).sum() > 400
            for colour in (LINE_COLOUR, ZONE_COLOUR, *colours)
        )


@pytest.mark.parametrize("size", [(1, 1), (9, 700), (33, 21)])
def test_an_empty_scene_of_any_size_gives_empty_tables_and_pictures(sbsdb, size):
    write_images(Path("in"), np.full((3, *size), 900, np.uint16))
    outcome = sbsdb(
        "track",
        "in",
        "--zone",
        "Küche=0,0,5,5",
        "--count",
        2,
        "--overlay",
        "o",
        "--map",
        "m.jpg",
        "--out",
        "t.csv",
        "--summary",
        "-",
    )
    assert outcome.out.endswith("max_speed,Küche_entries,Küche_seconds\n")
    assert Path("t.csv").read_text().endswith("area,picture,track,seen\n")
    assert len(read_output("o")) == 3


def test_a_subject_that_the_camera_follows_is_a_track(tmp_path):
    flight = Flight(lambda time: view(120 * time), 3, lambda time: (120 * time, 0))
    (track,) = find_tracks(flight.film(tmp_path))
    assert track.duration > 2.8


SQUARE = "0,0=0,0 90,0=9,0 90,60=9,6 "


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--line", "a=5,5,5,5"], 2, "no length"),
        (["--line", "a=5,5,50"], 2, "NAME=x1,y1,x2,y2"),
        (["--line", "5,5,50,50"], 2, "NAME=x1,y1,x2,y2"),
        (["--line", "+a=5,5,50,50"], 2, "starts with a letter"),
        (["--line", "a=0,0,9,9", "--line", "a=1,1,9,5"], 2, "two are named 'a'"),
        (["--line", "a=0,500,90,500"], 1, "outside the 96x64 frame"),
        (["--line", "a=100,5,200,5"], 1, "outside the 96x64 frame"),
        (["--zone", "a=circle:300,300,20"], 1, "--zone a: the region circle:300,300,20 holds no pixel"),
        (["--zone", "a=circle:30,30,0"], 2, "circle:x,y,radius"),
        (["--zone", "a=none.png"], 1, "none.png"),
        (["--ground", SQUARE + "45,30=0,6"], 2, "on one line in the picture"),
        (["--ground", SQUARE + "0,60=3,2"], 2, "on one line on the ground"),
        (["--ground", SQUARE + "0,60=20,6"], 2, "swapped"),
        (["--ground", SQUARE], 2, "four pixels"),
        (["--ground", SQUARE + "0,60=0,6", "--scale", "2"], 2, "not both"),
        (["--scale", "0"], 2, "above 0"),
        (["--count", "0"], 2, "from 1"),
        (["--crossings", "c.csv"], 2, "needs a --line"),
        (["--summary", "s.png"], 2, "is a table"),
    ],
)
def test_bad_geometry_is_refused_in_one_line(sbsdb, clip, tmp_path, arguments, status, words):
    before = tree(tmp_path)
    assert sbsdb("track", clip, "--out", "t.csv", *arguments).failed_with(status, words)
    assert tree(tmp_path) == before
