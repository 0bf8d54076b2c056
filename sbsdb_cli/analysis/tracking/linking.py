"""Which lost track a new one carries on, once it has been watched for long enough to tell."""

import math

from sbsdb_cli.analysis.tracking.bodies import squared
from sbsdb_cli.analysis.tracking.matching import unlikeness
from sbsdb_cli.analysis.tracking.parameters import DRIFT, LINK_COST, PATIENCE, PROBATION, TURN_COST
from sbsdb_cli.analysis.tracking.state import NONE, State
from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array


@helper
def _has_left(track: State, frame: complex) -> bool:
    low = track.last + track.body.corner
    high, speed = frame - low - track.body.size, track.velocity
    return (
        (low.real < 1 and speed.real < 0)
        or (low.imag < 1 and speed.imag < 0)
        or (high.real < 1 and speed.real > 0)
        or (high.imag < 1 and speed.imag > 0)
    )


@helper
def _link_cost(old: State, new: State) -> float:
    gap, velocity = old.missed - new.age, (new.last - new.origin) * (1 / max(new.age - new.missed, 1e-9))
    miss = new.origin - old.last - (old.velocity + velocity) * (gap / 2)
    area, speeds = max(old.body.area, new.body.area), squared(old.velocity) + squared(velocity)
    scatter = area / 2 + (DRIFT * gap) ** 2 * (speeds / 2 + area) + old.scatter
    turn = squared(velocity - old.velocity) / (speeds + area)
    return (
        squared(miss) / scatter
        + math.log(2 * scatter / area) / 2
        + TURN_COST * turn
        + unlikeness(old.body, new.body)
    )


@kernel
def predecessor(tracks: Array, index: int, frame: tuple[int, int]) -> int:
    """Of the track at `index`, or NONE. `frame` is its width and height."""
    new, best, least = tracks[index], NONE, LINK_COST
    for other in range(len(tracks)):
        old = tracks[other]
        is_lost = (
            old.missed - new.missed >= min(new.age - new.missed, PROBATION) / 2 and old.missed > new.missed
        )
        if (
            is_lost
            and old.age > new.age
            and old.missed - new.age <= PATIENCE
            and old.sightings > 2
            and not _has_left(old, complex(*frame))
        ):
            cost = _link_cost(old, new)
            best, least = (other, cost) if cost < least else (best, least)
    return best
