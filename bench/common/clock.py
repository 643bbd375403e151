"""How a warm call is timed."""

import statistics
import time
from collections.abc import Callable, Sequence

import trine as tr

TURNS = 7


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


def in_turns(runs: Sequence[Callable[[], object]], seconds: float) -> list[float]:
    """The milliseconds of each, in the turn that has the median ratio, since a machine's speed can drift.

    Each turn warms up again, or a short run would be charged for the cache that a long one has emptied.
    """
    turns = TURNS if len(runs) > 1 else 1
    times = [[milliseconds(run, seconds / turns) for run in runs] for _ in range(turns)]
    return sorted(times, key=lambda turn: turn[-1] / turn[0])[turns // 2]
