"""What the tracker knows of a blob: its place, its shape as an ellipse and a box, its look, and some points.

Places and sizes are complex numbers, x + iy, in pixels.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sbsdb_cli.analysis.objects import AREA, HEIGHT, LEFT, TOP, WIDTH, X, Y
from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.separation import Appearance
from sbsdb_cli.imaging.components import LABEL, Components

# A look is the mean colours of a blob's top, middle and bottom, and then what stays as an animal turns.
BANDS, COLOURS = 3, 3
BRIGHTNESS, CONTRAST, LENGTH, GIRTH, LOOK = range(BANDS * COLOURS, BANDS * COLOURS + 5)
LEVELS_PER_LOGARITHM = 20  # of a variance
POINTS = 96  # at most, for a blob
GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples keep the points out of step with the rows
PIXEL_VARIANCE = 1 / 12

Body = Any  # one record of BODY
BODY = np.dtype(
    [
        ("place", complex),  # the centroid
        ("corner", complex),  # of the box, from there
        ("size", complex),
        ("area", float),
        ("xx", float),  # the pixels' covariance
        ("xy", float),
        ("yy", float),
        ("look", float, (LOOK,)),
        ("points", int),  # how many it has
    ]
)


class Blobs(NamedTuple):
    bodies: Array  # of BODY, from the top down
    points: Array  # complex (n, POINTS): pixels spread evenly over each
    camera_step: Array | None = None


@kernel
def fill_shapes(table: Array, runs: Array, stride: int, passed: Array, blobs: tuple[Array, Array]) -> None:
    """From a table of objects and their `Components.runs`, fill zeroed bodies, but for their looks, and their
    points. `passed` is int64 zeros, for counting each one's pixels."""
    bodies, points = blobs
    for index in range(len(table)):
        row, body = table[index], bodies[index]
        body.place, body.size, body.area = (
            complex(row[X], row[Y]),
            complex(row[WIDTH], row[HEIGHT]),
            row[AREA],
        )
        body.corner, body.xx, body.yy = (
            complex(row[LEFT], row[TOP]) - body.place,
            PIXEL_VARIANCE,
            PIXEL_VARIANCE,
        )
    for run in range(len(runs)):
        label, y = runs[run, LABEL], runs[run, 0] // stride
        body, start, length = bodies[label], runs[run, 0] - y * stride, runs[run, 1] - runs[run, 0]
        away, share = complex(start + (length - 1) / 2, y) - body.place, length / body.area
        body.xx += share * (away.real**2 + (length * length - 1) * PIXEL_VARIANCE)
        body.xy += share * away.real * away.imag
        body.yy += share * away.imag**2
        while body.points < min(body.area, POINTS):
            x = int((body.points + body.points * GOLDEN % 1) * max(body.area / POINTS, 1)) - passed[label]
            if x >= length:
                break
            points[label, body.points] = complex(start + x, y)
            body.points += 1
        passed[label] += length


@kernel
def fill_looks(cells: Array, origin: tuple[int, int], cell: int, points: Array, bodies: Array) -> None:
    """From an Appearance's uint8 `cells`. A band is a third of the points, which run from the top down."""
    planes, rows, columns = cells.shape
    for index in range(len(bodies)):
        body, look = bodies[index], bodies[index].look
        for band in range(BANDS):
            first = band * body.points // BANDS
            stop = max((band + 1) * body.points // BANDS, first + 1)
            for point in points[index, first:stop]:
                place = (point - complex(*origin)) * (1 / cell)
                x, y = min(max(int(place.real), 0), columns - 1), min(max(int(place.imag), 0), rows - 1)
                for plane in range(planes):
                    look[band * COLOURS + plane] += cells[plane, y, x] / (stop - first)
                look[BRIGHTNESS] += cells[0, y, x] / (stop - first) / BANDS
                look[CONTRAST] += float(cells[0, y, x]) ** 2 / (stop - first) / BANDS
        look[CONTRAST] = math.sqrt(max(look[CONTRAST] - look[BRIGHTNESS] ** 2, 0))
        mean, gap = (body.xx + body.yy) / 2, math.hypot((body.xx - body.yy) / 2, body.xy)
        look[LENGTH], look[GIRTH] = (
            LEVELS_PER_LOGARITHM * math.log(mean + gap),
            LEVELS_PER_LOGARITHM * math.log(mean - gap),
        )


def blobs_in(table: Array, components: Components, seen: Appearance) -> Blobs:
    bodies, points = np.zeros(len(table), BODY), np.empty((len(table), POINTS), complex)
    if len(table):
        fill_shapes(table, *components.runs, np.zeros(len(table), np.int64), (bodies, points))
        fill_looks(seen.cells, (seen.left, seen.top), seen.cell, points, bodies)
    return Blobs(bodies, points, seen.camera_step)


@helper
def squared(step: complex) -> float:
    return step.real**2 + step.imag**2


@helper
def deviations(step: complex, xx: float, xy: float, yy: float) -> float:
    """The squared Mahalanobis length of a step, for this covariance."""
    x, y = step.real, step.imag
    return (yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)


@helper
def box_round(one: Body, other: Body) -> tuple[complex, complex]:
    """The top left corner and the size of the box that holds both."""
    a, b = one.place + one.corner, other.place + other.corner
    c, d = a + one.size, b + other.size
    low = complex(min(a.real, b.real), min(a.imag, b.imag))
    return low, complex(max(c.real, d.real), max(c.imag, d.imag)) - low


@helper
def add_piece(body: Body, piece: Body) -> None:
    share, apart = piece.area / (body.area + piece.area), piece.place - body.place
    low, body.size = box_round(body, piece)
    body.xx += share * (piece.xx - body.xx + (1 - share) * apart.real**2)
    body.xy += share * (piece.xy - body.xy + (1 - share) * apart.real * apart.imag)
    body.yy += share * (piece.yy - body.yy + (1 - share) * apart.imag**2)
    body.place += share * apart
    body.corner, body.area = low - body.place, body.area + piece.area


@helper
def shift_to_hold(body: Body, part: Body) -> complex:
    """The shortest step after which, along each axis, one's box lies within the other's."""
    low = part.place + part.corner - body.place - body.corner
    high = low + part.size - body.size
    return complex(
        min(max(0.0, min(low.real, high.real)), max(low.real, high.real)),
        min(max(0.0, min(low.imag, high.imag)), max(low.imag, high.imag)),
    )


@helper
def margins(body: Body, frame: tuple[int, int]) -> tuple[float, float, float, float]:
    """From its box to the left, top, right and bottom of a frame of this width and height."""
    low = body.place + body.corner
    return low.real, low.imag, frame[0] - low.real - body.size.real, frame[1] - low.imag - body.size.imag


@helper
def gap_between(one: Body, other: Body) -> float:
    """Of their boxes, along the axis where it is wider."""
    gaps = box_round(one, other)[1] - one.size - other.size
    return max(gaps.real, gaps.imag)
