"""What expressions evaluate to while a function is traced.

Besides these classes, a value may be any Python object that is known by then: a constant, a module, a
function, or a tuple of values.
"""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core import tracing
from .surroundings import watched


@dataclass(frozen=True, eq=False)
class Number:
    """One that is known only when the kernel runs."""

    handle: tracing.Value

    @property
    def dtype(self) -> np.dtype[Any]:
        return tracing.dtype_of(self.handle)


@dataclass(frozen=True, eq=False)
class Table:
    """An array argument, or what is left of one after its first indices."""

    handle: tracing.Value
    rank: int
    indices: tuple[Any, ...] = ()

    @property
    def dtype(self) -> np.dtype[Any]:
        return tracing.dtype_of(self.handle)

    @property
    def ndim(self) -> int:
        return self.rank - len(self.indices)

    @property
    def shape(self) -> tuple[Number, ...]:
        return tuple(
            Number(tracing.extent(self.handle, axis)) for axis in range(len(self.indices), self.rank)
        )

    def narrowed(self, index: Any) -> "Table":
        return Table(self.handle, self.rank, self.indices + (index if isinstance(index, tuple) else (index,)))

    def item(self, index: Any) -> "Table | Number":
        rest = self.narrowed(index)
        return rest if rest.ndim > 0 else Number(rest.element())

    def element(self) -> tracing.Value:
        return tracing.element(self.handle, [handle_of(index) for index in self.indices])


@dataclass(frozen=True, eq=False)
class Range:
    start: Any
    stop: Any
    step: Any


def parameter(handle: tracing.Value) -> Number | Table:
    rank = tracing.rank_of(handle)
    return Number(handle) if rank is None else Table(handle, rank)


def is_constant(value: Any) -> bool:
    return isinstance(value, int | float | complex | np.number | np.bool_)


def is_number(value: Any) -> bool:
    return isinstance(value, Number) or is_constant(value)


def is_traced(value: Any) -> bool:
    return (
        any(map(is_traced, value)) if isinstance(value, tuple) else isinstance(value, Number | Table | Range)
    )


def describe(value: Any) -> str:
    kinds = {Number: "a number", Table: "an array", Range: "a range", type(None): "None"}
    return kinds.get(type(value), f"a {type(value).__name__}")


def handle_of(value: Any) -> tracing.Value:
    """As a number."""
    if isinstance(value, Number):
        return value.handle
    if isinstance(value, Table) and value.ndim == 0:
        return value.element()
    if isinstance(value, Table):
        raise TypeError("a kernel works on numbers, not whole arrays: index the array, in a loop if need be")
    if not is_constant(value):
        raise TypeError(f"a number is needed here, not {describe(value)}")
    if isinstance(value, np.generic):
        return tracing.constant(value.item(), value.dtype)
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise OverflowError(f"{value} does not fit in 64 bits; write it as a float")
    return tracing.constant(value, None)


def apply(function: str, *arguments: Any) -> Number:
    return Number(tracing.compute(function, [handle_of(argument) for argument in arguments]))


def is_weak(value: Any) -> bool:
    return tracing.is_weak(handle_of(value))


def convert(value: Any, dtype: Any, *, weak: bool = False) -> Number:
    return Number(tracing.convert(handle_of(value), dtype, weak))


@functools.cache
def _quiet(plain: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        with np.errstate(all="ignore"):
            result = plain(*arguments, **keywords)
        return result[()] if isinstance(result, np.ndarray) else result

    return call


def computed(
    plain: Callable[..., Any], traced: Callable[..., Any], /, *arguments: Any, **keywords: Any
) -> Any:
    """By Python if all the arguments are known. Where it would raise, the trace gives NaN, infinity or 0."""
    if not is_traced((*arguments, *keywords.values())):
        with contextlib.suppress(ArithmeticError, ValueError):
            return watched(_quiet(plain), *arguments, **keywords)
    return traced(*arguments, **keywords)


def choose(condition: Number, first: Any, second: Any) -> Any:
    if isinstance(first, tuple) and isinstance(second, tuple) and len(first) == len(second):
        return tuple(choose(condition, a, b) for a, b in zip(first, second, strict=True))
    return first if first is second else apply("where", condition, first, second)


def item_of(items: tuple[Any, ...], index: Number) -> Any:
    """`items[index]`, for an index that is in range."""
    chosen = items[0]
    for place, item in enumerate(items[1:], 1):
        chosen = choose(apply("equal", index, place), item, chosen)
    return chosen
