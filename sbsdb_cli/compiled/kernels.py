"""Per-pixel loops. numba compiles each once; later runs load its machine code, and never import numba.

Loops over rows and planes use the vectors of `lanes`. numba widens scalar integers to 64 bits, so a scalar
loop that it should vectorise casts each intermediate back to the narrowest type that holds it.
"""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import update_wrapper
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Typed loosely because inside a kernel they are casts, not NumPy's scalar classes.
u16: Any = np.uint16
i32: Any = np.int32
f32: Any = np.float32

U8_MAX = 255
COMPILER = "sbsdb_cli.compiled.compiler"

loading = threading.Lock()
_waiting: list[Callable[[bool], None]] = []  # for the first kernel to be missing; told if there is a cache


class Deferred:
    """Stands for what the function at `path` makes of the arguments, which only the compiler needs."""

    def __init__(self, path: str, *arguments: object) -> None:
        self.path, self.arguments = path, arguments


def _example_of(value: Any) -> Any:
    """A small value of the same type."""
    if isinstance(value, np.ndarray):
        whole = np.zeros((2,) * value.ndim, value.dtype).view(type(value))
        return whole if value.flags.c_contiguous else whole[..., ::-1]
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_example_of, value))
    return type(value)()


class Kernel(Deferred):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(f"{COMPILER}:jitted", function, False)
        update_wrapper(self, function)
        self.function = function
        self.variants: list[tuple[Callable[[object, object], Any], object]] = []

    def __call__(self, *arguments: object) -> Any:
        while True:
            variants = self.variants
            for entry, example in variants:
                if (result := entry(arguments, example)) is not example:  # given back if the types differ
                    return result
            with loading:
                if self.variants is variants:
                    self.variants = [*variants, self._variant(_example_of(arguments))]

    def _variant(self, example: object) -> tuple[Callable[[object, object], Any], object]:
        from sbsdb_cli.compiled.cache import CacheFile, entry_of

        file = CacheFile(self.function, example)
        if (code := file.read()) is None and _waiting:
            _waiting.pop()(file.folder is not None)
        return entry_of(code or file.read() or self.compile(example), file.name), example

    def compile(self, example: object) -> bytes:
        """Into the cache too."""
        from sbsdb_cli.compiled.cache import CacheFile

        file = CacheFile(self.function, example)
        file.write(code := resolve_name(f"{COMPILER}:machine_code")(self, example, file.name))
        return code


def kernel(function: Function) -> Function:
    """Takes arrays, numbers, None and tuples of them, and runs without Python's lock."""
    return cast(Function, Kernel(function))


def helper(function: Function) -> Function:
    """A function of scalars or vectors, for use inside kernels."""
    return cast(Function, Deferred(f"{COMPILER}:jitted", function, True))


def runtime_int(number: int) -> int:
    """For a constant that one kernel passes to another, which numba would compile anew for each plain int."""
    return cast(int, np.intp(number))


@contextmanager
def compiling_together(uses: Collection[str], cores: int, say: Callable[[str], None]) -> Iterator[None]:
    """If a kernel is not in the cache, `say` so once, and compile all that these uses may need."""

    def compile_all(has_cache: bool) -> None:
        unkept = "for this run only; set NUMBA_CACHE_DIR to a writable folder to keep them"
        when = "once; later runs start at once" if has_cache else unkept
        say(f"compiling the pixel loops for this machine ({when})")
        if has_cache:
            resolve_name(f"{__package__}.ahead:compile_ahead")(uses, cores)

    _waiting[:] = [compile_all]
    try:
        yield
    finally:
        _waiting.clear()
