"""Fitting float, signed and 32-bit pixels into 16 bits."""

from collections.abc import Iterable

import numpy as np

from sbsdb_cli.core.frames import UINT16_WHITE, Array, FloatScale
from sbsdb_cli.imaging.levels import thinned

FAR = 256  # times the range of the data; a value beyond such a gap would leave them under 8 bits
OUTLIER_MARGIN = 2  # times that range; such a value is held this far outside, so that it still stands out

Span = tuple[float, float]


def needs_scale(pixels: Array) -> bool:
    return pixels.dtype.kind != "b" and not (pixels.dtype.kind == "u" and pixels.itemsize <= 2)


def _grown(span: Span, values: Array) -> Span:
    """To take in the values that no wide gap parts from it."""
    while True:
        low, high = span
        reach = FAR * (high - low)
        near = values[(values >= np.float64(low - reach)) & (values <= np.float64(high + reach))]
        span = float(near.min(initial=low)), float(near.max(initial=high))
        if span == (low, high) or near.size == values.size:
            return span


def _data_span(values: Array) -> Span | None:
    """Without hot pixels and marks for missing data. None if there are too few different values to tell."""
    different = np.unique(thinned(values)).astype(np.float64)  # a mark is one value, however many pixels
    if len(different) < 3:
        return None
    quarter = len(different) // 4
    if quarter:
        return _grown((different[quarter], different[-1 - quarter]), values)
    nearest = int(np.diff(different).argmin())
    return _grown((different[nearest], different[nearest + 1]), values)


def scale_for(frames: Iterable[Array]) -> FloatScale | None:
    """Whole numbers that fit stay exact. None if there are no frames."""
    extremes: list[float] = []
    spans: list[Span] = []
    is_whole = None
    for pixels in frames:
        is_whole = is_whole is not False and pixels.dtype.kind != "f"
        if (values := pixels[np.isfinite(pixels)]).size:
            extremes += [float(values.min()), float(values.max())]
            spans += filter(None, [_data_span(values)])
    if is_whole is None:
        return None
    lowest, highest = min(extremes, default=0.0), max(extremes, default=0.0)
    span = (float(np.min(spans)), float(np.max(spans))) if spans else _data_span(np.array(extremes))
    if span and not (is_whole and highest - lowest <= UINT16_WHITE):
        low, high = _grown(span, np.array(extremes))
        margin = OUTLIER_MARGIN * (high - low)
        lowest, highest = max(lowest, low - margin), min(highest, high + margin)
    step = highest / UINT16_WHITE - lowest / UINT16_WHITE
    return FloatScale(lowest, max(step, 1.0) if is_whole else step or 1.0)
