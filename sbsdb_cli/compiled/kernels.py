"""How per-pixel loops are compiled.

Loops over rows and planes use the vectors of `lanes`. numba widens scalar integers to 64 bits, so a scalar
loop that it should vectorise casts each intermediate back to the narrowest type that holds it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from sbsdb_cli.compiled.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Typed loosely because inside a kernel they are casts, not NumPy's scalar classes.
u16: Any = np.uint16
i32: Any = np.int32
f32: Any = np.float32

U8_MAX = 255

_cache_is_writable = True


def kernel(function: Function) -> Function:
    """Compile on first use. numba caches beside the source or, failing that, in the user's cache folder."""
    global _cache_is_writable
    # Kernels allocate nothing, so they can do without reference counts, which cost more than a short row.
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)
    try:
        compiled._cache = KernelCache(function)
    except (RuntimeError, OSError):  # nowhere to write, or no source to go by
        _cache_is_writable = False
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """A function of scalars or vectors, for use inside kernels."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "forceinline": True}
    return cast(Function, numba.njit(function, error_model="numpy", **options))


def runtime_int(number: int) -> int:
    """For a constant that one kernel passes to another, which numba would compile anew for each plain int."""
    return cast(int, np.intp(number))


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self, say: Callable[[str], None]) -> None:
        self._unsaid = [say]

    def on_start(self, _: object) -> None:
        while self._unsaid:
            cached = "once; later runs start at once"
            uncached = "for this run only; set NUMBA_CACHE_DIR to a writable folder to keep them"
            self._unsaid.pop()(
                f"compiling the pixel loops for this machine ({cached if _cache_is_writable else uncached})"
            )

    def on_end(self, _: object) -> None:
        """Nothing to add."""


@contextmanager
def announced(say: Callable[[str], None]) -> Iterator[None]:
    """Call `say` once if anything has to be compiled, and not at all if the cache serves."""
    with event.install_listener("numba:compile", _Announcer(say)):
        yield
