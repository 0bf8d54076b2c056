"""Which objects move. One that has come to rest is still in the mask, but no longer looks any different."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from sbsdb_cli.analysis.objects import boxes_of
from sbsdb_cli.analysis.result import Result
from sbsdb_cli.compiled.kernels import i32, kernel
from sbsdb_cli.core.frames import Array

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
        changed = 0.0
        for y in range(top * BLOCK, bottom * BLOCK, BLOCK):
            for x in range(left * BLOCK, right * BLOCK, BLOCK):
                distance = 0
                for plane in range(len(cells)):
                    change = 0
                    for row in range(y, y + BLOCK):
                        for column in range(x, x + BLOCK):
                            change += i32(cells[plane, row, column]) - anchor[plane, row, column]
                    distance += abs(change) * (CHROMA_WEIGHT if plane else 1)
                changed += max(distance / (max(limit[y, x], 1) * BLOCK * BLOCK) - 1, 0.0)
        moving[box] = changed > EDGE_SHARE * math.sqrt((right - left) * (bottom - top))


@kernel
def copy_boxes(source: Array, boxes: Array, target: Array) -> None:
    """Between uint8 (planes, rows, columns). `boxes` is int64 (n, 4), in blocks."""
    for box in range(len(boxes)):
        for plane in range(len(source)):
            for y in range(boxes[box, 1] * BLOCK, boxes[box, 3] * BLOCK):
                for x in range(boxes[box, 0] * BLOCK, boxes[box, 2] * BLOCK):
                    target[plane, y, x] = source[plane, y, x]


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
        boxes = (boxes_of(table) - (now.left, now.top) * 2) / (now.cell * BLOCK)
        rows, columns = (side // BLOCK for side in now.limit.shape)
        # A block wider all round, to hold the ground that the object has left.
        boxes = np.hstack([np.floor(boxes[:, :2]) - 1, np.ceil(boxes[:, 2:]) + 1])
        boxes = boxes.clip(0, (columns, rows) * 2).astype(np.int64)
        moving = np.empty(len(boxes), bool)
        find_moving(now.cells, anchor, now.limit, boxes, moving)
        if not moving.all():
            self._anchor = now.cells.copy()
            copy_boxes(anchor, boxes[~moving], self._anchor)
            copy_boxes(now.cells, boxes[moving], self._anchor)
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
