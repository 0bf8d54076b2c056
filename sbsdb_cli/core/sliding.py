"""The diffusion kernel of a sliding window, updated one row at a time."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import numpy as np

from sbsdb_cli.core.frames import Array

Item = TypeVar("Item")

FARTHEST = 60.0  # in units of ε; beyond it affinities would be denormal, which is slow


def affinities(distances: Array, epsilon: Array | float) -> Array:
    """exp(-distance / ε), for squared distances."""
    with np.errstate(over="ignore"):
        return np.exp(-np.minimum(distances / epsilon, FARTHEST))


class SlidingKernel(Generic[Item]):
    """The squared distances between the last `size` items, each kept in a fixed slot.

    `measure(item, others)` gives the item's distance to each of the others: a number, or an array such as
    one number for each tile. Distances are kept rather than affinities, so ε is free to change.
    """

    def __init__(self, size: int, measure: Callable[[Item, Sequence[Item]], Array]) -> None:
        self.size = size
        self.items: list[Item] = []
        self.next_slot = 0
        self._measure = measure
        self._distances = np.empty((0, 0))

    def push(self, item: Item) -> int:
        """Put the item in place of the oldest, measuring its own row only. Returns its slot."""
        slot = self.next_slot
        self.items[slot : slot + 1] = [item]
        row = self._measure(item, self.items)
        if not self._distances.size:
            self._distances = np.zeros((self.size, self.size, *row.shape[1:]), row.dtype)
        self._distances[slot, : len(row)] = self._distances[: len(row), slot] = row
        self.next_slot = (slot + 1) % self.size
        return slot

    @property
    def distances(self) -> Array:
        """(items, items, ...), by slot."""
        return self._distances[: len(self.items), : len(self.items)]

    def degrees(self, epsilon: Array | float) -> Array:
        """The kernel's row sums: how much each item resembles the window."""
        return affinities(self.distances, epsilon).sum(axis=1)
