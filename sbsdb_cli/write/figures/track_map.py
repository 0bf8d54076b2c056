"""A figure for print: all paths over the empty scene, and where the tracks spent their time."""

import numpy as np
from PIL import Image

from sbsdb_cli.analysis.places import Places
from sbsdb_cli.analysis.tracking.rows import TRACK, Row
from sbsdb_cli.analysis.tracks import Totals
from sbsdb_cli.core.frames import Array, ClipInfo
from sbsdb_cli.filenames.names import counted
from sbsdb_cli.imaging.strokes import draw_strokes
from sbsdb_cli.write.figures.sheet import SMALL, Box, Sheet
from sbsdb_cli.write.figures.style import PALETTE, heat_colours, with_heat

PANEL, NARROWEST, MARGIN, BAR = 1100, 620, 110, 26  # pixels of the sheet; a panel's longer side is PANEL
STROKE, OPACITY = 2.6, 0.9
BIN, SMOOTHING = 4, 3.0  # pixels of the panel in a bin of the heat map, and the blur's deviation in bins
WAITING_STEPS = 4096  # that are drawn together
PALENESS = 0.3  # the share of white in the scene under the paths
CLEAR_LEVEL = 0.2  # of the colour bar; lower heat fades out


class TrackMap:
    """Paths are drawn as they come, so memory does not grow."""

    def __init__(self, info: ClipInfo, places: Places, scale: float | None) -> None:
        self._places, self._shape, self._units = places, info.first.luma.shape, scale
        sides = np.multiply(self._shape[::-1], (float(info.pixel_aspect or 1), 1))
        self._zoom = PANEL / sides.max()
        self._size = width, height = np.maximum(np.rint(sides * self._zoom), 1).astype(int).tolist()
        self._ink = np.zeros((4, height, width), np.uint8)  # RGB times the opacity, and that
        self._seconds = np.zeros((-(-height // BIN), -(-width // BIN)))
        self._steps: list[tuple[float, ...]] = []
        self._last: dict[float, Row] = {}
        self._time, self._count = 0.0, 0

    def add(self, time: float, rows: list[Row]) -> None:
        last, self._last = self._last, {row[TRACK]: row for row in rows}
        self._count += len(self._last.keys() - last.keys())
        self._steps += [
            (*last[row[TRACK]][:2], *row[:2], row[TRACK], time - self._time)
            for row in rows
            if row[TRACK] in last
        ]
        self._time = time
        if len(self._steps) >= WAITING_STEPS:
            self._draw_steps()

    def _draw_steps(self) -> None:
        steps, self._steps = np.reshape(self._steps, (-1, 6)), []
        ends = (steps[:, :4] + 0.5) * np.tile(np.divide(self._size, self._shape[::-1]), 2) - 0.5
        colours = PALETTE[(steps[:, 4].astype(int) - 1) % len(PALETTE)]
        strokes = np.column_stack(
            [ends, np.tile((STROKE, OPACITY), (len(steps), 1)), colours, np.full(len(steps), 255)]
        )
        for index, plane in enumerate(self._ink):
            draw_strokes(strokes, index, 1, plane)
        bins = (ends[:, [3, 2]] // BIN).astype(int).clip(0, np.subtract(self._seconds.shape, 1))
        np.add.at(self._seconds, tuple(bins.T), steps[:, 5])

    def _heat(self) -> Array:
        """Seconds spent near each pixel of the panel, where time at the pixel itself counts in full."""
        down, across = (
            np.exp(-0.5 * (np.subtract.outer(*[np.arange(side)] * 2) / SMOOTHING) ** 2)
            for side in self._seconds.shape
        )
        smooth = Image.fromarray((down @ self._seconds @ across).astype(np.float32))
        return np.asarray(smooth.resize(tuple(self._size), Image.Resampling.BILINEAR))

    def _draw_panel(self, sheet: Sheet, box: Box, pixels: Array, totals: Totals | None) -> None:
        sheet.picture(box, pixels)
        sheet.places(box, self._shape, self._places, totals)
        width, height = np.divide(self._size, self._zoom / self._units) if self._units else self._shape[::-1]
        sheet.x_axis(box, 0, width, least_step=0)
        sheet.y_axis(box, 0, height, least_step=0)
        unit = "units" if self._units else "pixels"
        sheet.text(box.left + box.width / 2, box.bottom + MARGIN * 0.65, f"x and y, in {unit}", anchor="ms")

    def figure(self, plate: Array, totals: Totals) -> Array:
        """RGB pixels, like `plate`."""
        self._draw_steps()
        slot = max(self._size[0], NARROWEST)
        paths, times = (
            Box(MARGIN + place * (slot + MARGIN), MARGIN * 2 // 3, *self._size) for place in (0, 1)
        )
        bar = Box(times.right + BAR, times.top, BAR, max(times.height, MARGIN))
        sheet = Sheet(times.left + slot + 2 * BAR + MARGIN, bar.bottom + MARGIN * 5 // 6, is_for_print=True)
        ground = np.asarray(Image.fromarray(plate).resize(tuple(self._size), Image.Resampling.LANCZOS))
        ink, pale = np.moveaxis(self._ink, 0, 2), ground * (1 - PALENESS) + 255 * PALENESS
        self._draw_panel(
            sheet,
            paths,
            (ink[..., :3] + pale * (1 - ink[..., 3:] / 255)).clip(0, 255).astype(np.uint8),
            totals,
        )
        sheet.caption(paths._replace(width=slot), "Paths", counted(self._count, "track"))
        heat = self._heat()
        most = float(heat.max()) or 1
        levels = np.sqrt(heat.clip(0) / most)
        self._draw_panel(
            sheet, times, with_heat(ground, levels, np.minimum(levels / CLEAR_LEVEL, 1) * OPACITY), None
        )
        sheet.caption(
            times._replace(width=slot),
            "Time spent",
            f"seconds within about {BIN * SMOOTHING / self._zoom:.2g} pixels",
        )
        sheet.picture(bar, heat_colours(np.linspace(1, 0, bar.height)[:, None]).astype(np.uint8))
        powers = 10.0 ** (np.floor(np.log10(most)) - np.arange(4))
        ticks = [tick for tick in np.outer(powers, (5, 2, 1)).flat if tick <= most]
        for seconds in 0, *ticks[: bar.height // MARGIN]:
            y = bar.bottom - bar.height * (seconds / most) ** 0.5
            sheet.text(bar.right + BAR / 3, y, f"{seconds:g}", SMALL, anchor="lm")
        return np.asarray(sheet.image)
