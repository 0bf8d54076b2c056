"""A track in one frame, as a list: the columns of a table of objects, and two more."""

from sbsdb_cli.analysis.objects import AREA, HEIGHT, LEFT, TOP, WIDTH, X, Y

Row = list[float]
TRACK, SEEN, COLUMNS = range(AREA + 1, AREA + 4)


def united(one: Row, other: Row) -> Row:
    area, left, top = one[AREA] + other[AREA], min(one[LEFT], other[LEFT]), min(one[TOP], other[TOP])
    x, y = ((one[axis] * one[AREA] + other[axis] * other[AREA]) / area for axis in (X, Y))
    right, bottom = (max(one[a] + one[b], other[a] + other[b]) for a, b in ((LEFT, WIDTH), (TOP, HEIGHT)))
    return [x, y, left, top, right - left, bottom - top, area, *one[TRACK:]]


def part_of(whole: Row, part: Row, both: Row) -> Row:
    """What is to `whole` as `part` is to `both`."""
    across, down = whole[WIDTH] / both[WIDTH], whole[HEIGHT] / both[HEIGHT]
    x, left = (whole[LEFT] + (part[column] - both[LEFT]) * across for column in (X, LEFT))
    y, top = (whole[TOP] + (part[column] - both[TOP]) * down for column in (Y, TOP))
    sizes = part[WIDTH] * across, part[HEIGHT] * down, part[AREA] * whole[AREA] / both[AREA]
    x, y = min(x, whole[LEFT] + whole[WIDTH] - 1), min(y, whole[TOP] + whole[HEIGHT] - 1)
    return [x, y, round(left), round(top), *(max(round(size), 1) for size in sizes), *whole[TRACK:]]


def between(one: Row, other: Row, share: float) -> Row:
    """For a frame in which it was not seen."""
    row = [a + share * (b - a) for a, b in zip(one, other, strict=True)]
    return [*row[:LEFT], *map(round, row[LEFT:SEEN]), 0]


def holds(box: Row, other: Row) -> bool:
    """Whether the other's centroid lies in its box."""
    return 0 <= other[X] - box[LEFT] < box[WIDTH] and 0 <= other[Y] - box[TOP] < box[HEIGHT]
