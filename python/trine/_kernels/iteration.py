"""What a kernel can loop over."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._core import tracing
from . import library
from .surroundings import Listed
from .values import (
    Lanes,
    Number,
    Range,
    Series,
    Table,
    as_array,
    computed,
    describe,
    fixed_shape,
    handle_of,
    is_traced,
    item_of,
)


def _arithmetic(name: str, plain: Callable[..., Any]) -> Callable[..., Any]:
    return functools.partial(computed, plain, functools.partial(library.operated, name))


_add = _arithmetic("add", operator.add)
_subtract = _arithmetic("subtract", operator.sub)
_multiply = _arithmetic("multiply", operator.mul)
_floor_divide = _arithmetic("floor_divide", operator.floordiv)
_remainder = _arithmetic("remainder", operator.mod)
_less = _arithmetic("less", operator.lt)
_equal = _arithmetic("equal", operator.eq)
_both = _arithmetic("bitwise_and", operator.and_)
_least = functools.partial(computed, min, functools.partial(library.extreme, "minimum"))
_greatest = functools.partial(computed, max, functools.partial(library.extreme, "maximum"))


def _bounds(items: range | Range) -> tuple[Any, Any, Any]:
    """As Python's integers, whatever dtype they were given in."""
    start, stop, step = (
        computed(operator.index, library.as_index, each) for each in (items.start, items.stop, items.step)
    )
    if is_traced(step) or step == 0:
        tracing.require(handle_of(step), "the step of a range must not be 0", False)
    return start, stop, step


def _is_one(step: Any) -> bool:
    return isinstance(step, int) and step == 1


def _series_of_range(items: range | Range) -> Series:
    start, stop, step = _bounds(items)
    if _is_one(step):
        return Series(_greatest(_subtract(stop, start), 0), functools.partial(_add, start))
    count = _subtract(0, _floor_divide(_subtract(start, stop), step))
    return Series(_greatest(count, 0), lambda place: _add(start, _multiply(place, step)))


def series_of(items: Any) -> Series:
    if isinstance(items, Series):
        return items
    if isinstance(items, range | Range):
        return _series_of_range(items)
    if isinstance(items, tuple):
        return Series(len(items), functools.partial(item_of, items or (0,)))
    table = as_array(items) if isinstance(items, np.ndarray) else items
    if isinstance(table, Table) and table.ndim > 0:
        return Series(table.shape[0], table.item)
    raise TypeError(
        "a kernel can loop over a range, an array, a tuple, or enumerate, zip or reversed of those, "
        f"but not over {describe(items)}"
    )


def used(items: Any) -> Any:
    """The items, for something that runs through them."""
    if isinstance(items, Series):
        items.use.take()
    return items


def begin_loop_over(items: Any) -> Callable[[], Any]:
    """Opens the loop. What it returns gives the item of an iteration."""
    if isinstance(items, range | Range):
        bounds, item = (items.start, items.stop, items.step), lambda counter: counter
    else:
        series = series_of(items)
        bounds, item = (0, series.length, 1), series.item
    return functools.partial(item, Number(tracing.begin_range(*map(handle_of, bounds))))


def known_length(items: Any) -> int | None:
    """Without adding anything to the trace."""
    if isinstance(items, Range):
        bounds = (items.start, items.stop, items.step)
        return None if is_traced(bounds) or items.step == 0 else len(range(*bounds))
    length = len(items) if isinstance(items, range) else series_of(items).length
    return length if isinstance(length, int) else None


def unrolled(items: Any, length: int) -> list[Any]:
    return list(map(series_of(items).item, range(length)))


def range_contains(items: range | Range, value: Any) -> Any:
    start, stop, step = _bounds(items)
    if _is_one(step) and tracing.dtype_of(handle_of(value)).kind in "biu":
        return _both(_equal(_less(value, start), False), _less(value, stop))
    number = library.widened(value)
    distance = _subtract(number, start)
    place = _floor_divide(distance, step)
    inside = _both(_less(-1, place), _less(place, _series_of_range(items).length))
    return _both(inside, _equal(_remainder(distance, step), 0))


def lanes(shape: int | tuple[int, ...], /, *more: int) -> Iterable[Any]:
    """In a kernel, a `for` over this runs the lanes of the point's group, side by side.

    It gives an index, or a tuple for two or three axes. Elsewhere the lanes come in turn.
    """
    extents = _lanes(shape, *more).shape
    return range(*extents) if len(extents) == 1 else itertools.product(*map(range, extents))


def _lanes(shape: Any, /, *more: Any) -> Lanes:
    return Lanes(fixed_shape(shape) + fixed_shape(more))


def _range(first: Any, stop: Any = None, step: Any = 1) -> Range:
    return Range(0, first, step) if stop is None else Range(first, stop, step)


def _enumerate(iterable: Any, start: Any = 0) -> Series:
    series = series_of(used(iterable))
    return Series(series.length, lambda place: (_add(place, start), series.item(place)))


def _reversed(items: Any, /) -> Series:
    if isinstance(items, Series):
        raise TypeError("an iterator cannot be reversed; reverse what it is made from")
    if isinstance(items, tuple):
        return series_of(items[::-1])
    series = series_of(items)
    last = _subtract(series.length, 1)
    return Series(series.length, lambda place: series.item(_subtract(last, place)))


def _zip(*iterables: Any, strict: bool = False) -> Series:
    parts = [series_of(used(each)) for each in iterables]
    for part in parts[1:] if strict else ():
        if (same := _equal(part.length, parts[0].length)) is not True:
            tracing.require(handle_of(same), "the arguments of zip differ in length", False)
    length = functools.reduce(_least, [part.length for part in parts] or [0])
    return Series(length, lambda place: tuple(part.item(place) for part in parts))


def _length(items: Any, /) -> Any:
    if not isinstance(items, tuple | Range | Table) or (isinstance(items, Table) and items.ndim == 0):
        raise TypeError(f"{describe(items)} has no length")
    return series_of(items).length


def whole_length(items: Any, most: int) -> int:
    """For what must be unrolled. An array's length is compiled in."""
    length = known_length(items)
    if length is None and isinstance(items, Table):
        length = tracing.fixed(handle_of(items.shape[0]))
    if length is None or length > most:
        raise TypeError(
            f"a tuple or a comprehension needs a constant number of items, at most {most}; "
            "use a for statement, or pass a generator to sum, min, max, any or all"
        )
    return length


def as_tuple(items: Any = (), /) -> tuple[Any, ...]:
    return tuple(items if isinstance(items, tuple) else unrolled(used(items), whole_length(items, 64)))


# None of these is called on constants: Python's would give iterators, which a trace cannot keep.
TRANSLATIONS: dict[Any, library.Translation] = {
    range: _range,
    lanes: _lanes,
    enumerate: _enumerate,
    reversed: _reversed,
    zip: _zip,
    tuple: as_tuple,
    list: lambda items=(), /: Listed(as_tuple(items)),
    len: lambda items: computed(len, _length, items),
}
