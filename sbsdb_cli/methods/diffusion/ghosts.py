"""Which of two pictures holds the thing that they differ by.

A real object has its outline in the frame. A ghost, left where something went away, has it in the
background. Where light fell or the camera crept, both pictures show the same pattern.
"""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.compiling import clamp, i32, kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.shapes import Components

DIRECTIONS = ((0, 1), (0, -1), (1, 0), (-1, 0))
OUTSIDE = 2  # cells beyond the outline, to be clear of its blur
GRADIENT_CAP = 16  # levels; so that the outline does not drown the pattern within
LEAST_STEP = 40  # levels, summed over an outline; less is no evidence either way


@kernel
def compare_parts(
    runs: Array, labels: Array, stride: int, mask: Array, frame: Array, background: Array, totals: Array
) -> None:
    """For each component: both pictures' steps across its outline, then the products of their gradients."""
    height, width = mask.shape
    for run in range(len(runs)):
        y, total = runs[run, 0] // stride, totals[labels[run]]
        if not OUTSIDE <= y < height - OUTSIDE:
            continue
        for x in range(
            max(runs[run, 0] - y * stride, OUTSIDE), min(runs[run, 1] - y * stride, width - OUTSIDE)
        ):
            for dy, dx in DIRECTIONS:
                out_y, out_x = y + OUTSIDE * dy, x + OUTSIDE * dx
                if not (mask[y + dy, x + dx] or mask[out_y, out_x]):
                    total[5] += 1
                    in_y, in_x = (y - dy, x - dx) if mask[y - dy, x - dx] else (y, x)
                    for c in range(len(frame)):
                        total[0] += abs(i32(frame[c, in_y, in_x]) - i32(frame[c, out_y, out_x]))
                        total[1] += abs(i32(background[c, in_y, in_x]) - i32(background[c, out_y, out_x]))
                if dy + dx > 0:
                    seen = i32(frame[0, y + dy, x + dx]) - i32(frame[0, y - dy, x - dx])
                    known = i32(background[0, y + dy, x + dx]) - i32(background[0, y - dy, x - dx])
                    seen, known = (
                        clamp(seen, -GRADIENT_CAP, GRADIENT_CAP),
                        clamp(known, -GRADIENT_CAP, GRADIENT_CAP),
                    )
                    total[2] += seen * known
                    total[3] += seen * seen
                    total[4] += known * known


class Comparison(NamedTuple):
    """One number for each component."""

    outline_in_frame: Array
    outline_in_background: Array
    outline_length: Array
    shown: Array  # the share of the background's gradients that is in the frame
    likeness: Array  # the correlation of the two pictures' gradients

    @classmethod
    def of(cls, parts: Components, mask: Array, frame: Array, background: Array) -> "Comparison":
        """`parts` lie within `mask`; where they meet the rest of it, they have no outline."""
        totals = np.zeros((parts.count, 6), np.int64)
        compare_parts(*parts.runs, mask.view(np.uint8), frame, background, totals)
        in_frame, in_background, shared, seen, known, length = totals.T.astype(np.float64)
        return cls(in_frame, in_background, length, shared / (known + 1), shared / np.sqrt(seen * known + 1))

    def sharpness(self, contrast: Array) -> Array:
        """The step that the frame adds across the outline, as a share of each component's mean contrast."""
        return (self.outline_in_frame - self.outline_in_background) / (self.outline_length * contrast + 1)

    def ghosts(self, share: float) -> Array:
        """The components whose outline in the frame is below this share of that in the background."""
        return self.outline_in_frame + LEAST_STEP < share * self.outline_in_background
