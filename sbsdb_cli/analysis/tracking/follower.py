"""Following objects from one frame to the next."""

import math
from collections.abc import Iterator

import numpy as np

from sbsdb_cli.analysis.tracking.bodies import Blobs
from sbsdb_cli.analysis.tracking.learning import learn
from sbsdb_cli.analysis.tracking.linking import predecessor
from sbsdb_cli.analysis.tracking.matching import matched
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
from sbsdb_cli.analysis.tracking.rows import COLUMNS, SEEN, TRACK, Row
from sbsdb_cli.analysis.tracking.sharing import SUMS, share_blobs
from sbsdb_cli.analysis.tracking.state import NONE, SHARING, STATE
from sbsdb_cli.compiled.kernels import kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.warps import mapped

KEY, IS_REAL = TRACK, SEEN  # what those columns hold at first


@kernel
def list_rows(tracks: Array, seen: Array, frame: tuple[int, int], rows: Array) -> int:
    """For each track that is seen, write a row of float64 (tracks, COLUMNS): those of a table of objects,
    its key, and whether it has lasted and travelled. Returns their number."""
    count = 0
    for index in range(len(tracks)):
        track, body = tracks[index], seen[index]
        if track.sight >= SHARING:
            low, high = body.place + body.corner, body.place + body.corner + body.size
            left, top = max(np.rint(low.real), 0.0), max(np.rint(low.imag), 0.0)
            width, height = (
                min(np.rint(high.real), frame[0]) - left,
                min(np.rint(high.imag), frame[1]) - top,
            )
            row = (
                body.place.real,
                body.place.imag,
                left,
                top,
                max(width, 1.0),
                max(height, 1.0),
                np.rint(body.area),
                float(track.key),
                float(track.is_real),
            )
            for column in range(COLUMNS):
                rows[count, column] = row[column]
            count += 1
    return count


class Follower:
    """Each track has a key. A new one may turn out to carry on an old one, and then takes that one's key."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._frame, self._size = (shape[1], shape[0]), math.sqrt(shape[0] * shape[1])
        self._tracks, self._keys = np.zeros(0, STATE), 0

    def follow(self, blobs: Blobs, tick: float) -> list[Row]:
        """With the COLUMNS of `list_rows`."""
        tracks = self._tracks
        is_over = tracks["missed"] > np.where(
            tracks["sightings"] < FEWEST_SIGHTINGS, COASTING / 3, PATIENCE + PROBATION
        )
        if is_over.any():
            self._tracks = tracks = tracks[~is_over]
        if blobs.camera_step is not None:
            self._turn_with(blobs.camera_step)
        seen, owners = matched(tracks, blobs, tick)
        gather_pieces(blobs.bodies, tick, tracks, seen, owners)
        share_blobs(owners, blobs[:2], tracks, seen, np.zeros((len(tracks), SUMS)))
        note_meetings(seen, tick, owners, tracks)
        learn(seen, tick, self._frame, tracks)
        if len(bodies := blobs.bodies[owners == NONE]):
            self._tracks = tracks = np.concatenate([tracks, self._newborn(bodies, tick)], dtype=STATE)
            seen = np.concatenate([seen, bodies], dtype=seen.dtype)
        rows = np.empty((len(tracks), COLUMNS))
        return rows[: list_rows(tracks, seen, self._frame, rows)].tolist()

    def _newborn(self, bodies: Array, tick: float) -> Array:
        born = np.zeros(len(bodies), STATE)
        born["body"], born["span"], born["scatter"] = (
            bodies,
            bodies["size"],
            (NEWBORN_SPEED * self._size * tick) ** 2,
        )
        born["last_area"], born["company"] = bodies["area"], NONE
        born["origin"] = born["trusted_from"] = born["last"] = bodies["place"]
        born["key"], born["sightings"], born["sight"] = self._keys + np.arange(len(bodies)), 1, SHARING
        self._keys += len(bodies)
        return born

    def _turn_with(self, camera_step: Array) -> None:
        """Places stay fixed to the ground."""
        for places in (
            self._tracks["body"]["place"],
            self._tracks["origin"],
            self._tracks["trusted_from"],
            self._tracks["last"],
        ):
            places[:] = mapped(camera_step, np.column_stack([places.real, places.imag])) @ (1, 1j)

    def links(self, tick: float) -> Iterator[tuple[int, int | None]]:
        """The keys of each track whose probation has just ended, and of the one that it carries on."""
        tracks = self._tracks
        for index in np.flatnonzero(np.abs(tracks["age"] - (PROBATION + tick / 2.01)) <= tick / 2).tolist():
            if tracks[index]["sightings"] < FEWEST_SIGHTINGS:
                continue
            old = predecessor(tracks, index, self._frame)
            yield int(tracks["key"][index]), None if old == NONE else int(tracks["key"][old])
            if old != NONE:
                for name in "key", "origin", "age":
                    tracks[name][index] = tracks[name][old]
                tracks["sightings"][index] += tracks["sightings"][old]
                tracks["is_real"][index] |= tracks["is_real"][old]
                tracks["key"][old], tracks["missed"][old] = NONE, np.inf

    def swaps(self) -> Iterator[tuple[int, int, float]]:
        """The keys of two tracks that were mixed up in a meeting, and the seconds since that began."""
        tracks = self._tracks
        for index in np.flatnonzero(tracks["parted"] >= PARTED).tolist():
            if (other := mistaken_for(tracks, index)) != NONE:
                pair, entries = [index, other], tracks["entry"][[other, index]]
                keys = tracks["key"][pair].tolist()
                yield keys[0], keys[1], float(entries["since"].min())
                tracks["key"][pair], tracks["company"][pair], tracks["entry"][pair] = (
                    keys[::-1],
                    keys,
                    entries,
                )
                for name in "look", "area":
                    tracks["body"][name][pair] = entries["body"][name]
            tracks["company"][index], tracks["parted"][index] = NONE, 0
