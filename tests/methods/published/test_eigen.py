import numpy as np
import pytest
import tifffile
from scipy import ndimage

from sbsdb_cli.methods.published.eigen import rank_at_plateau
from sbsdb_cli.settings.options import Settings
from tests.support import ALL_KINDS, analyse, planes_of, write_images

SIDE = 128


def particle_sequence(count=60, speed=5.0, reflections=1):
    """12-bit particles drifting over reflections that flicker. Returns (frames, particles, reflection)."""
    random = np.random.default_rng(4)
    starts = random.uniform(0, SIDE, (80, 2))
    velocities = random.normal((0, speed), speed / 4, (80, 2))
    particles = np.zeros((count, SIDE, SIDE))
    for index, plane in enumerate(particles):
        np.add.at(plane, tuple(((starts + index * velocities) % SIDE).astype(int).T), 6000)
    particles = ndimage.gaussian_filter(particles, (0, 0.9, 0.9))
    rows, columns = np.mgrid[:SIDE, :SIDE]
    shapes = [
        np.exp(-(((rows - 30 - 35 * i) / 7) ** 2) - ((columns - 64) / 45) ** 2) for i in range(reflections)
    ]
    reflection = np.tensordot(random.uniform(500, 1800, (count, reflections)), shapes, 1)
    frames = 100 + particles + reflection + random.normal(0, 4, particles.shape)
    return np.rint(frames).clip(0, 4095).astype(np.uint16), particles, reflection


@pytest.mark.parametrize("rank", [0, 1, 4])
@pytest.mark.parametrize("polarity", ["both", "bright", "dark"])
@pytest.mark.parametrize("depth", [8, 12, 16])
def test_results_equal_a_full_svd(tmp_path, rank, polarity, depth):
    twelve_bits = particle_sequence(19, reflections=2)[0]
    frames = {8: (twelve_bits >> 4).astype(np.uint8), 12: twelve_bits, 16: twelve_bits * 16}[depth]
    results = analyse(
        write_images(tmp_path, frames), Settings(method="eigen", rank=rank, polarity=polarity), ALL_KINDS
    )

    columns = frames.reshape(len(frames), -1).T.astype(float)
    mean = columns.mean(axis=1, keepdims=True)
    modes, values, weights = np.linalg.svd(columns - mean, full_matrices=False)
    expected = (mean + modes[:, :rank] * values[:rank] @ weights[:rank]).T.reshape(frames.shape)
    excess = {"bright": frames - expected, "dark": expected - frames, "both": abs(frames - expected)}[
        polarity
    ]
    assert planes_of(results, "difference").dtype == frames.dtype
    assert np.abs(planes_of(results, "background") - expected.clip(0, np.iinfo(frames.dtype).max)).max() < 0.7
    assert np.abs(planes_of(results, "difference") - excess.clip(0)).max() < 0.7


@pytest.mark.parametrize(("speed", "reflections"), [(5, 1), (5, 3), (2, 2)])
def test_auto_rank_removes_the_reflection_and_keeps_the_particles(sbsdb, tmp_path, speed, reflections):
    frames, particles, reflection = particle_sequence(100, speed, reflections)
    tifffile.imwrite(tmp_path / "piv.tif", frames)
    outcome = sbsdb("run", "piv.tif", "--method", "eigen", "--difference", "clean.tif", "--out", "masks.tif")
    clean = tifffile.imread(tmp_path / "clean.tif")
    glare, bright = reflection > 200, particles > 200
    without_reflection = abs(frames - reflection - (frames - reflection).mean(axis=0))
    assert f"rank {reflections}," in outcome.err
    assert clean.dtype == np.uint16
    assert abs(clean - without_reflection)[glare].sum() <= 0.05 * reflection[glare].sum()
    assert clean[bright].sum() >= 0.9 * particles[bright].sum()
    assert tifffile.imread(tmp_path / "masks.tif")[particles > 600].mean() > 0.95 * 255


@pytest.mark.parametrize(
    ("spectrum", "rank"),
    [
        ([9] * 9, 0),
        ([900, 80, *[9] * 9], 2),
        ([500, 500, 500, *[9] * 9], 3),
        ([7, *[0] * 9], 1),
        ([0] * 9, 0),
        ([90, 1], 1),
        ([5], 0),
        ([], 0),
    ],
)
def test_auto_rank_stops_where_the_spectrum_flattens(spectrum, rank):
    assert rank_at_plateau(np.array([*spectrum, 0], float)) == rank


def test_identical_frames_have_no_modes_at_any_rank(tmp_path):
    frames = particle_sequence(2)[0][[0] * 6]
    results = analyse(write_images(tmp_path, frames), Settings(method="eigen", rank=3), ALL_KINDS)
    assert np.array_equal(planes_of(results, "background"), frames)
    assert not planes_of(results, "mask").any()


@pytest.mark.parametrize("drift", [0, 0.15])
@pytest.mark.parametrize("lamp", ["steady", "flickering", "fading"])
def test_auto_rank_keeps_particles_that_move_slowly(sbsdb, tmp_path, drift, lamp):
    random, count = np.random.default_rng(1), 200
    places = random.uniform(0, SIDE, (60, 2)) + random.normal(drift, 0.3, (count, 60, 2)).cumsum(axis=0)
    spots = np.exp(-(((places[..., None] % SIDE) - np.arange(SIDE)) ** 2) / 8)
    particles = 80 * np.einsum("tpy,tpx->tyx", spots[:, :, 0], spots[:, :, 1])
    light = {
        "steady": np.ones(count),
        "flickering": random.uniform(0.7, 1.3, count),
        "fading": np.linspace(1.3, 0.7, count),
    }
    frames = (
        particles
        + light[lamp][:, None, None] * np.linspace(40, 100, SIDE)
        + random.normal(0, 1, particles.shape)
    )
    tifffile.imwrite(tmp_path / "in.tif", frames.clip(0, 255).astype(np.uint8))
    outcome = sbsdb("run", "in.tif", "--method", "eigen", "--polarity", "bright", "--difference", "clean.tif")
    assert f"rank {int(lamp != 'steady')}," in outcome.err
    moving = particles - particles.mean(axis=0)
    assert tifffile.imread(tmp_path / "clean.tif")[moving > 20].sum() > 0.6 * moving[moving > 20].sum()
