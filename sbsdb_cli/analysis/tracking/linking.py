"""Which lost track a new one carries on, once it has been watched for long enough to tell."""

import math

from sbsdb_cli.analysis.tracking.bodies import margins, squared
from sbsdb_cli.analysis.tracking.parameters import DRIFT, FEWEST_SIGHTINGS, LINK_COST, PATIENCE, SHORTEST_TICK
from sbsdb_cli.analysis.tracking.state import NONE, State, unlikeness
from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array


@helper
def _has_left(track: State, frame: tuple[int, int]) -> bool:
    """It was last seen at an edge, going out."""
    (left, top, right, bottom), back, going = (
        margins(track.body, frame),
        track.last - track.body.place,
        track.velocity,
    )
    across = left + back.real if going.real < 0 else right - back.real
    return min(across, top + back.imag if going.imag < 0 else bottom - back.imag) < 1


@helper
def _may_precede(old: State, new: State) -> bool:
    """The two may overlap, as an object comes out on one side of a post before it leaves the other."""
    outlived, lived = old.missed - new.missed, new.age - new.missed
    return (
        old.key != NONE
        and outlived >= lived / 2
        and old.age > new.age
        and old.missed - new.age <= PATIENCE
        and old.sightings >= FEWEST_SIGHTINGS
    )


@helper
def _cost(old: State, new: State) -> float:
    gap, velocity = (
        old.missed - new.age,
        (new.last - new.origin) * (1 / max(new.age - new.missed, SHORTEST_TICK)),
    )
    miss = new.origin - old.last - (old.velocity + velocity) * (gap / 2)
    area, speeds = max(old.body.area, new.body.area), squared(old.velocity) + squared(velocity)
    scatter = area / 2 + (DRIFT * gap) ** 2 * (speeds / 2 + area) + old.scatter
    turn = squared(velocity - old.velocity) / (speeds + area)
    return squared(miss) / scatter + math.log(2 * scatter / area) / 2 + turn + unlikeness(old, new.body)


@kernel
def predecessor(tracks: Array, index: int, frame: tuple[int, int]) -> int:
    """Of the track at `index`, or NONE. `frame` is the width and the height."""
    new, best, least = tracks[index], NONE, LINK_COST
    for other in range(len(tracks)):
        if _may_precede(tracks[other], new) and not _has_left(tracks[other], frame):
            cost = _cost(tracks[other], new)
            best, least = (other, cost) if cost < least else (best, least)
    return best
