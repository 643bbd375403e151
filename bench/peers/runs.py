"""The parts of the benchmark. Each gives rows: one for each job, backend and number of threads."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import trine as tr

from . import libraries
from .jobs import Job, add_job, main_jobs, sum_job
from .libraries import Library
from .timing import Case, measure

Row = dict[str, Any]


def case_of(job: Job) -> Case:
    inputs = job.inputs()
    return Case(job, inputs, libraries.expected(job.name, inputs))


def empty_row(part: str, case: Case, backend: str) -> Row:
    goal = case.job.goals.get(backend)
    return {
        "part": part,
        "job": case.job.name,
        "size": case.job.size,
        "elements": max(x.size for x in case.inputs),
        "backend": backend,
        "threads": tr.Device(backend).info()["threads"],
        "goal": goal and goal._asdict(),
        "times": {},
        "problems": {},
    }


def compare_sizes(
    part: str, sizes: Sequence[Job], peers: dict[str, list[Library]], seconds: float
) -> Iterator[Row]:
    """One job at these sizes, which take turns. `peers` has each backend's.

    A library that fails, or is wrong, has a problem in place of its times.
    """
    cases = list(map(case_of, sizes))
    for backend in filter(sizes[0].suits, peers):
        rows = [empty_row(part, case, backend) for case in cases]
        for library in [libraries.trine(backend), *peers[backend]]:
            if sizes[0].name not in library.functions:
                continue
            try:
                for row, timing in zip(rows, measure(library, cases, seconds), strict=True):
                    row["times"][library.name] = timing._asdict()
            except Exception as error:
                for row in rows:
                    row["problems"][library.name] = f"{type(error).__name__}: {error}".splitlines()[0]
            library.release()
        yield from rows


def compare(part: str, jobs: list[Job], peers: dict[str, list[Library]], seconds: float) -> Iterator[Row]:
    for job in jobs:
        yield from compare_sizes(part, [job], peers, seconds)


def grown_jobs(names: list[str], divisor: float) -> list[tuple[Job, Job]]:
    """Each of these jobs that has no fixed size, with the same at ten times the input."""
    pairs = zip(main_jobs(divisor), main_jobs(divisor / 10), strict=True)
    return [(small, large) for small, large in pairs if small.name in names and small.size != large.size]


def growth(names: list[str], divisor: float, backends: list[str], seconds: float) -> Iterator[Row]:
    """Trine alone. Each backend's rows come in pairs."""
    for pair in grown_jobs(names, divisor):
        yield from compare_sizes("growth", pair, {backend: [] for backend in backends}, seconds)


def sweep_jobs(backends: list[str], most_elements: int) -> list[Job]:
    """From 100 elements up, while the arrays of one job take under half of each memory."""
    memory = min(tr.Device(name).info()["total_bytes"] for name in ["serial", *backends])
    sizes = [
        size for size in (10**power for power in range(2, 10)) if size <= min(most_elements, memory // 48)
    ]
    return [make(size, {}) for make in (add_job, sum_job) for size in sizes]


def with_fewer_threads(arguments: list[str]) -> Iterator[Row]:
    """Trine alone on 1, 2, 4 and so on. A process has one limit, so each takes a new one."""
    most = tr.Device("openmp").info()["threads"]
    for threads in [2**power for power in range(most.bit_length()) if 2**power < most]:
        with tempfile.TemporaryDirectory() as directory:
            command = [
                sys.executable,
                str(Path(__file__).parents[1]),
                "openmp",
                "--peers=",
                "--out",
                directory,
                *arguments,
            ]
            variables = os.environ | {"TRINE_NUM_THREADS": str(threads)}
            status = subprocess.run(command, env=variables, stdout=subprocess.DEVNULL).returncode
            if status not in (0, 1):  # 1 is for a wrong result, which is in the rows
                sys.exit(f"the run on {threads} threads ended with status {status}")
            for row in json.loads(Path(directory, "bench.json").read_text())["rows"]:
                yield row | {"part": "threads"}
