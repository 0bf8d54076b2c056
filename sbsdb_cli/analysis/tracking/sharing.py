"""Splitting a blob among the tracks that are in it.

Each track keeps its shape, and moves to the points that it covers, and to the nearest of those that none
covers. A point may count for several, or objects would push each other away and never cross.
"""

import math

from sbsdb_cli.analysis.tracking.bodies import PIXEL_VARIANCE, Body, deviations
from sbsdb_cli.analysis.tracking.parameters import INSIDE, OVERLAP, ROOM, TURNING, VISIBLE
from sbsdb_cli.analysis.tracking.state import HIDDEN, NONE, SHARING, State
from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array

ROUNDS = 3
WIDEST = 4.4  # deviations in a side of a box; an even ellipse has 4
WEIGHT, X, Y, XX, XY, YY, OWN, SUMS = range(8)


@helper
def _away(point: complex, index: int, tracks: Array, seen: Array) -> float:
    own = tracks[index].body
    return deviations(point - seen[index].place, own.xx, own.xy, own.yy)


@helper
def _add_point(point: complex, first: int, tracks: Array, seen: Array, sums: Array) -> None:
    index, nearest, least, covering = first, first, math.inf, 0
    while index != NONE:
        away = _away(point, index, tracks, seen)
        nearest, least = index if away < least else nearest, min(away, least)
        covering += away < INSIDE
        index = tracks[index].next
    sums[nearest, OWN] += covering <= 1
    index, x, y = first, point.real, point.imag
    while index != NONE:
        if index == nearest or _away(point, index, tracks, seen) < INSIDE:
            weight = 1.0 if index == nearest else OVERLAP
            for column, term in enumerate((1.0, x, y, x * x, x * y, y * y)):
                sums[index, column] += term * weight
        index = tracks[index].next


@helper
def _reshape(track: State, sums: Array, growth: float, seen: Body) -> None:
    """Turn it towards its points, at the same area but for `growth`."""
    own, x, y = track.body, seen.place.real, seen.place.imag
    seen.xx = own.xx + TURNING * (sums[XX] / sums[WEIGHT] - x * x + PIXEL_VARIANCE - own.xx)
    seen.xy = own.xy + TURNING * (sums[XY] / sums[WEIGHT] - x * y - own.xy)
    seen.yy = own.yy + TURNING * (sums[YY] / sums[WEIGHT] - y * y + PIXEL_VARIANCE - own.yy)
    factor = growth * math.sqrt((own.xx * own.yy - own.xy**2) / (seen.xx * seen.yy - seen.xy**2))
    seen.xx, seen.xy, seen.yy = seen.xx * factor, seen.xy * factor, seen.yy * factor
    seen.area = own.area * growth
    # The box keeps its measure in deviations only so far: a thin body that turns would make it huge.
    across, down = math.sqrt(seen.xx), math.sqrt(seen.yy)
    seen.size = complex(
        across * min(own.size.real / math.sqrt(own.xx), WIDEST),
        down * min(own.size.imag / math.sqrt(own.yy), WIDEST),
    )
    seen.corner = (1 + 1j - seen.size) * 0.5


@helper
def _sizes(first: int, tracks: Array) -> tuple[float, float, int]:
    """The sum of their areas, the largest, and the track that has least to show for itself."""
    index, total, largest, weakest = first, 0.0, 0.0, first
    while index != NONE:
        track, other = tracks[index], tracks[weakest]
        total, largest = total + track.body.area, max(largest, track.body.area)
        weakest = index if track.trust * track.body.area < other.trust * other.body.area else weakest
        index = track.next
    return total, largest, weakest


@helper
def _share(first: int, body: Body, points: Array, tracks: Array, seen: Array, sums: Array) -> None:
    total, largest, weakest = _sizes(first, tracks)
    # The blob is no larger than all together, and no smaller than any, unless they come nearer or recede.
    growth = (max(body.area / total, 1) * min(body.area / largest, 1)) ** TURNING
    if body.area >= total - (1 - ROOM) * tracks[weakest].body.area:
        weakest = NONE
    index = first
    while index != NONE:
        seen[index].place, index = tracks[index].body.place, tracks[index].next
    for left in range(ROUNDS - 1, -1, -1):
        for point in points[: body.points]:
            _add_point(point, first, tracks, seen, sums)
        index = first
        while index != NONE:
            track, own = tracks[index], sums[index]
            if own[WEIGHT]:
                seen[index].place = complex(own[X] / own[WEIGHT], own[Y] / own[WEIGHT])
            if (
                not left
                and index != weakest
                and own[OWN] * body.area / body.points > VISIBLE * track.body.area
            ):
                _reshape(track, own, growth, seen[index])
            elif not left:
                track.sight = HIDDEN
            own[:] = 0
            index = track.next


@kernel
def share_blobs(owners: Array, blobs: tuple[Array, Array], tracks: Array, seen: Array, sums: Array) -> None:
    """Give each track that is SHARING its own body in `seen`, or make it HIDDEN. `sums` is float64 zeros of
    (tracks, SUMS)."""
    bodies, points = blobs
    for blob in range(len(bodies)):
        if owners[blob] >= 0 and tracks[owners[blob]].sight == SHARING:
            _share(owners[blob], bodies[blob], points[blob], tracks, seen, sums)
