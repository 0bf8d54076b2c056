"""From the follower's keys to the numbers that users see."""

import math
from collections.abc import Container

import numpy as np

from sbsdb_cli.analysis.objects import AREA, LEFT
from sbsdb_cli.analysis.tracking.parameters import DOUBT, OUSTING, USUAL_FRAMES
from sbsdb_cli.analysis.tracking.rows import COLUMNS, TRACK, Row
from sbsdb_cli.analysis.tracking.state import NONE
from sbsdb_cli.core.frames import Array


class Arrivals:
    """Each real track gets the next number."""

    def __init__(self, earlier: int) -> None:
        self._numbers: dict[int, int] = {}
        self._count = earlier

    def numbered(self, present: list[int], table: Array, real: Container[int]) -> Array:
        """`present` has the key of each row. Returns new rows, in the order of their numbers."""
        places = {key: place for place, key in enumerate(present) if key in real}
        numbers = self._numbers = {key: number for key, number in self._numbers.items() if key in places}
        for key in places if len(places) > len(numbers) else ():
            if key not in numbers:
                numbers[key] = self._count = self._count + 1
        rows = table.take([places[key] for key in numbers], axis=0)
        rows[:, TRACK] = list(numbers.values())
        return rows


class Roster:
    """A known number of individuals. One that is not found stays where it was, until a track appears that
    is no other's; one that follows a mere scrap gives that up for a track that is much larger."""

    def __init__(self, count: int) -> None:
        self._count, self._usual = count, 0.0
        self._keys: list[int | None] = []  # of each one that has been found so far
        self._rows: list[Row] = []

    def numbered(self, present: list[int], table: Array, real: Container[int]) -> Array:
        rows = dict(zip(present, table.tolist(), strict=True))
        rows.pop(NONE, None)
        weights = {key: row[AREA] * (1 if key in real else DOUBT) for key, row in rows.items()}
        keys = self._keys = [key if key in rows else None for key in self._keys]
        taken = set(keys)
        for key in sorted((key for key in rows if key not in taken), key=weights.__getitem__, reverse=True):
            if not self._adopt(key, rows[key], weights):
                break
        for index, own in enumerate(keys):
            self._rows[index] = [*self._rows[index][:TRACK], index + 1, 0] if own is None else rows[own]
            self._rows[index][TRACK] = index + 1
            if own is not None:
                self._usual += (weights[own] - self._usual) / (USUAL_FRAMES * len(keys))
        return np.array(self._rows, float).reshape(-1, COLUMNS)

    def _adopt(self, key: int, row: Row, weights: dict[int, float]) -> bool:
        keys, weight = self._keys, weights[key]
        self._usual = self._usual or weight
        if weight * OUSTING**2 < self._usual:
            return False
        held = [0 if own is None else weights[own] for own in keys]
        if len(keys) < self._count and all(held):
            keys.append(key)
            self._rows.append(row)
            return True
        weak = [
            index
            for index, own in enumerate(held)
            if own * OUSTING < min(weight, self._usual) or own * OUSTING**2 < weight
        ]
        if weak:
            keys[
                min(
                    weak, key=lambda index: (held[index] > 0, math.dist(self._rows[index][:LEFT], row[:LEFT]))
                )
            ] = key
        return bool(weak)
