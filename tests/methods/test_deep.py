"""A deep recording finds what its 8-bit twin finds, whatever its pixels and its range do."""

import numpy as np
import pytest
import tifffile

from sbsdb_cli import find_events, separate
from tests.scenes import WHITE, Scene, Thing, route
from tests.support import read_output

FPS = 5


def grey(*things, seconds):
    return np.stack(list(Scene(things, seconds, FPS, 160, 120, noise=1, is_grey=True).frames()))


def masks_of(frames, **options):
    return np.stack([result.mask > 0 for result in separate(frames, fps=FPS, **options)])


def overlap(one, other):
    return np.count_nonzero(one & other) / np.count_nonzero(one | other)


CROSSING = grey(Thing(route((0, 0.1, 0.5), (8, 1.2, 0.5)), WHITE), seconds=8)
PLACES = {
    "pixel": np.s_[:, 5, 7],
    "column": np.s_[:, :, 3],
    "border": np.s_[:, :20],
    "scattered": np.s_[:, 2:30:9, 5::13],
}
DEPTHS = {  # the type, how the 8 bits are stored in it, and the value of the bad pixels
    "hot": (np.uint16, 4, 0, 65535),
    "dead": (np.uint16, 4, 30000, 0),
    "no data": (np.float32, 1 / 255, 0, -9999),
    "lowest float": (np.float32, 1, 290, np.finfo(np.float32).min),
    "huge": (np.float64, 1e-3, 0, 1e30),
    "not a number": (np.float32, 1, -100, np.nan),
    "signed": (np.int16, 4, 0, -32768),
    "wide": (np.int32, 4, 0, 2**31 - 1),
}


def deepened(frames, kind):
    dtype, gain, offset, _ = DEPTHS[kind]
    return (frames * float(gain) + offset).astype(dtype)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("kind", DEPTHS)
def test_bad_pixels_blind_nothing(kind, place):
    frames = deepened(CROSSING, kind)
    frames[PLACES[place]] = DEPTHS[kind][-1]
    assert overlap(masks_of(frames), masks_of(CROSSING)) > 0.95


@pytest.mark.parametrize("kind", ["hot", "no data", "huge", "signed", "wide"])
@pytest.mark.parametrize(
    "options",
    [
        {"exclude": (0, 0, 20, 20)},
        {"method": "paper", "window": "all", "no_stretch": True},
        {"method": "eigen", "rank": 0, "polarity": "bright"},
    ],
)
def test_nor_under_a_region_or_in_the_published_methods(kind, options):
    frames = deepened(CROSSING, kind)
    frames[PLACES["pixel"]] = DEPTHS[kind][-1]
    assert overlap(masks_of(frames, **options), masks_of(CROSSING, **options)) > 0.9


def test_the_paper_s_stretch_takes_a_hot_pixel_for_white():
    twin, deep = CROSSING.copy(), deepened(CROSSING, "hot")
    twin[PLACES["pixel"]], deep[PLACES["pixel"]] = 255, 65535
    assert overlap(masks_of(deep, method="paper"), masks_of(twin, method="paper")) > 0.9


def test_warm_pixels_of_every_level_and_a_cosmic_ray_blind_nothing():
    frames, random = deepened(CROSSING, "hot"), np.random.default_rng(0)
    frames[:, random.integers(40, size=50), random.integers(160, size=50)] = np.geomspace(900, 65535, 50)
    frames[0, 110, 9] = 65535
    assert overlap(masks_of(frames), masks_of(CROSSING)) > 0.95


def test_missing_data_costs_the_other_pixels_no_precision_and_the_overlay_no_contrast(sbsdb):
    frames = deepened(CROSSING, "no data")
    frames[PLACES["pixel"]] = -9999
    tifffile.imwrite("in.tif", frames)
    assert sbsdb("run", "in.tif", "--background", "b.tif", "--overlay", "o").status == 0
    assert np.abs(read_output("b.tif")[:, 90:] - frames[:, 90:].mean(axis=0)).mean() < 0.5 / 255
    assert read_output("o")[:, 90:].std() > 8


def ramp(start, stop):
    return np.clip((np.arange(300) / FPS - start) / (stop - start), 0, 1)[:, None, None]


LATE = grey(Thing(route((47.9, -0.1, 0.5), (52, 1.45, 0.5)), WHITE), seconds=60).astype(float)
CHANGES = {
    "a lamp": LATE * (4 + 12 * ramp(30, 30.1)),
    "a strong lamp": LATE * (2 + 200 * ramp(30, 30.1)),
    "a lamp goes out": LATE * (200 - 196 * ramp(30, 30.1)),
    "dawn": LATE * (2 + 100 * ramp(25, 45)),
    "warming": LATE * 4 + 8000 + 3000 * ramp(25, 45),
    "cooling": LATE * 4 + 8000 - 3000 * ramp(25, 45),
    "a step": LATE * 4 + 8000 + 20000 * ramp(30, 30.1),
    "a shutter opens": LATE * 16 * ramp(26, 26.1),
    "a shutter opens early": (LATE * 4 + 30000) * ramp(10, 10.1),
    "a shutter closes for a moment": (LATE * 4 + 30000) * (1 - ramp(30, 30.1) + ramp(31, 31.1)),
    "a shutter closes for long": (LATE * 4 + 30000) * (1 - ramp(30, 30.1) + ramp(38, 38.1)),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_a_recording_that_leaves_the_range_of_its_opening_still_sees(change, dtype):
    frames, twin = CHANGES[change].astype(dtype), LATE.astype(np.uint8)
    is_marred = change == "warming"  # the limits are still wide from the drift, so the outline is rougher
    assert overlap(masks_of(frames)[230:], masks_of(twin)[230:]) > (0.9 if is_marred else 0.95)
    found, expected = ([event[:2] for event in find_events(one, fps=FPS)] for one in (frames, twin))
    assert len(found) == 1
    # After a drift, the sliver of the object in its first frame may be missed.
    np.testing.assert_allclose(found, expected, atol=change in ("warming", "cooling"))


def test_a_stopped_object_outlasts_a_change_of_range():
    frames = grey(Thing(route((26, -0.1, 0.5), (28, 0.6, 0.5)), WHITE), seconds=60)
    deep = (frames * (4 + 12 * ramp(35, 35.1))).astype(np.uint16)
    assert overlap(masks_of(deep)[200:], masks_of(frames)[200:]) > 0.9
