"""Drawing tools for the preview: text, pictures with rulers, and charts with axes."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sbsdb_cli.core.frames import Array

Colour = tuple[int, ...]

PAPER, WELL, RULE = (22, 25, 31), (33, 37, 46), (74, 81, 96)
INK, FAINT_INK = (236, 239, 244), (156, 164, 180)
SMALL, NORMAL, LARGE = 13, 16, 24  # sizes of type
SYSTEM_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf")
TICK = 5
TICK_SPACING = 55  # pixels, at least


@cache
def _font(size: int, is_latin: bool = True) -> Any:
    """Pillow's own looks the same everywhere, but has few letters."""
    for name in () if is_latin else SYSTEM_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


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


class Sheet:
    def __init__(self, width: int, height: int) -> None:
        self.image = Image.new("RGB", (width, height), PAPER)
        self.pen = ImageDraw.Draw(self.image, "RGBA")

    def text(
        self, x: float, y: float, text: str, size: int = SMALL, ink: Colour = FAINT_INK, anchor: str = "ls"
    ) -> float:
        """Returns where it ends."""
        font = _font(size, text.replace("·", "").isascii())
        self.pen.text((x, y), text, ink, font, anchor)
        return x + self.pen.textlength(text, font)

    def fitted(self, text: str, size: int, width: int) -> str:
        """The end of the text, on one line."""
        text = " ".join(text.encode(errors="replace").decode().split())
        while self.pen.textlength(text, _font(size, text.isascii())) > width:
            text = "..." + text[5:]
        return text

    def caption(self, box: Box, title: str, remark: str = "") -> float:
        baseline = box.top - 2 * TICK
        end = self.text(box.left, baseline, title, NORMAL, INK) + 2 * TICK
        return (
            self.text(end, baseline, remark)
            if end + self.pen.textlength(remark, _font(SMALL)) <= box.right
            else end
        )

    def legend(self, box: Box, entries: Sequence[tuple[str, Colour]]) -> None:
        """Above the box, on its right."""
        x, baseline = float(box.right), box.top - 2 * TICK
        for name, colour in reversed(entries):
            self.text(x, baseline, name, anchor="rs")
            x -= self.pen.textlength(name, _font(SMALL)) + TICK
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
        values = round_values(low, high, box.width / TICK_SPACING, least_step)
        places = [box.left + (value - low) / (high - low) * box.width for value in values]
        for value, x in zip(values, places, strict=True):
            self.pen.line((x, box.bottom, x, box.bottom + TICK), FAINT_INK)
            self.text(x, box.bottom + TICK + 3, label(value), anchor="mt")
        return places

    def y_axis(
        self, box: Box, top: float, bottom: float, label: Callable[[float], str] = "{:g}".format
    ) -> list[float]:
        values = round_values(min(top, bottom), max(top, bottom), box.height / TICK_SPACING * 1.5)
        places = [box.top + (value - top) / (bottom - top) * box.height for value in values]
        for value, y in zip(values, places, strict=True):
            self.pen.line((box.left - TICK, y, box.left, y), FAINT_INK)
            self.text(box.left - TICK - 3, y, label(value), anchor="rm")
        return places

    def well(self, box: Box) -> None:
        self.pen.rectangle((box.left - 1, box.top - 1, box.right, box.bottom), WELL, RULE)

    def bars(self, box: Box, shares: Array, colour: Colour) -> None:
        """One for each column of the box, as shares of its height."""
        heights = np.ceil(shares * box.height)
        covered = np.arange(box.height)[::-1, None] < heights
        self.image.paste(colour, box[:2], Image.fromarray(covered))
