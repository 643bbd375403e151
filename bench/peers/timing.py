"""One library's time on one job, which counts only if the result is right."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import trine as tr

from .clock import milliseconds
from .jobs import Job
from .libraries import Library
from .pieces import in_pieces


class WrongResultError(Exception):
    pass


class Timing(NamedTuple):
    first: float  # in milliseconds
    warm: float
    difference: float
    peak_bytes: int | None = None  # of Trine's arrays in one call, apart from the inputs


def difference(result: np.ndarray, expected: np.ndarray) -> float:
    """The largest, as a share of the largest magnitude that is expected."""
    if result.shape != expected.shape:
        raise WrongResultError(f"its shape is {result.shape}, not {expected.shape}")
    wide = np.result_type(expected, np.float64)
    ours, theirs = result.reshape(-1), expected.reshape(-1)

    def gap_and_size(piece: slice) -> tuple[float, float]:
        right = theirs[piece].astype(wide, copy=False)
        return np.abs(ours[piece] - right).max(), np.abs(right).max()

    gap, size = np.max(in_pieces(theirs.size, gap_and_size), axis=0)
    return float(gap / size)


def call_of(library: Library, job: Job, inputs: list[np.ndarray]) -> Callable[[], Any]:
    function, wait = library.functions[job.name], library.wait
    arguments = inputs if job.uploads else [library.put(x) for x in inputs]
    if job.uploads:
        on_device = function
        function = lambda *hosts: on_device(*map(library.put, hosts))  # noqa: E731
    elif wait is not None:
        for argument in arguments:
            wait(argument)
    if job.downloads:
        return lambda: library.get(function(*arguments))
    if wait is None:
        return lambda: function(*arguments)

    def call() -> Any:
        result = function(*arguments)
        wait(result)
        return result

    return call


def measure(
    library: Library, job: Job, inputs: list[np.ndarray], expected: np.ndarray, seconds: float
) -> Timing:
    def checked(result: Any) -> float:
        gap = difference(result if job.downloads else library.get(result), expected)
        if not gap <= job.tolerance:
            raise WrongResultError(f"it is off by {gap:.1e} of the largest value")
        return gap

    call = call_of(library, job, inputs)
    time.sleep(0.4 * seconds)  # for the previous library's threads to stop spinning
    start = time.perf_counter()
    result = call()
    first = 1e3 * (time.perf_counter() - start)
    gap = checked(result)
    del result
    warm = milliseconds(call, seconds)
    if library.name != "Trine":
        return Timing(first, warm, gap)
    tr.reset_peak_bytes()
    held = tr.stats()["bytes_in_use"]
    # By now Trine runs compiled code, where the first call was interpreted.
    result = call()
    peak_bytes = tr.stats()["peak_bytes"] - held
    return Timing(first, warm, max(gap, checked(result)), peak_bytes)
