"""Runs each library in a process of its own, so that one that takes too long can be stopped."""

import multiprocessing
import os
from collections.abc import Iterator
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from common.limits import TooSlowError

from . import cases, forms, timing
from .suite import Program
from .timing import Timing

TOO_SLOW = f"over {forms.MOST_SECONDS} s"
# The cases of all these presets' programs fit on a disk together, and each needs at most this much memory.
SMALL_PRESETS = ["S", "M"]
BYTES_TO_WRITE_A_CASE = 7 << 30


class Settings(NamedTuple):
    preset: str
    seconds: float  # of warm calls
    patience: float  # in seconds, for all of one version's calls, compiling included
    cases: Path  # the folder for each program's arguments and NumPy's results
    keeps_cases: bool
    too_slow: frozenset[tuple[str, str]] = (
        frozenset()
    )  # peers and programs that are known to be, and are not run

    def case(self, program: Program) -> Path:
        return self.cases / f"{program.name}-{self.preset}.pickle"


class Row(NamedTuple):
    program: str
    backend: str
    times: dict[str, Timing]  # by library
    problems: dict[str, str]


class _Workers(dict[tuple[str, str], Pool]):
    def __missing__(self, key: tuple[str, str]) -> Pool:
        self[key] = multiprocessing.get_context("spawn").Pool(1)
        return self[key]

    def measure(self, program: Program, name: str, backend: str, settings: Settings) -> Timing | str:
        """The library's quickest version, or else what went wrong."""
        if (name, program.name) in settings.too_slow:
            return TOO_SLOW
        found, problem = [], "the suite has no version for it"
        for suffix in filter(lambda suffix: program.file(suffix).exists(), forms.SUFFIXES[name]):
            job = program, settings.case(program), name, backend, suffix, settings.seconds
            try:
                found.append(self[name, backend].apply_async(timing.measure, job).get(settings.patience))
            except multiprocessing.TimeoutError:
                self.pop((name, backend)).terminate()
                problem = f"no answer in {settings.patience:g} s"
            except TooSlowError:
                if name not in forms.START_SECONDS:
                    # A compiled program would run on, and disturb the next timing.
                    self.pop((name, backend)).terminate()
                problem = TOO_SLOW
            except Exception as error:
                problem = f"{type(error).__name__}: {error}".splitlines()[0]
        return min(found, key=lambda each: each.warm) if found else problem


def _write_cases(programs: list[Program], settings: Settings, processes: int) -> None:
    jobs = [
        (each, settings.preset, settings.case(each)) for each in programs if not settings.case(each).exists()
    ]
    if len(jobs) < 2 or processes < 2:
        for job in jobs:
            timing.write_case(*job)
        return
    # The processes fill the cores, so their matrix products should not.
    with mock.patch.dict(os.environ, OPENBLAS_NUM_THREADS="1"):
        pool = multiprocessing.get_context("spawn").Pool(min(processes, len(jobs)))
    with pool:
        pool.starmap(timing.write_case, jobs, chunksize=1)


def compare(programs: list[Program], peers: dict[str, list[str]], settings: Settings) -> Iterator[Row]:
    """`peers` has the libraries to run beside each of Trine's backends."""
    if settings.preset in SMALL_PRESETS:
        # Side by side, and before any clock starts.
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        _write_cases(programs, settings, min(len(os.sched_getaffinity(0)), memory // BYTES_TO_WRITE_A_CASE))
    workers = _Workers()
    try:
        for program in programs:
            _write_cases([program], settings, 1)
            for backend, names in peers.items():
                found = {
                    name: workers.measure(program, name, backend, settings) for name in [*forms.OURS, *names]
                }
                times = {name: each for name, each in found.items() if isinstance(each, Timing)}
                problems = {name: each for name, each in found.items() if isinstance(each, str)}
                yield Row(program.name, backend, times, problems)
            if not settings.keeps_cases:
                cases.remove(settings.case(program))
    finally:
        for worker in workers.values():
            worker.terminate()


def with_earlier_peers(row: Row, earlier: list[dict[str, Any]]) -> Row:
    """Adds the peers that were not run, from the rows of an earlier run's JSON, under names that say so."""
    times = dict(row.times)
    for old in earlier:
        if (old["program"], old["backend"]) == (row.program, row.backend):
            for name, figures in old["times"].items():
                peer = name.removesuffix(", earlier")
                if peer not in row.times | row.problems and peer not in forms.OURS:
                    times.setdefault(f"{peer}, earlier", Timing(*figures))
    return row._replace(times=times)
