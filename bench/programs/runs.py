"""Runs each library in a process of its own, so that one that takes too long can be stopped."""

import multiprocessing
import tempfile
from collections.abc import Iterator
from multiprocessing.pool import Pool
from pathlib import Path
from typing import NamedTuple

from . import forms, timing
from .suite import Program
from .timing import Timing


class Settings(NamedTuple):
    preset: str
    seconds: float  # of warm calls
    patience: float  # in seconds, for all of one version's calls, compiling included


class Row(NamedTuple):
    program: str
    backend: str
    times: dict[str, Timing]  # by library
    problems: dict[str, str]


class _Workers(dict[tuple[str, str], Pool]):
    def __missing__(self, key: tuple[str, str]) -> Pool:
        self[key] = multiprocessing.get_context("spawn").Pool(1)
        return self[key]

    def measure(
        self, program: Program, case: Path, name: str, backend: str, settings: Settings
    ) -> Timing | str:
        """The library's quickest version, or else what went wrong."""
        found, problem = [], "the suite has no version for it"
        for suffix in filter(lambda suffix: program.file(suffix).exists(), forms.SUFFIXES[name]):
            job = program, case, name, backend, suffix, settings.seconds
            try:
                found.append(self[name, backend].apply_async(timing.measure, job).get(settings.patience))
            except multiprocessing.TimeoutError:
                self.pop((name, backend)).terminate()
                problem = f"no answer in {settings.patience:g} s"
            except Exception as error:
                problem = f"{type(error).__name__}: {error}".splitlines()[0]
        return min(found, key=lambda each: each.warm) if found else problem


def compare(programs: list[Program], peers: dict[str, list[str]], settings: Settings) -> Iterator[Row]:
    """`peers` has the libraries to run beside each of Trine's backends."""
    workers = _Workers()
    try:
        with tempfile.TemporaryDirectory() as folder:
            case = Path(folder, "case.pickle")
            for program in programs:
                timing.write_case(program, settings.preset, case)
                for backend, names in peers.items():
                    found = {
                        name: workers.measure(program, case, name, backend, settings)
                        for name in ["Trine", *names]
                    }
                    times = {name: each for name, each in found.items() if isinstance(each, Timing)}
                    problems = {name: each for name, each in found.items() if isinstance(each, str)}
                    yield Row(program.name, backend, times, problems)
    finally:
        for worker in workers.values():
            worker.terminate()
