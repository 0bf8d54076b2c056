"""The way from Python into a kernel: check the types, unpack the arguments, and release the lock."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

POINTER, SIZE, INT = cgutils.voidptr_t, cgutils.intp_t, cgutils.int32_t
# Places in the structs of Python's and NumPy's C interfaces, in words.
TYPE, DATA, DIMENSIONS, SHAPE, STRIDES, _, DTYPE, FLAGS = range(1, 9)
DTYPE_LETTERS, THREE_LETTERS, C_CONTIGUOUS = 3, 0xFFFFFF, 1  # its kind, its character and its byte order


class _Unpacker:
    def __init__(self, context: Any, builder: Any, example: Any) -> None:
        self._context, self._builder, self._example = context, builder, example
        self.python = context.get_python_api(builder)

    def _field(self, struct: Any, word: int, kind: Any = POINTER) -> Any:
        builder = self._builder
        place = builder.gep(builder.bitcast(struct, POINTER.as_pointer()), [SIZE(word)])
        return builder.load(builder.bitcast(place, kind.as_pointer()))

    def _require_equal(self, first: Any, second: Any) -> None:
        with self._builder.if_then(self._builder.icmp_unsigned("!=", first, second), likely=False):
            self.python.incref(self._example)
            self._builder.ret(self._example)

    def _traits(self, array: Any) -> list[Any]:
        letters = self._field(self._field(array, DTYPE), DTYPE_LETTERS, INT)
        layout = self._builder.and_(self._field(array, FLAGS, INT), INT(C_CONTIGUOUS))
        return [self._builder.and_(letters, INT(THREE_LETTERS)), layout, self._field(array, DIMENSIONS, INT)]

    def _array(self, kind: Any, given: Any, example: Any) -> Any:
        context, builder = self._context, self._builder
        for traits in zip(self._traits(given), self._traits(example), strict=True):
            self._require_equal(*traits)
        shape, strides = (
            [self._field(self._field(given, word), axis, SIZE) for axis in range(kind.ndim)]
            for word in (SHAPE, STRIDES)
        )
        array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
        data = self._field(given, DATA, item.as_pointer())
        size = SIZE(context.get_abi_sizeof(item))
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
        return array._getvalue()

    def items(self, kinds: Any, given: Any, example: Any) -> list[Any]:
        self._require_equal(self.python.tuple_size(given), SIZE(len(kinds)))
        return [
            self._value(kind, *(self.python.tuple_getitem(one, index) for one in (given, example)))
            for index, kind in enumerate(kinds)
        ]

    def _value(self, kind: Any, given: Any, example: Any) -> Any:
        self._require_equal(self._field(given, TYPE), self._field(example, TYPE))
        if isinstance(kind, types.Array):
            return self._array(kind, given, example)
        if isinstance(kind, types.BaseTuple):
            return self._context.make_tuple(self._builder, kind, self.items(kind, given, example))
        return self.python.to_native_value(kind, given).value


def entry_module(compiled: Any, name: str) -> Any:
    """With a C function of two tuples, the arguments and an example. If their types are the same, it gives
    the result of numba's `compiled` function, and otherwise the example."""
    context, signature = compiled.target_context, compiled.signature
    module, anything = context.create_module(name), context.get_value_type(types.pyobject)
    entry = ir.Function(module, ir.FunctionType(anything, [anything, anything]), name)
    builder = ir.IRBuilder(entry.append_basic_block())
    unpacker = _Unpacker(context, builder, entry.args[1])
    python, values = unpacker.python, unpacker.items(signature.args, *entry.args)
    function, thread = context.declare_function(module, compiled.fndesc), python.save_thread()
    status, result = context.call_conv.call_function(
        builder, function, signature.return_type, signature.args, values
    )
    python.restore_thread(thread)
    with builder.if_then(status.is_error, likely=False):
        python.err_set_string("PyExc_ValueError", f"an index or a step is out of range in {name}")
        builder.ret(anything(None))
    builder.ret(python.from_native_value(signature.return_type, result))
    return module
