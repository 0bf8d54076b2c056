"""Vectors for use inside kernels: LANES numbers that are loaded, computed and stored as one.

numba's own vectoriser widens integers to 64 bits, and leaves much of a short row to a scalar loop. A vector
keeps its type, as a NumPy array does, and LLVM fits it to the registers of whatever processor it finds.

Operators work lane by lane. A scalar takes the vector's type, and the narrower of two vectors the wider's.
Arrays must be C-contiguous, and are indexed as if flat. No access goes beyond an array's ends.
Load before comparing: without AVX-512, a comparison that is held across a load or a store is slow.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 64
TILE = 8  # a square of this side fills one vector

Vector = Any


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int = LANES) -> None:
        self.dtype, self.count = dtype, count
        self.is_float, self.is_signed = isinstance(dtype, types.Float), getattr(dtype, "signed", False)
        self.bits = getattr(dtype, "bitwidth", 1)
        floats = {32: ir.FloatType(), 64: ir.DoubleType()}
        self.llvm = ir.VectorType(floats[self.bits] if self.is_float else ir.IntType(self.bits), count)
        super().__init__(f"lanes({dtype} x {count})")


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _common(*kinds: Any) -> Any:
    vectors = [kind for kind in kinds if isinstance(kind, _Lanes)]
    return max(vectors, key=lambda kind: (kind.is_float, kind.bits), default=None)


def _picked(builder: Any, vectors: Iterable[Any], places: Iterable[int]) -> Any:
    """These lanes of the vectors laid end to end."""
    parts, lanes = list(vectors), list(places)
    if len(parts) > 2:
        both = range(2 * parts[0].type.count)
        return _picked(
            builder, [_picked(builder, parts[i : i + 2], both) for i in range(0, len(parts), 2)], lanes
        )
    return builder.shuffle_vector(parts[0], parts[-1], ir.VectorType(cgutils.int32_t, len(lanes))(lanes))


def _converted(context: Any, builder: Any, value: Any, old: Any, new: _Lanes) -> Any:
    if not isinstance(old, _Lanes):
        first = builder.insert_element(
            new.llvm(None), context.cast(builder, value, old, new.dtype), cgutils.int32_t(0)
        )
        return _picked(builder, [first], [0] * new.count)
    whole = _Lanes(types.int32, new.count)
    if old.is_float and new.is_float:
        return (builder.fptrunc if new.bits < old.bits else builder.fpext)(value, new.llvm)
    if new.is_float:
        return builder.sitofp(_converted(context, builder, value, old, whole), new.llvm)
    if old.is_float:
        value, old = builder.fptosi(value, whole.llvm), whole
    resize = builder.trunc if new.bits < old.bits else builder.sext if old.is_signed else builder.zext
    return resize(value, new.llvm)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """One of LLVM's functions on vectors of integers."""
    kind = values[0].type
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(
        builder.module, signature, f"llvm.{name}.v{kind.count}{kind.element}"
    )
    return builder.call(function, values)


def _compared(builder: Any, sign: str, kind: _Lanes, a: Any, b: Any) -> Any:
    compare = (
        builder.fcmp_ordered
        if kind.is_float
        else builder.icmp_signed
        if kind.is_signed
        else builder.icmp_unsigned
    )
    return compare(sign, a, b)


def _define(function: Any, build: Callable[[Any, _Lanes, Any, Any], Any], is_test: bool = False) -> None:
    """Give a function of two arguments its meaning for vectors."""

    def result(a: Any, b: Any) -> Any:
        kind = _common(a, b)
        return _Lanes(types.boolean, kind.count) if kind and is_test else kind

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _common(*signature.args)
        a, b = (
            _converted(context, builder, *pair, kind) for pair in zip(values, signature.args, strict=True)
        )
        return build(builder, kind, a, b)

    type_callable(function)(lambda _: result)
    for kinds in (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes), (_Lanes, types.Boolean):
        lower_builtin(function, *kinds)(lower)


def _define_arithmetic(name: str, unsigned: str, signed: str = "", floating: str = "") -> None:
    def build(builder: Any, kind: _Lanes, a: Any, b: Any) -> Any:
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


def _function(build: Callable[[Any, _Lanes, Any, Any], Any]) -> Callable[[Vector, Vector], Vector]:
    def function(a: Vector, b: Vector) -> Vector:
        raise TypeError("vectors exist only inside kernels")

    _define(function, build)
    return function


