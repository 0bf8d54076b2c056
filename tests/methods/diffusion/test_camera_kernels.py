"""The kernels that follow a camera, against plain NumPy."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from sbsdb_cli.imaging.boxes import box_mean
from sbsdb_cli.imaging.warps import corners_of, mapped
from sbsdb_cli.methods.diffusion.moving import vote
from sbsdb_cli.methods.diffusion.moving.parameters import EPSILON
from sbsdb_cli.methods.diffusion.register import anchor, consensus, matching, parameters
from tests.twins import any_shape, grid_shape, near, noise, twin_of


@twin_of(matching.contrast_to, matching.normalise)
def test_detail_is_the_band_between_two_means_over_its_own_contrast(random, dtype):
    luma = near(random, np.full(any_shape(random), 120), int(random.integers(1, 200)))
    smooth = box_mean(luma, 1)
    band = smooth.astype(int) - box_mean(smooth, parameters.DETAIL_RADIUS)
    contrast = box_mean((abs(band).clip(0, 63) * matching.FINE).astype(np.uint8), parameters.DETAIL_RADIUS)
    detail = matching.USUAL_DETAIL * band / (contrast / matching.FINE + parameters.DETAIL_FLOOR)
    assert_allclose(matching.detail_of(luma), (matching.FLAT + detail).clip(0, 255), atol=0.501)


@twin_of(matching.match_tiles)
def test_tiles_are_found_to_a_part_of_a_pixel(random, dtype):
    luma = ndimage.gaussian_filter(random.normal(128, 150, (60, int(random.integers(60, 150)))), 1.5)
    move = random.uniform(-2.5, 2.5, 2)
    known, seen = (
        matching.detail_of(np.rint(one).clip(0, 255).astype(np.uint8))
        for one in (luma, ndimage.shift(luma, move[::-1], mode="mirror"))
    )
    matches, votes = matching.matches_of(known, seen, 80, 3)
    assert_allclose(np.median(matches[:, [matching.DX, matching.DY]], axis=0), move, atol=0.12)
    assert 0.5 * votes < matches[:, matching.WEIGHT].sum() <= votes
    assert matching.matches_of(known, np.full_like(seen, matching.FLAT), 80, 3)[1] == 0


@twin_of(consensus.fit_terms)
def test_the_consensus_is_the_warp_of_the_majority_though_each_match_knows_one_direction(random, dtype):
    shape, count = (180, 320), 400
    warp = np.eye(3) + random.normal(0, [[1e-3, 1e-3, 1], [1e-3, 1e-3, 1], [2e-6, 2e-6, 0]])
    places = random.uniform(0, 1, (count, 2)) * shape[::-1]
    moves, angles = mapped(warp, places) - places, random.uniform(0, np.pi, count)
    across, down = np.cos(angles), np.sin(angles)
    moves += random.normal(0, 0.3, (count, 1)) * np.column_stack([-down, across])  # along its edge
    moves[np.abs(places - (160, 90)).max(axis=1) < 55] += 40  # a large object
    matches = np.column_stack([places, moves, across**2, across * down, down**2, np.ones(count)])
    found, support = consensus.consensus(matches, shape)
    assert_allclose(mapped(found, corners_of(shape)), mapped(warp, corners_of(shape)), atol=0.08)
    assert_allclose(support, np.count_nonzero(moves[:, 0] < 20), rtol=0.05)


@twin_of(anchor.is_in_place)
def test_regions_vote_on_being_in_place(random, dtype):
    background = near(random, np.full((20, 150), 100), int(random.integers(0, 9)))
    luma = near(random, np.roll(background, random.integers(2), 1), int(random.integers(0, 12)))
    steps, votes = ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)), 0
    costs = np.array([abs(np.roll(luma, step, (0, 1)).astype(int) - background) for step in steps])
    costs = costs.clip(0, parameters.DIFFERENCE_CAP)[:, 1:-1, 1:-1]
    for band, left in np.ndindex(anchor.BANDS, 3):
        own, *others = costs[:, 6 * band : 6 * band + 6 : anchor.ROW_STEP, 64 * left : 64 * left + 64]
        aside, share = min(map(np.sum, others)), parameters.IN_PLACE_SHARE
        is_blank = own.mean() < parameters.BLANK_DIFFERENCE and share * own.sum() <= aside
        votes += 1 if own.sum() < share * aside else 0 if is_blank else -1
    assert anchor.is_in_place(luma, background) == (votes >= 0)


@twin_of(vote.vote)
def test_a_cell_s_background_is_a_step_of_diffusion_from_its_most_central_sample(random, dtype):
    shape, count = grid_shape(random), int(random.integers(1, 7))
    cells = noise(random, (3, *shape))
    samples = np.stack([near(random, cells, int(random.integers(1, 20))) for _ in range(count)])
    votes = random.choice(np.uint8([0, 2, vote.WHOLE_VOTE]), (count, *shape))
    out = vote.Outcome(cells.copy(), np.empty(shape, np.float32), np.empty(shape, np.uint8))
    vote.vote(samples, votes, np.empty((count, 64), np.uint16), out)
    distances = np.einsum("ijpyx,p->ijyx", abs(samples[:, None].astype(int) - samples), [1, 2, 2])
    kernel = (EPSILON - distances).clip(0) * votes
    central = (kernel.sum(axis=1) * (votes > 0)).argmax(axis=0)[None, None]
    row, away = (np.take_along_axis(one, central, 0)[0] for one in (kernel, distances))
    total, is_known = np.maximum(row.sum(axis=0), 1), votes.sum(axis=0) >= vote.WHOLE_VOTE
    assert_allclose(
        out.background, np.where(is_known, (row[:, None] * samples).sum(axis=0) / total, cells), atol=0.501
    )
    assert_allclose(out.noise, (row * away).sum(axis=0) / total, atol=1e-3)
    assert_array_equal(out.dissent == 255, ~is_known)
    assert_allclose(
        out.dissent[is_known], 255 - 255 * total[is_known] / EPSILON / votes.sum(axis=0)[is_known], atol=0.501
    )
