"""Following objects from one frame to the next."""

import math
from typing import NamedTuple

import numpy as np

from sbsdb_cli.analysis.objects import AREA, HEIGHT, LEFT, TOP, WIDTH, X, Y
from sbsdb_cli.analysis.tracking.bodies import BODY, Blobs
from sbsdb_cli.analysis.tracking.learning import learn
from sbsdb_cli.analysis.tracking.linking import predecessor
from sbsdb_cli.analysis.tracking.matching import assign, offers_for
from sbsdb_cli.analysis.tracking.meetings import mistaken_for, note_meetings
from sbsdb_cli.analysis.tracking.parameters import (
    COASTING,
    FEWEST_SIGHTINGS,
    NEWBORN_SPEED,
    PARTED,
    PATIENCE,
    PROBATION,
)
from sbsdb_cli.analysis.tracking.pieces import gather_pieces
from sbsdb_cli.analysis.tracking.rows import COLUMNS, SEEN, TRACK
from sbsdb_cli.analysis.tracking.sharing import SUMS, share_blobs
from sbsdb_cli.analysis.tracking.state import NONE, SHARING, STATE
from sbsdb_cli.compiled.kernels import kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.warps import mapped

KEY, IS_REAL = TRACK, SEEN  # what those columns hold at first
FORGETTING, LINKING, SWAPPING = 1, 2, 4


@kernel
def list_rows(tracks: Array, seen: Array, frame: tuple[int, int], rows: Array) -> int:
    """For each track that is seen, write a row of float64 (tracks, COLUMNS): those of a table of objects,
    its key, and whether it has lasted and travelled. Returns their number."""
    count = 0
    for index in range(len(tracks)):
        track, body = tracks[index], seen[index]
        if track.sight >= SHARING:
            low, high = body.place + body.corner, body.place + body.corner + body.size
            row, count = rows[count], count + 1
            row[LEFT] = min(max(np.rint(low.real), 0), frame[0] - 1)
            row[TOP] = min(max(np.rint(low.imag), 0), frame[1] - 1)
            row[WIDTH] = max(min(np.rint(high.real), frame[0]) - row[LEFT], 1)
            row[HEIGHT] = max(min(np.rint(high.imag), frame[1]) - row[TOP], 1)
            row[X] = min(max(body.place.real, row[LEFT]), row[LEFT] + row[WIDTH] - 1)
            row[Y] = min(max(body.place.imag, row[TOP]), row[TOP] + row[HEIGHT] - 1)
            row[AREA], row[KEY], row[IS_REAL] = max(np.rint(body.area), 1), track.key, track.is_real
    return count


@kernel
def begin_tracks(
    bodies: Array, owners: Array, first_key: int, scatter: float, tracks: Array, seen: Array
) -> int:
    """Fill zeroed `tracks`, and `seen`, for the bodies without an owner. Returns their number."""
    count = 0
    for blob in range(len(bodies)):
        if owners[blob] == NONE:
            track, body = tracks[count], bodies[blob]
            track.body, track.span, track.last_area, track.scatter = body, body.size, body.area, scatter
            track.origin = track.trusted_from = track.last = body.place
            track.key, track.sightings, track.sight, track.company = first_key + count, 1, SHARING, NONE
            seen[count], count = body, count + 1
    return count


class Room(NamedTuple):
    """For one frame. All but the last have a place for each track, and then for each blob."""

    tracks: Array
    seen: Array
    rows: Array
    sums: Array
    owners: Array


@kernel
def advance(
    offers: tuple[Array, Array],
    blobs: tuple[Array, Array],
    tick: float,
    frame: tuple[int, int],
    first_key: int,
    room: Room,
) -> tuple[int, int]:
    """The steps after `offers_for`, in a zeroed room but for its old tracks. Returns the numbers of new
    tracks and of rows."""
    old, owners = len(offers[1]), room.owners
    tracks, seen, owners[:] = room.tracks[:old], room.seen[:old], NONE
    assign(offers[0], offers[1], blobs, tracks, seen, owners)
    gather_pieces(blobs[0], tick, tracks, seen, owners)
    share_blobs(owners, blobs, tracks, seen, room.sums)
    note_meetings(seen, tick, owners, tracks)
    learn(seen, tick, frame, tracks)
    scatter = (NEWBORN_SPEED * math.sqrt(frame[0] * frame[1]) * tick) ** 2
    new = begin_tracks(blobs[0], owners, first_key, scatter, room.tracks[old:], room.seen[old:])
    return new, list_rows(room.tracks[: old + new], room.seen, frame, room.rows)


