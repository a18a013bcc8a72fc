"""Runs shared arithmetic while a kernel is being compiled, which leaves straight code.

What is known then, such as a model's tables, is an ordinary value, so Python itself runs the loops and
takes the branches. What is not known is `Traced`, and each operation on that goes to the compiler.
"""

import inspect
import operator
from collections.abc import Callable
from functools import cache, partial
from types import FunctionType
from typing import Any

from framehawk.devices import lanes

Emit = Callable[..., Any]
"""Compiles an operator or a function of `lanes`, given that and its operands, and returns the result."""


class Traced:
    __array_ufunc__ = None  # a NumPy scalar then leaves the operation to this class

    def __init__(self, value: Any, emit: Emit) -> None:
        self.value, self.emit = value, emit

    def __bool__(self) -> bool:
        """Arithmetic may branch on lanes only to skip work that no lane needs."""
        return True


def trace(function: Callable[..., Any], emit: Emit, *unknown: Any) -> Any:
    """The compiler's value for `function(*unknown)`, which must reach arithmetic through `traceable`."""
    return function(*(Traced(each, emit) for each in unknown)).value


@cache
def traceable(function: FunctionType) -> Callable[..., Any]:
    if function.__module__ == lanes.__name__:
        return partial(_apply, function)
    used = inspect.getclosurevars(function).globals
    helpers = {name: traceable(each) for name, each in used.items() if isinstance(each, FunctionType)}
    return FunctionType(function.__code__, function.__globals__ | helpers)


def _apply(function: Callable[..., Any], *operands: Any) -> Any:
    deciding = operands[:1] if function is lanes.select else operands
    emit = next((each.emit for each in deciding if isinstance(each, Traced)), None)
    if emit is None:
        return function(*operands)
    values = (each.value if isinstance(each, Traced) else each for each in operands)
    return Traced(emit(function, *values), emit)


def _define(name: str) -> None:
    operation = getattr(operator, f"__{name}__")
    setattr(Traced, f"__{name}__", lambda left, right: _apply(operation, left, right))
    setattr(Traced, f"__r{name}__", lambda right, left: _apply(operation, left, right))


for _name in ("add", "sub", "mul", "and", "or", "rshift", "lt", "ge", "eq"):
    _define(_name)
