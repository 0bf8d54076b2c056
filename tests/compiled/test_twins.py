"""Every kernel is compared with plain NumPy by some test."""

import ast
from importlib import import_module

import pytest

from sbsdb_cli.methods.diffusion import tiles
from sbsdb_cli.methods.published import paper
from tests.support import SAMPLES
from tests.twins import noise, twin_of

ROOT = SAMPLES.parent


def modules_in(folder):
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): path.read_text()
        for path in (ROOT / folder).rglob("*.py")
    }


def test_every_kernel_has_a_twin_and_a_docstring():
    kernels = {
        f"{module}.{node.name}": ast.get_docstring(node)
        for module, source in modules_in("sbsdb_cli").items()
        for node in ast.walk(ast.parse(source))
        if "kernel" in map(ast.unparse, getattr(node, "decorator_list", ()))
    }
    tests = [
        import_module(module) for module, source in modules_in("tests").items() if "\n@twin_of(" in source
    ]
    twins = [test for module in tests for name, test in vars(module).items() if name.startswith("test_")]
    assert set(kernels) == {name for test in twins for name in getattr(test, "twinned", ())}
    assert [name for name, docstring in kernels.items() if not docstring] == []


def test_a_twin_fails_unless_it_calls_the_very_kernel_that_it_names():
    def compare(random, dtype):
        plane = noise(random, (2, 9), dtype)
        assert paper.squared_distance(plane, plane) == 0

    twin_of(paper.squared_distance)(compare)()
    with pytest.raises(AssertionError, match=r"never calls.*tiles\.squared_distance"):
        twin_of(tiles.squared_distance)(compare)()
