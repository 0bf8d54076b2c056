"""An event is something that lasts and travels."""

import numpy as np
import pytest
from scipy import ndimage

from sbsdb_cli import find_events
from sbsdb_cli.analysis.passages import Moment, Passages
from tests.scenes import BLUE, Scene, Thing, route

HEIGHT, WIDTH = 240, 320


def counted(places, fps=10, is_rate_assumed=False):
    """The frames that count, from the centres of each frame's moving squares."""
    passages, moments = Passages(HEIGHT * WIDTH, 0.2, is_rate_assumed), []
    for number, centres in enumerate(places):
        table = np.array([(x, y, x - 5, y - 5, 10, 10, 100) for x, y in centres], float).reshape(-1, 7)
        moments += passages.add(
            Moment(number, number / fps, 100 * len(table), table, np.ones(len(table), bool))
        )
    moments += passages.settled()
    assert [moment.number for moment in moments] == list(range(len(places)))
    return [moment.number for moment in moments if moment.counts and moment.moving_area]


def test_what_travels_counts_from_its_first_frame():
    assert counted([[], *([(50 + step / 2, 50)] for step in range(30)), []]) == list(range(1, 31))


def test_what_sways_in_one_place_does_not_count():
    assert counted([[(50 + 2 * np.sin(step), 50)] for step in range(200)]) == []


def test_flashes_here_and_there_do_not_count():
    assert counted([[(37 * step % 300, 101 * step % 200)] for step in range(200)]) == []


def test_in_a_shower_of_flashes_only_what_lasts_counts():
    places = (np.random.default_rng(0).random((300, 6, 2)) * (WIDTH, HEIGHT)).tolist()
    assert counted(places) == []
    for step in range(30):
        places[100 + step].insert(0, (20 + 4 * step, 100))
    found = counted(places)
    assert set(range(100, 130)) <= set(found) <= set(range(95, 135))


@pytest.mark.parametrize(("fps", "is_rate_assumed"), [(1, False), (25, True)])
def test_in_time_lapses_and_photos_a_single_sighting_counts(fps, is_rate_assumed):
    assert counted([[], [(50, 50)], [], [(200, 90)]], fps, is_rate_assumed) == [1, 3]


def during(time):
    return 2 <= time < 6


def rain(time, usual):
    streaks = np.random.default_rng(round(time * 100)).random(usual.shape[:2]) < 0.001 * during(time)
    return usual + 70 * ndimage.maximum_filter1d(streaks, 14, axis=0)[..., None]


def snow(time, usual):
    flakes = np.roll(np.random.default_rng(0).random(usual.shape[:2]) < 0.002, round(110 * time), axis=0)
    return usual + 80 * during(time) * ndimage.maximum_filter(flakes, (3, 2))[..., None]


def beam(time, usual):
    rows, columns = np.ogrid[:HEIGHT, :WIDTH]
    glow = np.exp(-(((columns - 150 * (time - 3)) / 60) ** 2) - ((rows - 150) / 40) ** 2)
    return usual * (1 + 0.7 * glow[..., None])


def web(time, usual):
    rows, columns = np.ogrid[:HEIGHT, :WIDTH]
    thread = np.exp(-(((columns - 0.4 * rows - 90 - 9 * np.sin(5 * time)) / 4) ** 2))
    return usual + 50 * thread[..., None]


TROUBLES = {
    "rain": rain,
    "snow": snow,
    "beam": beam,
    "web": web,
    "refocusing": lambda time, usual: ndimage.gaussian_filter(
        usual, [4 * during(time) * np.sin(time * 1.6) ** 2] * 2 + [0]
    ),
    "exposure hunting": lambda time, usual: usual * (1 + 0.3 * during(time) * np.sin(time * np.pi)),
    "colour hunting": lambda time, usual: (
        usual * (1 + np.multiply([0.15, 0, -0.15], during(time) * np.sin(time * np.pi)))
    ),
    "infrared": lambda time, usual: 255 * (usual[..., [0, 0, 0]] / 255) ** 0.7 if time > 3 else usual,
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_trouble_is_no_event_and_hides_none(tmp_path, trouble):
    visitor = Thing(route((10, -0.09, 0.5), (13, 1.42, 0.55)), BLUE)
    scene = Scene([visitor], 15, fps=15, texture=1.5, backdrop=TROUBLES[trouble])
    found = [(event.start_time, event.end_time) for event in find_events(scene.film(tmp_path))]
    assert len(found) == 1, found
    np.testing.assert_allclose(found[0], (10, 13), atol=0.3)
