"""Register-blocked routines. They are emitted as LLVM IR, so Python loops do the unrolling."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .pointers import INT64
from .simd import (
    LANES,
    VECTOR,
    emit_broadcast,
    emit_fma,
    emit_load,
    emit_shuffle,
    emit_store,
    vector,
)

BLOCK_ROWS = 4
# With its operands, a block of accumulators fills AVX-512's 32 registers or AVX2's 16.
BLOCK_VECTORS = 4 if LANES == 16 else 3


def _emit_sums(
    builder: Any, initial: list[Any], count: Any, emit_factors: Callable[[Any], list[Any]]
) -> list[Any]:
    """Emit a loop that adds, to each of `initial`, the products of its pair of factors."""
    sums = [cgutils.alloca_once_value(builder, value) for value in initial]
    with cgutils.for_range(builder, count) as loop:
        for total, factors in zip(sums, emit_factors(loop.index), strict=True):
            builder.store(emit_fma(builder, *factors, builder.load(total)), total)
    return [builder.load(total) for total in sums]


def _emit_interleaved(builder: Any, first: Any, second: Any, distance: int) -> tuple[Any, Any]:
    """Swap the off-diagonal groups of `distance` lanes between two rows of a square matrix."""
    low = [LANES + i - distance if i & distance else i for i in range(LANES)]
    high = [i + distance for i in low]
    return emit_shuffle(builder, first, second, low), emit_shuffle(builder, first, second, high)


@intrinsic
def multiply_block(
    typing_context: Any,
    out: Any,
    left: Any,
    row_stride: Any,
    depth_stride: Any,
    right: Any,
    width: Any,
    depth: Any,
    vector_count: Any,
    accumulate: Any,
) -> Any:
    """`out (+)= left @ right`, for `BLOCK_ROWS` rows and up to `BLOCK_VECTORS` vectors of `out`.

    `left[i, k]` is at `i * row_stride + k * depth_stride`. The rows of `out` and of `right` are
    `width` floats apart.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        out, left, row_stride, depth_stride, right, width, depth, vector_count, accumulate = args

        def emit_block(columns: list[Any]) -> None:
            def emit_factors(k: Any) -> list[Any]:
                row = builder.gep(right, [builder.mul(k, width)])
                column = builder.gep(left, [builder.mul(k, depth_stride)])
                vectors = [emit_load(builder, row, j) for j in columns]
                scalars = [builder.gep(column, [builder.mul(i, row_stride)]) for i in rows]
                factors = [emit_broadcast(builder, builder.load(scalar)) for scalar in scalars]
                return [(a, b) for a in factors for b in vectors]

            rows = [INT64(i) for i in range(BLOCK_ROWS)]
            offsets = [builder.add(builder.mul(i, width), j) for i in rows for j in columns]
            sums = _emit_sums(builder, [VECTOR(None)] * len(offsets), depth, emit_factors)
            with builder.if_else(accumulate) as (add, overwrite):
                with add:
                    for offset, total in zip(offsets, sums, strict=True):
                        previous = emit_load(builder, out, offset)
                        emit_store(builder, out, offset, builder.fadd(total, previous))
                with overwrite:
                    for offset, total in zip(offsets, sums, strict=True):
                        emit_store(builder, out, offset, total)

        for count in range(1, BLOCK_VECTORS + 1):
            with builder.if_then(builder.icmp_signed("==", vector_count, INT64(count))):
                emit_block([INT64(j * LANES) for j in range(count)])

    index = types.intp
    return types.void(out, left, index, index, right, index, index, index, types.boolean), generate


@intrinsic
def dot_rows(typing_context: Any, a: Any, a_stride: Any, b: Any, width: Any) -> Any:
    """Lane i is the dot product of the `width` floats at `a + i * a_stride` and `b + i * width`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, a_stride, b, width = args

        def emit_group(rows: range) -> list[Any]:
            def emit_factors(k: Any) -> list[Any]:
                column = builder.mul(k, INT64(LANES))
                operands = (builder.gep(a, [column]), a_stride), (builder.gep(b, [column]), width)
                return [
                    [emit_load(builder, base, builder.mul(INT64(i), n)) for base, n in operands]
                    for i in rows
                ]

            count = builder.udiv(width, INT64(LANES))
            return _emit_sums(builder, [VECTOR(None)] * len(rows), count, emit_factors)

        # The addresses of 4 pairs of rows fit in the general-purpose registers.
        sums = [total for i in range(0, LANES, 4) for total in emit_group(range(i, i + 4))]
        distance = 1
        while len(sums) > 1:
            pairs = zip(sums[::2], sums[1::2], strict=True)
            sums = [builder.fadd(*_emit_interleaved(builder, *pair, distance)) for pair in pairs]
            distance *= 2
        return sums[0]

    return vector(a, types.intp, b, types.intp), generate


@intrinsic
def transpose_block(
    typing_context: Any, out: Any, out_stride: Any, source: Any, source_stride: Any
) -> Any:
    """Write the transpose of a `LANES` x `LANES` block of `source` to `out`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        out, out_stride, source, source_stride = args
        offsets = [builder.mul(INT64(i), source_stride) for i in range(LANES)]
        rows, distance = [emit_load(builder, source, offset) for offset in offsets], LANES
        while distance := distance // 2:
            for i in range(LANES):
                if not i & distance:
                    pair = rows[i], rows[i + distance]
                    rows[i], rows[i + distance] = _emit_interleaved(builder, *pair, distance)
        for i, row in enumerate(rows):
            emit_store(builder, out, builder.mul(INT64(i), out_stride), row)

    return types.void(out, types.intp, source, types.intp), generate
