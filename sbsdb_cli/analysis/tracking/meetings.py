"""Who is who after a meeting."""

import math

from sbsdb_cli.analysis.tracking.bodies import squared
from sbsdb_cli.analysis.tracking.matching import unlikeness
from sbsdb_cli.analysis.tracking.parameters import LOYALTY, MET_DRIFT, MET_LIKE, MET_PLACE, MET_TURN
from sbsdb_cli.analysis.tracking.state import HIDDEN, NONE, SHARING, State
from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array


@helper
def _cost(old: State, new: State) -> float:
    gap = max(old.met - new.parted, 0.0)
    way, scatter = (
        new.exit - old.before.place,
        MET_PLACE * old.before.area + MET_DRIFT * old.unrest * gap * gap,
    )
    by_way = math.log(1 + squared(way - old.entry * gap) / scatter) + math.log(
        1 + squared(way - new.velocity * gap) / scatter
    )
    return MET_TURN * by_way + MET_LIKE * unlikeness(old.before, new.after)


@kernel
def note_meetings(seen: Array, tick: float, owners: Array, tracks: Array) -> None:
    """x"""
    for index in range(len(tracks)):
        track, body = tracks[index], seen[index]
        if track.sight == SHARING or track.sight == HIDDEN:
            if track.company == 0:
                track.before, track.entry, track.met, track.company = (
                    track.body,
                    track.velocity,
                    tick,
                    track.key + 1,
                )
                track.before.place, track.unrest = track.last, track.scatter / tick**2
            track.parted = 0
        elif track.company and track.sight > SHARING:
            if track.parted == 0:
                track.after, track.exit = body, body.place
            track.parted += tick
            track.after.area += (body.area - track.after.area) * tick / track.parted
            for i in range(len(body.look)):
                track.after.look[i] += (body.look[i] - track.after.look[i]) * tick / track.parted
        track.met += tick
    for index in range(len(tracks)):
        track, least = tracks[index], math.inf
        other = owners[track.blob] if track.sight == SHARING or track.sight == HIDDEN else NONE
        while other >= 0:
            apart = squared(seen[other].place - seen[index].place)
            if other != index and apart < least:
                least, track.company = apart, tracks[other].key + 1
            other = tracks[other].next


@kernel
def mistaken_for(tracks: Array, index: int) -> int:
    """x"""
    track, best, most = tracks[index], NONE, LOYALTY
    for other in range(len(tracks)):
        rival = tracks[other]
        if rival.key + 1 == track.company and rival.company and other != index and rival.adrift < 0.5:
            gain = _cost(track, track) - _cost(rival, track)
            if rival.parted > 0:
                gain += _cost(rival, rival) - _cost(track, rival)
            best, most = (other, gain) if gain > most else (best, most)
    return best
