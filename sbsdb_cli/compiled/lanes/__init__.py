"""Vectors for use inside kernels: LANES numbers that are loaded, computed and stored as one.

numba's own vectoriser widens integers to 64 bits, and leaves much of a short row to a scalar loop. A vector
keeps its type, as a NumPy array does, and LLVM fits it to the registers of whatever processor it finds.

Operators work lane by lane. A scalar takes the vector's type, and the narrower of two vectors the wider's.
Arrays must be C-contiguous, and are indexed as if flat. No access goes beyond an array's ends.
Load before comparing: without AVX-512, a comparison that is held across a load or a store is slow.
"""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from sbsdb_cli.compiled.kernels import Deferred

LANES = 64
TILE = 8  # a square of this side fills one vector
SUMS = 16  # lanes of int32 in `pairs`: one register of AVX-512, or two of AVX2

Vector = Any


def __getattr__(name: str) -> Any:
    """A stand-in for a function of this folder's files, which import numba."""
    if name.startswith("_"):
        raise AttributeError(name)
    return Deferred(f"{__name__}:_function", name)


def _function(name: str) -> Any:
    files = (vars(import_module(f"{__name__}.{file}")) for file in ("pairs", "access", "arithmetic"))
    return {key: value for file in files for key, value in file.items()}[name]


def picker(places: Iterable[int]) -> Any:
    """A function that picks these lanes of its vectors, laid end to end. More than LANES would be slow."""
    return Deferred(f"{__name__}.arithmetic:picking", list(places))


doubled = picker(lane // 2 for lane in range(LANES))  # the first half, each lane twice
evens = picker(range(0, 2 * LANES, 2))  # of two vectors
