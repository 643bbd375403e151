"""Stand-ins for the floats of a call that is being recorded. `src/variables.hpp` has their rules.

A pure function of stand-ins goes through `derive`, and is applied again at each replay. Whatever else needs a
value gets it from `pinned`, so that the recording serves only that value.
"""

import builtins
import cmath
import dis
import functools
import math
import operator
import sys
from collections.abc import Callable, Iterable
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from . import _core
from ._core import Array, derive, pinned
from ._libraries import CACHED_FUNCTION

_OPERANDS = (int, float, complex, np.generic, np.ndarray, list, tuple)
# NumPy's scalars have code of their own for these, whose last bits may not be those of its ufuncs.
_OPERATORS = {np.power: operator.pow, np.multiply: operator.mul, np.divide: operator.truediv}
_UNCHANGING = frozenset(["dtype", "itemsize", "nbytes", "ndim", "shape", "size"])
_PARTS = {"real": operator.attrgetter("real"), "imag": operator.attrgetter("imag")}
_CONJUGATE = operator.methodcaller("conjugate")


def all_pinned(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(all_pinned, value))
    return {key: all_pinned(item) for key, item in value.items()} if type(value) is dict else pinned(value)


def _is_called_by_operator() -> bool:
    """Whether it was an operator that made NumPy call the caller."""
    frame = sys._getframe(2)
    return dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith(("BINARY_", "INPLACE_"))


