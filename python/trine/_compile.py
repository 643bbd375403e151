"""`compile`, and what `src/compiled_calls.cpp` asks of the package."""

import functools
import inspect
import sys
import warnings
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

from . import _core
from ._bytecode import summary_of
from ._core import Check
from ._guards import FLOATS, RefusalError, can_replace, is_assignable
from ._libraries import Effect
from ._reach import Walk
from ._recording import Plan, bits_of, record as record
from ._strays import replace_strays as replace_strays
from ._uses import Uses
from ._variables import has_twin

__all__ = ["compile"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compile(function: _Function, /) -> _Function:
    """Makes a function run as usual once, and be replayed after that without Python.

    Side effects of Python, such as `print`, happen only while it is recorded. A recording serves the calls
    whose arrays have the same dtypes, layouts and devices, whatever their floats. A function that cannot be
    replayed, as when it reads an array's values, runs as usual and warns once. `py_func` is the plain
    function.
    """
    if isinstance(function, _core.Compiled):
        return cast(_Function, function)
    if isinstance(function, staticmethod | classmethod):
        return cast(_Function, type(function)(compile(function.__func__)))
    if not callable(function):
        raise TypeError(f"compile: expected a function, not {type(function).__name__}")
    name = getattr(function, "__qualname__", type(function).__qualname__)
    tests = inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction
    if any(test(function) for test in tests):
        raise TypeError(
            f"compile: {name} is a generator or async function; compile the work of one step instead"
        )
    if type(function) is FunctionType:
        summary_of(function.__code__)  # This spares the first call.
    return cast(_Function, functools.update_wrapper(_core.Compiled(function, name), function, updated=()))


def plan_for(function: Callable[..., Any], arguments: list[Any]) -> Plan:
    uses = Uses()
    while True:
        walk = Walk(uses)
        try:
            walk.run(function, arguments)
        except RefusalError as refusal:
            return Plan(tuple(walk.guards.steps), refusal=str(refusal))
        if walk.is_complete():
            break
    steps, values = tuple(walk.guards.steps), walk.guards.values
    floats = {
        number: bits_of(values[number])
        for number, step in enumerate(steps)
        if step.check is Check.plain and step.expected in FLOATS and can_replace(steps, values, number)
    }
    twinned = [
        number
        for number, step in enumerate(steps)
        if (has_twin(values[number]) or number in walk.builtin_sums)
        and is_assignable(step, values[step.parent])
        and values[step.parent] is not sys.modules
    ]
    if Effect.NEEDS_FLOATS in uses.effects:
        floats.clear()
    plan = Plan(
        steps,
        None,
        Effect.CATCHES in uses.effects,
        walk.stored,
        floats,
        twinned,
        walk.guards.counters(),
        walk.guards.logs(),
    )
    return plan.with_variables(
        [each for each in floats if each in walk.passed or steps[each][:3] in walk.stored], values
    )


def warning_for(name: str, reason: str) -> Callable[[], None]:
    """What will warn, about the user's line that is running now."""
    frame = sys._getframe(0)
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("trine", "numpy"):
        frame = frame.f_back
    file, line = frame.f_code.co_filename, frame.f_lineno
    message = f"trine: {name} runs as usual and is not replayed, since at {file}:{line} it {reason}"
    module = frame.f_globals.get("__name__")
    return functools.partial(warnings.warn_explicit, message, RuntimeWarning, file, line, module)
