"""Blobs that no real track has taken may be pieces of one that is seen."""

import math

from sbsdb_cli.analysis.tracking.bodies import Body, add_piece, box_round, gap_between, squared
from sbsdb_cli.analysis.tracking.parameters import DUST, HALF, HALF_CHANGE, HALVED_SECONDS, PIECES_SPAN
from sbsdb_cli.analysis.tracking.state import IN_PIECES, MISSED, NONE, SHARING, State
from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array

REACH = 2  # diagonals of its box; no piece is farther from a track
TAKEN = -2  # as the owner of a blob that is a piece


@helper
def _excess(track: State, seen: Body, piece: Body) -> float:
    """How large both together are against its usual size. 0 for dust beside it."""
    if (
        piece.area < DUST * track.body.area
        and gap_between(track.body, piece) < math.sqrt(track.body.area) / 2
    ):
        return 0.0
    size, area = box_round(seen, piece)[1], (seen.area + piece.area) / track.body.area
    if track.halved and piece.area > HALF * track.body.area:  # they may be drifting apart
        size *= 1 / (1 + track.halved / HALVED_SECONDS)
    return (
        math.inf
        if track.sight == SHARING
        else max(size.real / track.span.real, size.imag / track.span.imag, area)
    )


@helper
def _is_two(track: State, seen: Body, piece: Body, tick: float) -> bool:
    if min(piece.area, seen.area) > HALF * track.body.area:
        apart = piece.place - seen.place
        half = (seen.area if apart.real + apart.imag > 0 else piece.area) / (seen.area + piece.area)
        if abs(half - track.half) > HALF_CHANGE:
            track.half, track.halved = half, 0
        track.halved += 2 * tick  # every frame takes one tick away
    return track.halved > HALVED_SECONDS


@helper
def _gather(blob: int, tick: float, bodies: Array, tracks: Array, seen: Array, owners: Array) -> None:
    piece, rival, best, least = bodies[blob], owners[blob], NONE, PIECES_SPAN
    for index in range(len(tracks)):
        track = tracks[index]
        is_near = squared(piece.place - track.body.place) < REACH**2 * squared(track.span)
        if is_near and track.sight >= SHARING and (rival == NONE or track.age > tracks[rival].age):
            excess = _excess(track, seen[index], piece)
            best, least = (index, excess) if excess < least else (best, least)
    if best == NONE:
        return
    track, whole = tracks[best], seen[best]
    if least and _is_two(track, whole, piece, tick):
        track.body.area, track.span, track.halved = whole.area, whole.size, 0
        return
    if least:
        add_piece(whole, piece)
        track.sight = IN_PIECES
    if rival != NONE:
        tracks[rival].sight = MISSED
    owners[blob] = TAKEN


@kernel
def gather_pieces(bodies: Array, tick: float, tracks: Array, seen: Array, owners: Array) -> None:
    """Add each piece to its track's body in `seen`, and mark it as TAKEN in `owners`."""
    for index in range(len(tracks)):
        tracks[index].halved = max(tracks[index].halved - tick, 0)
    for blob in range(len(bodies)):
        owner = owners[blob]
        if owner == NONE or not (tracks[owner].is_real or tracks[owner].sight == SHARING):
            _gather(blob, tick, bodies, tracks, seen, owners)
