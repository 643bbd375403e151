"""Runs a call that is being recorded: gives it stand-ins, and finds what it stored.

The stand-ins for floats inside other objects are put into those objects, and taken out again after the call.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._additions import Additions
from ._core import Array, Check, Source, absent
from ._guards import Step, is_assignable, outside_tuples, setter_of
from ._libraries import random_states
from ._results import Instruction, Results
from ._variables import StandIn, sum_twin, twin_of

_HAS_IDENTITY = (Check.object, Check.function, Check.array, Check.host_array)


@dataclass
class Plan:
    """The guards for one structure of the arguments and surroundings, and what a recording needs besides."""

    steps: tuple[Step, ...]
    # Why the function cannot be replayed, if its code shows that. The steps then cover only what led to it.
    refusal: str | None = None
    may_catch: bool = False
    # The places that the code assigns to by name.
    stored: set[tuple[Source, int, Any]] = field(default_factory=set)
    # The floats that could be variables but have not changed yet, with their bits.
    steady: dict[int, bytes] = field(default_factory=dict)
    # The steps whose values would pin a variable, and have twins that do not.
    twinned: list[int] = field(default_factory=list)
    # What the code only adds to. See `_additions.py`.
    counters: list[Step] = field(default_factory=list)
    logs: list[int] = field(default_factory=list)
    # Whether other threads could see what a recording puts in place.
    shares_variables: bool = False

    def with_variables(self, numbers: list[int], values: list[Any]) -> "Plan":
        steps = list(self.steps)
        for number in numbers:
            steps[number] = steps[number]._replace(check=Check.variable)
        variables = [number for number, step in enumerate(steps) if step.check is Check.variable]
        shares = bool(variables) and (
            bool(self.twinned)
            or any(outside_tuples(steps, values, each).source is not Source.argument for each in variables)
        )
        steady = {number: bits for number, bits in self.steady.items() if steps[number].check is Check.plain}
        return replace(self, steps=tuple(steps), steady=steady, shares_variables=shares)

    def revised(self, values: list[Any]) -> "Plan | None":
        """A plan in which the floats that have changed are variables, if any have."""
        changed = [number for number, bits in self.steady.items() if bits_of(values[number]) != bits]
        return self.with_variables(changed, values) if changed else None


def bits_of(number: Any) -> bytes:
    return np.asarray(number).tobytes()


class Recorded(NamedTuple):
    result: Any
    instructions: tuple[Instruction, ...]
    place: int  # The number of the result's value.
    arrays: list[Array]
    numbers: list[Any]


def _state_of(step: Step, value: Any) -> Any:
    """What the step sees of a value that can change in place."""
    if step.check is Check.host_array:
        return value.shape, value.strides, value.dtype, value.tobytes()
    return len(value) if step.check is Check.length else list(map(id, value))


class _Call:
    def __init__(self, plan: Plan, values: list[Any]) -> None:
        self._plan = plan
        self._steps = plan.steps
        self._values = values
        self._given = list(values)  # The objects that the function gets.
        self._replaced: list[int] = []  # The steps whose places have been assigned to.
        self.additions = Additions(plan.counters, plan.logs, values)
        self._random_states = random_states()
        self._states = {
            number: _state_of(step, values[number])
            for number, step in enumerate(self._steps)
            if step.check in (Check.host_array, Check.length, Check.contents)
        }

    def _now(self, step: Step) -> Any:
        return _core.fetch(step.source, self._values[step.parent], step.key)

    def _assign(self, step: Step, value: Any) -> None:
        parent = self._values[step.parent]
        if value is absent:
            del parent[step.key]
        else:
            setter_of(step, parent)(parent, step.key, value)

    def put_in_place(self, stand_ins: list[StandIn]) -> list[Any]:
        """Gives the arguments."""
        steps, values, given = self._steps, self._values, self._given
        variables = [number for number, step in enumerate(steps) if step.check is Check.variable]
        for number, stand_in in zip(variables, stand_ins, strict=True):
            given[number] = stand_in
        for number in self._plan.twinned if variables else ():
            given[number] = sum_twin if values[number] is absent else twin_of(values[number])
        items: dict[int, list[Any]] = {}
        # A value's step comes before those of its items.
        for number in reversed(range(len(steps))):
            step = steps[number]
            if number in items:
                given[number] = tuple.__new__(type(values[number]), items[number])
            if given[number] is values[number] or step.source is Source.argument:
                continue
            if is_assignable(step, values[step.parent]):
                self._assign(step, given[number])
                self._replaced.append(number)
            else:
                items.setdefault(step.parent, list(values[step.parent]))[step.key] = given[number]
        return [given[number] for number, step in enumerate(steps) if step.source is Source.argument]

    def take_away(self) -> None:
        for number in self._replaced:
            now = self._now(self._steps[number])
            if now is self._given[number]:
                self._assign(self._steps[number], self._values[number])
            elif type(now) is StandIn:
                self._assign(self._steps[number], _core.peek(now))

    def is_typical(self) -> bool:
        """Whether a later call that passes the same guards would do what this one has."""
        return self.additions.are_own() and all(
            list(map(id, self._now(step))) == list(map(id, self._values[number]))
            for number, step in enumerate(self._steps)
            if step.source is Source.cache
        )

    def check_generators(self) -> None:
        states = random_states()
        for name, state in self._random_states.items():
            if states.get(name) != state:
                _core.give_up(f"draws from the generator of {name}; draw from a trine.random.Generator")

    def stores(self) -> list[tuple[Step, Any]]:
        """The places that have other values now. It gives up for any change that a replay could not make."""
        found = []
        for number, step in enumerate(self._steps):
            parent = self._values[step.parent]
            if number in self._states:
                if _state_of(step, self._values[number]) != self._states[number]:
                    kind = type(self._values[number]).__name__
                    _core.give_up(f"changes a {kind} in a way that a replay cannot; return the new values")
                if step.check is not Check.host_array:
                    continue
            if (
                step.source in (Source.argument, Source.constant, Source.cache)
                or step.check is Check.type
                or isinstance(parent, tuple | range)
            ):
                continue
            now = self._now(step)
            if now is self._given[number] or (
                type(now) is StandIn
                and not _core.is_variable(now)
                and _core.peek(now) is self._values[number]
            ):
                continue
            if (
                now is absent
                or not is_assignable(step, parent)
                or not self._is_own_store(step, self._values[number])
            ):
                _core.give_up(
                    f"changes {step.key!r}, which it also reads; pass that in and return its new value"
                )
            if now is not absent and is_assignable(step, parent):
                found.append((step, now))
        return found

    def _is_own_store(self, step: Step, old: Any) -> bool:
        """Another thread may set a name meanwhile, so the function must have an assignment to that name."""
        holder = self._steps[step.parent]
        is_name = (
            step.source is Source.attribute or holder.source is Source.constant or holder.key == "__dict__"
        )
        return not is_name or old is absent or (step.source, step.parent, step.key) in self._plan.stored

    def describe(self, result: Any, stores: list[tuple[Step, Any]]) -> Recorded:
        known = {
            id(self._given[number]): number
            for number, step in enumerate(self._steps)
            if step.check in _HAS_IDENTITY
        }
        results = Results(self._values, known)
        for step, value in stores:
            setter = setter_of(step, self._values[step.parent])
            results.call(setter, step.parent, results.constant(step.key), results.describe(value))
        place = results.describe(result)
        self.additions.describe_items(results)
        if results.has_stand_ins:
            made = results.without_stand_ins()
            result = made[place]
            self.additions.replace_items(made)
        if self.additions.describe_changes(results) or stores:
            _core.note_assignments()
        return Recorded(result, tuple(results.instructions), place, results.arrays, results.numbers)


def record(
    plan: Plan,
    function: Callable[..., Any],
    values: list[Any],
    stand_ins: list[StandIn],
    keywords: tuple[str, ...],
) -> Recorded:
    """`values` are those of the plan's steps. The keywords are those of the last arguments."""
    call = _Call(plan, values)
    try:
        arguments = call.put_in_place(stand_ins)
        split = len(arguments) - len(keywords)
        with call.additions.observed():
            result = function(*arguments[:split], **dict(zip(keywords, arguments[split:], strict=True)))
        if _core.is_recording() and not call.is_typical():
            _core.postpone_recording()
            return Recorded(result, (), 0, [], [])
        call.check_generators()
        stores = call.stores()
    finally:
        call.take_away()
    return call.describe(result, stores)
