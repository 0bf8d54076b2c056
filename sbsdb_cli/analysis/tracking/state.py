"""What is known of each track, from frame to frame."""

import math
from typing import Any

import numpy as np

from sbsdb_cli.analysis.tracking.bodies import BODY, LOOK, Body
from sbsdb_cli.analysis.tracking.parameters import AREA_SCATTER, LOOK_COST, LOOK_FLOOR, MOST_COST
from sbsdb_cli.compiled.kernels import helper

NONE = -1
MISSED, HIDDEN, SHARING, IN_PIECES, WHOLE = range(5)  # how a track is seen in a frame

# A track as it came to a meeting.
ENTRY = np.dtype(
    [
        ("body", BODY),
        ("wavering", float, (LOOK,)),
        ("velocity", complex),
        ("unrest", float),  # the variance of that
        ("since", float),  # seconds
    ]
)

State = Any  # one record of STATE
STATE = np.dtype(
    [
        ("key", int),
        ("body", BODY),  # as it is expected, with its usual area and look
        ("wavering", float, (LOOK,)),  # by how much its look usually differs from that
        ("span", complex),  # its usual size, which is slow to shrink
        ("velocity", complex),  # pixels a second
        ("scatter", float),  # the variance of its place round the expected one
        ("origin", complex),  # where it was first seen
        ("last", complex),  # and last
        ("last_area", float),
        ("sightings", int),
        ("age", float),  # seconds, like the next two
        ("missed", float),  # since it was last seen
        ("adrift", float),  # since it was last in any blob
        ("is_tried", int),  # its probation is over
        # Whether it is an object
        ("trust", float),  # grows while it goes on steadily, as flicker does not
        ("trusted_from", complex),
        ("is_real", int),  # it has travelled while it was trusted
        # Whether it is two
        ("half", float),  # the share of the first of two pieces
        ("halved", float),  # seconds for which that has lasted
        # Its last meeting, until that is settled
        ("company", int),  # the other's key, or NONE
        ("entry", ENTRY),
        ("exit", BODY),  # at the place where it came out, with its mean area and look since
        ("parted", float),  # seconds
        # This frame
        ("sight", int),
        ("blob", int),
        ("next", int),  # another track in that blob
    ]
)


@helper
def unlikeness(known: Any, seen: Body) -> float:
    """The cost of taking a body for a track, or for its entry, by area and look."""
    by_look, usual = 0.0, known.body
    for part in range(LOOK):
        by_look += min(
            abs(usual.look[part] - seen.look[part]) / (known.wavering[part] + LOOK_FLOOR), MOST_COST
        )
    return min(abs(math.log(usual.area / seen.area)) / AREA_SCATTER, MOST_COST) + LOOK_COST * by_look / LOOK
