"""From a kernel to machine code, by numba. Imported only when the cache does not serve."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba import types

from sbsdb_cli.compiled.cache import target_machine
from sbsdb_cli.compiled.entry import entry_module
from sbsdb_cli.compiled.kernels import Deferred, Kernel

# Kernels allocate nothing, so they can do without reference counts, which cost more than a short row.
OPTIONS = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}


@cache
def _resolved(deferred: Deferred) -> Any:
    return resolve_name(deferred.path)(*deferred.arguments)


def jitted(function: Callable[..., Any], is_inlined: bool) -> Any:
    """numba's form of the function, with the real things for the stand-ins that it names."""
    code, names = function.__code__, dict(function.__globals__)
    names |= {name: _resolved(names[name]) for name in code.co_names if isinstance(names.get(name), Deferred)}
    return numba.njit(FunctionType(code, names), forceinline=is_inlined, **OPTIONS)


def _type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return types.Array(
            numba.from_dtype(value.dtype), value.ndim, "C" if value.flags.c_contiguous else "A"
        )
    if isinstance(value, tuple):
        return types.BaseTuple.from_types([*map(_type_of, value)], type(value))
    return numba.typeof(value)


def machine_code(kernel: Kernel, example: tuple[object, ...], name: str) -> bytes:
    """An object file whose only public function is the kernel's entry, of this name."""
    dispatcher, signature = _resolved(kernel), tuple(map(_type_of, example))
    dispatcher.compile(signature)
    module = binding.parse_assembly(dispatcher.inspect_llvm(signature))
    module.link_in(binding.parse_assembly(str(entry_module(dispatcher.overloads[signature], name))))
    for part in *module.functions, *module.global_variables:
        if part.is_declaration and part.name.startswith(("numba_", "NRT_")):
            raise TypeError(f"{kernel.function.__name__} needs {part.name}, which only numba has")
        if not (part.is_declaration or part.name == name or part.name.startswith("llvm.")):
            part.linkage = "internal"
    machine, passes = target_machine(), binding.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()  # the helpers, which are inlined
    passes.run(module, binding.create_pass_builder(machine, binding.create_pipeline_tuning_options()))
    return machine.emit_object(module)
