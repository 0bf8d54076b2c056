"""Which blob each track is in."""

import math

import numpy as np

from sbsdb_cli.analysis.tracking.bodies import Body, deviations, gap_between, shift_to_hold, squared
from sbsdb_cli.analysis.tracking.parameters import (
    COASTING,
    CRUMB,
    ENOUGH_TRUST,
    GATE,
    INSIDE,
    PLACE_COST,
    SLACK,
    SWERVE,
)
from sbsdb_cli.analysis.tracking.state import MISSED, NONE, SHARING, WHOLE, State, unlikeness
from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array

CANDIDATES = 4  # blobs for each track


@helper
def _cost(track: State, body: Body, scatter: float) -> float:
    own = track.body
    xx, yy = SLACK * (own.xx + body.xx) / 2 + scatter, SLACK * (own.yy + body.yy) / 2 + scatter
    xy = SLACK * (own.xy + body.xy) / 2
    # When a part is hidden or comes back, the centroid jumps while some edges stay.
    away = deviations((body.place - own.place + shift_to_hold(own, body)) * 0.5, xx, xy, yy)
    if away > GATE:
        return math.inf
    by_place = PLACE_COST * math.log(1 + away / INSIDE) + math.log(math.sqrt(xx * yy - xy * xy) / body.area)
    return by_place + unlikeness(track, body)


@helper
def _first_below(bodies: Array, y: float) -> int:
    """By their tops, in whose order they are."""
    low, high = 0, len(bodies)
    while low < high:
        middle = (low + high) // 2
        low, high = (
            (low, middle) if (bodies[middle].place + bodies[middle].corner).imag > y else (middle + 1, high)
        )
    return low


@kernel
def propose(bodies: Array, tick: float, tracks: Array, costs: Array, candidates: Array) -> None:
    """Move the tracks on by `tick` seconds, and list the cheapest bodies for each. Like the int64
    `candidates`, `costs` is (tracks, CANDIDATES)."""
    costs[:], candidates[:] = math.inf, NONE
    tallest = widest = 0.0
    for blob in range(len(bodies)):
        tallest, widest = max(tallest, bodies[blob].size.imag), max(widest, bodies[blob].xx + bodies[blob].yy)
    for index in range(len(tracks)):
        track = tracks[index]
        own, step = track.body, track.velocity * tick
        own.place, track.sight, track.blob, track.next = own.place + step, MISSED, NONE, NONE
        scatter = track.scatter + squared(SWERVE * step) + 1
        slack = SLACK * (own.xx + own.yy) + scatter
        reach = math.sqrt(GATE * (slack + SLACK * widest))
        first, stop = (
            _first_below(bodies, own.place.imag - reach - tallest),
            _first_below(bodies, own.place.imag + reach),
        )
        for blob in range(first, stop if track.adrift <= COASTING else 0):
            body = bodies[blob]
            if squared(body.place - own.place) < GATE * (slack + SLACK * (body.xx + body.yy)):
                cost, worst = _cost(track, body, scatter), costs[index].argmax()
                if cost < costs[index, worst]:
                    costs[index, worst], candidates[index, worst] = cost, blob


@helper
def _take(
    offers: Array, candidates: Array, bodies: Array, least: float, tracks: Array, owners: Array
) -> None:
    for offer in offers:
        index, blob = offer // CANDIDATES, candidates[offer // CANDIDATES, offer % CANDIDATES]
        track = tracks[index]
        if (
            blob != NONE
            and track.blob == owners[blob] == NONE
            and bodies[blob].area >= least * track.body.area
        ):
            track.sight, track.blob, owners[blob] = WHOLE, blob, index


@helper
def _join(index: int, bodies: Array, points: Array, tracks: Array, owners: Array) -> None:
    """The blob that covers most of this track, if any, though it be another's."""
    track, most = tracks[index], 0.0
    own = track.body
    for blob in range(len(bodies)):
        body = bodies[blob]
        if gap_between(own, body) < 0 and body.area > CRUMB * own.area:
            covered = 0.0
            for point in points[blob, : body.points]:
                covered += math.exp(-deviations(point - own.place, own.xx, own.xy, own.yy) / (2 * INSIDE))
            covered *= body.area / body.points
            if covered > max(most, CRUMB * own.area):
                most, track.blob = covered, blob
    if track.blob != NONE:
        track.next, owners[track.blob] = owners[track.blob], index
        track.sight = WHOLE if track.next == NONE else SHARING
        if track.next != NONE:
            tracks[track.next].sight = SHARING


@kernel
def assign(
    offers: Array,
    candidates: Array,
    blobs: tuple[Array, Array],
    tracks: Array,
    seen: Array,
    owners: Array,
) -> None:
    """Give each track a blob of its own, the cheapest `offers` first, or else a share in another's. `offers`
    are flat places in `candidates`. Fills `seen` with the body of each track's blob, and `owners`, which is
    NONE at first, with the first track of each blob."""
    bodies, points = blobs
    _take(offers, candidates, bodies, CRUMB, tracks, owners)
    for index in range(len(tracks)):
        track = tracks[index]
        if track.blob == NONE and track.adrift <= COASTING and (track.is_real or track.trust >= ENOUGH_TRUST):
            _join(index, bodies, points, tracks, owners)
    _take(offers, candidates, bodies, 0.0, tracks, owners)
    for index in range(len(tracks)):
        if tracks[index].blob != NONE:
            seen[index] = bodies[tracks[index].blob]


def offers_for(tracks: Array, bodies: Array, tick: float) -> tuple[Array, Array]:
    """`offers` and `candidates`, as `assign` takes them."""
    costs, candidates = np.empty((len(tracks), CANDIDATES)), np.empty((len(tracks), CANDIDATES), int)
    propose(bodies, tick, tracks, costs, candidates)
    return costs.argsort(axis=None, kind="stable"), candidates
