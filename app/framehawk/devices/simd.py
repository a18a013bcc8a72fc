"""Teaches Numba a SIMD type, `Lanes`, with the ordinary arithmetic operators.

LLVM maps it to whatever the processor has (SSE, AVX, NEON). A scalar operand is converted to the
lanes' type and repeated, so one formula serves a vector here and a single value on the GPU.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
NEARBY = 2 * LANES
WIDE_LANES = 16  # faster where all lanes always have work, even if that takes two registers

Emit = Callable[..., Any]

OPERATIONS: dict[Callable[..., Any], tuple[Callable[..., Any], Emit]] = {}
"""For each operator and function on lanes: its type given its operands' types, and its instructions."""


class Lanes(types.Type):  # type: ignore[misc]
    """`count` values of one scalar type."""

    def __init__(self, dtype: Any, count: int = LANES) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")

    def of(self, dtype: Any) -> "Lanes":
        return Lanes(dtype, self.count)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    """Emit `value` as `wanted`: a scalar is repeated, other lanes are converted one by one."""
    if given == wanted:
        return value
    result = context.get_value_type(wanted)
    if not isinstance(given, Lanes):
        scalar = context.cast(builder, value, given, wanted.dtype)
        first = builder.insert_element(result(ir.Undefined), scalar, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, wanted.count)(None))
    wider = wanted.dtype.bitwidth > given.dtype.bitwidth
    if isinstance(given.dtype, types.Float):
        resize = builder.fpext if wider else builder.fptrunc
        convert = resize if isinstance(wanted.dtype, types.Float) else builder.fptosi
    elif isinstance(wanted.dtype, types.Float):
        convert = builder.sitofp if given.dtype.signed else builder.uitofp
    else:
        extend = builder.sext if given.dtype.signed else builder.zext
        convert = extend if wider else builder.trunc
    return convert(value, result)


