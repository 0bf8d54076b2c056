"""`--method paper` against a direct float64 evaluation of its equations."""

import numpy as np
import pytest

from sbsdb_cli.methods.published.thresholds import FLOOR, threshold_slope
from sbsdb_cli.settings.options import Settings
from tests.support import ALL_KINDS, analyse, moving_square, planes_of, write_images, write_video


def noisy_clip(count=14):
    frames = moving_square(count) + np.random.default_rng(3).normal(0, 3, (count, 64, 96))
    frames[:, :4] = np.linspace(0, 255, 96)
    frames[count // 2] *= 0.6  # an outlier, for the kernel to weigh down
    return frames.clip(0, 255).astype(np.uint8)


def background_by_the_equations(window, settings, white):
    vectors = window.reshape(len(window), -1).astype(float)
    distances = np.square(vectors[:, None] - vectors).sum(axis=2)
    weights = np.exp(-distances / (settings.epsilon or np.median(distances[distances > 0])))
    degrees = weights.sum(axis=1)
    matrix = weights / (
        np.sqrt(np.outer(degrees, degrees)) if settings.basis == "orthonormal" else degrees[:, None]
    )
    eigenvalues, eigenvectors = np.linalg.eig(matrix)
    first = eigenvectors[:, eigenvalues.argmax()].real
    background = (first / first.sum() @ vectors).reshape(window.shape[1:])
    return (
        (background - background.min()) * white / np.ptp(background)
        if not settings.no_stretch
        else background
    )


def by_the_equations(frames, settings, white=255):
    size = min(settings.window or len(frames), len(frames))
    starts = np.minimum(np.arange(len(frames)), len(frames) - size)
    backgrounds = np.stack(
        [background_by_the_equations(frames[i : i + size], settings, white) for i in starts]
    )
    excess = frames - backgrounds
    return backgrounds, {"bright": excess, "dark": -excess, "both": abs(excess)}[settings.polarity].clip(0)


def run(tmp_path, frames, settings):
    results = analyse(write_images(tmp_path / "frames", frames), settings, ALL_KINDS)
    return [planes_of(results, kind) for kind in ("background", "difference", "mask")]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"window": 2},
        {"window": 10, "polarity": "both"},
        {"window": 30},
        {"window": "all"},
        {"basis": "right", "mu": -0.002},
        {"no_stretch": True, "polarity": "dark"},
        {"epsilon": 3e6},
    ],
)
def test_results_follow_the_equations(tmp_path, options):
    frames, settings = noisy_clip(), Settings(method="paper", **options)
    backgrounds, differences, masks = run(tmp_path, frames, settings)
    expected_backgrounds, expected_differences = by_the_equations(frames, settings)
    assert np.abs(backgrounds - expected_backgrounds).max() <= 0.51
    assert np.abs(differences - expected_differences).max() <= 0.51
    for difference, mask in zip(differences, masks, strict=True):
        tau = threshold_slope(np.bincount(difference.ravel(), minlength=256), settings.mu)
        assert np.array_equal(mask, (difference >= max(tau, 0 if not settings.no_stretch else FLOOR)) * 255)


def test_twelve_bits_follow_the_equations_at_their_own_depth(tmp_path):
    frames = noisy_clip().astype(np.uint16) * 16
    results = run(
        tmp_path,
        frames,
        Settings(
            method="paper",
        ),
    )
    for found, expected in zip(
        results,
        by_the_equations(
            frames,
            Settings(
                method="paper",
            ),
            4095,
        ),
        strict=False,
    ):
        assert np.abs(found - expected).max() <= 0.51


def test_limited_range_video_is_stretched_to_full_range_grey(tmp_path):
    path = write_video(tmp_path / "clip.mkv", [np.dstack([noisy_clip()[0]] * 3)] * 3, "ffv1")
    backgrounds = planes_of(analyse(path, Settings(method="paper", no_stretch=True), ALL_KINDS), "background")
    assert np.abs(backgrounds - noisy_clip()[0].astype(int)).max() <= 1


def test_the_right_basis_without_the_stretch_is_the_window_mean(tmp_path):
    frames = noisy_clip()
    backgrounds, *_ = run(tmp_path, frames, Settings(method="paper", basis="right", no_stretch=True))
    assert np.array_equal(backgrounds[:10], np.rint([frames[i : i + 5].mean(axis=0) for i in range(10)]))


def test_the_orthonormal_basis_weighs_an_outlier_down(tmp_path):
    frames = noisy_clip()
    weighted, *_ = run(tmp_path, frames, Settings(method="paper", no_stretch=True))
    assert weighted[5].mean() > frames[5:10].mean() + 1


def test_one_block_is_the_sequential_form(tmp_path):
    assert np.array_equal(
        run(
            tmp_path,
            noisy_clip(),
            Settings(
                method="paper",
            ),
        ),
        run(tmp_path, noisy_clip(), Settings(method="paper", blocks=(1, 1), overlap=7)),
    )


@pytest.mark.parametrize("window", [10, None])
def test_blocks_run_alone_and_are_joined_by_or(tmp_path, window):
    frames = noisy_clip()
    totals, covers = np.zeros((3, *frames.shape)), np.zeros(frames.shape)
    for rows in (slice(0, 42), slice(22, 64)):
        for columns in (slice(0, 42), slice(22, 74), slice(54, 96)):
            part = frames[:, rows, columns]
            totals[:2, :, rows, columns] += by_the_equations(
                part, Settings(method="paper", window=window or "all")
            )
            totals[2, :, rows, columns] += run(
                tmp_path, part, Settings(method="paper", window=window or "all")
            )[2]
            covers[:, rows, columns] += 1
    *pictures, masks = run(
        tmp_path, frames, Settings(method="paper", window=window or "all", blocks=(3, 2), overlap=20)
    )
    assert np.abs(pictures - totals[:2] / covers).max() <= 0.51
    assert np.array_equal(masks, (totals[2] > 0) * 255)


@pytest.mark.parametrize("level", [0, 77, 255])
def test_flat_frames_are_their_own_background(tmp_path, level):
    backgrounds, differences, masks = run(
        tmp_path,
        np.full((7, 20, 30), level, np.uint8),
        Settings(
            method="paper",
        ),
    )
    assert (backgrounds == level).all()
    assert not differences.any()
    assert not masks.any()


def test_identical_frames_are_their_own_background(tmp_path):
    frames = noisy_clip()[[0] * 7]
    backgrounds, _, masks = run(tmp_path, frames, Settings(method="paper", no_stretch=True))
    assert np.array_equal(backgrounds, frames)
    assert not masks.any()


@pytest.mark.parametrize("epsilon", [1e-320, 1e-9, 1e300])
def test_an_extreme_epsilon_gives_equal_weights(tmp_path, epsilon):
    extreme = run(tmp_path, noisy_clip(), Settings(method="paper", epsilon=epsilon))
    assert np.array_equal(extreme, run(tmp_path, noisy_clip(), Settings(method="paper", basis="right")))


@pytest.mark.parametrize("method", [["paper", "--window", "all"], ["eigen"]])
def test_a_long_clip_is_learnt_from_spread_frames_and_the_summary_says_so(sbsdb, tmp_path, method):
    write_video(tmp_path / "long.mkv", moving_square(450), "ffv1", "gray")
    assert (
        "learnt from 400 evenly spread frames of 450"
        in sbsdb("run", "long.mkv", "--out", "m.mkv", "--method", *method).err
    )
