"""What expressions evaluate to while a function is traced.

Besides these classes, a value may be any Python object that is known by then: a constant, a module, a
function, a NumPy array of constants, or a tuple of values.
"""

import contextlib
import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._core import tracing
from .aliasing import Memory, SingleUse, copies
from .surroundings import Listed, contents_of, watched

_MOST_SMALL = 64  # As in core: the elements of an array that can be computed with as a whole.
_MOST_SELECTED = 8  # A longer tuple of constants is indexed as a table.
_WIDEST_RECORD = 16  # A row of such a table that has no more items is read at once, as a tuple.


@dataclass(frozen=True, eq=False)
class Number:
    """One that is known only when the kernel runs."""

    handle: tracing.Value
    # For what is computed only from extents and constants: this compiles those in, and gives its value.
    fix: Callable[[], Any] | None = None

    @property
    def dtype(self) -> np.dtype[Any]:
        return tracing.dtype_of(self.handle)


@dataclass(frozen=True, eq=False)
class Table:
    """An array, or what is left of one after its first indices."""

    handle: tracing.Value
    rank: int
    indices: tuple[Any, ...] = ()
    memory: Memory = field(default_factory=Memory)
    nesting: tuple[type[tuple[Any, ...]], ...] = ()  # For each axis, whether it stands for tuples or lists.

    @property
    def is_tuple(self) -> bool:
        """Whether it stands for nested tuples or lists of constants, which have no arithmetic."""
        return bool(self.nesting)

    @property
    def dtype(self) -> np.dtype[Any]:
        return tracing.dtype_of(self.handle)

    @property
    def ndim(self) -> int:
        return self.rank - len(self.indices)

    @property
    def shape(self) -> tuple[Any, ...]:
        extents = [tracing.extent(self.handle, axis) for axis in range(len(self.indices), self.rank)]
        if not self.memory.is_argument:
            return tuple(map(tracing.fixed, extents))
        return tuple(Number(each, functools.partial(tracing.fixed, each)) for each in extents)

    @property
    def is_small(self) -> bool:
        return not self.memory.is_argument and math.prod(self.shape) <= _MOST_SMALL

    def narrowed(self, index: Any) -> "Table":
        return replace(self, indices=self.indices + as_indices(index))

    def item(self, index: Any) -> Any:
        rest = self.narrowed(index)
        if rest.ndim <= 0:
            return Number(rest.element())
        if rest.is_tuple and math.prod(rest.shape) <= _WIDEST_RECORD:
            return rest.nesting[-rest.ndim](map(rest.item, range(rest.shape[0])))
        rest._found()  # It checks the indices, even if no element is used.
        return rest

    def _found(self) -> tracing.Value:
        return tracing.element(self.handle, [handle_of(index) for index in self.indices])

    def element(self) -> tracing.Value:
        """The element that the indices pick, or a view if they leave axes."""
        self.memory.note_read()
        return self._found()

    def target(self) -> tracing.Value:
        """As `element`, in order to write it."""
        self.memory.note_write()
        return self.element()


@dataclass(frozen=True, eq=False)
class Range:
    start: Any
    stop: Any
    step: Any


@dataclass(frozen=True, eq=False)
class Series:
    """Items that are computed from their places, as those of `zip` are."""

    length: Any
    item: Callable[[Any], Any]
    use: SingleUse = field(default_factory=SingleUse)


@dataclass(frozen=True, eq=False)
class Lanes:
    shape: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Stream:
    """A generator argument."""

    handle: tracing.Value


def wrapped(handle: tracing.Value, memory: Memory | None = None) -> Any:
    rank = tracing.rank_of(handle)
    return Number(handle) if rank is None else Table(handle, rank, memory=memory or Memory())


def parameter(handle: tracing.Value) -> Any:
    return Stream(handle) if tracing.is_generator(handle) else wrapped(handle, Memory(is_argument=True))