minimum = _function(lambda builder, kind, a, b: builder.select(_compared(builder, "<", kind, a, b), a, b))
maximum = _function(lambda builder, kind, a, b: builder.select(_compared(builder, ">", kind, a, b), a, b))
like = _function(lambda builder, kind, a, b: b)  # the second, in the type that they share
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
        kind = _Lanes(dtype, getattr(value, "count", LANES))
        return kind(value), lambda context, builder, _, values: _converted(
            context, builder, values[0], value, kind
        )

    return intrinsic(convert)


as_u8, as_u16, as_u32 = map(_conversion, (types.uint8, types.uint16, types.uint32))
as_i16, as_i32, as_f32 = map(_conversion, (types.int16, types.int32, types.float32))


@intrinsic  # type: ignore[untyped-decorator]
def widened(_: Any, vector: Any) -> Any:
    """Unsigned lanes in twice as many bits."""
    kind = _Lanes(types.Integer.from_bitwidth(2 * vector.bits, signed=False), vector.count)
    return kind(vector), lambda context, builder, _, values: builder.zext(values[0], kind.llvm)


def picker(places: Iterable[int]) -> Callable[..., Vector]:
    """A function that picks these lanes of its vectors, laid end to end."""
    lanes = list(places)

    def pick(_: Any, *vectors: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return _picked(builder, cgutils.unpack_tuple(builder, values[0]), lanes)

        return _Lanes(vectors[0].dtype, len(lanes))(types.StarArgTuple.from_types(vectors)), build

    return intrinsic(pick)


doubled = picker(lane // 2 for lane in range(LANES))  # the first half, each lane twice
evens, odds = (picker(range(first, 2 * LANES, 2)) for first in (0, 1))  # of two vectors


@intrinsic  # type: ignore[untyped-decorator]
def where(_: Any, test: Any, a: Any, b: Any) -> Any:
    kind = _common(a, b)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choices = (_converted(context, builder, *pair, kind) for pair in zip(values[1:], (a, b), strict=True))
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
        return builder.add(*(_picked(builder, values, range(first, vector.count, 2)) for first in (0, 1)))

    return _Lanes(vector.dtype, vector.count // 2)(vector), build


@intrinsic  # type: ignore[untyped-decorator]
def total(_: Any, vector: Any) -> Any:
    """The sum of integer lanes, in 32 bits."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = _converted(context, builder, values[0], vector, _Lanes(types.int32, vector.count))
        return _call(builder, "vector.reduce.add", cgutils.int32_t, wide)

    return types.int32(vector), build


@intrinsic  # type: ignore[untyped-decorator]
def leading(_: Any, count: Any) -> Any:
    """True in the first `count` lanes: those that lie within a row."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, most = _Lanes(types.int8), values[0].type(LANES)
        capped = builder.select(builder.icmp_signed("<", values[0], most), values[0], most)
        return builder.icmp_signed(
            "<", kind.llvm(list(range(LANES))), _converted(context, builder, capped, types.intp, kind)
        )

    return _Lanes(types.boolean)(types.intp), build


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


def _partial_copy(module: Any, is_store: bool) -> Any:
    """A function of (buffer, its length, array, its length, offset), in bytes, that copies where the two
    overlap. Kept out of line, it halves the time that kernels take to load."""
    pointer, size = cgutils.voidptr_t, cgutils.intp_t
    kind = ir.FunctionType(ir.VoidType(), [pointer, size, pointer, size, size])
    function = cgutils.get_or_insert_function(
        module, kind, "sbsdb_store_part" if is_store else "sbsdb_load_part"
    )
    if function.is_declaration:
        function.linkage = "internal"
        for attribute in "noinline", "cold", "nounwind":
            function.attributes.add(attribute)
        builder, (buffer, count, array, length, offset) = (
            ir.IRBuilder(function.append_basic_block()),
            function.args,
        )
        start = builder.select(builder.icmp_signed(">", offset, size(0)), offset, size(0))
        end = builder.add(offset, count)
        stop = builder.select(builder.icmp_signed("<", end, length), end, length)
        ends = builder.gep(buffer, [builder.sub(start, offset)]), builder.gep(array, [start])
        if not is_store:
            cgutils.memset(builder, buffer, count, 0)
        with builder.if_then(builder.icmp_signed("<", start, stop)):
            cgutils.raw_memcpy(builder, *(ends[::-1] if is_store else ends), builder.sub(stop, start), 1)
        builder.ret_void()
    return function


def _access(context: Any, builder: Any, array: Any, values: Any, kind: _Lanes, stored: Any = None) -> Any:
    """Load or store at an index. At the array's ends, go through a buffer."""
    fields, index, size = context.make_array(array)(context, builder, values[0]), values[1], cgutils.intp_t
    buffer, pointer = cgutils.alloca_once(builder, kind.llvm.element, kind.count), kind.llvm.as_pointer()
    places = builder.sub(fields.nitems, size(kind.count - 1))
    places = builder.select(builder.icmp_signed(">", places, size(0)), places, size(0))
    is_partial = builder.icmp_unsigned(">=", index, places)
    direct, staged = (
        builder.bitcast(first, pointer) for first in (builder.gep(fields.data, [index]), buffer)
    )

    def copy() -> None:
        count, length, offset = (
            builder.mul(items, size(kind.bits // 8)) for items in (size(kind.count), fields.nitems, index)
        )
        own, data = (builder.bitcast(first, cgutils.voidptr_t) for first in (buffer, fields.data))
        builder.call(_partial_copy(builder.module, stored is not None), [own, count, data, length, offset])

    result = cgutils.alloca_once(builder, kind.llvm)
    with builder.if_else(is_partial, likely=False) as branches:
        for branch, place in zip(branches, (staged, direct), strict=True):
            with branch:
                if stored is not None:
                    builder.store(stored, place, align=1)
                if place is staged:
                    copy()
                if stored is None:
                    builder.store(builder.load(place, align=1), result)
    return builder.load(result) if stored is None else context.get_dummy_value()


def _lanes_of(array: Any, count: int = LANES) -> _Lanes:
    if array.layout != "C":
        raise TypeError("vectors need a C-contiguous array")
    return _Lanes(types.uint8 if array.dtype == types.boolean else array.dtype, count)


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, index: Any) -> Any:
    """Lanes beyond the array's ends are 0. Booleans come as bytes."""
    kind = _lanes_of(array)
    return kind(array, types.intp), lambda context, builder, _, values: _access(
        context, builder, array, values, kind
    )


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """In the array's type. Lanes beyond its ends are dropped."""
    kind = _lanes_of(array, vector.count)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _access(
            context, builder, array, values, kind, _converted(context, builder, values[2], vector, kind)
        )

    return types.none(array, types.intp, vector), build


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Have this part of the array brought into the cache. Any index is harmless."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        to_read, to_keep, is_data = map(cgutils.int32_t, (0, 3, 1))
        arguments = builder.bitcast(place, cgutils.voidptr_t), to_read, to_keep, is_data
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)
        return context.get_dummy_value()

    return types.none(array, types.intp), build


def _tile_rows(context: Any, builder: Any, array: Any, values: Any) -> list[Any]:
    """Where each row of a tile lies, as one 64-bit word."""
    fields = context.make_array(array)(context, builder, values[0])
    width = builder.extract_value(fields.shape, array.ndim - 1)
    starts = (builder.add(values[1], builder.mul(width, width.type(y))) for y in range(TILE))
    return [
        builder.bitcast(builder.gep(fields.data, [start]), ir.IntType(64).as_pointer()) for start in starts
    ]


@intrinsic  # type: ignore[untyped-decorator]
def load_tile(_: Any, array: Any, corner: Any) -> Any:
    """The TILE × TILE bytes from this flat place on, row by row. They must all lie within the array."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = ir.VectorType(ir.IntType(64), TILE)(None)
        for y, row in enumerate(_tile_rows(context, builder, array, values)):
            words = builder.insert_element(words, builder.load(row, align=1), cgutils.int32_t(y))
        return builder.bitcast(words, signature.return_type.llvm)

    return _lanes_of(array)(array, types.intp), build


@intrinsic  # type: ignore[untyped-decorator]
def store_tile(_: Any, array: Any, corner: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        narrow = _converted(context, builder, values[2], vector, _lanes_of(array))
        words = builder.bitcast(narrow, ir.VectorType(ir.IntType(64), TILE))
        for y, row in enumerate(_tile_rows(context, builder, array, values)):
            builder.store(builder.extract_element(words, cgutils.int32_t(y)), row, align=1)
        return context.get_dummy_value()

    return types.none(array, types.intp, vector), build
