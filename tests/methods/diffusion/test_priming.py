"""The first background, where objects hide the ground for much of the opening."""

import numpy as np

from sbsdb_cli import separate
from tests.scenes import BLACK, BLUE, RED, WHITE, Scene, Thing, ground, route


def test_a_smooth_slow_lorry_leaves_no_ghost_before_it_comes(tmp_path):
    lorry = Thing(route((6, -0.5, 0.55), (40, 1.2, 0.55)), (150, 150, 160), (1, 0.5))
    scene = Scene([lorry], 30, fps=5, texture=1.5)
    masks = scene.masks(tmp_path)
    assert not any(mask.any() for _, mask, _ in scene.during(masks, stop=6))
    assert scene.f_measure(masks, 8) > 0.95


def test_someone_in_view_at_the_first_frame_is_whole_and_leaves_no_trail(tmp_path):
    coat = Thing(route((0, 0.5, 0.45), (4, 1.5, 0.45)), RED, (0.1, 0.2))
    legs = Thing(route((0, 0.5, 0.63), (4, 1.5, 0.63)), BLUE, (0.06, 0.16))
    scene = Scene([coat, legs], 6)
    masks = scene.masks(tmp_path)
    assert scene.worst_recall(masks, stop=3) > 0.95
    assert scene.worst_false_share(masks) < 0.003


def test_the_first_background_shows_the_road_between_cars_that_never_leave_it_clear(tmp_path):
    def car(lane, place):
        start, pace = (place * 0.09 + lane * 0.037) % 1.35, 0.05 + 0.011 * lane
        colour = (WHITE, RED, BLACK, BLUE)[(lane + place) % 4]
        return Thing(lambda time: ((start + pace * time) % 1.35, 0.4 + 0.04 * lane), colour, (0.035, 0.028))

    scene = Scene([car(lane, place) for lane in range(6) for place in range(15)], 8, 5, 640, 480)
    background = next(separate(scene.film(tmp_path))).background
    error = np.abs(background - ground(640, 480)).max(axis=2)[185:295]
    assert (error > 25).mean() < 0.001
