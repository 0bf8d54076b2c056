"""Who is who after two tracks have shared a blob: by how each came to it, and how each leaves."""

import math

from sbsdb_cli.analysis.tracking.bodies import LOOK, Body, squared
from sbsdb_cli.analysis.tracking.parameters import COASTING, LOYALTY, MET_COST, MET_DRIFT, MET_SLACK
from sbsdb_cli.analysis.tracking.state import HIDDEN, NONE, SHARING, State, unlikeness
from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array


@helper
def _meet(index: int, first: int, seen: Array, tick: float, tracks: Array) -> None:
    track, entry, least = tracks[index], tracks[index].entry, math.inf
    if track.company == NONE:
        entry.body, entry.velocity, entry.unrest, entry.since = (
            track.body,
            track.velocity,
            track.scatter / tick**2,
            tick,
        )
        entry.body.place = track.last
        for part in range(LOOK):
            entry.wavering[part] = track.wavering[part]
    track.parted, other = 0, first
    while other != NONE:
        apart = squared(seen[other].place - seen[index].place)
        if other != index and apart < least:
            least, track.company = apart, tracks[other].key
        other = tracks[other].next


@helper
def _part(track: State, seen: Body, tick: float) -> None:
    if not track.parted:
        track.exit = seen
    track.parted += tick
    track.exit.area += (seen.area - track.exit.area) * tick / track.parted
    for part in range(LOOK):
        track.exit.look[part] += (seen.look[part] - track.exit.look[part]) * tick / track.parted


@kernel
def note_meetings(seen: Array, tick: float, owners: Array, tracks: Array) -> None:
    """Keep each track's company, entry and exit. `owners` has the first track of each blob."""
    for index in range(len(tracks)):
        track = tracks[index]
        if HIDDEN <= track.sight <= SHARING:
            _meet(index, owners[track.blob], seen, tick, tracks)
        elif track.company != NONE and track.sight > SHARING:
            _part(track, seen[index], tick)
        track.entry.since += tick


@helper
def _cost(came: State, left: State) -> float:
    """Both the velocity before and that after should explain the way between; a bounce fails one."""
    entry, gap = came.entry, max(came.entry.since - left.parted, 0.0)
    way, scatter = (
        left.exit.place - entry.body.place,
        MET_SLACK * entry.body.area + MET_DRIFT * entry.unrest * gap**2,
    )
    forward, backward = squared(way - entry.velocity * gap), squared(way - left.velocity * gap)
    return MET_COST * math.log((1 + forward / scatter) * (1 + backward / scatter)) + unlikeness(
        entry, left.exit
    )


@kernel
def mistaken_for(tracks: Array, index: int) -> int:
    """The track with which this one, which has parted from its company, should swap. Or NONE."""
    track = tracks[index]
    for other in range(len(tracks)):
        rival = tracks[other]
        if (
            rival.key == track.company
            and other != index
            and rival.company != NONE
            and rival.adrift <= COASTING
        ):
            gain = _cost(track, track) - _cost(rival, track)
            if rival.parted:
                gain += _cost(rival, rival) - _cost(track, rival)
            return other if gain > LOYALTY else NONE
    return NONE
