"""What a method makes of one frame."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from sbsdb_cli.core.frames import Array, Frame, Picture

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """`functools.cached_property`, which in Python 3.11 would lock all instances while one computes."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


class Appearance(NamedTuple):
    """A frame in square cells, without the shake and the changes of exposure that the method knows of."""

    cells: Array  # uint8 (planes, rows, columns)
    limit: Array  # uint8 (rows, columns): a change of fewer levels is noise
    cell: int  # pixels a side
    left: int = 0  # the frame's pixel at the first cell
    top: int = 0
    camera_step: Array | None = None  # while it travels: the warp from the last frame, in pixels


class Histogram(NamedTuple):
    counts: Array  # of the difference's 256 levels
    threshold: int


class Separation(ABC):
    """Pictures are drawn on demand, on any thread and at any later time, from state that never changes."""

    frame: Frame

    @abstractmethod
    def mask(self) -> Array:
        """A new uint8 plane, 255 on objects and 0 elsewhere."""

    @abstractmethod
    def background(self) -> Picture: ...

    @abstractmethod
    def difference(self) -> Picture: ...

    @abstractmethod
    def appearance(self) -> Appearance: ...

    def histograms(self) -> Sequence[Histogram]:
        """What the mask was cut from, if by a threshold: one for each block."""
        return ()
