"""Turns Python functions into GPU kernels."""

import inspect
import warnings
from collections.abc import Callable
from functools import cache, wraps
from types import FunctionType
from typing import Any

import cupy
import numpy as np
from cupyx import jit

__all__ = ["blocks", "jit", "rawkernel"]


def rawkernel(function: Callable[..., None]) -> Callable[..., None]:
    """Make a kernel, launched as `kernel(grid, block, *arguments, shared_bytes=0)`.

    It is compiled at its first launch and cached on disk. It may call any plain Python function,
    including those that CPU kernels use, and `np` inside them means CuPy.
    """

    @wraps(function)
    def launch(grid: tuple[int, ...], block: tuple[int, ...], *arguments: Any, shared_bytes: int = 0) -> None:
        if all(grid):
            _launch(function, grid, block, arguments, shared_bytes)

    return launch


def _launch(
    function: Any, grid: tuple[int, ...], block: tuple[int, ...], arguments: Any, shared_bytes: int
) -> None:
    translated(function, False)(grid, block, arguments, shared_bytes)


@cache
def translated(function: FunctionType, is_helper: bool) -> Any:
    names = dict(function.__globals__)
    for name, value in inspect.getclosurevars(function).globals.items():
        if isinstance(value, FunctionType):
            names[name] = translated(value, True)
        elif value is np:
            names[name] = cupy
    warnings.filterwarnings("ignore", "cupyx.jit.rawkernel is experimental|Decorator inline may not")
    return jit.rawkernel(device=is_helper)(
        FunctionType(function.__code__, names, closure=function.__closure__)
    )


def blocks(count: int, per_block: int) -> int:
    return -(count // -per_block)
