"""Reads the names and objects around a function, and notices when they have changed."""

import builtins
import functools
import struct
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from types import FunctionType, MethodType, NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import Array, tracing
from .._variables import original

_IMMUTABLE = frozenset([bool, int, float, complex, str, bytes, range, NoneType, np.finfo, np.iinfo])


class Listed(tuple[Any, ...]):
    """Stands for a list. It cannot change, but it is no tuple as an index, in a comparison or in print."""

    __slots__ = ()

    def __repr__(self) -> str:
        return repr(list(self))


class Bound:
    """A kernel or a vectorized function that is a method, together with its object."""

    def __init__(self, function: Any, owner: Any) -> None:
        self._function = function
        self._owner = owner

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._function(*arguments, **keywords, self=self._owner)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._function, name)
        if name == "py_func":
            return MethodType(found, self._owner)
        return functools.partial(found, self=self._owner) if isinstance(found, MethodType) else found

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bound) and other._function is self._function and other._owner is self._owner

    def __hash__(self) -> int:
        return hash((id(self._function), id(self._owner)))

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._owner, self._function.__name__)


def contents_of(array: NDArray[Any]) -> tuple[np.dtype[Any], tuple[int, ...], bytes]:
    return array.dtype, array.shape, array.tobytes()


def is_immutable(value: Any) -> bool:
    if type(value) in (tuple, Listed):
        return all(map(is_immutable, value))
    if isinstance(value, type):
        return issubclass(value, np.generic) or value in _IMMUTABLE
    return type(value) in _IMMUTABLE or isinstance(value, np.number | np.bool_ | np.dtype)


def outer_reader(function: FunctionType, name: str) -> Callable[[], Any]:
    """Reads what a name that is not local means in the function."""
    if name in function.__code__.co_freevars and function.__closure__:
        cell = function.__closure__[function.__code__.co_freevars.index(name)]
        return functools.partial(getattr, cell, "cell_contents")
    known = function.__globals__

    def read() -> Any:
        if name in known:
            return known[name]
        if not hasattr(builtins, name):
            raise NameError(f"name '{name}' is not defined")
        return getattr(builtins, name)

    return read


def _frozen(value: Any) -> Any:
    value = original(value)
    if isinstance(value, list | Listed):
        return Listed(map(_frozen, value))
    if type(value) is tuple and any(isinstance(item, list | tuple) for item in value):
        return tuple(map(_frozen, value))
    return value


def same(a: Any, b: Any) -> bool:
    """Whether a trace of one is right for the other. Equality would confuse 1 with 1.0, and the zeros."""
    if a is b:
        return True
    if type(a) is not type(b):
        return False
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, np.generic):
        return bool(a.tobytes() == b.tobytes())
    if isinstance(a, np.ndarray):
        return contents_of(a) == contents_of(b)
    if type(a) in (float, complex):
        return struct.pack("dd", a.real, a.imag) == struct.pack("dd", b.real, b.imag)
    return (type(a) in _IMMUTABLE or isinstance(a, np.dtype | MethodType | Bound)) and bool(a == b)


class Surroundings:
    """What traces have read from outside the function. They are good only while all of it stays the same."""

    def __init__(self) -> None:
        self._readings: dict[Hashable, tuple[Callable[[], Any], Any]] = {}

    def read(self, key: Hashable, description: str, read: Callable[[], Any]) -> Any:
        value = _frozen(read())
        if isinstance(value, Array):
            raise TypeError(f"the array {description} must be passed as an argument")
        self._readings[key] = (read, value)
        return value

    def unchanged(self) -> bool:
        try:
            for read, value in tuple(self._readings.values()):
                now = read()
                if (
                    now is not value
                    and not tracing.has_items(now, value, Listed)
                    and not same(_frozen(now), value)
                ):
                    return False
        except Exception:  # The new trace raises it, with its line.
            return False
        return True


# Those of the trace that is being made.
current: ContextVar[Surroundings] = ContextVar("surroundings")


def watched(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Calls the function. Unless its arguments are immutable, so does each later call of the kernel."""
    call = functools.partial(function, *arguments, **keywords)
    given = (*arguments, *keywords.values())
    if is_immutable(given):
        return call()
    return current.get().read((function, *keywords, *map(id, given)), "that this gives", call)
