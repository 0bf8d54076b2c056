"""Cameras that pan, zoom and roll, through H.264."""

import gc
import re
import weakref

import cv2
import imageio.v3 as iio
import numpy as np
import pytest

from sbsdb_cli import find_events, separate
from sbsdb_cli.core.frames import Extent, Picture
from sbsdb_cli.imaging.warps import IN_PLACE, corner_moves, enlarged, translation
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.panorama import mosaic
from sbsdb_cli.methods.diffusion.panorama.atlas import longest_atlas
from sbsdb_cli.methods.diffusion.register import anchor
from sbsdb_cli.methods.diffusion.register.alignment import Fit
from sbsdb_cli.methods.diffusion.register.anchor import Anchor
from sbsdb_cli.read import open_source
from tests.flights import COURSES, WORLD, Flight, swing, view, world
from tests.support import read_output, write_video

each_course = pytest.mark.parametrize("course", COURSES)


def masks_of(flight, folder, **options):
    return [result.mask for result in separate(flight.film(folder), **options)]


def round_the_middle(course):
    """A walker who circles near the middle of the frame."""

    def walker(time):
        middle = np.linalg.solve(course(time), (159.5, 119.5, 1))[:2] - WORLD / 2
        return middle + 60 * np.array([swing(time, 3), swing(time + 0.75, 3)])

    return walker


@each_course
def test_an_object_is_found_in_the_frame_s_own_coordinates(tmp_path, course):
    flight = Flight(COURSES[course], walker=round_the_middle(COURSES[course]))
    assert flight.f_measure(masks_of(flight, tmp_path)) > 0.9


def test_outlines_are_finer_than_the_cells_of_a_large_frame(tmp_path):
    flight = Flight(COURSES["pan"], 2, round_the_middle(COURSES["pan"]), scale=4)
    assert flight.f_measure(masks_of(flight, tmp_path)) > 0.95


@each_course
def test_the_camera_s_motion_alone_is_no_event(tmp_path, course):
    assert list(find_events(Flight(COURSES[course], 8).film(tmp_path))) == []


@pytest.mark.parametrize("course", ["pan", "zoom", "roll"])
def test_the_warp_does_not_drift_in_a_thousand_frames(tmp_path, course):
    flight = Flight(COURSES[course], 50, round_the_middle(COURSES[course]))
    source = open_source(str(flight.film(tmp_path)))
    grid = Grid([source.info.first], Extent(source.info.first.luma.size))
    last = longest_atlas(source.frames(), grid, 400, 10).pages[-1]
    assert last.frame.number > 990
    assert flight.error_of(enlarged(last.pose, grid.cell), float(last.frame.time)) < 0.5


@pytest.mark.parametrize("radius", [16, 70])
def test_a_subject_that_the_camera_follows_is_an_object_and_an_event(tmp_path, radius):
    flight = Flight(
        lambda time: view(120 * time), 4, lambda time: (120 * time + 3 * swing(time, 2), 0), radius=radius
    )
    assert flight.f_measure(masks_of(flight, tmp_path), 0.5, 3.5) > 0.9
    (event,) = find_events(tmp_path / "flight.mp4")
    assert event.end_time - event.start_time > 3.5


def test_burnt_in_text_and_a_letterbox_are_no_objects(tmp_path):
    def retouch(time, picture):
        picture[:20] = picture[-20:] = 0
        return cv2.putText(picture, f"CAM 2 12:04:{10 + time:.0f}", (12, 40), 0, 0.5, (255, 255, 255), 1)

    flight = Flight(COURSES["hand-held"], 6, retouch=retouch)
    assert list(find_events(flight.film(tmp_path))) == []


def test_a_camera_may_rest_move_and_rest_again(sbsdb, tmp_path):
    def course(time):
        return view(60 * np.clip(time - 6, 0, 4))

    def walker(time):
        return round_the_middle(course)(min(time, 17))  # and then stands, which only a camera at rest can see

    flight = Flight(course, 26, walker)
    outcome = sbsdb("run", flight.film(tmp_path), "--out", "masks")
    first, last = map(
        int, re.search(r"the camera moved in frames (\d+) to (\d+)\b(?!,)", outcome.err).groups()
    )
    assert (first, last) == pytest.approx((121, 201), abs=8)
    masks = read_output("masks")
    assert min(flight.f_measure(masks, start, start + 1) for start in range(26)) > 0.88


def test_a_very_slow_turn_is_followed_at_rest(tmp_path):
    def course(time):
        return view(1.5 * time, roll=0.1 * time)

    flight = Flight(course, 40, round_the_middle(course), fps=8)
    assert flight.f_measure(masks_of(flight, tmp_path)) > 0.92


