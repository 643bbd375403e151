"""The steps that check, before each replay, all that a call depends on. `src/guards.hpp` runs them.

Each step has a number, and gives one value. The steps hold types and code but not the objects, so
they serve every object of the same structure and keep none alive.
"""

from collections.abc import Sequence
from types import BuiltinFunctionType, CellType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._classes import inherited, is_native, is_rebuilt
from ._core import Array, Check, Source
from ._libraries import is_inert, is_library_builtin

FLOATS = frozenset([float, complex, np.float32, np.float64, np.complex64, np.complex128])
_MOST_STEPS = 50_000


class RefusalError(Exception):
    """The function cannot be replayed. The reason follows "it"."""


class Step(NamedTuple):
    source: Source
    parent: int  # The number of a step, or an argument's place.
    key: Any
    check: Check
    expected: Any


def is_plain(value: Any) -> bool:
    """Whether it never changes, and its bits say all about it."""
    kind = type(value)
    if kind is int:
        return bool(-(2**63) <= value < 2**63)
    if kind.__module__ == "numpy" and issubclass(kind, np.generic):
        return value.dtype.kind in "biufc" and value.dtype.char not in "gG"
    return kind in (bool, float, complex, str) or (kind is bytes and len(value) <= _core.most_host_bytes)


def _check_for(value: Any) -> tuple[Check, Any]:
    kind = type(value)
    if kind is Array:
        return Check.array, kind
    if is_plain(value):
        return Check.plain, kind
    if kind is int or issubclass(kind, np.dtype | _core.Device):
        return Check.equal, value
    if kind is np.ndarray:
        is_comparable = value.dtype.kind in "biufc" and value.nbytes <= _core.most_host_bytes
        return Check.host_array if is_comparable else Check.type, kind
    if kind is FunctionType:
        return Check.function, (value.__code__, value.__globals__)
    is_fixed = issubclass(kind, type | ModuleType | BuiltinFunctionType | int | float | complex | str | bytes)
    if is_fixed or is_inert(value) or is_library_builtin(value):
        return Check.identical, value
    return Check.object, kind


class Guards:
    """Steps, with the values that they give now."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.values: list[Any] = []
        self._slots: dict[tuple[Source, int, Any], int] = {}
        self._objects: dict[int, int] = {}
        self._shapes: set[int] = set()
        self._counters: dict[tuple[Source, int, Any], Step] = {}
        self._logs: set[int] = set()

    def _add(self, step: Step, value: Any) -> int:
        if len(self.steps) >= _MOST_STEPS:
            del self.steps[_MOST_STEPS // 500 :]  # Each later call would pay for them.
            raise RefusalError(
                f"depends on over {_MOST_STEPS:,} Python objects; keep their numbers in arrays"
            )
        self.steps.append(step)
        self.values.append(value)
        return len(self.steps) - 1

    def fetch(self, source: Source, parent: int, key: Any) -> Any:
        return _core.pinned(
            _core.fetch(source, None if source is Source.constant else self.values[parent], key)
        )

    def watch(self, source: Source, parent: int, key: Any, value: Any) -> int:
        """Gives the number of the first step that has this value, if that is an object with an identity."""
        slot = (source, parent, id(key) if source is Source.constant else key)
        if slot not in self._slots:
            check, expected = _check_for(value)
            number = len(self.steps)
            if check is Check.function or (check is Check.object and not is_rebuilt(type(value))):
                number = self._objects.setdefault(id(value), number)
                if number < len(self.steps):
                    check, expected = Check.alias, number
            self._add(Step(source, parent, key, check, expected), value)
            self._slots[slot] = number
            if check is Check.type:
                raise RefusalError(
                    "uses a NumPy array that is large or not of numbers; convert it once, with trine.asarray"
                )
        return self._slots[slot]

    def constant(self, value: Any) -> int:
        return self.watch(Source.constant, 0, value, value)

    def _place_of(self, source: Source, parent: int, key: Any) -> tuple[Source, int, Any]:
        """An item of a list has two indices."""
        holder = self.values[parent]
        is_negative = source is Source.item and type(holder) is list and type(key) is int and key < 0
        return source, parent, key + len(holder) if is_negative else key

    def watch_counter(self, source: Source, parent: int, key: Any) -> bool:
        """For an integer whose value bears on nothing. False if a replay could not add to it."""
        step, place = Step(source, parent, key, Check.type, int), self._place_of(source, parent, key)
        if is_assignable(step, self.values[parent]) and place not in self._counters:
            self._counters[place] = step
            self._add(step, 0)
        return place in self._counters

    def watch_log(self, number: int) -> None:
        """For a list that is appended to."""
        self._logs.add(number)

    def counters(self) -> list[Step]:
        """Those that no other step reads."""
        read = {self._place_of(*slot) for slot in self._slots if slot[0] is not Source.argument}
        return [step for place, step in self._counters.items() if place not in read]

    def logs(self) -> list[int]:
        """Those that no other step reads."""
        return sorted(self._logs - self._shapes)

    def watch_identity(self, parent: int, place: int) -> None:
        """For a tuple's item, of which nothing else matters."""
        item = self.values[parent][place]
        self._add(Step(Source.item, parent, place, Check.identical, item), item)

    def watch_shape(self, number: int) -> None:
        """Fixes a container's length, or unless it is a list or a tuple, what iterating over it gives."""
        if number not in self._shapes:
            self._shapes.add(number)
            value = self.values[number]
            if issubclass(type(value), list | tuple):
                self._add(Step(Source.item, number, None, Check.length, len(value)), value)
            else:
                self._add(Step(Source.item, number, None, Check.contents, tuple(value)), value)


def is_assignable(step: Step, parent: Any) -> bool:
    """Whether the step's place can be given another value, with no code of the user's being run."""
    if step.source is Source.item:
        return issubclass(type(parent), dict | list)
    return step.source is Source.attribute and (
        type(parent) is CellType
        or (
            not is_native(type(parent))
            and type(slot := inherited(type(parent), step.key)) is MemberDescriptorType
            and not is_native(slot.__objclass__)
        )
    )


def setter_of(step: Step, parent: Any) -> Any:
    """The function of a parent, a key and a value that assigns to the step's place."""
    if step.source is Source.attribute:
        return object.__setattr__
    return dict.__setitem__ if issubclass(type(parent), dict) else list.__setitem__


def outside_tuples(steps: Sequence[Step], values: list[Any], number: int) -> Step:
    """The step that gives this value, or else the outermost of the tuples around it."""
    step = steps[number]
    while step.source is Source.item and is_rebuilt(type(values[step.parent])):
        step = steps[step.parent]
    return step


def can_replace(steps: Sequence[Step], values: list[Any], number: int) -> bool:
    """Whether the function can be given another object in this value's place, if need be in new tuples."""
    step = outside_tuples(steps, values, number)
    return step.source is Source.argument or is_assignable(step, values[step.parent])
