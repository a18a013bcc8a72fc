"""Traces formulas into machine code of their own, which a general CPU kernel calls by its address."""

import hashlib
import pickle
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from framehawk.devices.cpu import fingerprint
from framehawk.devices.lanes import load, load_wide
from framehawk.devices.simd import LANES, OPERATIONS, WIDE_LANES, Lanes
from framehawk.devices.specialised.code_file import CodeFile
from framehawk.devices.specialised.tracing import trace


class _Typed(NamedTuple):
    value: Any
    type: Any


def code_file(make: Callable[..., Any], *arguments: Any) -> CodeFile:
    """For the function that `make(*arguments)` returns, with its C signature, for `numba.cfunc`."""
    versions = (
        fingerprint(make.__module__),
        numba.__version__,
        cpu_target.target_context.codegen().magic_tuple(),
    )
    return CodeFile(versions, _build, make, arguments)


def _build(make: Callable[..., Any], arguments: Sequence[Any]) -> bytes:
    function, signature = make(*arguments)
    function.__qualname__ += hashlib.sha256(pickle.dumps(arguments)).hexdigest()  # all code shares one linker
    compiled = numba.cfunc(signature, error_model="numpy")(function)
    return pickle.dumps((compiled.native_name, compiled._library.serialize_using_object_code()))


@cache
def address_of(code: bytes) -> int:
    """Loads what a `code_file` holds, for as long as the process lasts."""
    name, library = pickle.loads(code)
    with global_compiler_lock:
        loaded = cpu_target.target_context.codegen().unserialize_library(library)
        return int(loaded.get_pointer_to_function(name))


def traced(formulas: Sequence[Callable[..., Any]], is_wide: bool) -> Any:
    """For compiled code: `traced(formulas)(index, arguments)` gives the int64 lanes of one of them.

    With `is_wide`, each `load` in them is a `load_wide`.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def typed(operand: Any) -> _Typed:
            if isinstance(operand, _Typed):
                return operand
            return _Typed(context.get_constant(numba.typeof(operand), operand), numba.typeof(operand))

        def emit(function: Any, *operands: Any) -> _Typed:
            given, kinds = zip(*map(typed, operands), strict=True)
            result, instructions = OPERATIONS[load_wide if is_wide and function is load else function]
            return _Typed(instructions(context, builder, result(*kinds)(*kinds), given), result(*kinds))

        arguments = list(map(_Typed, cgutils.unpack_tuple(builder, values[1]), signature.args[1]))
        total = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))
        end = builder.append_basic_block()
        switch = builder.switch(values[0], end)
        for number, formula in enumerate(formulas):
            switch.add_case(number, block := builder.append_basic_block())
            builder.position_at_end(block)
            builder.store(trace(formula, emit, *arguments).value, total)
            # Or LLVM would merge formulas of one shape, and turn their constants back into variables.
            builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
            builder.branch(end)
        builder.position_at_end(end)
        return builder.load(total)

    totals = Lanes(types.int64, WIDE_LANES if is_wide else LANES)
    return intrinsic(lambda _typing, index, arguments: (totals(index, arguments), generate))


@intrinsic  # type: ignore[untyped-decorator]
def call_at(_typing: Any, address: Any, arguments: Any) -> Any:
    """Inside a kernel, call a C function that returns a uint64. An array is passed as a pointer."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        given = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(arguments, cgutils.unpack_tuple(builder, values[1]), strict=True)
        ]
        function = ir.FunctionType(ir.IntType(64), [each.type for each in given])
        return builder.call(builder.inttoptr(values[0], function.as_pointer()), given)

    return types.uint64(address, arguments), generate
