"""The tracker's kernels against plain NumPy. Those that decide are given cases with a plain answer."""

import numpy as np
import pytest
from scipy import ndimage

from sbsdb_cli.analysis.tracking import (
    bodies,
    follower,
    learning,
    linking,
    matching,
    meetings,
    pieces,
    sharing,
)
from sbsdb_cli.analysis.tracking import parameters as tuned
from sbsdb_cli.analysis.tracking.state import HIDDEN, IN_PIECES, MISSED, NONE, SHARING, STATE, WHOLE
from sbsdb_cli.imaging import strokes
from tests.crowds import blobs_of
from tests.twins import any_shape, blobs, noise, twin_of

SHAPE, FRAME, TICK = (120, 400), (400, 120), 0.05


def boxes(*rectangles):
    mask = np.zeros(SHAPE, np.uint8)
    for left, top, width, height in rectangles:
        mask[top : top + height, left : left + width] = 255
    return blobs_of(mask)


def tracks_on(found):
    """Real ones, at rest."""
    tracks, owners = np.zeros(len(found.bodies), STATE), np.full(len(found.bodies), NONE)
    follower.begin_tracks(found.bodies, owners, 0, 1.0, tracks, found.bodies.copy())
    tracks["is_real"], tracks["sightings"], tracks["age"], tracks["scatter"], tracks["sight"] = (
        1,
        100,
        5,
        4,
        WHOLE,
    )
    return tracks


def in_a_row(random):
    """Alike, and far apart."""
    size = random.integers(10, 24, 2).tolist()
    return [(left, int(random.integers(20, 70)), *size) for left in range(30, 360, 70)]


