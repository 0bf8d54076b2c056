"""Changes of light, cuts and bumps: inside the priming span, and long after it."""

import numpy as np
import pytest

from tests.scenes import RED, Scene, Thing, ground, patrol

early_and_late = pytest.mark.parametrize("when", [3, 30])
WALKER = Thing(patrol(0.5), RED)
TEN_FRAMES = 1.0


def after(when, change, seconds=0.0):
    """Light that goes over to `change(x)` at a time, at once or gradually."""
    return lambda time, x: 1 + np.clip((time - when + 1e-6) / (seconds or 1e-9), 0, 1) * (change(x) - 1)


def cloud(when):
    return lambda time, x: 1 - 0.4 * np.clip((time - when) / 2 - 3 * x, 0, 1)


CHANGES = {
    "switched off": lambda when: after(when, lambda x: 0.4),
    "switched on": lambda when: after(when, lambda x: 1.7),
    "exposure step": lambda when: after(when, lambda x: 1.2),
    "lamp at one side": lambda when: after(when, lambda x: 1 + 0.7 * np.exp(-((x / 0.35) ** 2))),
    "hard edge": lambda when: after(when, lambda x: np.where(x < 0.43, 0.55, 1)),
    "dimmer": lambda when: after(when, lambda x: 0.5 + 0.3 * x, seconds=2),
    "cloud": cloud,
}


@early_and_late
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_of_light_is_not_foreground_and_hides_no_object(tmp_path, change, when):
    scene = Scene([WALKER], when + 10, light=CHANGES[change](when))
    masks = scene.masks(tmp_path)
    assert scene.worst_false_share(masks, stop=when) < 0.005
    assert scene.worst_false_share(masks, when + TEN_FRAMES) < 0.05
    assert scene.worst_recall(masks) > 0.8
    assert scene.f_measure(masks, when + 8) > 0.9


@pytest.mark.parametrize("change", ["switched off", "lamp at one side", "hard edge", "cloud"])
def test_a_change_of_light_on_featureless_ground_is_not_foreground(tmp_path, change):
    scene = Scene([WALKER], 12, texture=0.1, light=CHANGES[change](5))
    masks = scene.masks(tmp_path)
    assert scene.worst_false_share(masks, 5 + TEN_FRAMES) < (0.07 if change == "cloud" else 0.05)
    assert scene.worst_recall(masks) > 0.8


@early_and_late
def test_a_stopped_object_outlasts_a_light_switch(tmp_path, when):
    parked = Thing(lambda time: (min(0.6, time - 1.3), 0.5))
    scene = Scene([parked], when + 6, light=CHANGES["switched off"](when))
    assert scene.f_measure(scene.masks(tmp_path), when + TEN_FRAMES) > 0.9


@early_and_late
def test_after_a_cut_the_new_scene_is_learnt(tmp_path, when):
    other = ground(320, 240, seed=5, texture=1.5)
    scene = Scene([WALKER], when + 8, backdrop=lambda time, usual: other if time >= when else usual)
    masks = scene.masks(tmp_path)
    assert scene.f_measure(masks, stop=when) > 0.95
    assert scene.worst_false_share(masks, when + TEN_FRAMES) < 0.05
    assert scene.f_measure(masks, when + 3) > 0.9


@early_and_late
@pytest.mark.parametrize("bump", [(7, -4), (45, 30)])
def test_after_a_bump_the_new_view_is_learnt(tmp_path, bump, when):
    scene = Scene([WALKER], when + 8, texture=1.5, camera=lambda time: bump if time >= when else (0, 0))
    masks = scene.masks(tmp_path)
    assert scene.worst_false_share(masks, when + TEN_FRAMES) < 0.05
    assert scene.f_measure(masks, when + 3) > 0.9


def test_a_clip_that_fades_in_from_black_is_right_once_lit(tmp_path):
    scene = Scene([WALKER], 10, light=lambda time, x: np.clip(time - 0.5, 0, 1))
    masks = scene.masks(tmp_path)
    assert scene.worst_false_share(masks) < 0.05
    assert scene.f_measure(masks, 2) > 0.95


def test_the_scene_outlasts_a_few_black_frames(tmp_path):
    parked = Thing(lambda time: (min(0.6, time - 1.3), 0.5))
    scene = Scene([parked], 10, light=lambda time, x: 0 if 5 <= time < 6 else 1)
    masks = scene.masks(tmp_path)
    assert scene.worst_false_share(masks) < 0.05
    assert scene.f_measure(masks, 6) > 0.95
