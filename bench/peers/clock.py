"""How a warm call is timed."""

import statistics
import time
from collections.abc import Callable

import trine as tr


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
