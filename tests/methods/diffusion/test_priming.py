"""The first background, where objects hide the ground for much of the opening."""

from tests.scenes import BLUE, RED, Scene, Thing, route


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
