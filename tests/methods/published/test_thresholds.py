import numpy as np
import pytest

from sbsdb_cli.methods.published.thresholds import threshold_slope

LEVELS = np.arange(256)


def histogram(width, centre=0):
    """A peak of noise, and objects spread over the levels 100 to 200."""
    noise = np.exp(-0.5 * ((LEVELS - centre) / width) ** 2)
    return np.rint(1e6 * noise / noise.sum() + 500 * ((LEVELS >= 100) & (LEVELS < 200))).astype(int)


def test_tau_is_the_first_gentle_level_beyond_the_steepest_descent():
    counts = np.zeros(256, int)
    counts[10:15] = [100, 500, 250, 100, 50]
    # Smoothed shares from level 12 on: .2 .18 .08 .03 .01 0, so the slopes are -.02 -.1 -.05 -.02 -.01 0.
    assert [threshold_slope(counts, mu) for mu in (-0.06, -0.03, -0.015, -0.001)] == [14, 15, 16, 17]


def test_mu_does_not_depend_on_the_resolution():
    assert threshold_slope(histogram(6), -0.001) == threshold_slope(histogram(6) * 16, -0.001)


@pytest.mark.parametrize(("width", "centre"), [(2, 0), (8, 0), (5, 40)])
def test_auto_cuts_between_the_noise_and_the_objects(width, centre):
    assert centre + 2 * width < threshold_slope(histogram(width, centre)) < 100


@pytest.mark.parametrize("level", [0, 100, 255])
def test_a_constant_difference_has_no_foreground(level):
    assert threshold_slope(np.bincount([level] * 50, minlength=256)) > level
