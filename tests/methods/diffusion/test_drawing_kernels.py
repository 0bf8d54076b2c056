"""The kernels that work at full resolution, against their twins."""

import numpy as np
from numpy.testing import assert_array_equal
from scipy import ndimage

from sbsdb_cli.imaging.boxes import row_of_counts
from sbsdb_cli.imaging.components import room_for_runs
from sbsdb_cli.methods.diffusion import grid, parameters
from sbsdb_cli.methods.diffusion.draw import outlines
from sbsdb_cli.methods.diffusion.measure import thin
from sbsdb_cli.methods.diffusion.model import plate
from tests.twins import any_shape, blobs, grid_shape, near, noise, twin_of


def by_pixel(cells, halvings, shape):
    rows, columns = (np.arange(side) * 2 >> halvings + 1 for side in shape)
    return cells[..., rows[:, None], columns]


@twin_of(plate.blend, plate.add_offsets)
def test_blend_and_add_offsets(random, dtype):
    shape, halvings, white = any_shape(random), int(random.integers(-1, 4)), np.iinfo(dtype).max
    old, seen, out = noise(random, (3, *shape), dtype)
    shares, offsets = random.integers(0, plate.WHOLE + 1, (2, 40, 400), np.int32)
    offsets -= 64
    plate.add_offsets(old, offsets, halvings, white, out)
    assert_array_equal(out, (old + by_pixel(offsets, halvings, shape)).clip(0, white))
    expected = np.floor(
        old + (seen.astype(int) - old) * by_pixel(shares, halvings, shape) / plate.WHOLE + 0.5
    )
    plate.blend(old, seen, shares.astype(np.uint8), halvings, out)
    assert_array_equal(out, expected)


def offsets_of(background, gain, own, unit):
    zeros = np.array([0, 128, 128])[:, None, None]
    levels = np.floor(zeros + (background - zeros) * gain + 0.5).clip(0, 255) - own
    return np.trunc(unit * levels * (abs(levels) > plate.ROUNDING))


@twin_of(plate.find_offsets)
def test_find_offsets(random, dtype):
    background, gain = noise(random, (3, *grid_shape(random))), random.choice([1, 0.75, 1.25])
    own, out = near(random, background, 4), np.empty(background.shape, np.int32)
    plate.find_offsets(background, grid.fixed_point(gain), own, 2.5, out)
    assert_array_equal(out, offsets_of(background, gain, own, 2.5))


@twin_of(outlines.mark_pixels)
def test_mark_pixels(random, dtype):
    shape, halvings, count = any_shape(random), int(random.integers(0, 4)), int(random.choice([1, 3]))
    cells, unit = tuple(-(-side >> halvings) for side in shape), np.iinfo(dtype).max / 255
    sizes = [shape, *[[(side + 1) // 2 for side in shape]] * 2][:count]
    frame, known = (tuple(noise(random, size, dtype) for size in sizes) for _ in range(2))
    solid, mask = blobs(random, cells), np.zeros(shape, np.uint8)
    grades = np.where(
        solid,
        np.uint8(outlines.SOLID),
        random.integers(0, outlines.SOLID, cells, np.uint8) * blobs(random, cells),
    )
    (limit, distance), background = noise(random, (2, *cells)), noise(random, (3, *cells))
    own = near(random, background, 30)
    evidence = outlines.RimEvidence(
        limit, 1.5 * unit, distance, 0.75 * unit, background, grid.fixed_point(0.75), own, unit
    )
    outlines.mark_pixels(grades, halvings, evidence, frame, known, mask)
    bars = unit * np.maximum(1.5 * limit, 0.75 * ndimage.maximum_filter(distance, 3))
    changes = [by_pixel(frame[c].astype(int) - known[c], min(c, 1), shape) for c in range(count)]
    away = np.abs(changes - by_pixel(offsets_of(background, 0.75, own, unit)[:count], halvings, shape)).sum(
        axis=0
    )
    solid, rim, bars = (
        by_pixel(plane, halvings, shape) for plane in (solid, grades >= outlines.IN_RIM, bars)
    )
    assert_array_equal(mask, (solid | rim & (away > bars)) * 255)


def counts_round(marks, radius):
    return ndimage.convolve(marks.astype(int), np.ones((2 * radius + 1,) * 2, int), mode="nearest")


def any_verdict(random, shape):
    return (blobs(random, shape) * random.integers(100, 160, shape)).astype(np.uint8)


@twin_of(thin.mark_thin_parts, outlines.grade_cells)
def test_thin_parts_and_grades(random, dtype):
    verdict = any_verdict(random, grid_shape(random))
    contrast, grades = np.uint8(99) * (random.random(verdict.shape) < random.random()), np.empty_like(verdict)
    found, suspected = verdict >= 128, verdict >= 110
    changed = (contrast > thin.ONE) & ~found
    narrow = changed & (counts_round(changed, parameters.BLUR) <= thin.MOST_CHANGED)
    labels, _ = ndimage.label(narrow | suspected, np.ones((3, 3)))
    narrow &= np.isin(labels, labels[suspected])
    marks = thin.thin_parts(verdict, contrast, 128, 110)
    assert_array_equal(marks, thin.IS_THIN * narrow + thin.IS_SUSPECTED * suspected)
    outlines.grade_cells(verdict, (128, 110), marks, 1, row_of_counts(grades), grades)
    assert_array_equal(grades, np.maximum(counts_round(found, 1), narrow))
    outlines.grade_cells(verdict, (128, 110), contrast, 0, row_of_counts(grades), grades)
    assert_array_equal(
        grades, np.where(found & (contrast > thin.ONE), outlines.SOLID, counts_round(found, 1) * suspected)
    )


@twin_of(outlines.remove_crumbs)
def test_remove_crumbs(random, dtype):
    mask, halvings = blobs(random, any_shape(random)) * np.uint8(255), int(random.integers(3))
    verdict = any_verdict(random, [-(-side >> halvings) for side in mask.shape])
    (labels, count), expected = ndimage.label(mask, np.ones((3, 3))), mask.copy()
    near = counts_round(verdict >= 128, outlines.CRUMB_REACH)
    for label in range(1, count + 1):
        y, x = np.argwhere(np.diff((labels == label) * 1, prepend=0) > 0)[-1] >> halvings
        cells = (labels == label).sum() / 4**halvings
        expected[labels == label] *= cells >= max(0.5, near[y, x] / parameters.CRUMB_SHARE)
    outlines.remove_crumbs(verdict, 128, halvings, room_for_runs(mask), mask)
    assert_array_equal(mask, expected)
