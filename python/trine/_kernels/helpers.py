"""The user's functions that a kernel calls, and how each is found behind a method or a decorator."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType, MethodType
from typing import Any

from . import formulas
from .source import Definition, definition_of
from .surroundings import Bound, Surroundings, outer_reader, watched


@dataclass(frozen=True, eq=False)
class Helper:
    """A function that is expanded where it is called."""

    node: Definition
    file: str
    signature: inspect.Signature
    outer: Callable[[str, Surroundings], Any]

    @staticmethod
    def of(function: FunctionType) -> "Helper":
        def outer(name: str, surroundings: Surroundings) -> Any:
            return surroundings.read((function, name), name, outer_reader(function, name))

        # A copy has none of the attributes with which a wrapper passes for what it wraps.
        bare = FunctionType(function.__code__, {}, None, function.__defaults__, function.__closure__)
        bare.__kwdefaults__ = function.__kwdefaults__
        signature = inspect.signature(bare)
        return Helper(definition_of(function), function.__code__.co_filename, signature, outer)


def makeup_of(function: FunctionType) -> tuple[Any, ...]:
    """The parts of a function that can be replaced."""
    return function.__code__, function.__defaults__, *(function.__kwdefaults__ or {}).items()


class Decorated:
    """A kernel or a vectorized function. In another one, it stands for its `py_func`."""


def is_ours(function: FunctionType) -> bool:
    """Whether it is NumPy's or Trine's, and so is never expanded. The formulas are the exception."""
    # A wrapper's `__module__` is that of what it wraps.
    home = function.__globals__.get("__name__", "")
    return home.partition(".")[0] in ("numpy", "trine") and home != formulas.__name__


def unbound(function: Any, arguments: list[Any]) -> tuple[Any, list[Any]]:
    """The plain function that a call runs, and all its arguments."""
    if isinstance(function, Decorated | Bound):
        function = watched(getattr, function, "py_func")
    elif isinstance(inspect.getattr_static(type(function), "__call__", None), FunctionType):
        function = watched(getattr, function, "__call__")
    plain = function.__func__ if isinstance(function, MethodType) else None
    if isinstance(plain, FunctionType) and not is_ours(plain):
        return plain, [function.__self__, *arguments]
    return function, arguments
