"""The published methods' kernels against their twins, and that no kernel lacks one."""

import ast
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import sbsdb_cli
from sbsdb_cli.methods import difference, paper, subtraction
from tests.twins import any_shape, noise, twin_of


@twin_of(difference.stretch_levels)
def test_stretch_levels(random, dtype):
    plane, out = noise(random, (2, int(random.integers(1, 300))), dtype)
    white = np.iinfo(dtype).max
    difference.stretch_levels(plane, 16, 255 / 219, white, out)
    assert np.abs(out - ((plane - 16.0) * 255 / 219).clip(0, white)).max() < 0.51


@twin_of(paper.squared_distance, paper.weighted_sum)
def test_distances_and_sums_of_frames(random, dtype):
    one, other = noise(random, (2, *any_shape(random)), dtype)
    assert paper.squared_distance(one, other) == np.square(one.astype(int) - other).sum()
    total = np.empty(one.shape)
    paper.weighted_sum(np.stack([one, other, one]), np.array([0.3, 0.7]), total)
    assert_allclose(total, 0.3 * one + 0.7 * other)


@twin_of(subtraction.subtract, subtraction.count_levels)
def test_subtract_and_count(random, dtype):
    grey, background = noise(random, (2, int(random.integers(1, 300))), dtype)
    away, levels, tallies = (
        np.empty(len(grey), np.float32),
        np.empty(len(grey), np.uint8),
        np.zeros((4, 256), np.int64),
    )
    excess, to_level = grey - (background + 0.25), 255 / np.iinfo(dtype).max
    for polarity, expected in {
        "bright": excess.clip(0),
        "dark": (-excess).clip(0),
        "both": abs(excess),
    }.items():
        subtraction.subtract(
            grey, background + np.float32(0.25), *subtraction.SIGNS[polarity], to_level, away, levels
        )
        assert_array_equal(away, expected)
        assert np.abs(levels - expected * to_level).max() < 0.501
    subtraction.count_levels(levels, tallies)
    assert_array_equal(tallies.sum(axis=0), np.bincount(levels, minlength=256))


def decorators_in(folder):
    """Each function's name with each of its decorators, in all files below the folder."""
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.FunctionDef):
                yield from ((node.name, decorator) for decorator in node.decorator_list)


def test_every_kernel_has_a_twin():
    package, tests = Path(sbsdb_cli.__file__).parent, Path(__file__).parent.parent
    kernels = {name for name, decorator in decorators_in(package) if ast.unparse(decorator) == "kernel"}
    twinned = {
        ast.unparse(kernel).rpartition(".")[2]
        for _, decorator in decorators_in(tests)
        if ast.unparse(decorator).startswith("twin_of(")
        for kernel in decorator.args
    }
    assert kernels == twinned
