"""Raw pointers for Numba: offsets, prefetching and atomic operations.

A pointer has no bounds, no negative-index wraparound and no reference count. The launcher checks
every index, and keeps the arrays alive.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

type Pointer = Any

INT32, INT64 = ir.IntType(32), ir.IntType(64)
CACHE_LINE_BYTES, CACHE_LINE_FLOATS = 64, 16


class PointerType(types.CPointer):
    """A C pointer to which an element offset can be added."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        self.name = f"pointer({dtype})"


register_model(PointerType)(models.PointerModel)


@type_callable(operator.add)
def _type_offset(context: Any) -> Any:
    def resolve_type(base: Any, offset: Any) -> Any:
        if isinstance(base, PointerType) and isinstance(offset, types.Integer):
            return base(base, types.intp)

    return resolve_type


@lower_builtin(operator.add, PointerType, types.Integer)
def _lower_offset(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(args[0], [args[1]])


def call_llvm(builder: Any, name: str, return_type: Any, *args: Any) -> Any:
    """Emit a call to the LLVM intrinsic or external function `name`."""
    signature = ir.FunctionType(return_type, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


@intrinsic
def get_pointers(typing_context: Any, value: Any, index: Any) -> Any:
    """Replace each array in `value`, or in its nested tuples, by a pointer to `array[index]`."""

    def convert_type(source: Any) -> Any:
        if isinstance(source, types.BaseTuple):
            members = [convert_type(member) for member in source]
            return types.BaseTuple.from_types(members, getattr(source, "instance_class", None))
        return PointerType(source.dtype) if isinstance(source, types.Array) else source

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def convert(source: Any, item: Any) -> Any:
            if isinstance(source, types.BaseTuple):
                members = map(convert, source, cgutils.unpack_tuple(builder, item))
                return context.make_tuple(builder, convert_type(source), list(members))
            if not isinstance(source, types.Array):
                return item
            array = context.make_array(source)(context, builder, item)
            offset = builder.mul(args[1], builder.extract_value(array.strides, 0))
            address = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
            return builder.bitcast(address, array.data.type)

        return convert(value, args[0])

    return convert_type(value)(value, types.intp), generate


@intrinsic
def get_address(typing_context: Any, pointer: Any) -> Any:
    """Convert a pointer to an integer."""
    return types.int64(pointer), lambda c, builder, s, args: builder.ptrtoint(args[0], INT64)


def _define_prefetch(is_write: bool) -> Any:
    """Make an intrinsic that starts loading the cache line at any integer address."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, level_2, data = builder.inttoptr(args[0], cgutils.voidptr_t), INT32(2), INT32(1)
        operands = address, INT32(int(is_write)), level_2, data
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), *operands)

    return intrinsic(lambda typing_context, address: (types.void(types.int64), generate))


# A store to a line that another core has read must first invalidate that copy, which takes as long
# as a cache miss. `prefetch_for_write` does so in advance.
prefetch_for_read, prefetch_for_write = _define_prefetch(False), _define_prefetch(True)


@intrinsic
def atomic_load(typing_context: Any, address: Any) -> Any:
    """Read an int64 with acquire ordering."""
    return types.int64(address), lambda c, builder, s, a: builder.load_atomic(a[0], "acquire", 8)


@intrinsic
def atomic_increment(typing_context: Any, address: Any) -> Any:
    """Add 1 to an int64, and return its previous value."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.atomic_rmw("add", args[0], INT64(1), "seq_cst")

    return types.int64(address), generate


@intrinsic
def compare_and_swap(typing_context: Any, address: Any, expected: Any, replacement: Any) -> Any:
    """Store `replacement` if the int64 equals `expected`, and return whether it did."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_value(builder.cmpxchg(*args, "seq_cst"), 1)

    return types.boolean(address, types.int64, types.int64), generate
