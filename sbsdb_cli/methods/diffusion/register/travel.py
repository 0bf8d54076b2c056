"""Whether a camera travels, or only shakes."""

from collections.abc import Sequence

import numpy as np

from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.register.parameters import LEAST_TRAVEL, SHAKE_REACH, STEADINESS

PARTS = 3


def length_of(moves: Array) -> float:
    """Of the longest of some `corner_moves`."""
    return float(np.hypot(moves[..., 0], moves[..., 1]).max())


def is_out_of_reach(moves: Array) -> bool:
    return length_of(moves) > SHAKE_REACH


def keeps_going(course: Sequence[Array]) -> bool:
    """From the `corner_moves` of frames in a row. Shake comes back, and a bump is over at once."""
    if len(course) < PARTS:
        return False
    parts = np.array(course[len(course) % PARTS :]).reshape(PARTS, -1, *course[0].shape)
    middles = np.sort(parts, axis=1)[:, parts.shape[1] // 2]
    first, second = middles[1] - middles[0], middles[2] - middles[1]
    least = max(LEAST_TRAVEL, STEADINESS * length_of(np.abs(parts - middles[:, None]).mean(axis=(0, 1))))
    return bool(np.vdot(first, second) > 0) and min(length_of(first), length_of(second)) > least
