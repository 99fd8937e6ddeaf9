"""Four floats in one SIMD register, as a type for compiled code.

LLVM does not vectorise a loop that updates eight parts of one array, or that swaps neighbours, so
the simulator says what it wants. Lanes add, subtract and multiply, with each other and with
floats. LLVM maps them to whatever registers the machine has.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 4
LANE_BITS = 2

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEXES = ir.VectorType(ir.IntType(32), LANES)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """`array[start:start + 4]` of a contiguous float64 array, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=8, typ=_VECTOR)

    return _lanes(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """`array[start:start + 4] = lanes`, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=8)

    return types.void(array, types.int64, _lanes), generate


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """One float in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(builder, arguments[0])

    return _lanes(types.float64), generate


@intrinsic(prefer_literal=True)
def exchange(_: Any, lanes: Any, mask: Any) -> Any:
    """Lane i takes the value of lane `i ^ mask`; the mask is a constant, and 3 reverses."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        order = _INDEXES([lane ^ mask.literal_value for lane in range(LANES)])
        return builder.shuffle_vector(arguments[0], arguments[0], order)

    return _lanes(_lanes, mask), generate


@intrinsic
def nearest_integer(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rint_type = ir.FunctionType(_VECTOR, [_VECTOR])
        rint = cgutils.get_or_insert_function(builder.module, rint_type, "llvm.rint.v4f64")
        return builder.call(rint, arguments)

    return _lanes(_lanes), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the four lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, c, d = (builder.extract_element(arguments[0], ir.IntType(32)(i)) for i in range(4))
        return builder.fadd(builder.fadd(a, b), builder.fadd(c, d))

    return types.float64(_lanes), generate


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), _VECTOR.as_pointer())


def _as_vector(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDEXES([0] * LANES))


def _define(operation: Any, instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        operands = {left, right}
        return _lanes if _lanes in operands and operands <= {_lanes, types.float64} else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = (_as_vector(builder, argument) for argument in arguments)
        return getattr(builder, instruction)(left, right, flags=["contract"])  # allows an FMA

    type_callable(operation)(lambda _: result_type)
    for operands in (_lanes, _lanes), (_lanes, types.float64), (types.float64, _lanes):
        lower_builtin(operation, *operands)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
