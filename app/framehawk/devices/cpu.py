"""Compiles Numba kernels and runs them on the one shared thread pool."""

import hashlib
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic, register_jitable

from framehawk import memory
from framehawk.devices.base import CORES

Function = TypeVar("Function", bound=Callable[..., Any])


class _RoomToCompile(event.Listener):  # type: ignore[misc]
    """LLVM aborts the process when an allocation fails."""

    def on_start(self, _event: Any) -> None:
        memory.require_room()

    def on_end(self, _event: Any) -> None:
        pass


if memory.is_limited():
    event.register("numba:compiler_lock", _RoomToCompile())
    memory.require_room()
    np.ones((256, 256)) @ np.ones((256, 256))  # OpenBLAS claims a buffer at its first product, or exits


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, without the GIL, and cache the result on disk."""
    return _compiled(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """As `kernel`, for microseconds of work. It keeps the GIL, as getting that back takes longer."""
    return _compiled(function, nogil=False)


def _compiled(function: Function, nogil: bool) -> Function:
    # Numba's cache watches only the kernel's own file, and would outlive a change to a helper.
    function.__qualname__ += "_" + fingerprint(function.__module__)
    return cast(Function, numba.njit(nogil=nogil, cache=True, error_model="numpy")(function))


def inline(function: Function) -> Function:
    """Let CPU kernels call `function`. It stays plain Python, so GPU kernels can call it too.

    It may not allocate: reference counting is off, as it would dominate an inner loop.
    """
    return cast(Function, register_jitable(forceinline=True, error_model="numpy", _nrt=False)(function))


@cache
def fingerprint(module: str) -> str:
    """Of all sources that a kernel of this module may depend on."""
    modules, pending = set(), [module]
    while pending:
        modules.add(name := pending.pop())
        pending += _dependencies(name) - modules
    return hashlib.sha256("".join(map(_source_of, sorted(modules))).encode()).hexdigest()[:10]


@cache
def _dependencies(module: str) -> set[str]:
    """Compiled code may use anything that its file imports. Other code can only pass on constants."""
    source = _source_of(module)
    compiles = re.search(rf"numba|\bjit\b|from {__name__} import", source)
    return {
        each
        for parent, names in re.findall(r"(?m)^from (framehawk[\w.]*) import (\([^)]*\)|.*)", source)
        if compiles or re.search(r"\b[A-Z][A-Z_0-9]+\b", names)
        for each in (parent, *(f"{parent}.{name}" for name in re.findall(r"\b[a-z]\w*", names)))
        if _source_of(each)
    }


@cache
def _source_of(module: str) -> str:
    """Empty if there is no such module."""
    stem = Path(__file__).parents[2].joinpath(*module.split("."))
    files = (file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file())
    return next((file.read_text("utf-8") for file in files), "")


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CORES, thread_name_prefix="framehawk-kernel")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork


def share_out(worker: Callable[..., None], jobs: int, *arguments: Any) -> None:
    """Run the kernel `worker(ticket, *arguments)` on up to `jobs` cores, and wait for it.

    Each copy draws job numbers with `next_job(ticket)` until they run out, so uneven jobs
    balance themselves with no Python in between.
    """
    ticket = np.zeros(1, np.int64)
    helpers = [
        _pool().submit(copy_context().run, worker, ticket, *arguments) for _ in range(min(jobs, CORES) - 1)
    ]
    try:
        worker(ticket, *arguments)
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


@intrinsic  # type: ignore[untyped-decorator]
def next_job(_typing: Any, ticket: Any) -> Any:
    """Inside a kernel, draw the next job number from the ticket that `share_out` passed."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counter = context.make_array(signature.args[0])(context, builder, values[0]).data
        return builder.atomic_rmw("add", counter, counter.type.pointee(1), "monotonic")

    return numba.int64(ticket), generate


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_typing: Any, bits: Any) -> Any:
    """Inside a kernel, the position of the lowest set bit."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], context.get_constant(numba.boolean, True))

    return numba.int64(bits), generate


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(_typing: Any, bits: Any) -> Any:
    """Inside a kernel, the number of set bits."""
    return numba.int64(bits), lambda _context, builder, _signature, values: builder.ctpop(values[0])
