"""The scenes and examples that the judge learns from. Fitting needs PyTorch, which the tests do not."""

import numpy as np
import pytest

from sbsdb_cli import separate
from sbsdb_cli.methods.diffusion.judge.layers import BLOCK, PLANES
from sbsdb_cli.methods.diffusion.judge.network import shipped_weights
from training.examples import examples_from_seed
from training.scenes import make_scene

UNSEEN = 900_000  # a seed beyond those of training


@pytest.mark.parametrize("camera", ["fixed", "moving"])
def test_a_seed_gives_the_same_examples_again(camera):
    one, again, other = (
        examples_from_seed(UNSEEN + step, camera, shipped_weights(camera)) for step in (1, 1, 2)
    )
    assert all(map(np.array_equal, one, again))
    assert not np.array_equal(one.labels, other.labels)
    assert one.planes.shape == (one.blocks.sum(), BLOCK, BLOCK, PLANES)


def test_the_truth_of_new_scenes_is_what_the_shipped_judge_finds(tmp_path):
    overlaps = []
    for seed in range(UNSEEN, UNSEEN + 12):
        make_scene(seed, tmp_path)
        with np.load(tmp_path / f"{seed}.npz") as truths:
            results = [
                result
                for result in separate(tmp_path / f"{seed}.mkv", camera="fixed")
                if str(result.number) in truths
            ]
            truth = np.array([truths[str(result.number)][0] > 127 for result in results])
        step = len(results[0].mask) // truth.shape[1]
        found = np.array([result.mask[::step, ::step] > 0 for result in results])
        overlaps.append(2 * (found & truth).sum() / max(found.sum() + truth.sum(), 1))
    assert np.median(overlaps) > 0.6  # many scenes are hard; a truth that is out of place gives far less