def like(model: tuple[Any, ...], items: Iterable[Any]) -> tuple[Any, ...]:
    """A tuple of the model's class, which may be a named one or stand for a list."""
    is_kept = isinstance(model, Listed) or hasattr(model, "_fields")
    return tuple.__new__(type(model) if is_kept else tuple, items)


def as_indices(index: Any) -> tuple[Any, ...]:
    """Those of an array, one for each axis."""
    indices = index if isinstance(index, tuple) and not isinstance(index, Listed) else (index,)
    if any(isinstance(each, tuple | list) or is_array(each) for each in indices):
        raise TypeError(
            "a list or an array as an index picks several items, which a kernel cannot; write x[a, b] or "
            "x[tuple(indices)] for one element, and np.array([x[a], x[b]]) or a loop for several"
        )
    return indices


def is_array(value: Any) -> bool:
    return isinstance(value, Table | np.ndarray) and value.ndim > 0


def is_constant(value: Any) -> bool:
    return isinstance(value, int | float | complex | np.number | np.bool_)


def is_number(value: Any) -> bool:
    return isinstance(value, Number) or is_constant(value)


def is_traced(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(is_traced, value))
    return isinstance(value, Number | Table | Range | Series | Lanes | Stream)


def describe(value: Any) -> str:
    kinds = {Number: "a number", Table: "an array", Range: "a range", Series: "an iterator", Lanes: "lanes"}
    kinds |= {
        Stream: "a generator",
        np.ndarray: "an array of constants",
        type(None): "None",
        Listed: "a list",
    }
    return kinds.get(type(value), f"a {type(value).__name__}")


def _constants(array: Any, *, weak: bool = False) -> Table:
    if type(array) is not np.ndarray or array.dtype.kind not in "biufc":
        raise TypeError(
            f"{describe(array)} of {array.dtype} cannot be a table; pass a plain array of numbers"
        )
    native = array.astype(array.dtype.newbyteorder("="), copy=False)
    return Table(tracing.table(native.tobytes(), array.shape, native.dtype, weak), array.ndim)


def table_of(items: tuple[Any, ...]) -> Table | None:
    """A long tuple, or tuple of tuples, of constants of one kind; nothing for any other."""
    shape, leaves, nesting = [len(items)], items, [Listed if isinstance(items, Listed) else tuple]
    if len(items) <= _MOST_SELECTED:
        return None
    while (kinds := set(map(type, leaves))) <= {tuple, Listed} and len(set(map(len, leaves))) == 1:
        nesting.append(Listed if Listed in kinds else tuple)
        shape.append(len(leaves[0]))
        leaves = tuple(itertools.chain.from_iterable(leaves))
    # The columns of a table may be of different kinds, whereas one column has to have one.
    if (
        not leaves
        or not is_constant(leaves[0])
        or (len(kinds) > 1 and (len(shape) > 1 or kinds != {int, float}))
    ):
        return None
    if int in kinds and not all(-(2**63) <= leaf < 2**63 for leaf in leaves if type(leaf) is int):
        return None
    array = np.array(leaves).reshape(shape)
    return replace(_constants(array, weak=not isinstance(leaves[0], np.generic)), nesting=tuple(nesting))


def packed(items: Iterable[Any], shape: tuple[int, ...], memory: Memory | None = None) -> Any:
    return wrapped(tracing.pack(list(map(handle_of, items)), shape), memory)


def as_array(value: Any) -> Any:
    """What NumPy would make of it. A number stays one."""
    if isinstance(value, np.ndarray):
        watched(contents_of, value)
        return _constants(value) if value.ndim > 0 else value[()]
    if isinstance(value, tuple):
        return packed(map(as_array, value), (len(value),))
    return value if isinstance(value, Table) else Number(handle_of(value))


def fixed_shape(shape: Any) -> tuple[int, ...]:
    extents = shape if isinstance(shape, tuple) else (shape,)
    return tuple(operator.index(_fixed(each)) for each in extents)


def _fixed(value: Any) -> Any:
    if isinstance(value, Number) and value.fix is not None:
        return value.fix()
    return tracing.fixed(handle_of(value)) if is_traced(value) else value


