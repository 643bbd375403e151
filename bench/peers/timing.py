"""One library's time on one job, which counts only if the result is right."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from common.clock import in_turns
from common.peaks import TrinePeak

from .jobs import Job
from .libraries import Library
from .pieces import in_pieces


class WrongResultError(Exception):
    pass


class Case(NamedTuple):
    job: Job
    inputs: list[np.ndarray]
    expected: np.ndarray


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


class Trial:
    """A case whose first call has been timed and checked."""

    def __init__(self, library: Library, case: Case, pause: float) -> None:
        self.library, self.case = library, case
        self.call = call_of(library, case.job, case.inputs)
        time.sleep(pause)  # for the previous library's threads to stop spinning
        start = time.perf_counter()
        result = self.call()
        for _ in range(case.job.first_calls - 1):
            self.call()
        self.first = 1e3 * (time.perf_counter() - start)
        self.gap = self.checked(result)

    def checked(self, result: Any) -> float:
        job = self.case.job
        gap = difference(result if job.downloads else self.library.get(result), self.case.expected)
        if not gap <= job.tolerance:
            raise WrongResultError(f"it is off by {gap:.1e} of the largest value")
        return gap

    def timing(self, warm: float) -> Timing:
        if self.library.name != "Trine":
            return Timing(self.first, warm, self.gap)
        peak = TrinePeak()
        # By now Trine runs compiled code, where the first call was interpreted.
        with peak:
            result = self.call()
        return Timing(self.first, warm, max(self.gap, self.checked(result)), peak.bytes)


def measure(library: Library, cases: list[Case], seconds: float) -> list[Timing]:
    trials = [Trial(library, case, pause=0.4 * seconds) for case in cases]
    warm = in_turns([trial.call for trial in trials], seconds)
    return list(map(Trial.timing, trials, warm))
