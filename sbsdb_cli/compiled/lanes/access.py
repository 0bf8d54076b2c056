"""Between vectors and arrays."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sbsdb_cli.compiled.lanes import LANES, TILE
from sbsdb_cli.compiled.lanes.kind import Lanes, converted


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
        builder = ir.IRBuilder(function.append_basic_block())
        (buffer, count, array, length, offset) = function.args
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


def _access(context: Any, builder: Any, array: Any, values: Any, kind: Lanes, stored: Any = None) -> Any:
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


def _lanes_of(array: Any, count: int = LANES) -> Lanes:
    if array.layout != "C":
        raise TypeError("vectors need a C-contiguous array")
    return Lanes(types.uint8 if array.dtype == types.boolean else array.dtype, count)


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
            context, builder, array, values, kind, converted(context, builder, values[2], vector, kind)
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
        narrow = converted(context, builder, values[2], vector, _lanes_of(array))
        words = builder.bitcast(narrow, ir.VectorType(ir.IntType(64), TILE))
        for y, row in enumerate(_tile_rows(context, builder, array, values)):
            builder.store(builder.extract_element(words, cgutils.int32_t(y)), row, align=1)
        return context.get_dummy_value()

    return types.none(array, types.intp, vector), build


@intrinsic  # type: ignore[untyped-decorator]
def gather(_: Any, array: Any, places: Any) -> Any:
    """For each int32 place, a uint32 with the four bytes from there on. Those beyond the array's end are 0,
    and so are all of a negative place."""
    words, own = Lanes(types.uint32), _lanes_of(array)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def each(number: Any) -> Any:
            return converted(context, builder, number, types.intp, words)

        size, fields = cgutils.intp_t, context.make_array(array)(context, builder, values[0])
        length = builder.mul(fields.nitems, size(own.bits // 8))
        wanted, last = builder.mul(values[1], each(size(own.bits // 8))), each(builder.sub(length, size(4)))
        starts = builder.select(builder.icmp_unsigned("<", wanted, last), wanted, last)
        is_inside = builder.and_(
            builder.icmp_unsigned("<", wanted, each(length)), builder.icmp_signed(">=", last, each(size(0)))
        )
        # llvmlite cannot index a pointer by a vector, so the addresses are added up as numbers.
        wide = Lanes(types.intp)
        first = converted(context, builder, builder.ptrtoint(fields.data, size), types.intp, wide)
        addresses = builder.add(first, builder.sext(starts, wide.llvm))
        pointers = builder.inttoptr(addresses, ir.VectorType(cgutils.voidptr_t, LANES))
        arguments = pointers, cgutils.int32_t(1), is_inside, words.llvm(None)
        kind = ir.FunctionType(words.llvm, [argument.type for argument in arguments])
        name = f"llvm.masked.gather.v{LANES}i32.v{LANES}p0"
        found = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
        bits_early = builder.and_(builder.shl(builder.sub(wanted, starts), each(size(3))), each(size(31)))
        return builder.lshr(found, bits_early)

    return words(array, Lanes(types.int32)), build
