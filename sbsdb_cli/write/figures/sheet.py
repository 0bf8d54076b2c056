"""Drawing tools for figures: text, pictures with rulers, and charts with axes."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from sbsdb_cli.analysis.places import Places
from sbsdb_cli.analysis.tracks import Totals
from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.components import dilated
from sbsdb_cli.imaging.strokes import draw_strokes
from sbsdb_cli.write.figures.style import (
    FAINT_INK,
    INK,
    LINE_COLOUR,
    PAPER,
    RULE,
    WELL,
    ZONE_COLOUR,
    Colour,
    font_of,
    labels_of,
    tag,
)

SMALL, NORMAL, LARGE = 13, 16, 24  # sizes of type
TICK = 5
TICK_SPACING = 55  # pixels, at least


def round_values(low: float, high: float, most: float, least_step: float = 1) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten."""
    rough = max((high - low) / max(most, 1), least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height


def resized(plane: Array, box: Box) -> Array:
    return np.asarray(Image.fromarray(plane).resize((box.width, box.height), Image.Resampling.BOX))


class Sheet:
    def __init__(self, width: int, height: int, is_for_print: bool = False) -> None:
        """One for print is black on white, with type of twice the size."""
        self.image = Image.new("RGB", (width, height), (255, 255, 255) if is_for_print else PAPER)
        self._ink, self._faint_ink = ((0, 0, 0), RULE) if is_for_print else (INK, FAINT_INK)
        self._zoom = 1 + is_for_print
        self.pen = ImageDraw.Draw(self.image, "RGBA")

    def text(
        self, x: float, y: float, text: str, size: int = SMALL, is_strong: bool = False, anchor: str = "ls"
    ) -> float:
        """Returns where it ends."""
        font = font_of(size * self._zoom, text.replace("·", "").isascii())
        self.pen.text((x, y), text, self._ink if is_strong else self._faint_ink, font, anchor)
        return x + self.pen.textlength(text, font)

    def fitted(self, text: str, size: int, width: int) -> str:
        """The end of the text, on one line."""
        text = " ".join(text.encode(errors="replace").decode().split())
        while self.pen.textlength(text, font_of(size * self._zoom, text.isascii())) > width:
            text = "..." + text[5:]
        return text

    def caption(self, box: Box, title: str, remark: str = "") -> float:
        baseline = box.top - 2 * TICK * self._zoom
        end = self.text(box.left, baseline, title, NORMAL, True) + 2 * TICK * self._zoom
        return (
            self.text(end, baseline, remark)
            if end + self.pen.textlength(remark, font_of(SMALL * self._zoom)) <= box.right
            else end
        )

    def legend(self, box: Box, entries: Sequence[tuple[str, Colour]]) -> None:
        """Above the box, on its right."""
        x, baseline = float(box.right), box.top - 2 * TICK
        for name, colour in reversed(entries):
            self.text(x, baseline, name, anchor="rs")
            x -= self.pen.textlength(name, font_of(SMALL)) + TICK
            self.pen.rectangle((x - 2 * TICK, baseline - 2 * TICK, x, baseline), colour[:3])
            x -= 5 * TICK

    def picture(self, box: Box, pixels: Array) -> None:
        image = Image.fromarray(pixels)
        how = Image.Resampling.NEAREST if box.width > 3 * image.width else Image.Resampling.BILINEAR
        self.image.paste(image.resize((box.width, box.height), how).convert("RGB"), box[:2])
        self.pen.rectangle((box.left - 1, box.top - 1, box.right, box.bottom), outline=RULE)

    def x_axis(
        self,
        box: Box,
        low: float,
        high: float,
        label: Callable[[float], str] = "{:g}".format,
        least_step: float = 1,
    ) -> list[float]:
        """Returns where its ticks are."""
        values = round_values(low, high, box.width / TICK_SPACING / self._zoom, least_step)
        places = [box.left + (value - low) / (high - low) * box.width for value in values]
        for value, x in zip(values, places, strict=True):
            self.pen.line((x, box.bottom, x, box.bottom + TICK), self._faint_ink)
            self.text(x, box.bottom + TICK + 3, label(value), anchor="mt")
        return places

    def y_axis(
        self,
        box: Box,
        top: float,
        bottom: float,
        label: Callable[[float], str] = "{:g}".format,
        least_step: float = 1,
    ) -> list[float]:
        values = round_values(
            min(top, bottom), max(top, bottom), box.height / TICK_SPACING / self._zoom * 1.5, least_step
        )
        places = [box.top + (value - top) / (bottom - top) * box.height for value in values]
        for value, y in zip(values, places, strict=True):
            self.pen.line((box.left - TICK, y, box.left, y), self._faint_ink)
            self.text(box.left - TICK - 3, y, label(value), anchor="rm")
        return places

    def outline(self, box: Box, region: Array, colour: Colour) -> None:
        """Of a boolean plane that fills the box."""
        inside = resized(region.astype(np.float32), box) > 0.5
        self.image.paste(colour, box[:2], Image.fromarray(inside & dilated(~inside, 2 * self._zoom)))

    def places(self, box: Box, shape: tuple[int, ...], places: Places, totals: Totals | None = None) -> None:
        """The lines and zones of a frame of this shape, which fills the box."""
        scale = complex(box.width / shape[1], box.height / shape[0])
        for zone in places.zones.values():
            self.outline(box, zone, ZONE_COLOUR)
        cover = np.zeros((box.height, box.width), np.uint8)
        for line in places.lines:
            ends = np.multiply(
                [(end.real + 0.5, end.imag + 0.5) for end in line[1:]], (scale.real, scale.imag)
            )
            draw_strokes(np.array([[*ends.flat, 3 * self._zoom, 1, 255]]), 0, 1, cover)
        self.image.paste(LINE_COLOUR, box[:2], Image.fromarray(cover))
        for text, colour, point in labels_of(places, shape, totals):
            label = tag(text, SMALL * self._zoom, colour)
            x, y = (
                min(point.real * scale.real, box.width - label.width),
                point.imag * scale.imag - label.height,
            )
            self.image.paste(label, (box.left + round(max(x, 0)), box.top + round(max(y, 0))))

    def well(self, box: Box) -> None:
        self.pen.rectangle((box.left - 1, box.top - 1, box.right, box.bottom), WELL, RULE)

    def bars(self, box: Box, shares: Array, colour: Colour) -> None:
        """One for each column of the box, as shares of its height."""
        heights = np.ceil(shares * box.height)
        covered = np.arange(box.height)[::-1, None] < heights
        self.image.paste(colour, box[:2], Image.fromarray(covered))
