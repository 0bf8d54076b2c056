"""What a judge that knows shadows and snow might wrongly pass over."""

import cv2
import numpy as np
import pytest

from sbsdb_cli import separate


def found_share(count, size, softness, speed, level=40):
    """Of dark ellipses on plain ground, whose centres are in the mask."""
    random = np.random.default_rng(0)
    starts, headings = random.uniform(0, (640, 360), (count, 2)), random.uniform(0, 7, count)
    steps, frames, places = speed * np.column_stack([np.cos(headings), np.sin(headings)]), [], []
    for index in range(70):
        places.append(((starts + index * steps) % (640, 360)).astype(int))
        frame = np.full((360, 640), 175, np.uint8)
        for centre, heading in zip(places[-1].tolist(), np.degrees(headings), strict=True):
            cv2.ellipse(frame, (centre, size, heading), level, -1)
        frames.append(
            cv2.GaussianBlur(frame, (0, 0), softness) + random.integers(4, size=frame.shape, dtype=np.uint8)
        )
    pairs = zip(separate(frames, fps=25), places, strict=True)
    return np.mean([result.mask[centres[:, 1], centres[:, 0]] > 0 for result, centres in pairs])


@pytest.mark.parametrize("count", [100, 300, 1000])
def test_a_swarm_is_neither_snow_nor_a_new_scene(count):
    assert found_share(count, (6, 6), 0.5, 2) > 0.85


def test_soft_grey_swimmers_are_no_shadows():
    assert found_share(12, (50, 10), 2.6, 0.8, 80) > 0.9
