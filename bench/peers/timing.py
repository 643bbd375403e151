"""One library's time on one job, which counts only if the result is right."""

import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import trine as tr

from .jobs import Job
from .libraries import Library


class WrongResultError(Exception):
    pass


class Timing(NamedTuple):
    first: float  # in milliseconds
    warm: float
    difference: float


def milliseconds(run: Callable[[], object], seconds: float = 0.5) -> float:
    """The median of the runs that fit in about that time, after warming up."""
    times: list[float] = []
    for share in 0.2, 0.8:
        tr.finish_compiling()
        times, end = [], time.perf_counter() + share * seconds
        while (start := time.perf_counter()) < end or not times:
            run()
            times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def difference(result: np.ndarray, expected: np.ndarray) -> float:
    """The largest, as a share of the largest magnitude that is expected."""
    if result.shape != expected.shape:
        raise WrongResultError(f"its shape is {result.shape}, not {expected.shape}")
    pieces = expected.size // 2**20 + 1  # so that the temporaries stay in the cache
    wide = np.result_type(expected, np.float64)
    gaps, sizes = [], []
    for ours, theirs in zip(
        *(np.array_split(x.reshape(-1), pieces) for x in (result, expected)), strict=True
    ):
        gaps.append(np.abs(np.subtract(ours, theirs, dtype=wide)).max())
        sizes.append(np.abs(theirs.astype(wide, copy=False)).max())
    return float(np.max(gaps) / np.max(sizes))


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
    # By now Trine runs compiled code, where the first call was interpreted.
    return Timing(first, warm, max(gap, checked(call())) if library.name == "Trine" else gap)
