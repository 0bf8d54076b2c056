"""The colours, type and labels that all figures share."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sbsdb_cli.analysis.places import Places
from sbsdb_cli.analysis.tracks import Totals, in_words
from sbsdb_cli.core.frames import Array

Colour = tuple[int, ...]

PAPER, WELL, RULE = (22, 25, 31), (33, 37, 46), (74, 81, 96)
INK, FAINT_INK = (236, 239, 244), (156, 164, 180)
LINE_COLOUR, ZONE_COLOUR = (255, 214, 0), (0, 229, 255)
HEAT = np.array([(70, 20, 130), (190, 50, 110), (250, 130, 40), (255, 245, 170)])  # from seldom to often
UNDER_HEAT_LIGHT = 0.4
# For tracks, in turn: apart from each other, from grey ground, and from the lines and zones.
PALETTE = np.array(
    [
        (230, 50, 60),
        (30, 120, 240),
        (40, 175, 70),
        (245, 130, 20),
        (160, 70, 220),
        (0, 170, 165),
        (235, 70, 175),
        (140, 160, 0),
        (170, 100, 50),
        (100, 90, 230),
    ]
)
SYSTEM_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf")


@cache
def font_of(size: int, is_latin: bool = True) -> Any:
    """Pillow's own looks the same everywhere, but has few letters."""
    for name in () if is_latin else SYSTEM_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def heat_colours(levels: Array) -> Array:
    """From 0 to 1."""
    return np.stack([np.interp(levels, np.linspace(0, 1, len(HEAT)), channel) for channel in HEAT.T], axis=-1)


def with_heat(ground: Array, levels: Array, cover: Array) -> Array:
    """Over the dimmed grey of an RGB picture. `cover` is the heat's opacity."""
    grey, cover = ground.mean(axis=2, keepdims=True) * UNDER_HEAT_LIGHT, cover[..., None]
    return (heat_colours(levels) * cover + grey * (1 - cover)).astype(np.uint8)


def tag(text: str, size: int, paper: Colour) -> Image.Image:
    """Text on a patch of colour, with even sides."""
    font, margin = font_of(size, text.isascii()), size // 4
    width, height = font.getlength(text) + 2 * margin, size + margin
    image = Image.new("RGB", (2 * math.ceil(width / 2), 2 * math.ceil(height / 2)), paper)
    ink = PAPER if np.dot(paper, (0.3, 0.6, 0.1)) > 155 else (255, 255, 255)
    ImageDraw.Draw(image).text(
        (image.width / 2, image.height / 2), text, ink, font, "mm", stroke_width=size / 60
    )
    return image


def colour_of(track: float) -> Colour:
    return tuple(PALETTE[(int(track) - 1) % len(PALETTE)].tolist())


def labels_of(
    places: Places, shape: tuple[int, ...], totals: Totals | None
) -> Iterator[tuple[str, Colour, complex]]:
    """The text of each line and zone, its colour, and the pixel of its lower left corner."""
    for name, zone in places.zones.items():
        top = int(zone.max(axis=1).argmax())
        yield name, ZONE_COLOUR, complex(zone[top].argmax(), top)
    for line in places.lines:
        text = f"{line.name}: {in_words(totals[line.name])}" if totals else line.name
        start, end = sorted((line.start, line.end), key=lambda end: end.real + end.imag)
        points = np.linspace(start, end)
        is_inside = (
            (np.minimum(points.real, points.imag) >= 0) & (points.real < shape[1]) & (points.imag < shape[0])
        )
        yield text, LINE_COLOUR, points[is_inside.argmax()]
