"""The type of vectors, and conversions between its kinds."""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from sbsdb_cli.compiled.lanes import LANES


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int = LANES) -> None:
        self.dtype, self.count = dtype, count
        self.is_float, self.is_signed = isinstance(dtype, types.Float), getattr(dtype, "signed", False)
        self.bits = getattr(dtype, "bitwidth", 1)
        floats = {32: ir.FloatType(), 64: ir.DoubleType()}
        self.llvm = ir.VectorType(floats[self.bits] if self.is_float else ir.IntType(self.bits), count)
        super().__init__(f"lanes({dtype} x {count})")


register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def common(*kinds: Any) -> Any:
    vectors = [kind for kind in kinds if isinstance(kind, Lanes)]
    return max(vectors, key=lambda kind: (kind.is_float, kind.bits), default=None)


def picked(builder: Any, vectors: Iterable[Any], places: Iterable[int]) -> Any:
    """These lanes of the vectors laid end to end."""
    parts, lanes = list(vectors), list(places)
    if len(parts) > 2:
        both = range(2 * parts[0].type.count)
        return picked(
            builder, [picked(builder, parts[i : i + 2], both) for i in range(0, len(parts), 2)], lanes
        )
    return builder.shuffle_vector(parts[0], parts[-1], ir.VectorType(cgutils.int32_t, len(lanes))(lanes))


def converted(context: Any, builder: Any, value: Any, old: Any, new: Lanes) -> Any:
    if not isinstance(old, Lanes):
        first = builder.insert_element(
            new.llvm(None), context.cast(builder, value, old, new.dtype), cgutils.int32_t(0)
        )
        return picked(builder, [first], [0] * new.count)
    whole = Lanes(types.int32, new.count)
    if old.is_float and new.is_float:
        return (builder.fptrunc if new.bits < old.bits else builder.fpext)(value, new.llvm)
    if new.is_float:
        return builder.sitofp(converted(context, builder, value, old, whole), new.llvm)
    if old.is_float:
        value, old = builder.fptosi(value, whole.llvm), whole
    resize = builder.trunc if new.bits < old.bits else builder.sext if old.is_signed else builder.zext
    return resize(value, new.llvm)