def test_roll_in_the_wind_is_no_travel(sbsdb, tmp_path):
    def course(time):
        return view(roll=1.5 * swing(time, 0.9))

    flight = Flight(course, 6, round_the_middle(course))
    assert "moved" not in sbsdb("run", flight.film(tmp_path), "--out", "masks").err
    assert flight.f_measure(read_output("masks")) > 0.93


def test_a_slow_sway_is_no_travel_so_what_stops_stays(tmp_path):
    flight = Flight(
        lambda time: view(12 * swing(time, 5)),
        14,
        lambda time: (np.clip(80 * time - 700, -300, 0), 0),
        fps=10,
    )
    assert flight.f_measure(masks_of(flight, tmp_path), 12) > 0.9


def test_frames_that_no_warp_fits_have_no_objects_and_are_named(sbsdb, tmp_path):
    def course(time):  # a whip: each frame shows other ground
        return view(40 * time + 7400 * np.clip(time - 2, 0, 1.5), 1200 * np.clip(time - 2, 0, 1.5))

    flight = Flight(course, 6)
    outcome = sbsdb("run", flight.film(tmp_path), "--out", "masks")
    first, last = map(
        int, re.search(r"warning: .*could not judge frames (\d+) to (\d+)", outcome.err).groups()
    )
    assert (outcome.status, first, last) == pytest.approx((0, 42, 70), abs=1)
    assert (read_output("masks") > 0).mean(axis=(1, 2)).max() < 0.002


def test_the_background_and_the_difference_show_the_ground_and_the_object(tmp_path):
    flight, empty = (
        Flight(COURSES["pan"], 3, round_the_middle(COURSES["pan"]), scale=2),
        Flight(COURSES["pan"], 3, scale=2),
    )
    result, truth = list(separate(flight.film(tmp_path)))[30], flight.truth(1.5)
    error = np.abs(result.background.astype(int) - list(empty.frames())[30])
    assert max(error.mean(), error[truth].mean()) < 5
    assert result.difference[truth].mean() > 5 * result.difference[~truth].mean()


def test_regions_stay_fixed_to_the_frame(tmp_path):
    flight = Flight(COURSES["pan"], walker=round_the_middle(COURSES["pan"]))
    masks = np.array(masks_of(flight, tmp_path, exclude=(0, 0, 160, 100))) > 0
    truths = np.array([flight.truth(time) for time in flight.times])
    truths[:, :100, :160] = False
    assert not masks[:, :100, :160].any()
    assert 2 * (masks & truths).sum() / (masks.sum() + truths.sum()) > 0.88


def test_masks_are_the_same_on_any_number_of_threads(tmp_path):
    flight = Flight(COURSES["hand-held"], 3, round_the_middle(COURSES["hand-held"]))
    assert np.array_equal(masks_of(flight, tmp_path, threads=1), masks_of(flight, tmp_path, threads=4))


def test_an_endless_pan_holds_on_to_a_bounded_number_of_frames():
    held = []
    for result in separate(Flight(lambda time: view(20 * time), 20).frames(), fps=20, threads=1):
        held.append(weakref.ref(result.separation.frame.picture.luma))
        if result.number == 380:
            gc.collect()
            assert sum(luma() is not None for luma in held) < 45  # some are the source's opening
    assert len(held) == 400


def test_the_camera_can_be_forced(sbsdb, tmp_path):
    stands = Flight(lambda time: view(), 12, lambda time: (-200 + 70 * min(time, 3), 0), fps=10)
    found = {
        camera: masks_of(stands, tmp_path, camera=camera, priming=1)[-1].any()
        for camera in ("auto", "moving")
    }
    assert found == {"auto": True, "moving": False}  # a travelling camera sees only what moves
    pan = Flight(COURSES["pan"], 2).film(tmp_path)
    assert "moved" not in sbsdb("run", pan, "--out", "fixed", "--camera", "fixed").err
    assert sbsdb("run", pan, "--out", "m", "--camera", "moving", "--freeze").failed_with(2, "fixed camera")
    assert sbsdb("run", pan, "--out", "m", "--camera", "moving", "--method", "paper").failed_with(
        2, "--camera"
    )


@pytest.mark.parametrize("more", [(), ("--exclude", "0,0,100,30")])
def test_the_background_of_a_pan_is_its_clean_panorama(sbsdb, tmp_path, more):
    def course(time):
        return view(-200 + 80 * time)

    flight = Flight(course, 5.05, round_the_middle(course))
    assert "a panorama of" in sbsdb("background", flight.film(tmp_path), "--out", "all.png", *more).err
    panorama = iio.imread("all.png")
    assert panorama.shape[:2] == pytest.approx((240, 720), abs=20)
    inner = panorama[35:-6, 6:-6]
    _, _, (left, top), _ = cv2.minMaxLoc(cv2.matchTemplate(world(1), inner, cv2.TM_SQDIFF))
    error = np.abs(world(1)[top:, left:][: len(inner), : inner.shape[1]].astype(int) - inner)
    assert error.mean() < 4
    assert (error > 40).mean() < 1e-4


