"""Objects that stop, and the ghosts of those that leave."""

import math

import pytest

from sbsdb_cli.settings.options import Settings
from tests.scenes import BLACK, BLUE, RED, Scene, Thing, route

OUTSIDE, PARKED, BEYOND = (-0.2, 0.5), (0.6, 0.5), (1.6, 0.5)


def arriving(when, colour=RED):
    """It comes to rest at `when`."""
    return Thing(route((when - 1, *OUTSIDE), (when, *PARKED)), colour)


@pytest.mark.parametrize("when", [1, 2, 30])
@pytest.mark.parametrize(("colour", "is_grey"), [(RED, False), (BLACK, True)])
def test_an_object_that_stops_stays_foreground_even_for_most_of_the_clip(tmp_path, when, colour, is_grey):
    scene = Scene([arriving(when, colour)], when + 25, is_grey=is_grey)
    masks = scene.masks(tmp_path)
    assert scene.worst_recall(masks, when) > 0.95
    assert scene.worst_false_share(masks) < 0.003


@pytest.mark.parametrize("when", [2, 30])
def test_a_small_animal_that_stops_stays(tmp_path, when):
    animal = Thing(route((when - 2, *OUTSIDE), (when, *PARKED)), BLACK, (0.025, 0.02), is_round=True)
    scene = Scene([animal], when + 40, fps=5, texture=0.4)
    assert scene.worst_recall(scene.masks(tmp_path), when) > 0.7


@pytest.mark.parametrize("when", [2, 30])
@pytest.mark.parametrize("fps", [5, 25])
def test_a_stopped_object_is_absorbed_after_the_stated_seconds(tmp_path, when, fps):
    scene = Scene([arriving(when)], when + 9, fps)
    masks = scene.masks(tmp_path, Settings(absorb_after=6))
    assert scene.worst_recall(masks, when, when + 5.5) > 0.95
    assert not any(mask.any() for _, mask, _ in scene.during(masks, when + 7))


def test_absorbing_takes_two_minutes_by_default_and_never_if_asked(tmp_path):
    scene = Scene([arriving(3)], 130, fps=2)
    masks = scene.masks(tmp_path)
    assert scene.worst_recall(masks, 3, 121) > 0.95
    assert not any(mask.any() for _, mask, _ in scene.during(masks, 125))
    assert scene.worst_recall(scene.masks(tmp_path, Settings(absorb_after=math.inf)), 3) > 0.95


@pytest.mark.parametrize("when", [3, 15, 30])
@pytest.mark.parametrize("texture", [0.1, 1.5])
def test_what_was_there_from_the_first_frame_leaves_no_ghost(tmp_path, when, texture):
    scene = Scene([Thing(route((when, *PARKED), (when + 2, *BEYOND)), BLUE)], when + 9, texture=texture)
    masks = scene.masks(tmp_path)
    assert not any(mask.any() for _, mask, _ in scene.during(masks, when + 3))


def test_a_ghost_clears_while_its_object_is_still_creeping_away(tmp_path):
    scene = Scene([Thing(route((30, *PARKED), (40, 1.1, 0.5)), BLUE)], 40)
    assert scene.worst_false_share(scene.masks(tmp_path), 30 + 3.4 + 3) < 0.001


@pytest.mark.parametrize("when", [3, 18])
def test_what_is_there_from_the_first_frame_is_foreground_if_the_opening_shows_the_ground(tmp_path, when):
    scene = Scene([Thing(route((when, *PARKED), (when + 2, *BEYOND)), BLUE)], 25)
    assert scene.worst_recall(scene.masks(tmp_path), stop=when) > 0.95


@pytest.mark.parametrize("when", [2, 30])
def test_an_absorbed_object_leaves_no_ghost(tmp_path, when):
    leaves = when + 20
    visitor = Thing(route((when - 1, *OUTSIDE), (when, *PARKED), (leaves, *PARKED), (leaves + 2, *BEYOND)))
    scene = Scene([visitor], leaves + 5)
    masks = scene.masks(tmp_path, Settings(absorb_after=4))
    assert not any(mask.any() for _, mask, _ in scene.during(masks, when + 6, leaves))
    assert not any(mask.any() for _, mask, _ in scene.during(masks, leaves + 3))
