"""Vectors at the ends of arrays, and starting from the compile cache."""

import os
import resource
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sbsdb_cli.compiled.kernels import kernel
from sbsdb_cli.compiled.lanes import LANES, load, store
from tests.support import SAMPLES


@kernel
def copy_vector(source, start, target, place):
    store(target, place, load(source, start))


@pytest.mark.parametrize("size", [0, 5, LANES, LANES + 9])
@pytest.mark.parametrize("index", [-2 * LANES, -3, 0, 4, 9, 10, 2 * LANES])
def test_vectors_never_reach_beyond_an_array(size, index):
    around = np.arange(1, 8 * LANES, dtype=np.uint16)
    inner, vector = around[3 * LANES :][:size], np.empty(LANES, np.uint16)
    places = index + np.arange(LANES)
    inside = (places >= 0) & (places < size)
    copy_vector(inner, index, vector, 0)
    assert_array_equal(vector, around[3 * LANES + places] * inside)
    expected = around.copy()
    expected[3 * LANES + places[inside]] = 0
    copy_vector(np.zeros_like(vector), 0, inner, index)
    assert_array_equal(around, expected)


@kernel
def corner_sum(pair, scale):
    first, second = pair
    return (first[1, 1] + second) * scale, first.shape[1]


def test_each_mix_of_types_and_layouts_is_read_rightly():
    plane = np.arange(-6, 6).reshape(3, 4)
    for first in plane.astype(np.int16), plane.astype(np.uint16), plane.astype(np.int16).T, plane[:, ::2]:
        assert corner_sum((first, 2), 0.5) == ((first[1, 1].item() + 2) / 2, first.shape[1])
    assert corner_sum((plane.astype(np.int16), 0.25), 0.5) == (-0.375, 4)


def test_a_call_keeps_no_reference_and_drops_none():
    pair = np.ones((2, 2), np.int16), 2
    corner_sum(pair, 0.5)
    held = [pair, pair[0], *(example for _, example in corner_sum.variants)]
    before = list(map(sys.getrefcount, held))
    assert sys.getrefcount(corner_sum(pair, 0.5)) <= 2
    assert list(map(sys.getrefcount, held)) == before


def test_a_fault_in_a_kernel_is_raised_also_from_the_cache(tmp_path):
    script = tmp_path / "faulty.py"
    script.write_text(
        f"from {kernel.__module__} import kernel\nkernel(lambda step: len(range(0, 9, step)))(0)"
    )
    for _ in "compiled", "cached":
        assert (
            "ValueError: an index"
            in subprocess.run([sys.executable, script], capture_output=True, text=True).stderr
        )


@pytest.mark.parametrize("method", ["diffusion", "paper", "eigen"])
def test_cached_kernels_run_without_numba(method):
    script = f"""
import sys, zlib
from sbsdb_cli.settings.options import Settings
from tests.support import SAMPLES, analyse, planes_of
masks = planes_of(analyse(SAMPLES / "street.avi", Settings(method={method!r})), "mask")
print(zlib.crc32(masks), "numba" in sys.modules)
"""
    command = [sys.executable, "-c", script]
    first, second = (
        subprocess.check_output(command, cwd=SAMPLES.parent, text=True).split() for _ in range(2)
    )
    assert second == [first[0], "False"]


def test_a_kernel_is_compiled_again_when_a_constant_that_it_imports_changes(tmp_path):
    (package := tmp_path / "package").mkdir()
    (package / "loop.py").write_text(
        "from package.constants import ANSWER\nfrom sbsdb_cli.compiled.kernels import kernel\n"
        "answer = kernel(lambda: ANSWER)\n"
    )
    script = (
        f"import sys; sys.path.append({str(tmp_path)!r}); from package.loop import answer; print(answer())"
    )
    for answer in 1, 2:
        (package / "constants.py").write_text(f"ANSWER = {answer}\n")
        assert (
            int(subprocess.check_output([sys.executable, "-B", "-c", script], cwd=SAMPLES.parent)) == answer
        )


@pytest.fixture
def answering(tmp_path):
    """Runs a kernel in a new process. Gives its answer, and whether it came from the cache."""
    (tmp_path / "loop.py").write_text(
        "from sbsdb_cli.compiled.kernels import kernel\nanswer = kernel(lambda: 42)\n"
    )
    script = "import sys, loop; print(loop.answer(), int('numba' not in sys.modules))"
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    return lambda **how: subprocess.check_output(
        [sys.executable, "-B", "-c", script], cwd=tmp_path, env=environment, **how
    ).split()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: b"",
        lambda content: content[:500],
        lambda content: content[:500] + bytes(99) + content[599:],
    ],
    ids=["empty", "cut", "zeroed"],
)
def test_a_damaged_cache_is_rebuilt(tmp_path, answering, spoil):
    assert answering() == [b"42", b"0"]
    (file,) = (path for path in (tmp_path / "cache").rglob("*") if path.is_file())
    file.write_bytes(spoil(file.read_bytes()))
    assert (answering(), answering()) == ([b"42", b"0"], [b"42", b"1"])


def test_a_cache_that_cannot_be_written_or_read_is_done_without(tmp_path, answering):
    assert answering(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))) == [b"42", b"0"]
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    answering()
    (file,) = (tmp_path / "cache").rglob("*.code")
    file.unlink()
    file.mkdir()  # unlike permissions, this stops root too
    assert answering() == [b"42", b"0"]
