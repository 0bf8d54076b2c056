"""Which objects move. One that has come to rest is still in the mask, but no longer looks any different."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from sbsdb_cli.analysis.objects import LEFT, WIDTH, X, Y
from sbsdb_cli.analysis.result import Result
from sbsdb_cli.compiled.kernels import helper, i32, kernel
from sbsdb_cli.compiled.lanes import LANES, leading, load, store, where
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.separation import Appearance

BLOCK = 2  # cells a side; the mean of four outlasts noise and a keyframe's new artefacts
CHROMA_WEIGHT = 2  # as in the default method's distance
EDGE_SHARE = 0.25  # of a box's side, in blocks: so many change when an object's edge advances


@kernel
def find_moving(cells: Array, anchor: Array, limit: Array, boxes: Array, moving: Array) -> None:
    """Whether each box differs enough between `cells` and `anchor`, both uint8 (planes, rows, columns).
    `boxes` is int64 (n, 4), in blocks; `limit` is uint8 levels for each cell. A block counts by how far it
    is past its limit, so the ringing around a sharp edge adds little."""
    for box in range(len(boxes)):
        left, top, right, bottom = boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3]
        changed, enough = 0.0, EDGE_SHARE * math.sqrt((right - left) * (bottom - top))
        for y in range(top * BLOCK, bottom * BLOCK, BLOCK):
            if changed > enough:
                break
            for x in range(left * BLOCK, right * BLOCK, BLOCK):
                distance = 0
                for plane in range(len(cells)):
                    change = 0
                    for row in range(y, y + BLOCK):
                        for column in range(x, x + BLOCK):
                            change += i32(cells[plane, row, column]) - anchor[plane, row, column]
                    distance += abs(change) * (CHROMA_WEIGHT if plane else 1)
                changed += max(distance / (max(limit[y, x], 1) * BLOCK * BLOCK) - 1, 0.0)
        moving[box] = changed > enough


@helper
def _copy_boxes(source: Array, boxes: Array, moving: Array, wanted: bool, target: Array) -> None:
    for box in range(len(boxes)):
        left, right = boxes[box, 0] * BLOCK, boxes[box, 2] * BLOCK
        for plane in range(len(source) * (moving[box] == wanted)):
            for y in range(boxes[box, 1] * BLOCK, boxes[box, 3] * BLOCK):
                for x in range(left, right, LANES):
                    at = (plane * source.shape[1] + y) * source.shape[2] + x
                    store(target, at, where(leading(right - x), load(source, at), load(target, at)))


@kernel
def follow_motion(
    table: Array, now: Appearance, anchor: Array, boxes: Array, moving: Array, renewed: Array
) -> None:
    """`find_moving` for a table of objects, whose `boxes` are filled in. `renewed` becomes the cells, but for
    the anchor's where objects rest."""
    for index in range(len(table)):
        for axis, origin, cells in (X, now.left, anchor.shape[2]), (Y, now.top, anchor.shape[1]):
            low, side = table[index, LEFT + axis] - origin, now.cell * BLOCK
            # A block wider all round, to hold the ground that the object has left.
            boxes[index, axis] = min(max(math.floor(low / side) - 1, 0), cells // BLOCK)
            boxes[index, 2 + axis] = min(
                max(math.ceil((low + table[index, WIDTH + axis]) / side) + 1, 0), cells // BLOCK
            )
    find_moving(now.cells, anchor, now.limit, boxes, moving)
    for at in range(0, renewed.size, LANES):
        store(renewed, at, load(now.cells, at))
    _copy_boxes(anchor, boxes, moving, False, renewed)
    _copy_boxes(now.cells, boxes, moving, True, renewed)


class _Motion:
    """Each object is compared with how its place looked when it last moved, so the slowest creep adds up."""

    def __init__(self) -> None:
        self._anchor: Array | None = None

    def moving(self, result: Result) -> Array:
        """Whether each object moves. Call it for each frame in turn."""
        now, table = result.appearance, result.table
        anchor, self._anchor = self._anchor, now.cells
        if anchor is None or now.camera_step is not None or not len(table):  # that finds only what moves
            return np.ones(len(table), bool)
        moving, self._anchor = np.empty(len(table), bool), np.empty_like(anchor)
        follow_motion(table, now, anchor, np.empty((len(table), 4), int), moving, self._anchor)
        return moving


def with_motion(results: Iterator[Result]) -> Iterator[tuple[Result, Array]]:
    """Nothing comes before the first frame, so its objects count as moving if any do in the second."""
    motion = _Motion()
    measured = ((result, motion.moving(result)) for result in results)
    opening = list(itertools.islice(measured, 2))
    if opening and not (len(opening) > 1 and opening[1][1].any()):
        opening[0] = opening[0][0], ~opening[0][1]
    while opening:
        yield opening.pop(0)
    yield from measured
