"""Small things, outlines, shadows, restless backgrounds, and the same result at any size and rate."""

import numpy as np
import pytest
from scipy import ndimage

from sbsdb_cli import separate
from sbsdb_cli.settings.options import Settings
from tests.scenes import BLACK, BLUE, RED, WHITE, Scene, Thing, patrol, route
from tests.support import analyse, planes_of, write_images

FULL_HD = {"width": 1920, "height": 1080}
early_and_late = pytest.mark.parametrize("when", [0, 30])


def crossing(when, y=0.5, seconds=6):
    return route((when - 1e-6, -1, y), (when, 0.2, y), (when + seconds, 1.1, y + 0.05))


@early_and_late
def test_an_object_of_eight_pixels_is_found_in_full_hd(tmp_path, when):
    colours = {0.2: WHITE, 0.5: BLACK, 0.8: (75, 75, 75)}
    specks = [Thing(crossing(when, y, 20), colour, (8 / 1080,) * 2) for y, colour in colours.items()]
    scene = Scene(specks, when + 20, fps=2, texture=0.5, **FULL_HD)
    masks = scene.masks(tmp_path)
    for speck in specks:
        found = [mask[scene.truth(time, [speck])].mean() > 0.5 for time, mask, _ in scene.during(masks, when)]
        assert np.mean(found) >= 0.95
    assert scene.f_measure(masks) > 0.85


@early_and_late
def test_limbs_survive_and_outlines_follow_the_object_at_full_resolution(tmp_path, when):
    body = Thing(crossing(when), BLACK, (0.12, 0.12), is_round=True)
    limbs = [Thing(crossing(when), BLACK, size) for size in ((0.3, 3 / 1080), (3 / 1080, 0.3))]
    scene = Scene([body, *limbs], when + 6, fps=2, **FULL_HD)
    for time, mask, truth in scene.during(scene.masks(tmp_path), when):
        assert mask[scene.truth(time, limbs) & ~scene.truth(time, [body])].mean() > 0.9
        assert mask[scene.truth(time, [body])].mean() > 0.995
        assert np.count_nonzero(mask & ~ndimage.binary_dilation(truth)) < 0.01 * np.count_nonzero(truth)


@pytest.mark.parametrize("noise", [0, 3, 8])
@pytest.mark.parametrize("crf", ["20", "35"])
def test_noise_and_keyframes_give_empty_masks_from_the_first_frame(tmp_path, noise, crf):
    scene = Scene([], 32, noise=noise, texture=1.5, h264={"crf": crf, "g": "17"})
    assert not np.any(scene.masks(tmp_path))


@early_and_late
@pytest.mark.parametrize("depth", [0.5, 0.75])
def test_shadows_are_not_objects(tmp_path, when, depth):
    scene = Scene([Thing(crossing(when), RED, (0.2, 0.2), shadow=depth)], when + 6)
    assert scene.f_measure(scene.masks(tmp_path)) > 0.92


@early_and_late
@pytest.mark.parametrize("level", [35, 70, 95])
@pytest.mark.parametrize("texture", [0.1, 0.6])
def test_in_grey_footage_a_dark_object_is_not_taken_for_shadow(tmp_path, when, level, texture):
    scene = Scene([Thing(crossing(when), (level,) * 3)], when + 6, texture=texture, is_grey=True)
    assert scene.f_measure(scene.masks(tmp_path)) > 0.9


def test_dense_traffic_from_high_above_is_no_foliage(tmp_path):
    random, cars = np.random.default_rng(0), []
    for lane, way in enumerate((1, 1, 1, -1, -1, -1)):
        for start in random.uniform(0.03, 0.08, 22).cumsum() - 0.2:
            x, colour = 0.7 + 0.035 * lane, random.choice([WHITE, WHITE, RED, BLACK, BLUE])
            cars.append(Thing(route((0, x, start), (8, x, start + 0.24 * way)), colour, (0.018, 0.014)))
    scene = Scene(cars, width=640, height=360)
    assert scene.f_measure(scene.masks(tmp_path)) > 0.8


def test_in_grey_footage_a_dark_object_is_found_among_real_shadows(tmp_path):
    dark = Thing(patrol(0.25), (70, 70, 70))
    scene = Scene(
        [dark, Thing(patrol(0.7, 5), WHITE, (0.25, 0.25), shadow=0.55)], 10, texture=0.7, is_grey=True
    )
    masks = scene.masks(tmp_path)
    assert np.mean([mask[scene.truth(time, [dark])].mean() for time, mask, _ in scene.during(masks)]) > 0.9
    assert scene.f_measure(masks) > 0.9


@early_and_late
def test_a_shaking_camera_is_not_foreground(tmp_path, when):
    def shake(time):
        return (round(6 * np.sin(23 * time)), round(5 * np.cos(31 * time))) if time >= when else (0, 0)

    scene = Scene([Thing(patrol(0.5))], when + 8, texture=1.5, camera=shake)
    assert scene.f_measure(scene.masks(tmp_path), when) > 0.93