def numbers_in(value: Any) -> tuple[tuple[int, ...], list[Any]]:
    """The shape of a number or a small array, and what it holds now, in row-major order."""
    if not is_array(value):
        return (), [value]
    copy = wrapped(tracing.read(handle_of(value)))
    return copy.shape, list(map(copy.item, np.ndindex(copy.shape)))


def handle_of(value: Any) -> tracing.Value:
    """Of a number or an array."""
    if isinstance(value, Number):
        return value.handle
    if isinstance(value, np.ndarray):
        return handle_of(as_array(value))
    if isinstance(value, Table) and value.is_tuple:
        raise TypeError("a number is needed here, not a tuple")
    if isinstance(value, Table):
        return value.element()
    if not is_constant(value):
        raise TypeError(f"a number is needed here, not {describe(value)}")
    if isinstance(value, np.generic):
        return tracing.constant(value.item(), value.dtype)
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise OverflowError(f"{value} does not fit in 64 bits; write it as a float")
    return tracing.constant(value, None)


def apply(function: str, *arguments: Any) -> Any:
    if any(map(is_array, arguments)):
        arguments = tuple(as_array(each) if isinstance(each, tuple) else each for each in arguments)
    return wrapped(tracing.compute(function, [handle_of(argument) for argument in arguments]))


def is_weak(value: Any) -> bool:
    return tracing.is_weak(handle_of(value))


def convert(value: Any, dtype: Any, *, weak: bool = False) -> Any:
    return wrapped(tracing.convert(handle_of(value), dtype, weak))


@functools.cache
def _quiet(plain: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        with np.errstate(all="ignore"):
            result = plain(*arguments, **keywords)
        return result[()] if isinstance(result, np.ndarray) and result.ndim == 0 else result

    return call


def computed(
    plain: Callable[..., Any], traced: Callable[..., Any], /, *arguments: Any, **keywords: Any
) -> Any:
    """By Python if all the arguments are known. Where it would raise, the trace gives NaN, infinity or 0."""
    if not is_traced((*arguments, *keywords.values())):
        with contextlib.suppress(ArithmeticError, ValueError):
            return watched(_quiet(plain), *arguments, **keywords)
    result = traced(*arguments, **keywords)
    can_fix = not keywords and all(is_constant(each) or getattr(each, "fix", None) for each in arguments)
    if can_fix and isinstance(result, Number):
        return replace(result, fix=functools.cache(lambda: plain(*map(_fixed, arguments))))
    return result


def standing_for(copy: Table, arrays: Iterable[Any], name: str, *, is_view: bool = False) -> Table:
    """The copy, where NumPy would give one of these arrays. What could tell them apart is refused."""
    sources = {each.memory for each in arrays if isinstance(each, Table)}
    memory = Memory(name=name, sources=sources, is_view=is_view)
    copies.get().made.append(memory)
    return replace(copy, memory=memory)


def item_of(items: tuple[Any, ...], index: Any) -> Any:
    """`items[index]`, for an index that is in range."""
    if isinstance(index, int):
        return items[index]
    if (table := table_of(items)) is not None:
        return table.item(index)
    first = items[0]
    if all(isinstance(item, tuple) and len(item) == len(first) for item in items):
        model = next((item for item in items if isinstance(item, Listed)), first)
        return like(model, [item_of(column, index) for column in zip(*items, strict=True)])
    if all(item is first for item in items):
        return first
    if any(map(is_array, items)):
        if len({numbers_in(item)[0] for item in items}) > 1:
            raise TypeError("the arrays in a tuple must have one shape, unless its index is a constant")
        return standing_for(_selected(items, index), items, "an item of the tuple")
    return _selected(items, index)


def _selected(items: tuple[Any, ...], index: Number) -> Any:
    chosen = items[0]
    for place, item in enumerate(items[1:], 1):
        chosen = apply("where", apply("equal", index, place), item, chosen)
    return chosen
