"""Describes what a recorded call returned and stored, as instructions for `src/results.hpp`.

Each instruction gives one value. They are numbered after the values of the guards, which they may use.
"""

import enum
import operator
from collections import OrderedDict
from collections.abc import Iterable
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._classes import is_native, is_rebuilt, slots_of
from ._core import Array, Making, Source, absent
from ._guards import FLOATS, is_plain
from ._libraries import is_inert, is_library_builtin, is_library_class
from ._variables import StandIn, original, peeked

_DEEPEST = 100


class Instruction(NamedTuple):
    making: Making
    object: Any
    operands: tuple[int, ...] = ()


def _is_constant(value: Any) -> bool:
    kinds = int | bytes | range | type | ModuleType | enum.Enum | np.dtype | _core.Device
    return is_plain(value) or isinstance(value, kinds) or is_inert(value) or is_library_builtin(value)


def _is_plain_object(kind: type) -> bool:
    """Whether its objects have nothing but their attributes."""
    return kind is SimpleNamespace or not (is_library_class(kind) or any(map(is_native, kind.__mro__[:-1])))


class Results:
    def __init__(self, values: list[Any], known: dict[int, int]) -> None:
        """`known` has the numbers of the guards' values, by the identity of what the function got."""
        self.instructions: list[Instruction] = []
        self.arrays: list[Array] = []
        self.numbers: list[Any] = []
        self.has_stand_ins = False
        self._values = values
        self._known = known
        self._described: list[Any] = []  # Keeps their identities from being used again.

    def _add(self, making: Making, item: Any, operands: Iterable[int] = ()) -> int:
        self.instructions.append(Instruction(making, item, tuple(operands)))
        return len(self._values) + len(self.instructions) - 1

    def constant(self, value: Any) -> int:
        return self._add(Making.constant, value)

    def call(self, function: Any, *operands: int) -> int:
        return self._add(Making.call, function, operands)

    def describe(self, value: Any, depth: int = 0) -> int:
        """Gives the number of the value."""
        if value.__class__ in FLOATS:
            # Constants go this way too, so that a validation's plain run gives the same list.
            self.has_stand_ins |= type(value) is StandIn
            self.numbers.append(value)
            return self._add(Making.number, value.__class__)
        if id(value) not in self._known:
            value = value if isinstance(value, tuple) else original(value)
            self._described.append(value)
            self._known[id(value)] = self._describe_new(value, depth + 1)
        number = self._known[id(value)]
        self.has_stand_ins |= number < len(self._values) and self._values[number] is not value
        return number

    def _describe_new(self, value: Any, depth: int) -> int:
        kind = type(value)
        if kind is Array:
            self.arrays.append(value)
            return self._add(Making.array, _core.is_element(value) if _core.is_scalar(value) else None)
        if _is_constant(value):
            return self.constant(value)
        if depth < _DEEPEST:
            if is_rebuilt(kind) or kind in (list, set, frozenset, slice):
                return self._describe_items(value, depth)
            if kind in (dict, OrderedDict):
                pairs = self._add(Making.tuple, None, [self.describe(pair, depth) for pair in value.items()])
                return self.call(kind, pairs)
            if _is_plain_object(kind):
                return self._describe_object(value, depth)
        _core.give_up(f"returns or stores a {kind.__name__}, which cannot be made again; make that outside")
        return self.constant(value)

    def _describe_items(self, value: Any, depth: int) -> int:
        kind = type(value)
        items = (value.start, value.stop, value.step) if kind is slice else value
        numbers = [self.describe(item, depth) for item in items]
        if kind is slice:
            return self.call(slice, *numbers)
        number = self._add(Making.tuple, None, numbers)
        if kind is tuple:
            return number
        return (
            self.call(tuple.__new__, self.constant(kind), number)
            if is_rebuilt(kind)
            else self.call(kind, number)
        )

    def _describe_object(self, value: Any, depth: int) -> int:
        kind = type(value)
        made = self.call(kind) if kind is SimpleNamespace else self.call(object.__new__, self.constant(kind))
        self._known[id(value)] = made
        if kind.__dictoffset__:
            namespace = self.call(vars, made)
            for name, item in vars(value).items():
                self.call(operator.setitem, namespace, self.constant(name), self.describe(item, depth))
        for name in slots_of(kind):
            if (item := _core.fetch(Source.attribute, value, name)) is not absent:
                self.call(object.__setattr__, made, self.constant(name), self.describe(item, depth))
        return made

    def without_stand_ins(self) -> list[Any]:
        """Follows the instructions, with this call's own arrays and numbers, and gives all the values."""
        values, arrays, numbers = list(self._values), iter(self.arrays), iter(self.numbers)
        for making, item, operands in self.instructions:
            given = tuple(values[operand] for operand in operands)
            if making is Making.array:
                values.append(next(arrays))
            elif making is Making.number:
                values.append(peeked(next(numbers)))
            else:
                values.append(
                    item if making is Making.constant else given if making is Making.tuple else item(*given)
                )
        return values
