"""Rectangles, circles, polygons and mask pictures -> their pixels."""

import numpy as np

from sbsdb_cli.analysis.places import Line, Places
from sbsdb_cli.core.errors import InputError, reported_as
from sbsdb_cli.core.frames import Array
from sbsdb_cli.settings.options import Settings
from sbsdb_cli.settings.parsers import CIRCLE, CIRCLE_NUMBERS, RECTANGLE_NUMBERS, Region

RGBA_CHANNELS = 4


def _bright(pixels: Array) -> Array:
    """What is bright on black or, in a picture that is all black, what is opaque."""
    channels = np.atleast_3d(pixels).astype(np.float32)
    levels = channels[..., :3].max(axis=2)
    if channels.shape[2] == RGBA_CHANNELS:
        alpha = channels[..., 3]
        levels = levels * alpha if (levels * alpha).any() or alpha.all() else alpha
    return levels > levels.max() / 2


def _picture(name: str) -> Array:
    from PIL import Image, ImageOps  # slow to import, and most runs never need it

    with reported_as(InputError, name), Image.open(name) as image:
        turned = ImageOps.exif_transpose(image)
        return np.asarray(turned if image.mode.startswith(("I", "F")) else turned.convert("RGBA"))


def _drawn(numbers: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    if len(numbers) == CIRCLE_NUMBERS:
        (x, y, radius), (rows, columns) = numbers, np.indices(shape, sparse=True)
        return (columns - x) ** 2 <= radius**2 - (rows - y) ** 2
    if len(numbers) == RECTANGLE_NUMBERS:
        left, top, width, height = numbers
        pixels = np.zeros(shape, bool)
        pixels[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)] = True
        return pixels
    from PIL import Image, ImageDraw

    image = Image.new("L", (shape[1], shape[0]))
    ImageDraw.Draw(image).polygon(numbers, fill=1)
    return np.asarray(image) > 0


def _pixels_of(region: Region, shape: tuple[int, ...], source: str) -> Array:
    if isinstance(region, tuple):
        name, pixels = (
            CIRCLE * (len(region) == CIRCLE_NUMBERS) + ",".join(map(str, region)),
            _drawn(region, shape),
        )
    elif isinstance(region, str):
        name, pixels = region, _bright(_picture(region))
    else:
        name, pixels = "array", _bright(np.asarray(region))
    frame = f"{shape[1]}x{shape[0]}"
    if pixels.shape != shape:
        size = f"{pixels.shape[1]}x{pixels.shape[0]}"
        raise InputError(f"{source}: the region {name} is {size}, but the frames are {frame}")
    if not pixels.any():
        raise InputError(f"{source}: the region {name} holds no pixel of the {frame} frame")
    return pixels


def watched_pixels(settings: Settings, shape: tuple[int, ...], source: str) -> Array | None:
    """A boolean plane, or None for the whole frame."""
    if not (settings.roi or settings.exclude):
        return None
    watched = np.full(shape, not settings.roi)
    for region in settings.roi:
        watched |= _pixels_of(region, shape, source)
    for region in settings.exclude:
        watched &= ~_pixels_of(region, shape, source)
    if not watched.any():
        raise InputError(f"{source}: --exclude leaves no pixel to watch")
    return None if watched.all() else watched


def places_of(settings: Settings, shape: tuple[int, ...], source: str) -> Places:
    lines = [Line(name, complex(*ends[:2]), complex(*ends[2:])) for name, ends in settings.line]
    for line in lines:
        if not line.meets_frame(shape):
            raise InputError(f"{source}: the line {line.name} lies outside the {shape[1]}x{shape[0]} frame")
    return Places(
        lines, {name: _pixels_of(region, shape, f"{source}: --zone {name}") for name, region in settings.zone}
    )
