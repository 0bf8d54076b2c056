"""Whether a camera travels, or only shakes."""

from collections.abc import Callable, Iterator

import numpy as np

from sbsdb_cli.core.frames import Array, Frame
from sbsdb_cli.imaging.warps import IN_PLACE, NO_MOVES, corner_moves
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.register.anchor import Anchor
from sbsdb_cli.methods.diffusion.register.parameters import (
    LEAST_DETAIL,
    LEAST_SPEED,
    LEAST_TRAVEL,
    SHAKE_REACH,
    STEADINESS,
    TILE_NOISE,
)
from sbsdb_cli.methods.diffusion.tiles import Shading

PARTS = 3
LOST_SHARE = 0.25  # of a clip's samples; if more do not fit the first, the camera may be anywhere


def length_of(moves: Array) -> float:
    """Of the longest of some `corner_moves`."""
    return float(np.hypot(moves[..., 0], moves[..., 1]).max())


def is_out_of_reach(moves: Array) -> bool:
    return length_of(moves) > SHAKE_REACH


class Course:
    """The `corner_moves` of some frames, from one place."""

    def __init__(self, first: Frame, moves: Array) -> None:
        self.first_number, self._start, self.seconds = first.number, float(first.time), 0.0
        self.moves, self.farthest = [moves], length_of(moves)
        self.lost = 0  # frames that fit nowhere, and are taken to stay put

    def add(self, frame: Frame, moves: Array) -> None:
        self.moves.append(moves)
        self.seconds, self.farthest = float(frame.time) - self._start, max(self.farthest, length_of(moves))

    def comes_back_with(self, moves: Array) -> bool:
        """At least half way, as shake does."""
        return 2 * length_of(moves) <= self.farthest or bool(np.vdot(moves, self.moves[0]) <= 0)

    @property
    def has_left(self) -> bool:
        return self.farthest > SHAKE_REACH

    @property
    def may_have_left(self) -> bool:
        return self.has_left or self.lost > LOST_SHARE * len(self.moves)

    @property
    def keeps_going(self) -> bool:
        """In each of its parts. Shake comes back, and a bump is over at once."""
        if len(self.moves) < PARTS:
            return False
        parts = np.array(self.moves[len(self.moves) % PARTS :]).reshape(PARTS, -1, *self.moves[0].shape)
        middles = np.sort(parts, axis=1)[:, parts.shape[1] // 2]
        first, second = middles[1] - middles[0], middles[2] - middles[1]
        scatter = length_of(np.abs(parts - middles[:, None]).mean(axis=(0, 1)))
        least = max(LEAST_TRAVEL, LEAST_SPEED * self.seconds / PARTS, STEADINESS * scatter)
        return bool(np.vdot(first, second) > 0) and min(length_of(first), length_of(second)) > least


def is_blank(cells: Array, grid: Grid) -> bool:
    """Its little detail may all be objects. Some warp follows any few of those, and then mends the frame."""
    has_detail = (Shading.of(cells).variance > TILE_NOISE) & grid.clear_tiles
    return bool(np.count_nonzero(has_detail) < LEAST_DETAIL * np.count_nonzero(grid.clear_tiles))


def course_through(
    frames: Iterator[Frame], grid: Grid, is_enough: Callable[[Course], bool] = lambda _: False
) -> Course:
    """From the first frame, until one is out of reach."""
    first, warp = next(frames), IN_PLACE
    anchor, course = Anchor(grid.cells_of(first.picture), grid), Course(first, NO_MOVES)
    for frame in frames:
        cells = grid.cells_of(frame.picture)
        found = warp if is_blank(cells, grid) else anchor.warp_to(cells[0], warp)
        warp = warp if found is None else found
        course.add(frame, corner_moves(warp, grid.size))
        course.lost += found is None
        if course.has_left or is_enough(course):
            break
    return course
