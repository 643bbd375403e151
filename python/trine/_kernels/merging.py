"""Carries names across branches and loops, in the trace's variables."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from .._core import tracing
from .values import Number, Table, handle_of, is_number


@dataclass(frozen=True)
class Unusable:
    """Stands for a name that it is an error to read."""

    reason: str


@dataclass(frozen=True)
class Maybe:
    """Stands for a name that only some paths have set."""

    value: Any
    is_set: Number


@dataclass(frozen=True)
class _Variable:
    handle: tracing.Value


Names = dict[str, Any]


class Junction:
    """A place where paths meet. Make it before they part; each then `arrive`s, and `values` follows."""

    def __init__(self, names: Iterable[str], *, counts: bool = False) -> None:
        self._names = sorted(names)
        self._counts = counts
        self._mark = tracing.mark()
        self._slots: Names = {}
        self._flags = {name: tracing.declare(self._mark, False) for name in self._names}
        self._uncertain: set[str] = set()

    def arrive(self, values: Names) -> None:
        for name in self._names:
            if name not in values:
                self._uncertain.add(name)
                continue
            value, is_set = values[name], True
            if isinstance(value, Maybe):
                self._uncertain.add(name)
                value, is_set = value.value, value.is_set
            tracing.assign(self._flags[name], handle_of(is_set))
            if name not in self._slots:
                self._slots[name] = self._slot_for(value)
            if not self._put(self._slots[name], value):
                self._slots[name] = Unusable(
                    f"{name} must be the same kind of thing, or part of the same array, on every path"
                )

    def values(self) -> Names:
        """What the names hold now. Those that no path has set are left out."""
        found = {name: self._get(slot) for name, slot in self._slots.items()}
        for name in sorted(self._uncertain.intersection(found)):
            if not isinstance(found[name], Unusable):
                found[name] = Maybe(found[name], Number(tracing.read(self._flags[name])))
        return found

    def from_earlier_turn(self, name: str) -> Maybe | None:
        """For a name that a loop reads before it sets it. It is taken to be a number."""
        if name not in self._flags:
            return None
        if name not in self._slots:
            self._slots[name] = self._slot_for(0)
        return Maybe(self._get(self._slots[name]), Number(tracing.read(self._flags[name])))

    def _slot_for(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._slot_for, value))
        if isinstance(value, Table):
            return replace(value, indices=self._slot_for(value.indices))
        return _Variable(tracing.declare(self._mark, self._counts)) if is_number(value) else value

    def _put(self, slot: Any, value: Any) -> bool:
        if isinstance(slot, tuple):
            return isinstance(value, tuple) and len(value) == len(slot) and all(map(self._put, slot, value))
        if isinstance(slot, Table):
            return (
                isinstance(value, Table)
                and value.handle is slot.handle
                and self._put(slot.indices, value.indices)
            )
        if isinstance(slot, _Variable) and is_number(value):
            tracing.assign(slot.handle, handle_of(value))
            return True
        return slot is value or isinstance(slot, Unusable)

    def _get(self, slot: Any) -> Any:
        if isinstance(slot, tuple):
            return tuple(map(self._get, slot))
        if isinstance(slot, Table):
            return replace(slot, indices=self._get(slot.indices))
        return Number(tracing.read(slot.handle)) if isinstance(slot, _Variable) else slot
