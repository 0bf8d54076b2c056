"""Smooth lines."""

import math

from sbsdb_cli.compiled.kernels import kernel
from sbsdb_cli.core.frames import Array

# The columns of a table of strokes: its ends and its width in pixels, its opacity, and each plane's level.
X1, Y1, X2, Y2, WIDTH, OPACITY, LEVELS = range(7)


@kernel
def draw_strokes(strokes: Array, index: int, step: int, plane: Array) -> None:
    """Draw float64 `strokes`, with round ends, on the uint8 plane of this index, whose pixels are `step` of
    theirs a side."""
    for stroke in strokes:
        x1, y1 = (stroke[X1] + 0.5) / step - 0.5, (stroke[Y1] + 0.5) / step - 0.5
        dx, dy = (stroke[X2] - stroke[X1]) / step, (stroke[Y2] - stroke[Y1]) / step
        reach, length = stroke[WIDTH] / step / 2 + 0.5, dx * dx + dy * dy + 1e-9
        for y in range(
            max(math.ceil(y1 + min(dy, 0) - reach), 0), min(int(y1 + max(dy, 0) + reach) + 1, len(plane))
        ):
            # Only the part of the stroke that is near this row.
            one, other = ((y - y1 - reach) / dy, (y - y1 + reach) / dy) if dy else (0.0, 1.0)
            one, other = x1 + dx * min(max(one, 0), 1), x1 + dx * min(max(other, 0), 1)
            for x in range(
                max(math.ceil(min(one, other) - reach), 0),
                min(int(max(one, other) + reach) + 1, plane.shape[1]),
            ):
                along = min(max(((x - x1) * dx + (y - y1) * dy) / length, 0), 1)
                away = math.sqrt((x - x1 - along * dx) ** 2 + (y - y1 - along * dy) ** 2)
                cover = min(max(reach - away, 0), 1) * stroke[OPACITY]
                plane[y, x] += math.floor(cover * (stroke[LEVELS + index] - plane[y, x]) + 0.5)
