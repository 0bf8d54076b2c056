"""Which of two pictures holds the thing that they differ by.

A real object has its outline in the frame. A ghost, left where something went away, has it in the
background. Where light fell or the camera crept, both pictures show the same pattern.
"""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.compiling import helper, kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.lanes import LANES, Vector, as_i16, gap, leading, load, maximum, minimum, total, where
from sbsdb_cli.core.shapes import LABEL, MARGIN, ROW, START, STOP, Components

OUTSIDE = 2  # cells beyond the outline, to be clear of its blur
GRADIENT_CAP = 16  # levels; so that the outline does not drown the pattern within
LEAST_STEP = 40  # levels, summed over an outline; less is no evidence either way
TOTALS = 6  # that `compare_parts` adds up


@helper
def _steps(picture: Array, place: int, ahead: int, is_thick: Vector, is_outline: Vector) -> Vector:
    """In all planes, from just inside the outline to beyond it."""
    steps = as_i16(0)
    for plane in range(len(picture)):
        at = plane * picture[0].size + place
        inside = where(is_thick, load(picture, at - ahead), load(picture, at))
        steps += gap(inside, load(picture, at + OUTSIDE * ahead))
    return where(is_outline, steps, 0)


@helper
def _gradient(luma: Array, place: int, ahead: int, counted: Vector) -> Vector:
    gradient = as_i16(load(luma, place + ahead)) - load(luma, place - ahead)
    return where(counted, minimum(maximum(gradient, -GRADIENT_CAP), GRADIENT_CAP), 0)


@kernel
def compare_parts(runs: Array, mask: Array, frame: Array, background: Array, totals: Array) -> None:
    """For each component: both pictures' steps across its outline, the products of their gradients, and the
    outline's length."""
    height, width = mask.shape
    for run in range(len(runs)):
        y, stride = runs[run, ROW], width + MARGIN
        start, stop = (
            max(runs[run, START] - y * stride, OUTSIDE),
            min(runs[run, STOP] - y * stride, width - OUTSIDE),
        )
        for x in range(start, stop if OUTSIDE <= y < height - OUTSIDE else 0, LANES):
            place, counted = y * width + x, leading(stop - x)
            in_frame = in_background = shared = own = other = length = as_i16(0)
            for ahead in 1, -1, width, -width:
                is_outline = counted & (load(mask, place + ahead) | load(mask, place + OUTSIDE * ahead) == 0)
                is_thick = load(mask, place - ahead) > 0
                in_frame += _steps(frame, place, ahead, is_thick, is_outline)
                in_background += _steps(background, place, ahead, is_thick, is_outline)
                length += is_outline
                if ahead > 0:
                    seen, known = (
                        _gradient(frame, place, ahead, counted),
                        _gradient(background, place, ahead, counted),
                    )
                    shared, own, other = shared + seen * known, own + seen * seen, other + known * known
            for index, sums in enumerate((in_frame, in_background, shared, own, other, length)):
                totals[runs[run, LABEL], index] += total(sums)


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
        totals = np.zeros((parts.count, TOTALS), np.int64)
        compare_parts(parts.table, mask.view(np.uint8), frame, background, totals)
        in_frame, in_background, shared, seen, known, length = totals.T.astype(np.float64)
        return cls(in_frame, in_background, length, shared / (known + 1), shared / np.sqrt(seen * known + 1))

    def sharpness(self, contrast: Array) -> Array:
        """The step that the frame adds across the outline, as a share of each component's mean contrast."""
        return (self.outline_in_frame - self.outline_in_background) / (self.outline_length * contrast + 1)

    def ghosts(self, share: float) -> Array:
        """The components whose outline in the frame is below this share of that in the background."""
        return self.outline_in_frame + LEAST_STEP < share * self.outline_in_background
