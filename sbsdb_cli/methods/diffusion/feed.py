"""Frames that can be read ahead, and handed back when another part of the method takes over."""

from collections import deque
from collections.abc import Iterable, Iterator

from sbsdb_cli.core.frames import Frame
from sbsdb_cli.methods.diffusion.moving.parameters import AHEAD_SECONDS

MOST_AHEAD, AHEAD_BYTES, FEWEST_AHEAD = 40, 300_000_000, 8  # frames, and their size


class Feed(Iterator[Frame]):
    def __init__(self, frames: Iterator[Frame]) -> None:
        self._frames, self._returned = frames, deque[Frame]()

    def __next__(self) -> Frame:
        return self._returned.popleft() if self._returned else next(self._frames)

    def hand_back(self, frames: Iterable[Frame]) -> None:
        self._returned.extendleft(reversed(list(frames)))

    def has_more(self) -> bool:
        if not self._returned and (frame := next(self._frames, None)):
            self._returned.append(frame)
        return bool(self._returned)


def most_ahead(frame_bytes: int) -> int:
    return min(max(AHEAD_BYTES // frame_bytes, FEWEST_AHEAD), MOST_AHEAD)


def is_far_ahead(present: Frame, newest: Frame, count: int) -> bool:
    """Whether `count` frames, from one to the other, are all that a displaced camera is waited for."""
    has_lasted = count >= FEWEST_AHEAD and float(newest.time) - float(present.time) >= AHEAD_SECONDS
    return has_lasted or count >= most_ahead(present.picture.nbytes)
