"""Bringing each track up to date with what is seen of it."""

import math

from sbsdb_cli.analysis.tracking.bodies import LOOK, Body, margins, shift_to_hold, squared
from sbsdb_cli.analysis.tracking.parameters import (
    AREA_SCATTER,
    ENOUGH_TRUST,
    LEAST_TRAVEL,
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
from sbsdb_cli.analysis.tracking.state import HIDDEN, IN_PIECES, MISSED, SHARING, WHOLE, State
from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array


@helper
def _take_shape(body: Body, model: Body, factor: float) -> None:
    body.corner, body.size = model.corner * factor, model.size * factor
    body.xx, body.xy, body.yy = model.xx * factor**2, model.xy * factor**2, model.yy * factor**2


@helper
def _recede(track: State, seen: Body, tick: float) -> None:
    """An object that recedes shrinks along both sides, a little with each of its lengths that it goes. One
    that slips behind something shrinks along one, or far faster."""
    body = track.body
    least = 1 - RECEDING * abs(track.velocity) * tick / math.sqrt(body.area)
    factor = min(max(seen.size.real / track.span.real, seen.size.imag / track.span.imag, least), 1.0)
    _take_shape(body, body, factor)
    track.span, body.area = track.span * factor, body.area * factor**2


@helper
def _learn_trust(track: State, seen: Body, surprise: complex, is_cut: bool) -> None:
    by_place = math.log(1 + squared(surprise) / seen.area) * (track.sightings > 1)
    by_area = 0 if is_cut else abs(math.log(seen.area / track.last_area)) / AREA_SCATTER
    track.trust += max(1 - (by_place + by_area) / UNREST - SPECK / seen.area, -1)
    if track.trust <= 0:
        track.trust, track.trusted_from = 0, seen.place
    elif track.trust >= ENOUGH_TRUST:
        way, far = seen.place - track.trusted_from, track.span * TRAVEL
        track.is_real |= max(abs(way.real) - far.real, abs(way.imag) - far.imag) > LEAST_TRAVEL


@helper
def _learn_motion(track: State, seen: Body, surprise: complex, tick: float) -> None:
    gain = min(tick / (SHARED_SECONDS if track.sight == SHARING else VELOCITY_SECONDS), MOST_GAIN)
    track.velocity += surprise * (max(gain, 1 / track.sightings) / track.missed)
    track.scatter += (squared(surprise) / 2 - track.scatter) * max(gain, 1 / (track.sightings + 1))
    track.scatter = min(track.scatter, MOST_SCATTER * (seen.area + squared(track.velocity * tick)))


@helper
def _learn_body(track: State, seen: Body, tick: float, is_partial: bool) -> None:
    body, rate = (
        track.body,
        max(tick / (PARTIAL_SECONDS if is_partial else USUAL_SECONDS), 1 / track.sightings),
    )
    _take_shape(body, seen, 1.0)
    body.area += (seen.area - body.area) * (1 if track.sight == SHARING else rate)
    if track.sight == WHOLE and not is_partial:
        span = track.span + (seen.size - track.span) * rate
        track.span = complex(max(span.real, seen.size.real), max(span.imag, seen.size.imag))
        for part in range(LOOK):
            change = seen.look[part] - body.look[part]
            body.look[part] += change * rate
            track.wavering[part] += (abs(change) - track.wavering[part]) * rate


@kernel
def learn(seen: Array, tick: float, frame: tuple[int, int], tracks: Array) -> None:
    """Take in each track's body of this frame, which comes `tick` seconds after the last. A body that is
    mostly hidden gets its usual shape, round what shows. `frame` is the width and the height."""
    for index in range(len(tracks)):
        track, body = tracks[index], seen[index]
        track.age, track.missed, track.adrift = track.age + tick, track.missed + tick, track.adrift + tick
        if track.sight == MISSED:
            track.scatter, track.trust = (
                track.scatter + squared(SWERVE * tick * track.velocity),
                track.trust - 1,
            )
            continue
        is_cut, is_partial = min(margins(body, frame)) < 1, False
        if track.sight >= IN_PIECES:
            _recede(track, body, tick)
            is_partial = track.is_real > 0 and body.area < PARTIAL * track.body.area and not is_cut
        if is_partial:
            body.place = track.body.place + shift_to_hold(track.body, body)
            _take_shape(body, track.body, 1.0)
        surprise, track.body.place, track.adrift = body.place - track.body.place, body.place, 0
        if track.sight != HIDDEN:
            _learn_trust(track, body, surprise, is_cut)
            _learn_motion(track, body, surprise, tick)
            track.sightings, track.missed, track.last, track.last_area = (
                track.sightings + 1,
                0,
                body.place,
                body.area,
            )
            _learn_body(track, body, tick, is_partial)
