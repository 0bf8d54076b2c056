"""Operators and functions of vectors."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, type_callable

from sbsdb_cli.compiled.lanes import LANES, Vector
from sbsdb_cli.compiled.lanes.kind import Lanes, common, converted, picked


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """One of LLVM's functions on vectors of integers."""
    kind = values[0].type
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(
        builder.module, signature, f"llvm.{name}.v{kind.count}{kind.element}"
    )
    return builder.call(function, values)


def _compared(builder: Any, sign: str, kind: Lanes, a: Any, b: Any) -> Any:
    compare = (
        builder.fcmp_ordered
        if kind.is_float
        else builder.icmp_signed
        if kind.is_signed
        else builder.icmp_unsigned
    )
    return compare(sign, a, b)


def _define(function: Any, build: Callable[[Any, Lanes, Any, Any], Any], is_test: bool = False) -> None:
    """Give a function of two arguments its meaning for vectors."""

    def result(a: Any, b: Any) -> Any:
        kind = common(a, b)
        return Lanes(types.boolean, kind.count) if kind and is_test else kind

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = common(*signature.args)
        a, b = (converted(context, builder, *pair, kind) for pair in zip(values, signature.args, strict=True))
        return build(builder, kind, a, b)

    type_callable(function)(lambda _: result)
    for kinds in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes), (Lanes, types.Boolean):
        lower_builtin(function, *kinds)(lower)


def _define_arithmetic(name: str, unsigned: str, signed: str = "", floating: str = "") -> None:
    def build(builder: Any, kind: Lanes, a: Any, b: Any) -> Any:
        if kind.is_float:
            return getattr(builder, floating)(a, b, flags=["contract"])  # a × b + c may be one step
        return getattr(builder, (kind.is_signed and signed) or unsigned)(a, b)

    for prefix in "", "i":
        _define(getattr(operator, f"__{prefix}{name}__"), build)


def _define_comparison(name: str, sign: str) -> None:
    _define(getattr(operator, name), lambda builder, *rest: _compared(builder, sign, *rest), is_test=True)


for _name in "add", "sub", "mul":
    _define_arithmetic(_name, _name, floating=f"f{_name}")
for _name, _unsigned in ("and", "and_"), ("or", "or_"), ("xor", "xor"), ("lshift", "shl"):
    _define_arithmetic(_name, _unsigned)
_define_arithmetic("rshift", "lshr", "ashr")
_define_arithmetic("truediv", "", floating="fdiv")
for _name, _sign in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}.items():
    _define_comparison(_name, _sign)


def _function(build: Callable[[Any, Lanes, Any, Any], Any]) -> Callable[[Vector, Vector], Vector]:
    def function(a: Vector, b: Vector) -> Vector:
        raise TypeError("vectors exist only inside kernels")

    _define(function, build)
    return function


minimum = _function(lambda builder, kind, a, b: builder.select(_compared(builder, "<", kind, a, b), a, b))
maximum = _function(lambda builder, kind, a, b: builder.select(_compared(builder, ">", kind, a, b), a, b))
in_type_of = _function(lambda builder, kind, a, b: b)  # b, in the type that the two share
# For unsigned lanes: a + b that stops at the type's largest value, a - b that stops at 0, and |a - b|.
capped_sum = _function(lambda builder, kind, a, b: _call(builder, "uadd.sat", a.type, a, b))
excess = _function(lambda builder, kind, a, b: _call(builder, "usub.sat", a.type, a, b))
gap = _function(
    lambda builder, kind, a, b: builder.or_(
        *(_call(builder, "usub.sat", a.type, *pair) for pair in ((a, b), (b, a)))
    )
)


def _conversion(dtype: Any) -> Callable[[Vector], Vector]:
    """As NumPy's `astype`. A scalar fills all lanes."""

    def convert(_: Any, value: Any) -> Any:
        kind = Lanes(dtype, getattr(value, "count", LANES))
        return kind(value), lambda context, builder, _, values: converted(
            context, builder, values[0], value, kind
        )

    return intrinsic(convert)


as_u8, as_u16, as_u32 = map(_conversion, (types.uint8, types.uint16, types.uint32))
as_i16, as_i32, as_f32 = map(_conversion, (types.int16, types.int32, types.float32))


@intrinsic  # type: ignore[untyped-decorator]
def widened(_: Any, vector: Any) -> Any:
    """Unsigned lanes in twice as many bits."""
    kind = Lanes(types.Integer.from_bitwidth(2 * vector.bits, signed=False), vector.count)
    return kind(vector), lambda context, builder, _, values: builder.zext(values[0], kind.llvm)


def picking(lanes: list[int]) -> Callable[..., Vector]:
    def pick(_: Any, *vectors: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return picked(builder, cgutils.unpack_tuple(builder, values[0]), lanes)

        return Lanes(vectors[0].dtype, len(lanes))(types.StarArgTuple.from_types(vectors)), build

    return intrinsic(pick)


@intrinsic  # type: ignore[untyped-decorator]
def where(_: Any, test: Any, a: Any, b: Any) -> Any:
    kind = common(a, b)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choices = (converted(context, builder, *pair, kind) for pair in zip(values[1:], (a, b), strict=True))
        return builder.select(values[0], *choices)

    return kind(test, a, b), build


@intrinsic  # type: ignore[untyped-decorator]
def absolute(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        negated = (builder.fsub if vector.is_float else builder.sub)(vector.llvm(None), values[0])
        return builder.select(_compared(builder, ">", vector, values[0], negated), values[0], negated)

    return vector(vector), build


@intrinsic  # type: ignore[untyped-decorator]
def paired(_: Any, vector: Any) -> Any:
    """The sums of neighbouring lanes: half as many."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.add(*(picked(builder, values, range(first, vector.count, 2)) for first in (0, 1)))

    return Lanes(vector.dtype, vector.count // 2)(vector), build


@intrinsic  # type: ignore[untyped-decorator]
def total(_: Any, vector: Any) -> Any:
    """The sum of integer lanes, in 32 bits."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = converted(context, builder, values[0], vector, Lanes(types.int32, vector.count))
        return _call(builder, "vector.reduce.add", cgutils.int32_t, wide)

    return types.int32(vector), build


@intrinsic  # type: ignore[untyped-decorator]
def leading(_: Any, count: Any) -> Any:
    """True in the first `count` lanes: those that lie within a row."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, most = Lanes(types.int8), values[0].type(LANES)
        capped = builder.select(builder.icmp_signed("<", values[0], most), values[0], most)
        return builder.icmp_signed(
            "<", kind.llvm(list(range(LANES))), converted(context, builder, capped, types.intp, kind)
        )

    return Lanes(types.boolean)(types.intp), build


@intrinsic  # type: ignore[untyped-decorator]
def bits(_: Any, test: Any) -> Any:
    """An int64 with a bit for each lane that is true, the first lane lowest."""
    return types.int64(test), lambda context, builder, _, values: builder.bitcast(
        values[0], ir.IntType(LANES)
    )


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest bit that is set."""
    return word(word), lambda context, builder, _, values: builder.cttz(values[0], cgutils.false_bit)