@twin_of(bodies.fill_shapes, bodies.fill_looks)
def test_a_body_has_its_pixels_moments_points_and_colours(random, dtype):
    mask = blobs(random, any_shape(random))
    picture, (labels, _) = noise(random, (*mask.shape, 3)), ndimage.label(mask, np.ones((3, 3)))
    for label, (body, points) in enumerate(zip(*blobs_of(mask, picture)[:2], strict=True), 1):
        y, x = np.nonzero(labels == label)
        covariance = np.cov(x, y, bias=True) + np.eye(2) / 12
        assert [body["xx"], body["xy"], body["yy"]] == pytest.approx(covariance.flat[[0, 1, 3]], abs=1e-6)
        assert body["place"] + body["corner"] == pytest.approx(complex(x.min(), y.min()))
        own = points[: body["points"]]
        chosen = own.imag.astype(int), own.real.astype(int)
        assert len(own) == min(len(x), bodies.POINTS)
        assert (labels[chosen] == label).all()
        assert body["look"][:3] == pytest.approx(picture[chosen][: max(len(own) // 3, 1)].mean(axis=0))
        axes = bodies.LEVELS_PER_LOGARITHM * np.log(np.linalg.eigvalsh(covariance))
        assert body["look"][[bodies.GIRTH, bodies.LENGTH]] == pytest.approx(axes, abs=1e-5)


@twin_of(matching.propose, matching.assign)
def test_each_track_takes_the_blob_nearest_to_where_it_is_going(random, dtype):
    row = in_a_row(random)
    tracks, found = (
        tracks_on(boxes(*row)),
        boxes(*((left + 45, top + 2, *size) for left, top, *size in row[1:])),
    )
    tracks["velocity"] = 45 / TICK
    expected = tracks["body"]["place"] + 45
    seen, owners = np.zeros(5, bodies.BODY), np.full(4, NONE)
    matching.assign(*matching.offers_for(tracks, found.bodies, TICK), found[:2], tracks, seen, owners)
    assert owners.tolist() == np.abs(found.bodies["place"][:, None] - expected).argmin(axis=1).tolist()
    assert np.array_equal(seen[owners], found.bodies)
    assert sorted(tracks["sight"]) == [MISSED] + [WHOLE] * 4


@twin_of(pieces.gather_pieces)
def test_pieces_add_up_to_the_moments_of_all_their_pixels(random, dtype):
    cut, gap = random.integers(18, 26), random.integers(1, 4)
    tracks, found = (
        tracks_on(boxes((50, 30, 30, 40))),
        boxes((50, 30, cut, 40), (50 + cut + gap, 30, 30 - cut - gap, 40), (200, 30, 5, 5)),
    )
    seen, owners = found.bodies[:1].copy(), np.array([0, NONE, NONE])
    pieces.gather_pieces(found.bodies, TICK, tracks, seen, owners)
    x = np.delete(np.arange(50, 80), range(cut, cut + gap))
    assert (owners.tolist(), tracks["sight"][0]) == ([0, pieces.TAKEN, NONE], IN_PIECES)
    assert [seen[0][name] for name in ("place", "xx", "area", "size")] == pytest.approx(
        [x.mean() + 49.5j, x.var() + 1 / 12, 40 * len(x), 30 + 40j]
    )


@twin_of(sharing.share_blobs)
def test_a_shared_blob_gives_each_track_its_own_half_or_hides_one(random, dtype):
    width, height = random.integers(14, 30, 2)
    for step, sights in (width, [SHARING] * 2), (0, [HIDDEN] * 2):
        tracks, found = (
            tracks_on(boxes((50, 30, width, height), (150, 30, width, height))),
            boxes((50, 30, width + step, height)),
        )
        truth = tracks["body"]["place"][0] + np.array([0, step])
        tracks["body"]["place"], tracks["sight"], tracks["next"] = (
            truth + random.uniform(-2, 2),
            SHARING,
            (1, NONE),
        )
        seen = found.bodies[[0, 0]]
        sharing.share_blobs(np.array([0]), found[:2], tracks, seen, np.zeros((2, sharing.SUMS)))
        assert np.abs(seen["place"] - truth).max() < width / 6
        assert tracks["sight"].tolist() == sights


@twin_of(learning.learn, follower.list_rows)
def test_a_track_learns_a_share_of_its_surprise_and_gives_its_row(random, dtype):
    found = boxes(*in_a_row(random))
    tracks, seen, steps = tracks_on(found), found.bodies.copy(), random.integers(-3, 4, (5, 2)) @ (1, 1j)
    tracks["sight"] = random.choice([MISSED, WHOLE], 5)
    is_seen = tracks["sight"] == WHOLE
    seen["place"] += steps
    learning.learn(seen, TICK, FRAME, tracks)
    assert tracks["velocity"] == pytest.approx(is_seen * steps / tuned.VELOCITY_SECONDS)
    assert tracks["missed"] == pytest.approx(~is_seen * TICK)
    rows = np.empty((5, follower.COLUMNS))
    rows = rows[: follower.list_rows(tracks, seen, FRAME, rows)]
    for column, values in enumerate((seen["place"], seen["place"] + seen["corner"], seen["size"])):
        assert rows[:, 2 * column : 2 * column + 2] @ (1, 1j) == pytest.approx(values[is_seen])
    assert rows[:, follower.KEY].tolist() == np.flatnonzero(is_seen).tolist()


@twin_of(follower.advance, follower.begin_tracks)
def test_known_blobs_keep_their_keys_and_a_new_one_gets_the_next(random, dtype):
    row, following = in_a_row(random), follower.Follower(SHAPE)
    following._tracks, following.key_count = tracks_on(boxes(*row[:4])), 4
    rows = following.follow(boxes(*row), TICK)
    assert rows[:, follower.KEY].tolist() == [0, 1, 2, 3, 4]
    assert sorted(rows[:4, 2:6].tolist()) + rows[4:, 2:6].tolist() == list(map(list, row))


@twin_of(follower.count_due)
def test_tracks_are_due_by_their_clocks(random, dtype):
    tracks, due = tracks_on(boxes(*in_a_row(random))), np.empty(5, np.uint8)
    tracks["missed"], tracks["age"], tracks["parted"] = random.random((3, 5)) * [[5], [1], [0.4]]
    flags = (
        tracks["missed"] > tuned.PATIENCE + tuned.PROBATION,
        tracks["age"] >= tuned.PROBATION,
        tracks["parted"] >= tuned.PARTED,
    )
    assert follower.count_due(tracks, due) == np.any(flags, axis=0).sum()
    assert np.array_equal(due, np.dot((follower.FORGETTING, follower.LINKING, follower.SWAPPING), flags))


@twin_of(linking.predecessor)
def test_a_new_track_carries_on_the_one_whose_way_leads_to_it(random, dtype):
    tracks, chosen, velocity = (
        tracks_on(boxes(*in_a_row(random))),
        random.integers(4),
        random.uniform(-40, 40),
    )
    tracks["velocity"], tracks["missed"], new = velocity, 1.6, tracks[4]
    new["missed"], new["age"], new["origin"] = 0, 0.6, tracks["last"][chosen] + velocity
    new["last"] = new["origin"] + 0.6 * velocity
    assert linking.predecessor(tracks, 4, FRAME) == chosen
    tracks["missed"][:4] += tuned.PATIENCE
    assert linking.predecessor(tracks, 4, FRAME) == NONE


@twin_of(meetings.note_meetings, meetings.mistaken_for)
def test_two_tracks_swap_if_each_leaves_a_meeting_as_the_other_came(random, dtype):
    found, is_mixed_up = boxes((50, 30, 20, 20), (75, 30, 20, 20)), random.random() < 0.5
    tracks = tracks_on(found)
    tracks["body"]["look"][1] += random.uniform(10, 40, bodies.LOOK)
    tracks["sight"], tracks["blob"], tracks["next"], seen = SHARING, 0, (1, NONE), tracks["body"].copy()
    meetings.note_meetings(seen, TICK, np.array([0]), tracks)
    assert tracks["company"].tolist() == [1, 0]
    assert np.array_equal(tracks["entry"]["body"], seen)
    tracks["sight"], seen["look"] = WHOLE, seen["look"][[is_mixed_up * 1, 1 - is_mixed_up]]
    seen["place"] = seen["place"].mean()
    meetings.note_meetings(seen, TICK, np.array([0, 1]), tracks)
    assert meetings.mistaken_for(tracks, 0) == (1 if is_mixed_up else NONE)


@twin_of(strokes.draw_strokes)
def test_a_stroke_covers_each_pixel_by_its_distance(random, dtype):
    plane, step = noise(random, any_shape(random)), int(random.integers(1, 3))
    ends = random.integers(-10, 60, 2) + 1j * random.integers(0, 3, 2) * random.integers(-5, 15)
    width, opacity = random.uniform(1, 8), random.random()
    start, end = (ends + 0.5 + 0.5j) / step - 0.5 - 0.5j
    points = np.tensordot((1j, 1), np.indices(plane.shape), 1) - start
    along = ((points * np.conj(end - start)).real / (abs(end - start) ** 2 + 1e-9)).clip(0, 1)
    cover = (width / step / 2 + 0.5 - abs(points - along * (end - start))).clip(0, 1) * opacity
    expected = plane + cover * (200.0 - plane)
    strokes.draw_strokes(np.array([[*ends.view(float), width, opacity, 9, 200]]), 1, step, plane)
    assert np.abs(plane - expected).max() < 0.51
