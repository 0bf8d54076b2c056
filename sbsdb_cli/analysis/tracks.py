"""What is reported of a track. Free of NumPy, so that planning starts at once."""

from typing import NamedTuple


class Crossing(NamedTuple):
    """At the first frame in which the track's centroid is past the line."""

    frame: int
    time: float
    track: int
    line: str
    direction: str


class Stay(NamedTuple):
    entries: int  # a track that begins inside has entered
    seconds: float


class Sighting(NamedTuple):
    """A track in one frame, with the fields of a Blob."""

    frame: int
    time: float
    x: float
    y: float
    left: int
    top: int
    width: int
    height: int
    area: int
    track: int
    seen: bool  # or else a gap was filled in


class Track(NamedTuple):
    """Lengths are in pixels, or in the units of `scale` or `ground`; times are in seconds."""

    track: int
    start_frame: int
    end_frame: int
    start_time: float
    end_time: float
    duration: float  # the last frame's own length counts
    distance: float
    mean_speed: float
    max_speed: float
    zones: dict[str, Stay]
    crossings: list[Crossing]  # like the path, only in the Python API
    path: list[Sighting]


FIGURES = Track._fields[: Track._fields.index("zones")]
Totals = dict[str, dict[str, int]]  # of crossings, by line and direction


def in_words(directions: dict[str, int]) -> str:
    return ", ".join(f"{count} {direction}" for direction, count in directions.items())
