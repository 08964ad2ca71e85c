"""A float32 vector type for Numba, which LLVM lowers to the target's SIMD instructions.

Vectors support `+`, `-`, `*` and `/`. A scalar operand is broadcast to all lanes.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .pointers import INT32, call_llvm

type Vector = Any

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES.split(",") else 8

FLOAT = ir.FloatType()
VECTOR, INT_VECTOR = ir.VectorType(FLOAT, LANES), ir.VectorType(INT32, LANES)


class VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(f"float32x{LANES}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, VECTOR)


vector = VectorType()


def emit_shuffle(builder: Any, first: Any, second: Any, indices: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, INT_VECTOR(list(indices)))


def emit_broadcast(builder: Any, scalar: Any) -> Any:
    undefined = ir.VectorType(scalar.type, LANES)(ir.Undefined)
    first = builder.insert_element(undefined, scalar, INT32(0))
    return emit_shuffle(builder, first, undefined, [0] * LANES)


def emit_address(builder: Any, base: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(base, [offset]), VECTOR.as_pointer())


def emit_load(builder: Any, base: Any, offset: Any) -> Any:
    return builder.load(emit_address(builder, base, offset), align=4)


def emit_store(builder: Any, base: Any, offset: Any, value: Any) -> None:
    builder.store(value, emit_address(builder, base, offset), align=4)


def emit_fma(builder: Any, *operands: Any) -> Any:
    return call_llvm(builder, f"llvm.fmuladd.v{LANES}f32", VECTOR, *operands)


def _emit_operands(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    return [
        value
        if kind == vector
        else emit_broadcast(builder, context.cast(builder, value, kind, types.float32))
        for kind, value in zip(signature.args, args, strict=True)
    ]


def _emit_mask(builder: Any, count: Any) -> Any:
    limit = emit_broadcast(builder, builder.trunc(count, INT32))
    return builder.icmp_signed("<", INT_VECTOR(list(range(LANES))), limit)


def _emit_polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    """Evaluate by Horner's rule. `coefficients` start with the constant term."""
    result = VECTOR([coefficients[-1]] * LANES)
    for coefficient in reversed(coefficients[:-1]):
        result = emit_fma(builder, result, x, VECTOR([coefficient] * LANES))
    return result