@kernel
def count_due(tracks: Array, due: Array) -> int:
    """Mark in the uint8 `due` what each track is due for, and count those that are due for anything."""
    count = 0
    for index in range(len(tracks)):
        track = tracks[index]
        is_worthy = track.sightings >= FEWEST_SIGHTINGS
        due[index] = FORGETTING * (track.missed > (PATIENCE + PROBATION if is_worthy else COASTING / 3))
        due[index] |= LINKING * (is_worthy and track.age >= PROBATION and not track.is_tried)
        due[index] |= SWAPPING * (track.parted >= PARTED)
        count += due[index] > 0
    return count


class Amendments(NamedTuple):
    """To the rows of earlier frames, by the tracks' keys."""

    links: list[tuple[int, int | None]]  # one whose probation has ended, and the one that it carries on
    swaps: list[tuple[int, int, float]]  # two that were mixed up in a meeting, and the seconds since it began


class Follower:
    """Each track has a key. A new one may turn out to carry on an old one, and then takes that one's key."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._frame = shape[1], shape[0]
        self._tracks, self.key_count = np.zeros(0, STATE), 0

    def follow(self, blobs: Blobs, tick: float) -> Array:
        """With the COLUMNS of `list_rows`."""
        if blobs.camera_step is not None:
            self._turn_with(blobs.camera_step)
        offers, old = offers_for(self._tracks, blobs.bodies, tick), len(self._tracks)
        most = old + len(blobs.bodies)
        room = Room(
            np.zeros(most, STATE),
            np.zeros(most, BODY),
            np.empty((most, COLUMNS)),
            np.zeros((most, SUMS)),
            np.empty(most - old, int),
        )
        room.tracks[:old].view(np.uint8)[:] = self._tracks.view(
            np.uint8
        )  # NumPy would match the fields first
        new, rows = advance(offers, blobs[:2], tick, self._frame, self.key_count, room)
        self._tracks, self.key_count = room.tracks[: old + new], self.key_count + new
        return room.rows[:rows]

    def forget(self) -> None:
        self._tracks = self._tracks[:0]

    def _turn_with(self, camera_step: Array) -> None:
        """Places stay fixed to the ground."""
        tracks = self._tracks
        for places in tracks["body"]["place"], tracks["origin"], tracks["trusted_from"], tracks["last"]:
            places[:] = mapped(camera_step, np.column_stack([places.real, places.imag])) @ (1, 1j)

    def review(self) -> Amendments:
        """After each frame."""
        due, amendments = np.empty(len(self._tracks), np.uint8), Amendments([], [])
        if count_due(self._tracks, due):
            amendments.swaps.extend(filter(None, map(self._swap, (due & SWAPPING).nonzero()[0].tolist())))
            amendments.links.extend(filter(None, map(self._link, (due & LINKING).nonzero()[0].tolist())))
            self._tracks = self._tracks.compress((due & FORGETTING == 0) & (self._tracks["key"] != NONE))
        return amendments

    def _link(self, index: int) -> tuple[int, int | None] | None:
        new = self._tracks[index]
        key, new["is_tried"] = int(new["key"]), 1
        if key == NONE:
            return None
        if (place := predecessor(self._tracks, index, self._frame)) == NONE:
            return key, None
        old = self._tracks[place]
        new["key"], new["origin"], new["age"] = old["key"], old["origin"], old["age"]
        new["sightings"], new["is_real"] = (
            new["sightings"] + old["sightings"],
            new["is_real"] | old["is_real"],
        )
        old["key"], old["missed"] = NONE, np.inf
        return key, int(new["key"])

    def _swap(self, index: int) -> tuple[int, int, float] | None:
        tracks, swap = self._tracks, None
        if (other := mistaken_for(tracks, index)) != NONE:
            pair, entries = [index, other], tracks["entry"][[other, index]]
            keys = tracks["key"][pair].tolist()
            swap = keys[0], keys[1], float(entries["since"].min())
            tracks["key"][pair], tracks["company"][pair], tracks["entry"][pair] = keys[::-1], keys, entries
            for name in "look", "area":
                tracks["body"][name][pair] = entries["body"][name]
        tracks["company"][index], tracks["parted"][index] = NONE, 0
        return swap