def test_a_pan_of_more_than_half_a_turn_is_laid_round_a_cylinder(sbsdb, tmp_path):
    focal, (rows, columns) = WORLD / np.pi, np.indices((240, 320), np.float32)  # half a turn round the world
    across, down = columns - 159.5, rows - 119.5
    places = focal * np.dstack([np.arctan(across / focal), 1.5 + down / np.hypot(across, focal)])
    frames = (
        cv2.remap(world(1), places + np.float32([9 * step, 0]), None, 1, borderMode=cv2.BORDER_WRAP)
        for step in range(130)
    )
    sbsdb("background", write_video(tmp_path / "turn.mp4", frames, rate=25), "--out", "all.png")
    assert iio.imread("all.png").shape[:2] == pytest.approx(
        (240, 9 * 129 + 2 * focal * np.arctan(160 / focal)), rel=0.06
    )


def test_a_panorama_past_the_limit_is_refused(sbsdb, tmp_path, monkeypatch):
    monkeypatch.setattr(mosaic, "MAX_SIDE", 400)
    path = Flight(COURSES["pan"], 4).film(tmp_path)
    assert sbsdb("background", path, "--out", "all.png").failed_with(1, "flight.mp4", "limit", "--start")
    assert sbsdb("background", path, "--out", "all.png", "--end", "1s").status == 0


def test_a_pan_is_followed_through_flashes_that_hide_the_ground():
    def flashing(time, picture):
        return np.full_like(picture, 250) if round(20 * time) % 4 == 3 else picture

    flight = Flight(COURSES["pan"], 4, lambda time: (65 * time - 40, 20), retouch=flashing)
    results = separate(list(flight.frames()), fps=flight.fps, camera="moving")
    assert flight.f_measure([result.mask for result in results]) > 0.78  # a quarter is lost to the flashes


def test_ground_that_a_bump_brings_into_view_is_watched():
    flight = Flight(
        lambda time: view(28 * (time > 3)), 9, lambda time: (176, 60 * (time - 7.5)), 10, radius=9
    )
    masks = [result.mask for result in separate(list(flight.frames()), fps=flight.fps, priming=2)]
    assert flight.f_measure(masks, 6.5) > 0.8


def test_a_few_specks_on_blank_noisy_ground_show_that_the_camera_has_drifted():
    random = np.random.default_rng(0)
    yard = np.full((240, 324), 120.0)
    for top, left in random.integers(4, (234, 318), (60, 2)):
        yard[top : top + 2, left : left + 2] = 220
    first, later = (
        Picture(((yard[:, left:][:, :320] + random.normal(0, 8, (240, 320))).astype(np.uint8),))
        for left in (0, 4)
    )
    grid = Grid([first], Extent(first.luma.size))
    warp = Anchor(grid.cells_of(first), grid).warp_to(later.luma)
    assert np.abs(corner_moves(warp, grid.size).reshape(4, 2) - (-4, 0)).mean() < 1


@pytest.mark.parametrize("seed", [0, 5, 9])
def test_a_few_movers_on_blank_ground_are_not_taken_for_a_moving_camera(seed):
    random, (rows, columns) = np.random.default_rng(seed), np.mgrid[:240, :320]
    count, radius = random.integers(2, 7), random.choice([2, 3, 4, 7, 12])
    starts = random.uniform((30, 30), (290, 210), (count, 2))
    steps = random.normal(0, random.choice([0.4, 1]), (count, 2))
    truths = np.array(
        [
            np.any([np.hypot(columns - x, rows - y) <= radius for x, y in starts + steps * index], axis=0)
            for index in range(50)
        ]
    )
    frames = np.where(truths, 40, 180).astype(np.uint8)
    auto, fixed = (
        [one.mask for one in separate(frames, fps=10, camera=camera)] for camera in ("auto", "fixed")
    )
    assert np.array_equal(auto, fixed)
    assert np.array(auto)[truths].mean() > 200


@pytest.mark.parametrize(("support", "is_followed"), [(0.6, True), (0.12, False)])
def test_a_weak_fit_may_not_spoil_a_quarter_of_the_frame(monkeypatch, support, is_followed):
    first = world(1)[:240, :320, 1].copy()
    later = np.hstack([first[:, :80], np.roll(first, 3, axis=1)[:, 80:]])
    monkeypatch.setattr(anchor, "align", lambda *_: Fit(translation(3, 0), support, 10, np.zeros((0, 2))))
    grid = Grid([Picture((first,))], Extent(first.size))
    warp = Anchor(grid.cells_of(Picture((first,))), grid).warp_to(later)
    assert (warp is not IN_PLACE) == is_followed
