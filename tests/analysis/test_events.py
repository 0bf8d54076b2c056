from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

from sbsdb_cli import find_events, separate
from sbsdb_cli.analysis.events import EventFinder
from sbsdb_cli.settings.options import Settings
from tests.scenes import BLUE, WHITE, Scene, Thing, route


def spans(pattern, **settings):
    """Of a frame for each character, at 10 fps; a digit is the moving area."""
    finder = EventFinder(Settings(**settings), Fraction(10))
    events = [
        e for n, area in enumerate(pattern.replace(".", "0")) for e in finder.add(n + 1, n / 10, int(area))
    ]
    return [(e.start_frame, e.end_frame, e.peak_area) for e in events + finder.finish()]


def test_motion_less_than_merge_apart_is_one_event():
    assert spans(".13..21...55", merge=0.3) == [(2, 7, 3), (11, 12, 5)]
    assert spans("11.11", merge=0) == [(1, 2, 1), (4, 5, 1)]


def test_blips_are_dropped():
    assert spans("1...11...111", merge=0.2) == [(5, 6, 1), (10, 12, 1)]
    assert spans("1...11...111", merge=0.2, min_duration=0.25) == [(10, 12, 1)]
    assert spans("1", min_duration=0) == [(1, 1, 1)]


def test_an_event_is_given_as_soon_as_nothing_can_join_it():
    finder = EventFinder(Settings(merge=0.5), Fraction(10))
    given = [bool(finder.add(n + 1, n / 10, int(n < 3))) for n in range(12)]
    assert given.index(True) == 8


def true_spans(scene):
    """Runs of frames in which something is in view and not where it was."""
    truths = [scene.truth(time) for time in scene.times]
    moves = [
        False,
        *(now.any() and (now != before).any() for before, now in pairwise(truths)),
    ]
    numbers = np.flatnonzero(moves) + 1
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 2 * scene.fps) + 1)
    return [(run[0], run[-1]) for run in runs]


SCENES = {
    "two passers-by": Scene(
        [Thing(route((2, -0.2, 0.3), (5, 1.6, 0.4))), Thing(route((9, 1.6, 0.7), (11, -0.2, 0.7)), BLUE)], 14
    ),
    "parks and leaves": Scene(
        [Thing(route((1, -0.2, 0.5), (4, 0.7, 0.5), (12, 0.7, 0.5), (15, 1.6, 0.5)))], 40
    ),
    "parks for good, with keyframes": Scene(
        [Thing(route((14, -0.2, 0.5), (17, 0.7, 0.5)), WHITE)], 26, h264={"g": "10", "crf": "28"}, noise=4
    ),
    "creeps": Scene([Thing(route((4, -0.1, 0.5), (5, 0.2, 0.5), (15, 0.35, 0.5), (16, 1.6, 0.5)))], 30),
    "small, in a large frame": Scene(
        [Thing(route((1, -0.05, 0.5), (4, 1.9, 0.6)), WHITE, (0.03, 0.03))], 5, width=1280, height=720
    ),
}


@pytest.mark.parametrize("name", SCENES)
def test_event_limits_are_within_two_frames_of_the_truth(tmp_path, name):
    scene = SCENES[name]
    found = [(event.start_frame, event.end_frame) for event in find_events(scene.film(tmp_path))]
    assert len(found) == len(true_spans(scene)), found
    np.testing.assert_allclose(found, true_spans(scene), atol=2)


@pytest.mark.parametrize("method", ["diffusion", "paper", "eigen"])
def test_an_empty_scene_has_no_event(tmp_path, method):
    assert not list(find_events(Scene(seconds=6, h264={"g": "10"}).film(tmp_path), method=method))


@pytest.mark.parametrize(("width", "height"), [(320, 240), (640, 480), (1920, 1080)])
def test_boxes_and_centroids_are_within_two_pixels_of_the_truth(tmp_path, width, height):
    things = [
        Thing(route((0, 0.15, 0.25), (3, 1.15, 0.3))),
        Thing(route((0, 1.1, 0.7), (3, 0.2, 0.75)), BLUE, is_round=True),
    ]
    scene = Scene(things, 3, width=width, height=height)
    for time, result in zip(scene.times, separate(scene.film(tmp_path)), strict=True):
        assert len(result.objects) == 2
        for thing, blob in zip(things, result.objects, strict=True):
            y, x = np.nonzero(scene.truth(time, [thing]))
            found = (
                blob.x,
                blob.y,
                blob.left,
                blob.top,
                blob.left + blob.width - 1,
                blob.top + blob.height - 1,
            )
            np.testing.assert_allclose(
                found, (x.mean(), y.mean(), x.min(), y.min(), x.max(), y.max()), atol=2
            )


def test_a_pause_in_the_recording_is_stillness_but_a_time_lapse_is_not():
    for rate, expected in ((Fraction(10), [(1, 3), (4, 6)]), (Fraction(1, 5), [(1, 6)])):
        finder = EventFinder(Settings(), rate)
        times = [float(step / rate) + 4 * (step >= 3) for step in range(6)]
        events = [event for number, time in enumerate(times, 1) for event in finder.add(number, time, 1)]
        assert [event[:2] for event in events + finder.finish()] == expected


def test_a_recording_that_turns_into_a_time_lapse_has_its_events():
    finder, times = EventFinder(Settings(), Fraction(25)), [0, 0.04, 0.08, 3, 6, 9, 12, 15, 18, 21, 24]
    areas = [0, 0, 0, 0, 1, 1, 1, 0, 0, 1, 0]
    events = [
        e for number, pair in enumerate(zip(times, areas, strict=True), 1) for e in finder.add(number, *pair)
    ]
    assert [event[:2] for event in events + finder.finish()] == [(5, 7), (10, 10)]