def address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """Emit a pointer to element `arguments[1]` of the contiguous array `arguments[0]`."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [index]), pointee.as_pointer())


def _define(
    operations: tuple[Any, ...], on_integers: Emit, on_floats: Emit | None, compares: bool = False
) -> None:
    def result(left: Any, right: Any) -> Any:
        return _lanes_of(left, right).of(types.boolean) if compares else _lanes_of(left, right)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _lanes_of(*signature.args)
        emit = on_floats if on_floats and isinstance(lanes.dtype, types.Float) else on_integers
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(as_lanes(context, builder, *each, lanes) for each in operands))

    @intrinsic  # type: ignore[untyped-decorator]
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        return result(left, right)(left, right), generate

    def choose(left: Any, right: Any) -> Any:
        if isinstance(left, Lanes) or isinstance(right, Lanes):
            return _calling(apply)
        return None

    for operation in operations:
        OPERATIONS[operation] = result, generate
        overload(operation, strict=False, jit_options={"forceinline": True})(choose)


def _lanes_of(left: Any, right: Any) -> Any:
    return left if isinstance(left, Lanes) else right


def _calling(function: Any) -> Any:
    return lambda left, right: function(left, right)


def _define_comparison(operation: Any, symbol: str) -> None:
    _define(
        (operation,),
        lambda builder, left, right: builder.icmp_signed(symbol, left, right),
        lambda builder, left, right: builder.fcmp_ordered(symbol, left, right),
        compares=True,
    )


# As on the GPU, a product may fuse with a sum, unless it comes from `lanes.product`.
_FUSING = {"flags": ["contract"]}
_define((operator.add, operator.iadd), ir.IRBuilder.add, partial(ir.IRBuilder.fadd, **_FUSING))
_define((operator.sub, operator.isub), ir.IRBuilder.sub, partial(ir.IRBuilder.fsub, **_FUSING))
_define((operator.mul,), ir.IRBuilder.mul, partial(ir.IRBuilder.fmul, **_FUSING))
_define((operator.truediv,), ir.IRBuilder.sdiv, ir.IRBuilder.fdiv)
_define((operator.and_,), ir.IRBuilder.and_, None)
_define((operator.or_, operator.ior), ir.IRBuilder.or_, None)
_define((operator.rshift,), ir.IRBuilder.ashr, None)
_define_comparison(operator.lt, "<")
_define_comparison(operator.gt, ">")
_define_comparison(operator.ge, ">=")
_define_comparison(operator.eq, "==")


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(cgutils.int32_t, LANES)(order))


@intrinsic  # type: ignore[untyped-decorator]
def accumulate(_typing: Any, lanes: Any) -> Any:
    """Each integer lane plus all lanes before it."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        sums, span = values[0], 1
        while span < LANES:
            # The upper half of each group of 2 * span lanes adds the lower half's last lane.
            order = [lane // span * span - 1 if lane & span else LANES for lane in range(LANES)]
            sums = builder.add(sums, _shuffle(builder, sums, sums.type(None), order))
            span *= 2
        return sums

    return lanes(lanes), generate


@intrinsic  # type: ignore[untyped-decorator]
def last_lane(_typing: Any, lanes: Any) -> Any:
    """The last lane's value in every lane."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return _shuffle(builder, values[0], values[0], [LANES - 1] * LANES)

    return lanes(lanes), generate


@intrinsic  # type: ignore[untyped-decorator]
def load_alternate(_typing: Any, array: Any, index: Any) -> Any:
    """Every second element from `index` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        double = ir.VectorType(context.get_value_type(array.dtype), 2 * LANES)
        both = builder.load(address(context, builder, signature, values, double), align=1)
        return _shuffle(builder, both, both, list(range(0, 2 * LANES, 2)))

    return Lanes(array.dtype)(array, index), generate


@intrinsic  # type: ignore[untyped-decorator]
def gather_pairs(_typing: Any, array: Any, indices: Any) -> Any:
    """`array[indices]` and `array[indices + 1]` of a uint16 array, with one load for both."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        pairs = values[1].type(ir.Undefined)
        for lane in map(cgutils.int32_t, range(indices.count)):
            index = builder.zext(builder.extract_element(values[1], lane), cgutils.intp_t)
            pointer = builder.bitcast(builder.gep(data, [index]), cgutils.int32_t.as_pointer())
            pairs = builder.insert_element(pairs, builder.load(pointer, align=1), lane)
        return _halves(context, builder, signature, pairs)

    return types.UniTuple(indices, 2)(array, indices), generate


@intrinsic  # type: ignore[untyped-decorator]
def nearby_pairs(_typing: Any, array: Any, indices: Any) -> Any:
    """The same, but faster, if all lie among the `NEARBY` elements from the first on. It reads them all."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data, vector = context.make_array(array)(context, builder, values[0]).data, values[1].type
        first = builder.extract_element(values[1], cgutils.int32_t(0))
        offsets = builder.sub(values[1], _shuffle(builder, values[1], values[1], [0] * LANES))
        words = builder.and_(builder.lshr(offsets, vector(1)), vector(LANES - 1))
        starts = (builder.gep(data, [builder.add(first, first.type(odd))]) for odd in (0, 1))
        rows = (builder.load(builder.bitcast(start, vector.as_pointer()), align=1) for start in starts)
        even, odd = (permuted(builder, row, words) for row in rows)
        is_odd = builder.trunc(offsets, ir.VectorType(cgutils.bool_t, LANES))
        return _halves(context, builder, signature, builder.select(is_odd, odd, even))

    return types.UniTuple(indices, 2)(array, indices), generate


def _halves(context: Any, builder: Any, signature: Any, pairs: Any) -> Any:
    halves = builder.and_(pairs, pairs.type(0xFFFF)), builder.lshr(pairs, pairs.type(16))
    return context.make_tuple(builder, signature.return_type, halves)


def permuted(builder: Any, entries: Any, indices: Any) -> Any:
    """Emit `entries[indices]` for a vector of `LANES` entries. LLVM folds it into a single permute."""
    result = ir.VectorType(entries.type.element, indices.type.count)(ir.Undefined)
    for lane in map(cgutils.int32_t, range(indices.type.count)):
        entry = builder.extract_element(entries, builder.extract_element(indices, lane))
        result = builder.insert_element(result, entry, lane)
    return result
