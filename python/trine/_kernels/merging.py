"""Carries names across branches and loops, in the trace's variables."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._core import tracing
from .aliasing import Memory, Restart, copies, now
from .surroundings import Listed
from .values import Number, Table, handle_of, is_array, is_number, like, numbers_in, packed


@dataclass(frozen=True)
class Unusable:
    """Stands for a name that it is an error to read."""

    reason: str
    remedy: frozenset[Hashable] = frozenset()  # The copies of arrays that may make it usable.

    def error(self, reason: str = "") -> Exception:
        return Restart(self.remedy) if self.remedy else TypeError(reason or self.reason)


@dataclass(frozen=True)
class Maybe:
    """Stands for a name that only some paths have set."""

    value: Any
    is_set: Number


class OfLanes:
    """Stands for a name that a loop over lanes sets, wherever the present lane has not set it."""

    @staticmethod
    def error(name: str) -> TypeError:
        return TypeError(
            f"each lane sets a {name} of its own, which no other lane and no later statement can read; "
            "keep what they share in a tr.local"
        )


@dataclass(frozen=True)
class _Variable:
    handle: tracing.Value


@dataclass
class _Copy:
    """The variables that hold a small array. aliasing.py tells when they are used."""

    name: str
    shape: tuple[int, ...] = ()
    variables: list[tracing.Value] = field(default_factory=list)
    sources: set[Memory] = field(default_factory=set)


Names = dict[str, Any]


def _may_be_small(value: Any) -> bool:
    """Whether it has an array that is not a whole argument."""
    if isinstance(value, tuple):
        return any(map(_may_be_small, value))
    if isinstance(value, Table):
        return bool(value.indices) or not value.memory.is_argument
    return isinstance(value, np.ndarray)


def _hides_list(slot: Any, value: Any) -> bool:
    if not (isinstance(slot, tuple) and isinstance(value, tuple)):
        return False
    return (isinstance(value, Listed) and not isinstance(slot, Listed)) or any(map(_hides_list, slot, value))


class Junction:
    """A place where paths meet. Make it before they part; each then `arrive`s, and `values` follows."""

    def __init__(self, names: Iterable[str], *, counts: bool = False) -> None:
        self._names = sorted(names)
        self._counts = counts
        self._copies = copies.get()
        self._site = self._copies.site
        self._born = now()
        self._mark = tracing.mark()
        self._slots: Names = {}
        self._flags = {name: tracing.declare(self._mark, False) for name in self._names}
        self._uncertain: set[str] = set()
        self.of_lanes: Names = {}

    def arrive(self, values: Names) -> None:
        for name in self._names:
            if name not in values:
                self._uncertain.add(name)
                continue
            value, is_set = values[name], True
            if isinstance(value, OfLanes):
                self._uncertain.add(name)
                self.of_lanes[name] = value
                tracing.assign(self._flags[name], handle_of(False))
                continue
            if isinstance(value, Maybe):
                self._uncertain.add(name)
                value, is_set = value.value, value.is_set
            tracing.assign(self._flags[name], handle_of(is_set))
            if name not in self._slots:
                self._slots[name] = self._slot_for(value, name)
            if _hides_list(self._slots[name], value) and self._lists_key(name) not in self._copies.needed:
                raise Restart([self._lists_key(name)])
            if not self._put(self._slots[name], value):
                self._slots[name] = self._unusable(name, self._slots[name], value)

    def _lists_key(self, name: str) -> Hashable:
        """It is needed if the name's tuples are lists on some paths. They then count as lists on all."""
        return self._site, name, Listed

    def _unusable(self, name: str, *values: Any) -> Unusable:
        earlier = [value for value in values if isinstance(value, Unusable)]
        remedy = {(self._site, name)} - self._copies.needed if _may_be_small(values) else set()
        reason = f"{name} must be the same kind of thing, or part of the same array, on every path"
        if any(map(is_array, values)) and any(isinstance(value, _Variable | Number) for value in values):
            reason += "; a sum of rows can start from tr.local"
        return Unusable(
            earlier[0].reason if earlier else reason,
            frozenset(remedy).union(*(value.remedy for value in earlier)),
        )

    def values(self) -> Names:
        """What the names hold now. Those that no path has set are left out."""
        found = {name: self._get(slot) for name, slot in self._slots.items()}
        for name in sorted(self._uncertain.intersection(found)):
            if not isinstance(found[name], Unusable):
                found[name] = Maybe(found[name], Number(tracing.read(self._flags[name])))
        return self.of_lanes | found

    def from_earlier_iteration(self, name: str) -> Maybe | None:
        """For a name that a loop reads before it sets it. It is taken to be a number."""
        if name not in self._flags:
            return None
        if name not in self._slots:
            self._slots[name] = self._slot_for(0, name)
        return Maybe(self._get(self._slots[name]), Number(tracing.read(self._flags[name])))

    def _slot_for(self, value: Any, name: str) -> Any:
        if isinstance(value, tuple):
            model = (
                Listed() if self._lists_key(name) in self._copies.needed and type(value) is tuple else value
            )
            return like(model, [self._slot_for(item, name) for item in value])
        if is_array(value) and (self._site, name) in self._copies.needed:
            return _Copy(name)
        if isinstance(value, Table):
            return replace(value, indices=tuple(self._slot_for(value.indices, name)))
        return _Variable(tracing.declare(self._mark, self._counts)) if is_number(value) else value

    def _put(self, slot: Any, value: Any) -> bool:
        if isinstance(slot, tuple):
            return isinstance(value, tuple) and len(value) == len(slot) and all(map(self._put, slot, value))
        if isinstance(slot, _Copy):
            return is_array(value) and self._copy(slot, value)
        if isinstance(slot, Table):
            # An array that a path has made ends with that path.
            return (
                isinstance(value, Table)
                and value.handle is slot.handle
                and value.memory.born < self._born
                and self._put(slot.indices, value.indices)
            )
        if isinstance(slot, _Variable) and is_number(value):
            tracing.assign(slot.handle, handle_of(value))
            return True
        return slot is value

    def _copy(self, slot: _Copy, array: Any) -> bool:
        try:
            shape, numbers = numbers_in(array)
        except ValueError:
            raise TypeError(
                f"a branch or a loop decides which array {slot.name} is, and it is too large to copy; "
                "choose between the elements instead, as in a[k] if c else b[k]"
            ) from None
        if not slot.variables:
            slot.shape, slot.variables = shape, [tracing.declare(self._mark, False) for _ in numbers]
        if shape != slot.shape:
            return False
        slot.sources.add(array.memory if isinstance(array, Table) else Memory(born=-1))
        for variable, number in zip(slot.variables, numbers, strict=True):
            tracing.assign(variable, handle_of(number))
        return True

    def _memory_of(self, slot: _Copy) -> Memory:
        memory = Memory(name=slot.name, sources=slot.sources)
        # If the paths have made all that it may stand for, and nothing else leaves them, it is a new array.
        is_alone = not self._counts and len(self._names) == 1 and self._slots[slot.name] is slot
        if is_alone and all(source.born > self._born for source in memory.originals()):
            return Memory()
        self._copies.made.append(memory)
        return memory

    def _get(self, slot: Any) -> Any:
        if isinstance(slot, tuple):
            return like(slot, map(self._get, slot))
        if isinstance(slot, _Copy):
            numbers = [Number(tracing.read(variable)) for variable in slot.variables]
            return packed(numbers, slot.shape, self._memory_of(slot))
        if isinstance(slot, Table):
            return replace(slot, indices=self._get(slot.indices))
        return Number(tracing.read(slot.handle)) if isinstance(slot, _Variable) else slot
