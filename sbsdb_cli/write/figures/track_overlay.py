"""A frame with its tracks' boxes, numbers and trails, the lines and zones, and the running counts."""

from collections import deque
from functools import cache

import numpy as np

from sbsdb_cli.analysis.places import Places
from sbsdb_cli.analysis.tracking.rows import TRACK, Row
from sbsdb_cli.analysis.tracks import Totals
from sbsdb_cli.core.frames import PLANE_STEPS, Array, Picture
from sbsdb_cli.imaging.components import dilated
from sbsdb_cli.imaging.strokes import LEVELS, OPACITY, draw_strokes
from sbsdb_cli.write.figures.captions import Captions
from sbsdb_cli.write.figures.style import LINE_COLOUR, ZONE_COLOUR, Colour, colour_of, labels_of

TRAIL_SECONDS, LONGEST_TRAIL, SHORTEST_TRAIL = 1.5, 60, 8  # the last two in frames
PIXELS_PER_STROKE, TYPE_STROKES = 450, 8  # of a frame's size for the width of a stroke, and those in a letter
FILLED_IN = 0.35  # the opacity of the box of a track that is not seen
MOST_NUMBERS = 150  # more would hide the frame


class TrackOverlay:
    def __init__(self, model: Picture, places: Places) -> None:
        """For frames like `model`, in 8-bit colour."""
        self._shape, self._places = model.luma.shape, places
        self._width = max(model.luma.size**0.5 / PIXELS_PER_STROKE, 1.3)
        self._captions, self._levels = (
            Captions(model, round(TYPE_STROKES * self._width)),
            cache(self._levels_of),
        )
        self._trail: deque[tuple[float, Array]] = deque(
            maxlen=LONGEST_TRAIL
        )  # the time and the strokes of frames
        self._last: dict[float, Row] = {}
        self._labels: list[tuple[str, Colour, complex]] = []
        self._counts: object = None
        edges = np.zeros(self._shape, bool)
        for zone in places.zones.values():
            edges |= zone & dilated(~zone, round(self._width))
        self._edges = [edges[::step, ::step].nonzero() for step in PLANE_STEPS]
        self._lines = [
            [start.real, start.imag, end.real, end.imag, 1.5 * self._width, 1, *self._levels(LINE_COLOUR)]
            for _, start, end in places.lines
        ]

    def _levels_of(self, colour: Colour) -> list[int]:
        return [int(plane[0, 0]) for plane in self._captions.patch(" ", colour)]

    def _trail_strokes(self, time: float, rows: list[Row]) -> Array:
        last, trail = self._last, self._trail
        self._last = {row[TRACK]: row for row in rows}
        steps = [
            [*last[track][:2], *row[:2], self._width, 1, *self._levels(colour_of(track))]
            for track, row in self._last.items()
            if track in last
        ]
        trail.append((time, np.array(steps).reshape(-1, LEVELS + len(PLANE_STEPS))))
        while len(trail) > SHORTEST_TRAIL and time - trail[0][0] > TRAIL_SECONDS:
            trail.popleft()
        strokes = np.concatenate([one for _, one in trail])
        strokes[:, OPACITY] = np.repeat(
            np.arange(1, len(trail) + 1) / len(trail), [len(one) for _, one in trail]
        )
        return strokes

    def _box_strokes(self, row: Row) -> list[list[float]]:
        _, _, left, top, width, height, _, track, is_seen = row
        xs, ys = (left - 1, left + width), (top - 1, top + height)
        look = self._width, 1 if is_seen else FILLED_IN, *self._levels(colour_of(track))
        return [*([x, ys[0], x, ys[1], *look] for x in xs), *([xs[0], y, xs[1], y, *look] for y in ys)]

    def drawn(self, shown: Picture, time: float, rows: list[Row], totals: Totals) -> Picture:
        """On the picture's own planes."""
        fixed = self._lines + [stroke for row in rows for stroke in self._box_strokes(row)]
        trails = self._trail_strokes(time, rows)
        strokes = np.vstack([trails, np.array(fixed, float).reshape(-1, trails.shape[1])])
        for index, (plane, step) in enumerate(zip(shown.planes, PLANE_STEPS, strict=True)):
            plane[self._edges[index]] = self._levels(ZONE_COLOUR)[index]
            draw_strokes(strokes, index, step, plane)
        for _, _, left, top, *_, track, _ in rows if len(rows) <= MOST_NUMBERS else ():
            self._captions.paste(shown.planes, f"{track:.0f}", colour_of(track), complex(left - 1, top))
        if (counts := [list(ways.values()) for ways in totals.values()]) != self._counts:
            self._counts, self._labels = counts, list(labels_of(self._places, self._shape, totals))
        for label in self._labels:
            self._captions.paste(shown.planes, *label)
        return shown
