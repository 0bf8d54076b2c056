"""Amending the held rows, and measuring the settled ones, against plain NumPy."""

import numpy as np
import pytest

from sbsdb_cli.analysis import odometry, places
from sbsdb_cli.analysis.objects import AREA, LEFT, TOP, WIDTH, X, Y
from sbsdb_cli.analysis.tracking import ledger as kernels
from sbsdb_cli.analysis.tracking.ledger import Ledger
from sbsdb_cli.analysis.tracking.rows import COLUMNS, SEEN, TRACK
from sbsdb_cli.settings.options import Settings
from tests.twins import twin_of

FRAMES = 20


def row_at(x, y, key=0, width=11):
    return [x, y, round(x) - width // 2, round(y) - 5, width, 11, 11 * width, key, 1]


def entered(random, paths):
    """`paths` has, by key, a row for each frame or None. The ring begins anywhere, and the order varies."""
    ledger, first, known = Ledger.empty(FRAMES + 2), int(random.integers(100)), 0
    for frame in range(FRAMES):
        rows = [[*path[frame][:TRACK], key, 1] for key, path in paths.items() if path[frame]]
        ledger = ledger.with_room(len(rows) + 2)
        table = random.permutation(np.reshape(rows, (-1, COLUMNS))).astype(float)
        kernels.enter(table, frame / 10, known, (first, first + frame + 1), ledger)
        known = max([known, *(row[TRACK] + 1 for row in rows)])
    return (first, first + FRAMES), ledger


def rows_of(key, held, ledger):
    pages = map(ledger.places_of, range(*held))
    return np.concatenate([ledger.rows[page][ledger.keys[page] == key] for page in pages])


@twin_of(kernels.enter)
def test_gaps_are_filled_along_a_line(random, dtype):
    xs, is_seen = random.uniform(0, 99, (6, FRAMES)), random.random((6, FRAMES)) < 0.6
    is_seen[:, [0, -1]] = True
    book = entered(
        random,
        {
            key: [row_at(x, 9) * int(seen) for x, seen in zip(xs[key], is_seen[key], strict=True)]
            for key in range(6)
        },
    )
    for key, seen in enumerate(is_seen):
        rows = rows_of(key, *book)
        assert rows[:, X] == pytest.approx(np.interp(range(FRAMES), seen.nonzero()[0], xs[key][seen]))
        assert np.array_equal(rows[:, SEEN], seen)


@twin_of(kernels.rename)
def test_a_renamed_track_carries_on_the_old_one(random, dtype):
    ends, begins = random.integers(3, 17, 2)
    old = [row_at(2 * frame, 10) * int(frame < ends) for frame in range(FRAMES)]
    new = [row_at(2 * frame, 30) * int(frame >= begins) for frame in range(FRAMES)]
    book = entered(random, {0: old, 1: new})
    kernels.rename(1, 0, *book)
    rows = rows_of(0, *book)
    assert rows[:, X] == pytest.approx(2 * np.arange(FRAMES))
    assert rows[:, AREA].tolist() == [121 * (1 + (begins <= frame < ends)) for frame in range(FRAMES)]
    assert (rows[begins:ends, Y] == 20).all()
    assert not len(rows_of(1, *book))


@twin_of(kernels.swap)
def test_tracks_swap_where_they_were_nearest(random, dtype):
    gaps, since = random.uniform(1, 30, FRAMES), random.integers(FRAMES)
    book = entered(random, {0: [row_at(50, 9)] * FRAMES, 1: [row_at(50 + gap, 9) for gap in gaps]})
    kernels.swap(0, 1, since / 10, *book)
    is_after = np.arange(FRAMES) >= since + gaps[since:].argmin()
    assert rows_of(0, *book)[:, X] == pytest.approx(50 + gaps * is_after)


@twin_of(kernels.trace_back)
def test_a_track_that_split_off_gets_its_part_of_the_earlier_rows(random, dtype):
    born, y = random.integers(1, FRAMES), random.integers(10, 40)
    parent = [row_at(25, y, width=33)] * born + [row_at(14, y)] * (FRAMES - born)
    book = entered(random, {0: parent, 1: [None] * born + [row_at(31, y, width=21)] * (FRAMES - born)})
    kernels.trace_back(1, book[0], np.empty(COLUMNS), book[1])
    for key, (left, width) in enumerate([(9, 11), (21, 21)]):
        assert rows_of(key, *book)[:, [LEFT, TOP, WIDTH]].tolist() == [[left, y - 5, width]] * FRAMES


def tables_along(points):
    return [np.array([row_at(point.real, point.imag)]) for point in points]


@twin_of(odometry.follow_ways, odometry.finish_way)
def test_the_way_is_the_sum_of_its_steps(random, dtype):
    rate, scale = random.choice([10, 60, 500]), random.uniform(0.1, 3)
    steps = random.uniform(3, 9, 2 * rate) * np.exp(1j * random.normal(0, 0.2, 2 * rate).cumsum())
    ground, odometers = odometry.Ground.of(Settings(scale=scale), 1), np.zeros(1, odometry.ODOMETER)
    for frame, rows in enumerate(tables_along(9000 + 9000j + np.r_[0, steps].cumsum())):
        odometry.follow_ways(rows, float(frame / rate), (18_000, 18_000), ground, odometers)
    ways = scale * np.abs(steps)
    fastest = np.convolve(ways, np.ones(rate // 2), "valid").max() * 2
    distance, mean, highest = odometry.finish_way(odometers, 0, ground)
    assert (distance, mean) == pytest.approx((ways.sum(), ways.sum() / 2))
    assert highest == pytest.approx(fastest, rel=0.08)


@twin_of(places.follow_passings, places.follow_visits)
def test_a_leap_across_a_border_is_a_crossing_and_an_entry(random, dtype):
    is_right = random.random(30) < 0.5
    zones, lines = np.indices((1, 60, 100))[2] >= 50, np.array([[50, 50 + 60j]])
    passings, visits, crossed = np.zeros((1, 1), places.PASSING), np.zeros((1, 1), places.VISITING), []
    for frame, rows in enumerate(tables_along(np.where(is_right, 60, 40) + 30j), 1):
        places.follow_visits(rows, 0.5, zones, visits)
        if places.follow_passings(rows, frame, 0.0, lines, passings):
            crossed.append(passings["frame"].item())
            passings["frame"] = 0
    assert crossed == (np.diff(is_right).nonzero()[0] + 2).tolist()
    assert visits.item()[1:] == ((np.diff(is_right, prepend=0) > 0).sum(), is_right.sum() / 2)
