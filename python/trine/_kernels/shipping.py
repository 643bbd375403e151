"""Pickled kernels. The receiver may lack the file, so a function travels as its source and what it names."""

import ast
import copy
import dis
import hashlib
import importlib
import linecache
import pickle
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .source import definition_of

_VERSION = 1


def is_importable(thing: Any) -> bool:
    """Whether another process finds it by name. Its `__main__` may be another program."""
    module = None if thing.__module__ == "__main__" else sys.modules.get(thing.__module__)
    return getattr(module, thing.__qualname__, None) is thing


def _bare_source(function: FunctionType) -> str:
    """Without what ran when it was defined: decorators, annotations and defaults."""
    node = copy.deepcopy(definition_of(function))
    node.args.defaults = []
    node.args.kw_defaults = [None] * len(node.args.kwonlyargs)
    for parameter in ast.walk(node.args):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    if isinstance(node, ast.FunctionDef):
        node.decorator_list, node.returns = [], None
    return ast.unparse(node) + "\n"


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


def _outer_values(function: FunctionType) -> dict[str, Any]:
    code, known = function.__code__, function.__globals__
    values = {name: known[name] for name in _global_names(code) if name in known}
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    return values | {name: cell.cell_contents for name, cell in cells}


class _Call:
    """Unpickles as the call's result."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = (function, arguments)

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return self._call


def shipped(value: Any, callers: tuple[FunctionType, ...] = ()) -> Any:
    """What to pickle in the value's place."""
    if isinstance(value, ModuleType):
        return _Call(importlib.import_module, value.__name__)
    if type(value) in (tuple, list):
        return type(value)(shipped(item, callers) for item in value)
    if type(value) is dict:
        return {key: shipped(item, callers) for key, item in value.items()}
    if not isinstance(value, FunctionType) or is_importable(value):
        return value
    if value in callers:
        raise pickle.PicklingError(f"{value.__name__}: a kernel cannot be recursive; write a loop")
    context = shipped((_outer_values(value), value.__defaults__, value.__kwdefaults__), (*callers, value))
    return _Call(restore_function, _VERSION, _bare_source(value), *context)


# Stored pickles name this function and its module, so neither may be renamed.
def restore_function(
    version: int, source: str, outer: dict[str, Any], defaults: Any, keyword_defaults: Any
) -> FunctionType:
    if version != _VERSION:
        raise pickle.UnpicklingError(
            f"this kernel was pickled in format {version}, which needs a newer Trine"
        )
    file = f"<pickled kernel {hashlib.sha256(source.encode()).hexdigest()[:16]}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    (code,) = (each for each in compile(source, file, "exec").co_consts if isinstance(each, CodeType))
    function = FunctionType(code, {"__name__": "__main__", **outer}, None, defaults)
    function.__kwdefaults__ = keyword_defaults
    definition_of(function)  # now, since anyone may clear the cache of lines
    return function
