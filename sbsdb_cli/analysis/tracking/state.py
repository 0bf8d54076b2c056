"""What is known of each track, from frame to frame."""

import math
from typing import Any

import numpy as np

from sbsdb_cli.analysis.tracking.bodies import BODY, Body, shift_to_hold, squared
from sbsdb_cli.analysis.tracking.parameters import (
    AREA_SCATTER,
    BRAKING,
    ENOUGH_TRUST,
    GROWTH,
    HIDDEN_SPREAD,
    LEAST_TRAVEL,
    LOOK_SECONDS,
    MOST_GAIN,
    MOST_SCATTER,
    PARTIAL,
    PARTIAL_SECONDS,
    RECEDING,
    SHARED_SECONDS,
    SPECK,
    SWERVE,
    TRAVEL,
    UNREST,
    USUAL_SECONDS,
    VELOCITY_SECONDS,
)
from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array

NONE = -1
# How a track is seen in a frame.
MISSED, HIDDEN, SHARING, IN_PIECES, WHOLE = range(5)

State = Any  # one record of STATE
STATE = np.dtype(
    [
        ("body", BODY),  # as it is expected, with its usual area and look
        ("span", complex),  # its usual size, which is slow to shrink
        ("velocity", complex),  # pixels a second
        ("scatter", float),  # the variance of its place round the expected one
        ("origin", complex),  # where it was first seen
        ("last", complex),  # and last
        ("before", BODY),
        ("after", BODY),
        ("entry", complex),
        ("exit", complex),
        ("met", float),
        ("unrest", float),
        ("half", float),
        ("parted", float),
        ("company", int),
        ("key", int),
        ("sightings", int),
        ("age", float),  # seconds, like the next two
        ("missed", float),  # since it was last seen
        ("adrift", float),  # since it was last in any blob
        ("last_area", float),
        ("steady_from", complex),
        ("halved", float),
        ("trust", float),  # grows while it goes on steadily, as flicker does not
        ("is_real", int),  # it has been trusted, and has travelled
        ("sight", int),  # in this frame, like the rest
        ("blob", int),
        ("next", int),  # another track in that blob
    ]
)


@helper
def _complete(track: State, seen: Body) -> None:
    """Most of it is hidden, so take it to have its usual shape, round what shows."""
    body = track.body
    seen.place = body.place + shift_to_hold(body, seen)
    seen.corner, seen.size, seen.xx, seen.xy, seen.yy = body.corner, body.size, body.xx, body.xy, body.yy


@helper
def _recede(track: State, seen: Body, tick: float) -> None:
    """An object that recedes shrinks a little with each of its lengths that it goes. One that slips behind
    something shrinks far faster."""
    body = track.body
    least = 1 - RECEDING * abs(track.velocity) * tick / math.sqrt(body.area)
    factor = min(max(math.sqrt(seen.area / body.area), least), 1.0)
    track.span, body.corner, body.size = track.span * factor, body.corner * factor, body.size * factor
    factor *= factor
    body.area, body.xx, body.xy, body.yy = (
        body.area * factor,
        body.xx * factor,
        body.xy * factor,
        body.yy * factor,
    )


@helper
def _learn_body(track: State, seen: Body, tick: float, is_partial: bool) -> None:
    body, rate = (
        track.body,
        max(tick / (PARTIAL_SECONDS if is_partial else USUAL_SECONDS), 1 / track.sightings),
    )
    body.corner, body.size, body.xx, body.xy, body.yy = seen.corner, seen.size, seen.xx, seen.xy, seen.yy
    if track.sight == SHARING:
        body.area = seen.area
        return
    # What is partly hidden only seems smaller, so growth is believed sooner.
    body.area += (seen.area - body.area) * (rate**GROWTH if seen.area > body.area else rate)
    if track.sight == WHOLE and not is_partial:
        span = track.span + (seen.size - track.span) * rate
        track.span = complex(max(span.real, seen.size.real), max(span.imag, seen.size.imag))
        for index in range(len(body.look)):
            body.look[index] += (seen.look[index] - body.look[index]) * max(
                tick / LOOK_SECONDS, 1 / track.sightings
            )


@helper
def _learn_trust(track: State, seen: Body, surprise: complex) -> None:
    by_place = math.log(1 + squared(surprise) / seen.area) * (track.sightings > 1)
    unrest = by_place + abs(math.log(seen.area / track.last_area)) / AREA_SCATTER
    track.trust += max(1 - unrest / UNREST - SPECK / seen.area, -1)
    track.last_area, way = seen.area, seen.place - track.steady_from
    if track.trust <= 0:
        track.trust, track.steady_from = 0, seen.place
    elif track.trust >= ENOUGH_TRUST:
        far = track.span * TRAVEL + complex(LEAST_TRAVEL, LEAST_TRAVEL)
        track.is_real |= abs(way.real) > far.real or abs(way.imag) > far.imag


@helper
def is_at_edge(body: Body, frame: tuple[int, int]) -> bool:
    low = body.place + body.corner
    return (
        min(low.real, low.imag, frame[0] - low.real - body.size.real, frame[1] - low.imag - body.size.imag)
        < 1
    )


@kernel
def learn(seen: Array, tick: float, frame: tuple[int, int], tracks: Array) -> None:
    """Take in each track's body of this frame, which comes `tick` seconds after the last."""
    for index in range(len(tracks)):
        track, body = tracks[index], seen[index]
        track.age, track.missed, track.adrift = track.age + tick, track.missed + tick, track.adrift + tick
        if track.sight == MISSED:
            track.scatter += squared(SWERVE * tick * track.velocity)
            track.trust -= 1
            continue
        if track.sight >= IN_PIECES:
            _recede(track, body, tick)
        is_partial = (
            track.is_real
            and track.sight >= IN_PIECES
            and body.area < PARTIAL * track.body.area
            and not is_at_edge(body, frame)
        )
        if is_partial:
            _complete(track, body)
        surprise, track.body.place, track.adrift = body.place - track.body.place, body.place, 0
        if track.sight == HIDDEN:
            track.scatter += HIDDEN_SPREAD * track.body.area * tick
            continue
        _learn_trust(track, body, surprise)
        rate = max(
            min(tick / (SHARED_SECONDS if track.sight == SHARING else VELOCITY_SECONDS), MOST_GAIN),
            1 / track.sightings,
        )
        track.velocity += surprise * (rate / track.missed)
        if is_partial:
            track.velocity *= 1 - min(tick * BRAKING, 1)
        track.scatter += (squared(surprise) / 2 - track.scatter) * min(rate, 0.5)
        track.scatter = min(track.scatter, MOST_SCATTER * (body.area + squared(track.velocity * tick)))
        track.sightings, track.missed, track.last = track.sightings + 1, 0, body.place
        _learn_body(track, body, tick, is_partial)