def _register_operator(function: Any, instruction: str) -> None:
    @type_callable(function)
    def type_operator(context: Any) -> Any:
        return lambda a, b: vector if vector in (a, b) else None

    @lower_builtin(function, VectorType, VectorType)
    @lower_builtin(function, VectorType, types.Number)
    @lower_builtin(function, types.Number, VectorType)
    def lower_operator(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = _emit_operands(context, builder, signature, args)
        return getattr(builder, instruction)(*operands, flags=("contract",))


_register_operator(operator.add, "fadd")
_register_operator(operator.sub, "fsub")
_register_operator(operator.mul, "fmul")
_register_operator(operator.truediv, "fdiv")


def _define_elementwise(emit: Callable[..., Any]) -> Any:
    """Make an intrinsic of `emit(builder, *vectors)`, which also accepts scalar operands."""

    def resolve_type(typing_context: Any, *operands: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values = [builder.extract_value(args[0], i) for i in range(len(operands))]
            return emit(builder, *_emit_operands(context, builder, vector(*operands), values))

        return vector(types.StarArgTuple.from_types(operands)), generate

    return intrinsic(resolve_type)


@_define_elementwise
def broadcast(builder: Any, value: Any) -> Any:
    """Copy a scalar to all lanes."""
    return value


@_define_elementwise
def maximum(builder: Any, value: Any, bound: Any) -> Any:
    """The larger operand. A NaN in `value` is kept."""
    return builder.select(builder.fcmp_ordered("<", value, bound), bound, value)


@_define_elementwise
def where_less(builder: Any, a: Any, b: Any, if_less: Any, otherwise: Any) -> Any:
    """`if_less` in the lanes where `a < b`, and `otherwise` in the others."""
    return builder.select(builder.fcmp_ordered("<", a, b), if_less, otherwise)


@_define_elementwise
def absolute(builder: Any, value: Any) -> Any:
    return call_llvm(builder, f"llvm.fabs.v{LANES}f32", VECTOR, value)


@_define_elementwise
def exp(builder: Any, value: Any) -> Any:
    """exp(value) for value <= 0, to a relative error of 4e-6. NaN is kept.

    The result is at least exp(-40), so that its products do not become slow subnormal numbers.
    """
    lowest, rounder = VECTOR([-40.0] * LANES), VECTOR([1.5 * 2**23 + 127] * LANES)
    clamped = builder.select(builder.fcmp_ordered("<", value, lowest), lowest, value)
    power = builder.fmul(clamped, VECTOR([math.log2(math.e)] * LANES))
    # The sum's low mantissa bits are round(power) + 127: the biased exponent of 2 ** round(power).
    rounded = builder.fadd(power, rounder)
    fraction = builder.fsub(power, builder.fsub(rounded, rounder))
    scale = builder.shl(builder.bitcast(rounded, INT_VECTOR), INT_VECTOR([23] * LANES))
    series = [math.log(2) ** n / math.factorial(n) for n in range(6)]
    return builder.fmul(_emit_polynomial(builder, fraction, series), builder.bitcast(scale, VECTOR))


@_define_elementwise
def log(builder: Any, value: Any) -> Any:
    """log(value) for a finite value >= 1, to an absolute error of 2e-6. NaN is kept."""
    one, shift = VECTOR([1.0] * LANES), INT_VECTOR([23] * LANES)
    # value = mantissa * 2 ** exponent, with the mantissa between sqrt(1/2) and sqrt(2).
    bits = builder.sub(builder.bitcast(value, INT_VECTOR), INT_VECTOR([0x3F3504F3] * LANES))
    exponent = builder.ashr(bits, shift)
    scale = builder.shl(builder.sub(INT_VECTOR([127] * LANES), exponent), shift)
    mantissa = builder.fmul(value, builder.bitcast(scale, VECTOR))
    ratio = builder.fdiv(builder.fsub(mantissa, one), builder.fadd(mantissa, one))
    series = _emit_polynomial(builder, builder.fmul(ratio, ratio), [2, 2 / 3, 2 / 5])  # 2 atanh
    whole = builder.fmul(builder.sitofp(exponent, VECTOR), VECTOR([math.log(2)] * LANES))
    return emit_fma(builder, series, ratio, whole)


@intrinsic
def load(typing_context: Any, base: Any, offset: Any) -> Any:
    return vector(base, types.intp), lambda c, builder, s, args: emit_load(builder, *args)


@intrinsic
def store(typing_context: Any, base: Any, offset: Any, value: Any) -> Any:
    signature = types.void(base, types.intp, vector)
    return signature, lambda c, builder, s, args: emit_store(builder, *args)


@intrinsic
def load_partial(typing_context: Any, base: Any, offset: Any, count: Any) -> Any:
    """Load the first `count` lanes. The others are zero, and their memory is not read."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, mask = emit_address(builder, *args[:2]), _emit_mask(builder, args[2])
        name = f"llvm.masked.load.v{LANES}f32.p0"
        return call_llvm(builder, name, VECTOR, address, INT32(4), mask, VECTOR(None))

    return vector(base, types.intp, types.intp), generate


@intrinsic
def store_partial(typing_context: Any, base: Any, offset: Any, count: Any, value: Any) -> Any:
    """Store the first `count` lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, mask = emit_address(builder, *args[:2]), _emit_mask(builder, args[2])
        name = f"llvm.masked.store.v{LANES}f32.p0"
        call_llvm(builder, name, ir.VoidType(), args[3], address, INT32(4), mask)

    return types.void(base, types.intp, types.intp, vector), generate


@intrinsic
def sum_lanes(typing_context: Any, value: Any) -> Any:
    """The sum of a vector's lanes, in a fixed order."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total, distance = args[0], LANES
        while distance := distance // 2:
            swapped = emit_shuffle(builder, total, total, [i ^ distance for i in range(LANES)])
            total = builder.fadd(total, swapped)
        return builder.extract_element(total, INT32(0))

    return types.float32(vector), generate
