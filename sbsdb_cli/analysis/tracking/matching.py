"""Which blob each track is in."""

import math

import numpy as np

from sbsdb_cli.analysis.tracking.bodies import (
    Blobs,
    Body,
    add_piece,
    box_round,
    deviations,
    shift_to_hold,
    squared,
)
from sbsdb_cli.analysis.tracking.parameters import (
    AREA_SCATTER,
    CHROMA,
    COASTING,
    CRUMB,
    DUST,
    ENOUGH_TRUST,
    GATE,
    HALF,
    HALF_CHANGE,
    HALVED_SECONDS,
    HOLDING,
    INSIDE,
    JOIN_TRUST,
    LOOK_SCATTER,
    MOST_COST,
    PIECES_SPAN,
    PLACE_COST,
    SLACK,
    SWERVE,
)
from sbsdb_cli.analysis.tracking.state import IN_PIECES, MISSED, NONE, SHARING, WHOLE, State
from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array

TAKEN = -2  # as the owner of a blob that is a piece
CANDIDATES = 4  # blobs for each track


@helper
def unlikeness(one: Body, other: Body) -> float:
    """The cost of taking them for one object, by area and look."""
    apart = 0.0
    for index in range(len(one.look)):
        apart += abs(one.look[index] - other.look[index]) * (CHROMA if index % 3 else 1)
    by_area = abs(math.log(one.area / other.area)) / AREA_SCATTER
    return min(by_area, MOST_COST) + min(apart / len(one.look) / LOOK_SCATTER, MOST_COST)


@helper
def _cost(track: State, body: Body, scatter: float) -> float:
    own = track.body
    xx, yy = SLACK * (own.xx + body.xx) / 2 + scatter, SLACK * (own.yy + body.yy) / 2 + scatter
    xy = SLACK * (own.xy + body.xy) / 2
    away = deviations(
        (body.place - own.place) * (1 - HOLDING) + shift_to_hold(own, body) * HOLDING, xx, xy, yy
    )
    if away > GATE:
        return math.inf
    return (
        PLACE_COST * math.log(1 + away / 4)
        + math.log(xx * yy - xy * xy) / 2
        - math.log(body.area)
        + unlikeness(own, body)
    )


@kernel
def propose(bodies: Array, tick: float, tracks: Array, costs: Array, candidates: Array) -> None:
    """Move the tracks on by `tick` seconds, and list the cheapest bodies for each. `costs` is infinite at
    first; like the int64 `candidates`, it is (tracks, CANDIDATES)."""
    for index in range(len(tracks)):
        track = tracks[index]
        own, step = track.body, track.velocity * tick
        own.place, track.sight, track.blob, track.next = own.place + step, MISSED, NONE, NONE
        track.halved = max(track.halved - tick / 2, 0)
        scatter = track.scatter + squared(SWERVE * step) + 1
        for blob in range(len(bodies) if track.adrift <= COASTING else 0):
            body = bodies[blob]
            if squared(body.place - own.place) < GATE * (
                SLACK * (own.xx + own.yy + body.xx + body.yy) + scatter
            ):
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
def _touches(one: Body, other: Body, margin: float) -> bool:
    size = box_round(one, other)[1] - one.size - other.size
    return max(size.real, size.imag) < margin * math.sqrt(one.area)


@helper
def _join(index: int, bodies: Array, points: Array, tracks: Array, owners: Array) -> None:
    """The blob of another track that covers most of this one, if any."""
    track, most = tracks[index], 0.0
    own = track.body
    for blob in range(len(bodies)):
        body = bodies[blob]
        if _touches(own, body, 0.0) and body.area > CRUMB * own.area:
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


@helper
def _add_if_a_piece(blob: int, tick: float, bodies: Array, tracks: Array, seen: Array, owners: Array) -> None:
    piece, least, rival = bodies[blob], PIECES_SPAN, owners[blob]
    for index in range(len(tracks)):
        track = tracks[index]
        if track.sight >= SHARING and index != rival and (rival == NONE or track.age > tracks[rival].age):
            size, span = box_round(seen[index], piece)[1], track.span
            if piece.area < DUST * track.body.area and _touches(track.body, piece, 0.5):
                least, owners[blob] = 0, index
            excess = max(
                size.real / span.real,
                size.imag / span.imag,
                (seen[index].area + piece.area) / track.body.area,
            )
            if excess < least and track.sight != SHARING:
                least, owners[blob] = excess, index
    if owners[blob] != rival:
        track, whole = tracks[owners[blob]], seen[owners[blob]]
        if least > 0 and min(piece.area, whole.area) > HALF * track.body.area:
            apart = piece.place - whole.place
            half = whole.area if apart.real + apart.imag > 0 else piece.area
            if abs(half - track.half) > HALF_CHANGE * half:
                track.half, track.halved = half, 0
            track.halved += 2 * tick
            if track.halved > HALVED_SECONDS:
                track.body.area, track.span, track.halved, owners[blob] = whole.area, whole.size, 0, rival
                return
        if least > 0:
            add_piece(seen[owners[blob]], piece)
            tracks[owners[blob]].sight = IN_PIECES
        if rival != NONE:
            tracks[rival].sight = MISSED
        owners[blob] = TAKEN


@kernel
def assign(
    offers: Array,
    candidates: Array,
    tick: float,
    blobs: tuple[Array, Array],
    tracks: Array,
    seen: Array,
    owners: Array,
) -> None:
    """Give each track a blob of its own, the cheapest `offers` first, or else a share in another's. Blobs
    that are left may be pieces. `offers` are flat places in `candidates`. Fills `seen` with a body for each
    track that is in a blob, and `owners`, which is NONE at first, with the first track of each blob."""
    bodies, points = blobs
    _take(offers, candidates, bodies, CRUMB, tracks, owners)
    for index in range(len(tracks)):
        track = tracks[index]
        if (
            track.blob == NONE
            and track.adrift <= COASTING
            and (track.is_real or track.trust > JOIN_TRUST * ENOUGH_TRUST)
        ):
            _join(index, bodies, points, tracks, owners)
    _take(offers, candidates, bodies, 0.0, tracks, owners)
    for index in range(len(tracks)):
        if tracks[index].blob != NONE:
            seen[index] = bodies[tracks[index].blob]
    for blob in range(len(bodies)):
        if owners[blob] == NONE or not (
            tracks[owners[blob]].is_real or tracks[owners[blob]].sight == SHARING
        ):
            _add_if_a_piece(blob, tick, bodies, tracks, seen, owners)


def matched(tracks: Array, blobs: Blobs, tick: float) -> tuple[Array, Array]:
    """`seen` and `owners`, as `assign` fills them."""
    shape = len(tracks), CANDIDATES
    costs, candidates = np.full(shape, np.inf), np.full(shape, NONE)
    propose(blobs.bodies, tick, tracks, costs, candidates)
    seen, owners = np.zeros(len(tracks), blobs.bodies.dtype), np.full(len(blobs.bodies), NONE)
    assign(costs.argsort(axis=None, kind="stable"), candidates, tick, blobs[:2], tracks, seen, owners)
    return seen, owners
