"""The few operations in which CPU and GPU arithmetic differ.

Shared arithmetic is written for "lanes". On the GPU a lane is a thread, and the plain body of
each function below runs. On the CPU the lanes are one SIMD vector of neighbouring elements, and
the instructions emitted beneath the body take its place.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from framehawk.devices.simd import OPERATIONS, WIDE_LANES, Emit, Lanes, address, as_lanes, permuted

Values = Any
"""One value for each lane."""


def _on_cpu(function: Callable[..., Any], result: Callable[..., Any]) -> Callable[[Emit], Emit]:
    """Register what Numba emits for `function`; `result` maps argument types to its type."""

    def register(emit: Emit) -> Emit:
        OPERATIONS[function] = result, emit
        type_callable(function)(lambda _context: result)
        lower_builtin(function, *[types.Any] * len(inspect.signature(function).parameters))(emit)
        return emit

    return register


def load(array: Any, index: Any) -> Values:
    """Each lane's element. On the CPU, `index` is that of the first lane."""
    return array[index]


def load_wide(array: Any, index: Any) -> Values:
    """The same for `WIDE_LANES`. The two widths cannot meet in one formula."""
    return array[index]


@_on_cpu(load, lambda array, index: Lanes(array.dtype))
@_on_cpu(load_wide, lambda array, index: Lanes(array.dtype, WIDE_LANES))
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = context.get_value_type(signature.return_type)
    return builder.load(address(context, builder, signature, values, vector), align=1)


def element(array: Any, index: Any) -> Any:
    """One element for all lanes, without Numba's check for an index that counts from the end."""
    return array[index]


@_on_cpu(element, lambda array, index: array.dtype)
def _element(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(
        address(context, builder, signature, values, context.get_value_type(signature.return_type))
    )


def store(array: Any, index: Any, values: Values) -> None:
    """The reverse of `load`."""
    array[index] = values


@_on_cpu(store, lambda array, index, values: types.none)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, _, lanes = signature.args
    vector = as_lanes(context, builder, values[2], lanes, lanes.of(array.dtype))
    builder.store(vector, address(context, builder, signature, values, vector.type), align=1)
    return context.get_dummy_value()


def look_up(table: Any, start: Any, index: Values) -> Values:
    """`table[start + index]`, for an index from 0 to 7."""
    return table[start + index]


@_on_cpu(look_up, lambda table, start, index: index.of(table.dtype))
def _look_up(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    entries = context.get_value_type(Lanes(signature.return_type.dtype))
    row = builder.load(address(context, builder, signature, values, entries), align=1)
    return permuted(builder, row, values[2])


def select(condition: Values, yes: Values, no: Values) -> Values:
    """Choose lane by lane. The result has the type of `yes`."""
    return yes if condition else no


def _selected(condition: Lanes, yes: Any, no: Any) -> Lanes:
    return yes if isinstance(yes, Lanes) else condition.of(types.unliteral(yes))


@_on_cpu(select, _selected)
def _select(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    choices = zip(values[1:], signature.args[1:], strict=True)
    yes, no = (as_lanes(context, builder, *each, signature.return_type) for each in choices)
    return builder.select(values[0], yes, no)


def lane_bits(condition: Values) -> Any:
    """One bit for each lane, set where `condition` holds."""
    return condition


@_on_cpu(lane_bits, lambda condition: types.uint64)
def _lane_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.zext(builder.bitcast(values[0], ir.IntType(signature.args[0].count)), ir.IntType(64))


def product(left: Values, right: Values) -> Values:
    """A floating-point product that is rounded before anything is added to it."""
    # The CUDA compiler fuses a multiplication with the next addition: let that be this one.
    return left * right + 0.0


@_on_cpu(product, lambda left, right: left)
def _product(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.fmul(
        values[0], as_lanes(context, builder, values[1], signature.args[1], signature.return_type)
    )


def square_root(values: Values) -> Values:
    return np.sqrt(values)


@_on_cpu(square_root, lambda values: values)
def _square_root(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = values[0].type
    name = f"llvm.sqrt.v{vector.count}f{signature.return_type.dtype.bitwidth}"
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector]), name)
    return builder.call(function, values)


def to_int32(values: Values) -> Values:
    """Convert lanes, or give every lane the same scalar. Likewise the three below."""
    return np.int32(values)


def to_int64(values: Values) -> Values:
    return np.int64(values)


def to_float32(values: Values) -> Values:
    return np.float32(values)


def to_float64(values: Values) -> Values:
    return np.float64(values)


def to_wide(value: Any) -> Values:
    """Give each of `WIDE_LANES` the same float32."""
    return np.float32(value)


def _converted(dtype: Any) -> Callable[[Any], Lanes]:
    return lambda values: values.of(dtype) if isinstance(values, Lanes) else Lanes(dtype)


@_on_cpu(to_int32, _converted(types.int32))
@_on_cpu(to_int64, _converted(types.int64))
@_on_cpu(to_float32, _converted(types.float32))
@_on_cpu(to_float64, _converted(types.float64))
@_on_cpu(to_wide, lambda value: Lanes(types.float32, WIDE_LANES))
def _convert(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return as_lanes(context, builder, values[0], signature.args[0], signature.return_type)
