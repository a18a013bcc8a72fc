"""Lets slower code with the same results work until kernels are in Numba's cache, as after an install."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from importlib import import_module
from types import FunctionType
from typing import Any, TypeVar

import numpy as np
from numba import typeof
from numba.core import event
from numba.extending import is_jitted

from framehawk import memory

Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value")

WAIT_VARIABLE = "FRAMEHAWK_WAIT_FOR_KERNELS"

_only_from_cache = ContextVar("only_from_cache", default=False)
_insisting: list[None] = []  # an entry for each `waiting_for_kernels` in progress
_told = threading.Lock()  # taken by the first thread that uses a stand-in


class _NotCachedError(Exception):
    """Its argument is the folder of the kernel's cache."""


class _RefuseToCompile(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if _only_from_cache.get() and (folder := compilation.data["dispatcher"].stats.cache_path):
            raise _NotCachedError(folder)

    def on_end(self, _compilation: Any) -> None:
        pass


event.register("numba:compile", _RefuseToCompile())


@contextmanager
def waiting_for_kernels() -> Iterator[None]:
    """Meanwhile nothing stands in, on any thread."""
    _insisting.append(None)
    try:
        yield
    finally:
        _insisting.pop()


def _must_wait() -> bool:
    """Under a limit on memory, another process could meet it without anybody watching."""
    return bool(_insisting) or os.environ.get(WAIT_VARIABLE, "") not in ("", "0") or memory.is_limited()


class Compilation:
    """Of the kernels that one piece of work needs."""

    def __init__(self, rehearse: Callable[[], object], has_stand_in: bool = True) -> None:
        """`rehearse` is pickled, and in another process does work that needs the same kernels."""
        self._rehearse = rehearse
        self._done: threading.Event | None = None
        self._is_over = not has_stand_in

    def run(self, work: Callable[[], Value], stand_in: Callable[[], Value | None]) -> Value:
        """`stand_in` gives None if it cannot serve. `work` may be broken off at any kernel, and repeated."""
        if self._is_over or _only_from_cache.get():
            return work()
        if self._done is None and not _must_wait():
            restore = _only_from_cache.set(True)
            try:
                result = work()
                self._is_over = True
                return result
            except _NotCachedError as missing:
                from framehawk.devices import compile_queue

                self._done = compile_queue.submit(partial(_insist, self._rehearse), *missing.args)
            finally:
                _only_from_cache.reset(restore)
        if self._done is not None and not self._done.is_set():
            if _must_wait():
                self._done.wait()  # or it would take a core from what is timed
            elif (instead := stand_in()) is not None:
                _tell_once()
                return instead
        self._is_over = True
        return work()


def _insist(rehearse: Callable[[], object]) -> None:
    with waiting_for_kernels():
        rehearse()


def _tell_once() -> None:
    """Or somebody would time a stand-in, and take it for the kernels."""
    if not _told.acquire(blocking=False):
        return
    logging.getLogger("framehawk").warning(
        "Kernels are compiling in the background, as this is their first use. Until then, OpenCV or Python "
        f"stands in on the CPU and is slower; set {WAIT_VARIABLE}=1 to wait instead."
    )


def until_compiled(
    stand_in: Callable[..., Any] | None = None, is_quick: Callable[..., bool] = lambda *_: True
) -> Callable[[Function], Function]:
    """For a kernel: until it is compiled for their types, calls from Python go to `stand_in`.

    By default that is the kernel as plain Python, which needs types that NumPy's scalars promote as Numba
    does. A call waits for the compiler instead, unless `is_quick` says so of its arguments.
    """

    def decorate(kernel: Any) -> Any:
        compilations: dict[tuple[Any, ...], Compilation] = {}
        instead = stand_in or partial(interpret, kernel)

        def function_for(*arguments: Any) -> Any:
            types = tuple(map(typeof, arguments))
            if types not in compilations:
                compilations[types] = Compilation(
                    partial(_compile, kernel.__module__, kernel.__name__, types)
                )
            load = partial(type(kernel)._compile_for_args, kernel, *arguments)
            return compilations[types].run(load, lambda: instead if is_quick(*arguments) else None)

        kernel._compile_for_args = function_for  # Numba asks only at new types, so later calls pay nothing
        return kernel

    return decorate


def interpret(kernel: Any, *arguments: Any) -> Any:
    """Run a kernel, and those that it names, as plain Python."""
    with np.errstate(all="ignore"):
        return _as_python(kernel)(*arguments)


@cache
def _as_python(kernel: Any) -> Callable[..., Any]:
    code, names = kernel.py_func.__code__, kernel.py_func.__globals__
    called = {name: _as_python(names[name]) for name in code.co_names if is_jitted(names.get(name))}
    return FunctionType(code, names | called)


def _compile(module: str, name: str, types: tuple[Any, ...]) -> None:
    getattr(import_module(module), name).compile(types)
