"""Which levels of a deep recording the grid's 8 bits stand for.

A 16-bit file often holds 10 or 12 bits, or a thermal camera's narrow band, and that band may move.
"""

from collections.abc import Sequence

import numpy as np

from sbsdb_cli.compiled.kernels import U8_MAX
from sbsdb_cli.core.frames import UINT16_WHITE, Array, Picture
from sbsdb_cli.imaging.levels import Levels, bulk_of, levels_in_use, thinned
from sbsdb_cli.methods.diffusion.parameters import HEADROOM, MOST_NOISE

SAMPLED_SIDE = 512  # pixels, roughly, of the copies that the range is taken from


def is_deep(picture: Picture) -> bool:
    """Deep video in the limited range fills that range, like 8-bit video."""
    return picture.luma.itemsize > 1 and picture.full_range


def _noise(first: Array, second: Array, watched: Array | None) -> float:
    """A change that all pixels share is one of light."""
    changes = thinned(first).astype(np.int32) - thinned(second)
    changes = changes if watched is None else changes[thinned(watched)]
    return float(np.median(np.abs(changes - np.median(changes)))) if changes.size else 0.0


def outgrows(picture: Picture, band: Levels, watched: Array | None) -> bool:
    """Whether the picture comes so near an end of the band that an object there would not stand out."""
    (low, high), guard = bulk_of([picture.luma], watched), HEADROOM / 2 * band.width / (1 + HEADROOM)
    return (band.low > 0 and low < band.low + guard) or (
        band.high < UINT16_WHITE and high > band.high - guard
    )


def band_for(pictures: Sequence[Picture], watched: Array | None) -> Levels:
    """The levels for the grid's black and white. The first two pictures show the noise."""
    lumas = [picture.luma for picture in pictures]
    step = max(min(lumas[0].shape) // SAMPLED_SIDE, 1)
    is_seen = watched is None or watched[::step, ::step].any()
    reduced = np.s_[::step, ::step] if is_seen else np.s_[:]
    used = levels_in_use([luma[reduced] for luma in lumas], None if watched is None else watched[reduced])
    lowest, highest = used.joined(bulk_of(lumas[:1], watched))
    margin = round(HEADROOM * (highest - lowest))
    black = max(0, lowest - 2 * margin)
    noise = _noise(lumas[0], lumas[len(lumas) > 1], watched)
    span = min(max(highest + margin - black, round(noise / MOST_NOISE * U8_MAX), U8_MAX), UINT16_WHITE)
    black = max(0, min(black, (lowest + highest - span) // 2), highest - span)
    return Levels(black, black + span)
