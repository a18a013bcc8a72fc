"""Compiles a GPU kernel with some of its arguments as constants, which the compiler folds into it."""

import ast
import operator
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import cupy
import numpy as np
from cupy._core.core import assemble_cupy_compiler_options
from cupyx.jit import _compile, _cuda_types
from cupyx.jit._builtin_funcs import RangeFunc
from cupyx.jit._internal_types import Constant, Data, wraps_class_method

from framehawk.devices.base import Step
from framehawk.devices.cpu import fingerprint
from framehawk.devices.launch import translated
from framehawk.devices.specialised.code_file import CodeFile
from framehawk.devices.specialised.tracing import trace

# Approximate division and roots affect float32 only, by two units in the last place.
OPTIONS = ("-DNDEBUG", "--ftz=true", "--prec-div=false", "--prec-sqrt=false")
OPERATORS: dict[Any, Any] = {
    operator.add: ast.Add, operator.sub: ast.Sub, operator.mul: ast.Mult,
    operator.and_: ast.BitAnd, operator.or_: ast.BitOr, operator.rshift: ast.RShift,
    operator.lt: ast.Lt, operator.ge: ast.GtE, operator.eq: ast.Eq,
}  # fmt: skip


class Specialised:
    """A `rawkernel` for one list of arguments, of which NumPy arrays and `Formulas` are compiled in."""

    def __init__(self, kernel: Any, *arguments: Any, registers: int = 255) -> None:
        self.name: str = kernel.__name__
        self._passed = tuple(each for each in arguments if isinstance(each, cupy.ndarray))
        described = [
            _cuda_types.CArray.from_ndarray(each) if isinstance(each, cupy.ndarray) else each
            for each in arguments
        ]
        versions = fingerprint(kernel.__module__), cupy.__version__, cupy.cuda.nvrtc.getVersion()
        self.file = CodeFile(
            versions, _build, kernel, described, cupy.cuda.Device().compute_capability, registers
        )

    def step(self, grid: tuple[int, ...], block: tuple[int, ...], shared_bytes: int = 0) -> Step:
        """A launch. The kernel is compiled now, unless it is on disk."""
        if not all(grid):
            return lambda: None
        function = _loaded(self.file.read_or_build(), self.name, cupy.cuda.get_device_id())
        return partial(function, grid, block, self._passed, shared_bytes)


@cache
def _loaded(code: bytes, name: str, _card: int) -> Any:
    """It stays, as unloading would wait for every stream."""
    module = cupy.cuda.Module()
    module.load(code)
    return module.get_function(name)


class Formulas(_cuda_types.TypeBase):  # type: ignore[misc]
    """Functions that return an int64, and are traced into a kernel.

    It reads `formulas.count`, and calls one as `formulas.call(index, *arguments)`.
    """

    def __init__(self, functions: Sequence[Callable[..., Any]] = ()) -> None:
        self._functions = functions

    def __str__(self) -> str:
        return "int"  # nothing is left of it at run time

    def count(self, _instance: Any) -> Any:
        return Constant(len(self._functions))

    @wraps_class_method  # type: ignore[untyped-decorator]
    def call(self, scope: Any, _instance: Any, index: Any, *arguments: Any) -> Any:
        cases = [
            f"case {number}: {{ {_statements(function, arguments, scope)} }}"
            for number, function in enumerate(self._functions)
        ]
        choice = f"switch ((int){Data.init(index, scope).code}) {{ {' '.join(cases)} }}"
        return Data(f"[&]() -> long long {{ {choice} return 0; }}()", _cuda_types.Scalar(np.int64))


def _statements(function: Callable[..., Any], arguments: Sequence[Any], scope: Any) -> str:
    """`cupyx.jit` translates each operation that the trace meets, and its result gets a name."""
    statements: list[str] = []

    def emit(operation: Any, *operands: Any) -> Any:
        nodes: list[Any] = [ast.Constant(each) for each in operands]
        if operation in OPERATORS:
            node: ast.expr = ast.BinOp(nodes[0], OPERATORS[operation](), nodes[1])
        else:
            node = ast.Call(ast.Constant(translated(operation, True)), nodes, [])
        value, name = _compile._transpile_expr(node, scope), f"traced{len(statements)}"
        statements.append(value.ctype.declvar(name, value))
        return Data(name, value.ctype)

    total = trace(function, emit, *arguments)
    return ";\n".join([*statements, f"return {total.code};"])


class _Unrolled(RangeFunc):  # type: ignore[misc]
    def call(self, scope: Any, *bounds: Any) -> Any:
        loop = super().call(scope, *bounds)
        loop.unroll = True
        return loop


unrolled: Any = _Unrolled()
"""`range`, unrolled whole. Unlike `jit.range`, it takes bounds that come from constant arrays."""


def _build(kernel: Any, arguments: Sequence[Any], architecture: str, registers: int) -> bytes:
    """`cupyx.jit` has no constant arrays, so the kernel becomes a function, which a new entry calls."""
    types = [
        _cuda_types.CArray(each.dtype, each.ndim, True, True) if isinstance(each, np.ndarray) else each
        for each in arguments
    ]
    function = translated(kernel.__wrapped__, True)._func
    body = _compile.transpile(function, ["static __device__"], "cuda", types, _cuda_types.void)
    constants, parameters, passed = [], [], []
    for index, (argument, kind) in enumerate(zip(arguments, types, strict=True)):
        name = f"argument{index}"
        if isinstance(argument, np.ndarray):
            constants.append(f"__device__ const {kind.child_type} {name}[] = {_braced(argument.flat)};")
            shape = f"std::initializer_list<int>{_braced(argument.shape)}"
            passed.append(f"{kind}(({kind.child_type}*){name}, {shape})")
        elif isinstance(argument, Formulas):
            passed.append("0")
        else:
            parameters.append(f"{kind} {name}")
            passed.append(name)
    entry = f'extern "C" __global__ void {kernel.__name__}({", ".join(parameters)})'
    call = f"{{ {body.func_name}({', '.join(passed)}); }}"
    source = "\n".join(["#include <cupy/carray.cuh>", body.code, *constants, entry, call])
    options = assemble_cupy_compiler_options((*body.options, *OPTIONS, f"--maxrregcount={registers}"))
    code: bytes = cupy.cuda.compiler.compile_using_nvrtc(source, options, architecture)[0]
    return code + b"\0"  # CuPy drops the last byte


def _braced(numbers: Any) -> str:
    return "{" + ", ".join(str(np.asarray(number).item()) for number in numbers) + "}"
