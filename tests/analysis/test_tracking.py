"""Who is who, from perfect masks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from sbsdb_cli.analysis.tracking.tracker import Tracker
from tests.crowds import Crowd, Disc, along, blobs_of
from tests.twins import randoms

BLUE = (40, 60, 220)
TIME, X, Y, LEFT, TOP, WIDTH, HEIGHT, AREA, TRACK, SEEN = range(10)
ACROSS = along((0, 20, 120), (5, 300, 120))


def assert_one_track_each(crowd, count=None):
    tracks = crowd.tracked(count)
    assert sorted(crowd.followed(tracks), key=str) == sorted(range(len(crowd.discs)), key=str)
    assert [len(rows) for rows in tracks] == [len(crowd.times)] * len(tracks)
    return tracks


@pytest.mark.parametrize("fps", [5, 20, 120])
@pytest.mark.parametrize(
    "other", [((0, 300, 126), (5, 20, 114)), ((0, 160, 15), (5, 160, 225)), ((0, 30, 170), (5, 290, 70))]
)
def test_like_objects_keep_their_numbers_as_they_cross(other, fps):
    assert_one_track_each(Crowd([Disc(ACROSS), Disc(along(*other))], 5, fps))


def test_objects_that_meet_and_turn_back_are_told_apart_by_their_looks():
    one, other = (
        along((0, 30, 120), (2, 158, 120), (3, 158, 120), (5, 30, 120)),
        along((0, 290, 120), (2, 162, 120), (3, 162, 120), (5, 290, 120)),
    )
    assert_one_track_each(Crowd([Disc(one), Disc(other, colour=BLUE)], 5))


def test_a_blob_is_split_among_the_tracks_that_entered_it():
    one, other = (
        along((0, 20, 60), (2, 100, 110), (6, 300, 110)),
        along((0, 20, 180), (2, 100, 130), (6, 300, 130)),
    )
    crowd = Crowd([Disc(one), Disc(other)], 6)
    for rows, disc in zip(assert_one_track_each(crowd), crowd.discs, strict=True):
        assert rows[:, SEEN].all()
        assert np.abs(rows[:, X : Y + 1] - [disc.place(time) for time in rows[:, TIME]]).max() < 3


def test_two_that_come_as_one_blob_are_two_from_the_start():
    one, other = (
        along((0, 20, 110), (2, 130, 110), (4, 240, 50)),
        along((0, 20, 130), (2, 130, 130), (4, 240, 190)),
    )
    assert_one_track_each(Crowd([Disc(one), Disc(other)], 4))


@pytest.mark.parametrize("width", [3, 10, 40, 110])
def test_an_object_keeps_its_number_behind_a_post_or_a_wall(width):
    (rows,) = assert_one_track_each(Crowd([Disc(ACROSS)], 5, covers=[np.s_[:, 110 : 110 + width]]))
    is_hidden = np.abs(20 + 56 * rows[:, TIME] - 110 - width / 2) < width / 2 - 13
    assert not rows[is_hidden, SEEN].any()
    assert rows[:, SEEN].all() == (width < 24)


def test_an_object_behind_a_fence_is_one():
    assert_one_track_each(
        Crowd([Disc(ACROSS, 18)], 5, covers=[np.s_[:, x : x + 3] for x in range(100, 240, 14)])
    )


def test_an_object_keeps_its_number_while_it_rests_and_another_passes():
    rests = along((0, 20, 120), (2, 160, 120), (30, 160, 120), (32, 300, 120))
    assert_one_track_each(
        Crowd([Disc(rests), Disc(along((0, 165, 20), (3, 165, 60), (20, 165, 60), (23, 165, 220)))], 32, 10)
    )


def test_one_that_leaves_is_not_the_next_that_comes():
    tracks = Crowd([Disc(along((0, 200, 120), (2, 350, 120), (2.5, 350, 120), (4, 200, 120)))], 4).tracked()
    assert len(tracks) == 2


def test_an_object_that_jumps_by_more_than_its_size_is_followed():
    assert_one_track_each(Crowd([Disc(along((0, 10, 30), (1, 310, 200)), 4)], 1))


def test_flicker_and_what_stays_in_place_are_no_tracks():
    random = np.random.default_rng(0)
    specks = [Disc(lambda _: random.random() < 0.5 and tuple(random.uniform(0, 240, 2)), 2) for _ in range(6)]
    assert Crowd([*specks, Disc(lambda time: (280 + 3 * np.sin(9 * time), 60))], 6).tracked() == []


def test_each_of_hundreds_of_objects_has_its_own_track():
    def circling(x, y):
        return lambda time: (x + 7 * np.sin(3 * time + x * y), y + 7 * np.cos(3 * time + x * y))

    discs = [Disc(circling(x, y), 3) for x in range(14, 480, 24) for y in range(14, 360, 24)]
    tracks = Crowd(discs, 2, shape=(370, 490)).tracked()
    assert [len(rows) for rows in tracks] == [40] * 300
    assert max(np.ptp(rows[:, X]) for rows in tracks) < 16


def test_with_a_count_an_individual_is_the_same_after_a_long_absence():
    path = along((0, 20, 120), (2, 150, 120), (12, 150, 120), (14, 20, 200))
    crowd = Crowd(
        [Disc(path), Disc(along((0, 250, 20), (14, 250, 220)))], 14, covers=[np.s_[100:140, 130:170]]
    )
    assert len(crowd.tracked()) == 3
    hides = crowd.tracked(2)[1]
    assert len(hides) == len(crowd.times)
    assert not hides[60:230, SEEN].any()
    assert hides[-1, X : Y + 1] == pytest.approx(path(hides[-1, TIME]), abs=1)


def test_with_a_count_a_reflection_and_a_lamp_are_not_taken_for_the_animal():
    crowd = Crowd([Disc(ACROSS), Disc(along((0, 20, 20), (5, 300, 20)), 7), Disc(lambda _: (40, 200), 14)], 5)
    assert crowd.followed(crowd.tracked(1)) == [0]


def test_what_is_held_stays_bounded():
    tracker, mask = Tracker((40, 200), 1 / 25), np.zeros((40, 200), np.uint8)
    for index in range(3000):
        mask[:] = 0
        mask[10:20, 4 * (index % 48) :][:, :10] = 255
        tracker.add(index, index / 25, blobs_of(mask))
    assert len(tracker._real) + len(tracker._follower._tracks) < 10
    assert len(tracker.finish()) <= 101


@given(randoms, st.sampled_from([None, 1, 4]))
def test_any_masks_give_rows_that_are_whole_and_within_the_frame(random, count):
    field, tracker, steps, time = (
        ndimage.gaussian_filter(random.normal(size=(150, 40, 200)), (2, 2, 3)),
        Tracker((40, 60), 0.1, count),
        [],
        0,
    )
    level = np.quantile(field, random.uniform(0.5, 0.98))
    for index, plane in enumerate(field):
        time += random.choice([0, 0.01, 0.1, 0.1, 3])
        steps += tracker.add(index, time, blobs_of((plane[:, index % 140 :][:, :60] > level).view(np.uint8)))
    steps += tracker.finish()
    assert [step.frame for step in steps] == list(range(150))
    rows = np.reshape([[step.frame, *row] for step in steps for row in step.rows], (-1, 10))
    assert np.isfinite(rows).all()
    assert (rows[:, LEFT : TOP + 1] >= 0).all()
    assert (
        rows[:, LEFT : TOP + 1] + rows[:, WIDTH : HEIGHT + 1] <= (61, 41)
    ).all()  # a filled gap is rounded
    assert (rows[:, WIDTH : AREA + 1] >= 1).all()
    assert ((rows[:, X : Y + 1] >= 0) & (rows[:, X : Y + 1] <= (59, 39))).all()
    assert set(rows[:, TRACK]) == set(range(1, len(set(rows[:, TRACK])) + 1))
    assert all((np.diff(rows[rows[:, TRACK] == track, 0]) == 1).all() for track in set(rows[:, TRACK]))
