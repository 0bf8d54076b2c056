"""Short vectors of int16 pairs, for multiplying matrices. Unlike `load`, these check no bounds."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from sbsdb_cli.compiled.lanes import SUMS, Vector
from sbsdb_cli.compiled.lanes.kind import Lanes, converted, picked


def _pointer(context: Any, builder: Any, array: Any, values: Any, kind: Any) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), kind.as_pointer())


def _loader(count: int) -> Callable[..., Vector]:
    def load(_: Any, array: Any, index: Any) -> Any:
        kind = Lanes(array.dtype, count)
        return kind(array, types.intp), lambda context, builder, _, values: builder.load(
            _pointer(context, builder, array, values, kind.llvm), align=1
        )

    return intrinsic(load)


load_sums, load_pairs = _loader(SUMS), _loader(2 * SUMS)


@intrinsic  # type: ignore[untyped-decorator]
def store_sums(_: Any, array: Any, index: Any, sums: Any) -> Any:
    """In the array's type."""
    kind = Lanes(array.dtype, SUMS)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        narrow = converted(context, builder, values[2], sums, kind)
        builder.store(narrow, _pointer(context, builder, array, values, kind.llvm), align=1)
        return context.get_dummy_value()

    return types.none(array, types.intp, sums), build


@intrinsic  # type: ignore[untyped-decorator]
def times_pair(_: Any, array: Any, index: Any, pairs: Any) -> Any:
    """For each of the pairs, its int32 dot product with the two int16 at this place. One step on x86."""
    sums, wide = Lanes(types.int32, SUMS), Lanes(types.int32, 2 * SUMS)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = builder.load(_pointer(context, builder, array, values, ir.IntType(32)), align=1)
        repeated = builder.bitcast(converted(context, builder, word, types.int32, sums), pairs.llvm)
        products = builder.mul(builder.sext(repeated, wide.llvm), builder.sext(values[2], wide.llvm))
        return builder.add(*(picked(builder, [products], range(first, 2 * SUMS, 2)) for first in (0, 1)))

    return sums(array, types.intp, pairs), build
