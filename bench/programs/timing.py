"""One library's time on one program, which counts only if the results are NumPy's."""

import functools
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common.limits import time_limit

from . import cases, forms
from .suite import Program


class WrongResultError(Exception):
    pass


class Outcome(NamedTuple):
    returned: list[Any]
    arrays: dict[str, Any]  # the array arguments, after the call


class Timing(NamedTuple):
    first: float  # in milliseconds
    warm: float
    second: float | None = None  # of a compiled function, which then lays out its recording
    replayed: bool = False


def _call(
    function: Callable[..., Any], form: forms.Form, arguments: dict[str, Any], limit: float = 0
) -> tuple[Outcome, float]:
    """On fresh copies of the arrays, which are made before the clock starts.

    The clock stops when the results have been computed, and all writes to those arrays have been made.
    """
    arrays = {name: form.put(x) for name, x in arguments.items() if isinstance(x, np.ndarray)}
    given = (arguments | arrays).values()
    form.wait(list(arrays.values()))
    with time_limit(limit):
        start = time.perf_counter()
        result = function(*given)
        returned = [] if result is None else list(result) if isinstance(result, tuple | list) else [result]
        form.wait([*returned, *arrays.values()])
        return Outcome(returned, arrays), 1e3 * (time.perf_counter() - start)


def _is_chaotic(program: Program, arguments: dict[str, Any], name: str, expected: np.ndarray) -> bool:
    """Whether NumPy disagrees with itself on this array, once the floats that it is given move by one ULP."""
    nudged = {
        key: np.nextafter(x, np.inf)
        for key, x in arguments.items()
        if isinstance(x, np.ndarray) and x.dtype.kind == "f"
    }
    outcome, _ = _call(program.function("_numpy"), forms.Form(), arguments | nudged)
    return not program.agrees(outcome.arrays[name], expected)


def _check(
    program: Program, form: forms.Form, actual: Outcome, expected: Outcome, is_chaotic: Callable[[str], bool]
) -> None:
    """The suite judges results and the arrays that it calls outputs. So are other arrays, unless chaotic."""
    outputs = program.info.get("output_args", [])
    # The suite's versions for other libraries do not all return what NumPy's does.
    pairs = zip(actual.returned, expected.returned, strict=form.library is not None)
    for place, (value, right) in enumerate(pairs):
        if not program.agrees(form.get(value), np.asarray(right)):
            raise WrongResultError(f"result {place} is not NumPy's")
    for name, right in expected.arrays.items():
        agrees = program.agrees(form.get(actual.arrays[name]), right)
        if not agrees and (name in outputs or not is_chaotic(name)):
            raise WrongResultError(f"{name} is not NumPy's")


def _check_returned(program: Program, actual: list[np.ndarray], wanted: list[Any]) -> None:
    """For a version that returns what NumPy's writes, in an order of its own and among temporaries."""
    found = sum(any(program.agrees(value, np.asarray(right)) for value in actual) for right in wanted)
    if not actual or found < min(len(actual), len(wanted)):
        raise WrongResultError("its results are not NumPy's")


def write_case(program: Program, preset: str, file: Path) -> None:
    """The arguments and NumPy's results. They are made once, since some programs draw them without a seed."""
    arguments = program.arguments(preset)
    expected, _ = _call(program.function("_numpy"), forms.Form(), arguments)
    for name, after in expected.arrays.items():
        if np.array_equal(after, arguments[name]):
            expected.arrays[name] = arguments[name]  # The file then holds it once.
    cases.write(file, (arguments, expected))


_started = functools.cache(forms.start)


def measure(program: Program, case: Path, name: str, backend: str, suffix: str, seconds: float) -> Timing:
    """The first call, and then the median of the calls that fit in about that time."""
    arguments, expected = cases.read(case)
    form = _started(name, backend)
    function = program.function(suffix, form.library)
    if form.compile:
        function = form.compile(function)
    limit = 0 if name in forms.OURS else forms.MOST_SECONDS
    first_limit = limit + forms.START_SECONDS[name] if name in forms.START_SECONDS else 0
    outcome, first = _call(function, form, arguments, first_limit)
    chaotic = functools.cache(lambda array: _is_chaotic(program, arguments, array, expected.arrays[array]))
    written = [after for name, after in expected.arrays.items() if after is not arguments[name]]

    def check(actual: Outcome) -> None:
        if form.writes:
            _check(program, form, actual, expected, chaotic)
        else:
            _check_returned(program, [*map(form.get, actual.returned)], [*expected.returned, *written])

    check(outcome)
    second = _call(function, form, arguments)[1] if form.compile else None
    times: list[float] = []
    for share in 0.2, 0.8:
        form.settle()
        replays, times, end = form.replays(), [], time.perf_counter() + share * seconds
        while not times or time.perf_counter() < end:
            outcome, taken = _call(function, form, arguments, limit)
            times.append(taken)
        # After the first call, one that fills the time by itself needs no further warming up.
        if times[-1] >= 1e3 * 0.8 * seconds:
            break
    # By now Trine runs compiled code, where the first call was interpreted.
    check(outcome)
    return Timing(first, statistics.median(times), second, form.replays() - replays >= len(times))
