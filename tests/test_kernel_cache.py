"""Numba's cache on disk must not outlive a change to anything that a kernel was compiled from."""

import ast
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest
from numba.extending import is_jitted

import framehawk
from framehawk.devices import cpu

PACKAGE = Path(framehawk.__file__).parent
WITH_KERNELS = sorted(
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    for path in PACKAGE.rglob("*.py")
    if "@kernel\n" in path.read_text("utf-8")
)


@cache
def bindings(module):
    """For each name of a module, the statements that bind it."""
    found = {}
    for statement in ast.parse(Path(sys.modules[module].__file__).read_text("utf-8")).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            names = [each.asname or each.name for each in statement.names]
        elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names = [statement.name]
        else:
            names = [each.id for each in names_in(statement) if isinstance(each.ctx, ast.Store)]
        for name in names:
            found.setdefault(name, []).append(statement)
    return found


def names_in(statement):
    return [node for node in ast.walk(statement) if isinstance(node, ast.Name)]


def without_annotations(statement):
    for node in ast.walk(statement):
        for field in "annotation", "returns":
            if hasattr(node, field):
                setattr(node, field, None)
    return statement


def used_by(module, name, seen):
    """Adds each (module, name) that the name's definition reaches, through any number of steps."""
    if (module, name) in seen or not module.startswith("framehawk"):
        return
    seen.add((module, name))
    value = vars(sys.modules[module]).get(name)
    if isinstance(value, ModuleType) and value.__name__.startswith("framehawk"):
        for each in bindings(value.__name__):
            used_by(value.__name__, each, seen)
    for statement in bindings(module).get(name, ()):
        if isinstance(statement, ast.ImportFrom):
            [original] = [each.name for each in statement.names if (each.asname or each.name) == name]
            used_by(statement.module, original, seen)
            continue
        if isinstance(statement, ast.FunctionDef):
            statement.decorator_list = [
                each for each in statement.decorator_list if ast.unparse(each) != "kernel"
            ]
        for each in names_in(without_annotations(statement)):
            used_by(module, each.id, seen)
        for each in overloads_of(name, module):
            used_by(*each, seen)


def overloads_of(name, module):
    return [
        (module, statement.name)
        for statements in bindings(module).values()
        for statement in statements
        for decorator in getattr(statement, "decorator_list", ())
        if isinstance(decorator, ast.Call) and name in [each.id for each in names_in(decorator)]
    ]


@pytest.mark.parametrize("module", WITH_KERNELS)
def test_the_hash_changes_with_every_module_that_a_kernel_uses(module, monkeypatch):
    kernels = {
        name: value
        for name, value in vars(import_module(module)).items()
        if is_jitted(value) and value.__module__ == module
    }
    fingerprint, source_of, seen = cpu.fingerprint(module), cpu._source_of, set()
    assert kernels
    for name, kernel in kernels.items():
        assert kernel.py_func.__qualname__.endswith(fingerprint)
        used_by(module, name, seen)
    for used in sorted({its for its, _ in seen} | {cpu.__name__}):
        monkeypatch.setattr(cpu, "_source_of", lambda name, used=used: source_of(name) + "#" * (name == used))
        assert cpu.fingerprint.__wrapped__(module) != fingerprint, used


def test_the_search_follows_constants_and_helpers_into_other_folders():
    seen, module = set(), "framehawk.detectors.hog.cpu"
    for name, value in vars(import_module(module)).items():
        if is_jitted(value):
            used_by(module, name, seen)
    assert {("framehawk.devices.simd", "LANES"), ("framehawk.detectors.hog.arithmetic", "intensity")} <= seen