def _binary(function: Callable[[Any, Any], Any], reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        return derive(function, other, self) if reflected else derive(function, self, other)

    return method


def _derived(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: derive(function, *operands)


def _of_value(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *others: function(pinned(self), *others)


class StandIn(_core.Variable):
    """A float or a complex number, Python's or NumPy's, which may have another value at each replay."""

    __slots__ = ()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._type

    __add__, __radd__ = _binary(operator.add), _binary(operator.add, True)
    __sub__, __rsub__ = _binary(operator.sub), _binary(operator.sub, True)
    __mul__, __rmul__ = _binary(operator.mul), _binary(operator.mul, True)
    __truediv__, __rtruediv__ = _binary(operator.truediv), _binary(operator.truediv, True)
    __floordiv__, __rfloordiv__ = _binary(operator.floordiv), _binary(operator.floordiv, True)
    __mod__, __rmod__ = _binary(operator.mod), _binary(operator.mod, True)
    __pow__, __rpow__ = _binary(operator.pow), _binary(operator.pow, True)
    __lt__, __le__, __eq__ = _binary(operator.lt), _binary(operator.le), _binary(operator.eq)
    __gt__, __ge__, __ne__ = _binary(operator.gt), _binary(operator.ge), _binary(operator.ne)
    __neg__, __pos__, __abs__ = _derived(operator.neg), _derived(operator.pos), _derived(abs)
    __bool__, __int__, __round__ = _derived(bool), _derived(int), _derived(round)
    __floor__, __ceil__, __trunc__ = _derived(math.floor), _derived(math.ceil), _derived(math.trunc)
    __float__, __complex__, __hash__ = _of_value(float), _of_value(complex), _of_value(hash)
    __repr__, __str__, __format__ = _of_value(repr), _of_value(str), _of_value(format)
    conjugate = _derived(_CONJUGATE)

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> Any:
        return other // self, other % self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not hasattr(self._type, name):
            raise AttributeError(f"'{self._type.__name__}' object has no attribute '{name}'")
        if name in _PARTS:
            return derive(_PARTS[name], self)
        return getattr(_core.peek(self) if name in _UNCHANGING else pinned(self), name)

    def __copy__(self) -> "StandIn":
        return self

    def __deepcopy__(self, memo: object) -> "StandIn":
        return self

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return self._type, (pinned(self),)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(pinned(self), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
        if any(type(x) is Array for x in (*inputs, *options.get("out", ()))):
            return NotImplemented
        if method != "__call__" or options or getattr(np, ufunc.__name__, None) is not ufunc:
            return getattr(ufunc, method)(*all_pinned(inputs), **all_pinned(options))
        # A scalar on the left of a comparison arrives as a 0-d array.
        inputs = tuple(
            x[()] if type(x) is np.ndarray and x.ndim == 0 and ufunc not in _OPERATORS else x for x in inputs
        )
        return derive(
            _OPERATORS[ufunc] if ufunc in _OPERATORS and _is_called_by_operator() else ufunc, *inputs
        )

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any, /) -> Any:
        if Array in types:
            return NotImplemented
        return function._implementation(*all_pinned(arguments), **all_pinned(options))


_core.set_stand_in_class(StandIn)


def peeked(value: Any) -> Any:
    """The number behind a stand-in, which is not pinned by this. So no array may depend on it."""
    return _core.peek(value) if type(value) is StandIn else value


def holds_variable(value: Any, depth: int = 0) -> bool:
    """Whether it is a variable, or nested lists with one."""
    if type(value) in (list, tuple) and depth < 64:
        return any(holds_variable(item, depth + 1) for item in value)
    return _core.is_variable(value)


def _twin_function(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def twin(*operands: Any, **options: Any) -> Any:
        if options or not all(isinstance(each, int | float | complex | np.generic) for each in operands):
            return function(*all_pinned(operands), **all_pinned(options))
        return derive(function, *operands)

    return twin


def _sum_of(start: Any, *terms: Any) -> Any:
    return builtins.sum(terms, start)


def sum_twin(iterable: Iterable[Any], /, start: Any = 0) -> Any:
    """Python's `sum` compensates its rounding errors, but only while the terms are real floats."""
    terms = iter(iterable)
    numbers: list[Any] = []
    for term in terms:
        if not isinstance(term, int | float | complex):
            return builtins.sum(terms, derive(_sum_of, start, *numbers) + term)
        numbers.append(term)
    return derive(_sum_of, start, *numbers)


def _is_of_math(value: Any) -> bool:
    module = value.__self__ if type(value) is BuiltinFunctionType else value
    return module is math or module is cmath


def has_twin(value: Any) -> bool:
    return _is_of_math(value) or type(value) is CACHED_FUNCTION


def _call_pinned(function: Callable[..., Any], /, *operands: Any, **options: Any) -> Any:
    return function(*all_pinned(operands), **all_pinned(options))


def twin_of(value: Any) -> Any:
    """That of a cached function keeps stand-ins out of the cache."""
    if _is_of_math(value):
        return _math_twins()[id(value)]
    twin = functools.partial(_call_pinned, value)
    vars(twin).update(vars(value), cache_info=value.cache_info, cache_clear=value.cache_clear)
    return twin


@functools.cache
def _math_twins() -> dict[int, Any]:
    """By the identity of `math`, `cmath` and their functions, what does the same and keeps variables."""
    made: dict[int, Any] = {}
    for module in (math, cmath):
        made[id(module)] = twin = ModuleType(module.__name__)
        vars(twin).update(vars(module), __wrapped__=module)
        for name, function in vars(module).items():
            if callable(function) and not name.startswith("_"):
                made[id(function)] = vars(twin)[name] = _twin_function(function)
    return made


def original(value: Any) -> Any:
    """The value, without what a recording has put in the place of the user's own objects."""
    if not _core.is_recording_anywhere():
        return pinned(value)
    if isinstance(value, tuple) and any(original(item) is not item for item in value):
        return tuple.__new__(type(value), map(original, value))
    if value is sum_twin:
        return builtins.sum
    if type(value) is functools.partial and value.func is _call_pinned:
        return value.args[0]
    wrapped = vars(value).get("__wrapped__") if type(value) in (FunctionType, ModuleType) else None
    return wrapped if _is_of_math(wrapped) and twin_of(wrapped) is value else pinned(value)
