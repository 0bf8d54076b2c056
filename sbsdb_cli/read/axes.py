"""Which planes of a TIFF are the frames of one recording, and how far apart they are in time."""

import math
import statistics
from fractions import Fraction
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import tifffile

from sbsdb_cli.core.errors import NoChannelsError
from sbsdb_cli.filenames.names import counted

PICTURE_AXES = "YXS"
TIME_AXES = "TIQ"  # time, a plain sequence, and an axis without a name
AXIS_NAMES = {"T": "time point", "C": "channel", "Z": "slice", "R": "position", "I": "page", "Q": "plane"}
MOST_CHANNELS = 8  # tifffile calls any plain stack's axis channels; so many at most can be real ones
SECONDS = {"ns": 1e-9, "µs": 1e-6, "us": 1e-6, "ms": 1e-3, "msec": 1e-3, "min": 60, "h": 3600, "d": 86400}
SECONDS |= {"usec": 1e-6, "µsec": 1e-6, "minutes": 60, "hr": 3600, "hour": 3600, "hours": 3600, "day": 86400}
INTERVAL_DIGITS = 6


class Axis(NamedTuple):
    code: str
    size: int

    def __str__(self) -> str:
        name = AXIS_NAMES.get(self.code) or f"{tifffile.TIFF.AXES_NAMES.get(self.code, 'other')} step"
        return f"{counted(self.size, name)} ({self.code})"


def axes_of(codes: str, shape: tuple[int, ...]) -> list[Axis]:
    """Those with more than one picture along them, from the slowest to the fastest."""
    pairs = zip(codes, shape, strict=True)
    return [Axis(code, size) for code, size in pairs if code not in PICTURE_AXES and size > 1]


def could_be_time(axis: Axis, file: tifffile.TiffFile) -> bool:
    """Of a stack's only axis. ImageJ calls that slices unless it is told better, so the name says little."""
    if axis.code == "C":
        return axis.size > MOST_CHANNELS
    if axis.code == "Z" and not file.is_ome and (imagej := file.imagej_metadata):
        return "spacing" not in imagej or "finterval" in imagej
    return axis.code in TIME_AXES


def planes_of_channel(axes: list[Axis], channel: int | None) -> tuple[list[int], Axis | None]:
    """The places of the frames among the planes, and the axis that they lie along."""
    held = " and ".join(map(str, axes))
    places = np.arange(math.prod(axis.size for axis in axes)).reshape([axis.size for axis in axes])
    others = [axis for axis in axes if axis.code != "C"]
    if len(others) > 1:
        raise ValueError(f"it holds {held}; save one series in time as a file of its own")
    if channel is None:
        if len(axes) > 1:
            raise ValueError(f"it holds {held}; choose one with --channel")
        return places.ravel().tolist(), axes[0] if axes else None
    if others == axes:
        if channel > 1:
            raise NoChannelsError(f"--channel {channel}: it has no channels to choose from")
        return planes_of_channel(axes, None)
    place = [axis.code for axis in axes].index("C")
    if channel > axes[place].size:
        raise ValueError(f"--channel {channel}: it holds {held}")
    return places.take(channel - 1, place).ravel().tolist(), others[0] if others else None


def _ome_interval(xml: str) -> float | None:
    pixels = ElementTree.fromstring(xml).find(".//{*}Pixels")
    if pixels is None:
        return None
    if increment := float(pixels.get("TimeIncrement", 0)):
        return increment * SECONDS.get(pixels.get("TimeIncrementUnit", "s"), 1)
    times = {
        int(plane.get("TheT", 0)): float(plane.attrib["DeltaT"])
        * SECONDS.get(plane.get("DeltaTUnit", "s"), 1)
        for plane in pixels.iterfind("{*}Plane[@DeltaT]")
    }
    steps = [times[point + 1] - time for point, time in times.items() if point + 1 in times]
    return statistics.median(steps) if steps else None


def _imagej_interval(metadata: dict[str, Any]) -> float | None:
    if interval := metadata.get("finterval"):
        return float(interval) * SECONDS.get(str(metadata.get("tunit")).replace("\\u00B5", "µ"), 1)
    return 1 / float(metadata["fps"]) if metadata.get("fps") else None


def frame_rate(file: tifffile.TiffFile) -> Fraction | None:
    """What ImageJ's or OME's description gives, if anything."""
    interval = _ome_interval(file.ome_metadata) if file.ome_metadata else None
    interval = interval or _imagej_interval(file.imagej_metadata or {})
    if not (interval and 0 < interval < math.inf):
        return None
    # Whichever is the shorter number is the one that was meant: 30 fps, or 7 s.
    seconds, rate = (f"{number:.{INTERVAL_DIGITS}g}" for number in (interval, 1 / interval))
    return Fraction(rate) if len(rate) < len(seconds) else 1 / Fraction(seconds)
