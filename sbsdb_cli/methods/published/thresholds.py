"""The paper's threshold: where the histogram of the difference stops falling steeply."""

import numpy as np

from sbsdb_cli.core.frames import Array

LEVELS = 256
SMOOTHING = 5  # levels
TAIL = 0.999  # the histogram ends where it holds this share of the pixels; the rest are outliers
FLOOR = 6  # levels; a still, compressed scene jumps by up to 5 at each keyframe


def threshold_slope(histogram: Array, mu: float | None = None) -> int:
    """τ, from the counts of a difference's 256 levels. Foreground is `difference >= τ`.

    The histogram is taken as shares of the pixels, and smoothed. Going right from the steepest descent
    beyond its peak, τ is the first level whose slope to the next is above `mu` (< 0). Without `mu`, that
    is the slope of the straight line from the peak to the histogram's end.
    """
    shares = np.convolve(histogram, np.ones(SMOOTHING, np.int64), "same") / (SMOOTHING * histogram.sum())
    slopes = np.diff(shares, append=0)
    peak = int(shares.argmax())
    steepest = peak + int(slopes[peak:].argmin())
    if mu is None:
        end = int(np.searchsorted(histogram.cumsum(), TAIL * histogram.sum()))
        mu = -shares[peak] / max(end - peak, 1)
    gentle = np.flatnonzero(slopes[steepest + 1 :] > mu)
    return steepest + 1 + int(gentle[0]) if gentle.size else LEVELS
