"""Finds a function's syntax tree, and reads the names and objects around it."""

import ast
import builtins
import functools
import linecache
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from .._core import Array

Definition = ast.FunctionDef | ast.Lambda


@functools.lru_cache(maxsize=8)
def _definitions(text: str) -> list[Definition]:
    return [node for node in ast.walk(ast.parse(text)) if isinstance(node, Definition)]


def _first_line(node: Definition) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])


def parameter_names(node: Definition) -> list[str]:
    return [parameter.arg for parameter in node.args.posonlyargs + node.args.args + node.args.kwonlyargs]


# A file may change while its function is in use. Reloading may also give a function other code.
_found: WeakKeyDictionary[FunctionType, tuple[CodeType, Definition]] = WeakKeyDictionary()


def definition_of(function: FunctionType) -> Definition:
    if function not in _found or _found[function][0] is not function.__code__:
        _found[function] = (function.__code__, _read_definition(function))
    return _found[function][1]


def _read_definition(function: FunctionType) -> Definition:
    code = function.__code__
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    names = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    found = [
        node
        for node in _definitions(text)
        if _first_line(node) == code.co_firstlineno
        and getattr(node, "name", "<lambda>") == code.co_name
        and parameter_names(node) == names
    ]
    if len(found) > 1:
        raise TypeError(f"several lambdas are on line {code.co_firstlineno}; give each a line of its own")
    if not found:
        raise TypeError(f"the source of {code.co_name} cannot be found; define it in a file or a notebook")
    return found[0]


def outer_value(function: FunctionType, name: str) -> Any:
    """What a name that is not local means in the function."""
    if name in function.__code__.co_freevars and function.__closure__:
        return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
    if name in function.__globals__:
        return function.__globals__[name]
    if not hasattr(builtins, name):
        raise NameError(f"name '{name}' is not defined")
    return getattr(builtins, name)


def _frozen(value: Any) -> Any:
    if isinstance(value, list) or (
        type(value) is tuple and any(isinstance(item, list | tuple) for item in value)
    ):
        return tuple(map(_frozen, value))
    return value


@dataclass
class _Reading:
    read: Callable[[], Any]
    value: Any

    def holds(self) -> bool:
        try:
            now = _frozen(self.read())
        except (NameError, AttributeError, LookupError, ValueError):
            return False
        # Their text tells 1 from 1.0, and 0.0 from -0.0.
        plain = isinstance(now, int | float | complex | str | tuple | np.generic | np.dtype)
        return now is self.value or (
            plain and type(now) is type(self.value) and repr(now) == repr(self.value)
        )


class Surroundings:
    """What traces have read from outside the function. They are good only while all of it stays the same."""

    def __init__(self) -> None:
        self._readings: dict[Hashable, _Reading] = {}

    def read(self, key: Hashable, description: str, read: Callable[[], Any]) -> Any:
        value = _frozen(read())
        if isinstance(value, Array | np.ndarray):
            raise TypeError(f"the array {description} must be passed as an argument")
        self._readings[key] = _Reading(read, value)
        return value

    def unchanged(self) -> bool:
        return all(map(_Reading.holds, tuple(self._readings.values())))