def rippling(since):
    rows, columns = np.mgrid[:240, :320]
    phases = ndimage.gaussian_filter(np.random.default_rng(2).normal(size=(240, 320)), 4) * 60

    def backdrop(time, usual):
        waves = (
            28
            * np.sin(rows / 1.3 + columns / 9 + phases + 7 * time)
            * (rows > 100)
            * np.clip(time - since, 0, 1)
        )
        return usual + waves[..., None]

    return backdrop


def test_water_is_not_foreground(tmp_path):
    scene = Scene([Thing(patrol(0.7))], 32, backdrop=rippling(since=-1))
    assert scene.f_measure(scene.masks(tmp_path)) > 0.9


def test_water_that_begins_to_ripple_after_the_opening_is_learnt(tmp_path):
    scene = Scene([Thing(patrol(0.7))], 45, backdrop=rippling(since=28))
    assert scene.f_measure(scene.masks(tmp_path), 38) > 0.9


@pytest.mark.parametrize(
    ("width", "height", "fps"), [(320, 240, 5), (320, 240, 60), (1280, 720, 10), (3840, 2160, 5)]
)
def test_a_scene_scores_alike_at_any_size_and_rate(tmp_path, width, height, fps):
    things = [
        Thing(crossing(0, 0.3, 4), BLUE),
        Thing(crossing(0, 0.7, 4), WHITE, (0.05, 0.12), is_round=True),
    ]
    scene = Scene(things, 4, fps, width, height)
    assert scene.f_measure(scene.masks(tmp_path)) > 0.95


def test_higher_sensitivity_trades_misses_for_false_alarms(tmp_path):
    things = [
        Thing(crossing(0, 0.1 + 0.15 * i), (130 + step,) * 3, (0.08, 0.08))
        for i, step in enumerate((6, 9, 14, 22, 40, 90))
    ]
    scene = Scene(things, 6, texture=0.1, noise=3, is_grey=True)
    found, false = [], []
    for sensitivity in (0.25, 0.5, 1, 2, 4, 8):
        pairs = scene.during(scene.masks(tmp_path, Settings(sensitivity=sensitivity)))
        found.append(np.mean([mask[truth].mean() for _, mask, truth in pairs]))
        false.append(np.mean([mask[~truth].mean() for _, mask, truth in pairs]))
    assert found == sorted(found)
    assert false == sorted(false)
    assert found[0] < 0.4
    assert found[-1] > 0.9


def test_faint_particles_are_found_at_a_raised_sensitivity(tmp_path):
    starts = np.random.default_rng(0).uniform((0.1, 0.1), (1, 0.9), (30, 2))
    particles = [
        Thing(route((0, x, y), (6, x + 0.25, y)), (116,) * 3, (0.02, 0.02), is_round=True) for x, y in starts
    ]
    scene = Scene(particles, 6, texture=0.05, noise=1.5, is_grey=True)
    masks = scene.masks(tmp_path, Settings(sensitivity=6))
    assert scene.f_measure(masks) > 0.6


@pytest.mark.parametrize(("gain", "offset"), [(257, 0), (16, 0), (3, 100), (4, 7000)])
def test_a_deep_recording_finds_the_same_objects_as_its_8_bit_twin(tmp_path, gain, offset):
    frames = np.stack(list(Scene([Thing(crossing(0, seconds=2), BLACK)], 2, is_grey=True).frames()))
    twin = planes_of(analyse(write_images(tmp_path / "8", frames)), "mask") > 0
    deep = (
        planes_of(
            analyse(write_images(tmp_path / "16", frames.astype(np.uint16) * gain + offset, ".tif")), "mask"
        )
        > 0
    )
    assert np.count_nonzero(twin & deep) > 0.98 * np.count_nonzero(twin | deep)


def test_a_slow_object_on_blank_ground_is_not_taken_for_a_moving_camera(tmp_path):
    scene = Scene([Thing(route((0, 0.5, 0.5), (3, 0.6, 0.5)), WHITE, (0.03, 0.2))], 3, texture=0, noise=0)
    assert scene.f_measure(scene.masks(tmp_path)) > 0.9


@pytest.mark.parametrize(("count", "step"), [(2, 30), (4, 25), (12, 5), (30, 2), (60, 1)])
def test_a_short_clip_has_right_masks_from_its_first_frame(tmp_path, count, step):
    square = Thing(lambda time: ((40 + 10 * step * time) / 240, 0.5), WHITE, (20 / 240,) * 2)
    scene = Scene([square], count / 10, texture=0.3, is_grey=True)
    assert scene.f_measure(scene.masks(tmp_path)) > 0.95


def test_large_frames_that_are_reduced_as_they_are_read_give_the_same_masks_on_any_threads(tmp_path):
    clip = Scene([Thing(patrol(0.5))], 8, width=640, height=480).film(tmp_path)
    alone, together = (list(separate(clip, threads=threads, roi="20,10,600,440")) for threads in (1, 4))
    assert np.array_equal([one.mask for one in alone], [one.mask for one in together])
    assert alone[-1].mask.any()
    assert not any(one.separation.frame.prepared for one in together)  # or held frames would hold these too
