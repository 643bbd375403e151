"""The parts of the benchmark. Each gives rows: one for each job, backend and number of threads."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import trine as tr

from . import libraries
from .jobs import Job, add_job, main_jobs, sum_job
from .libraries import Library
from .timing import measure

Row = dict[str, Any]


def compare(part: str, jobs: list[Job], peers: dict[str, list[Library]], seconds: float) -> Iterator[Row]:
    """`peers` has each backend's. One that fails, or is wrong, has a problem in place of a time."""
    for job in jobs:
        inputs = job.inputs()
        expected = libraries.expected(job.name, inputs)
        for backend, others in peers.items():
            if not job.suits(backend):
                continue
            times, problems = {}, {}
            for library in [libraries.trine(backend), *others]:
                if job.name not in library.functions:
                    continue
                try:
                    times[library.name] = measure(library, job, inputs, expected, seconds)._asdict()
                except Exception as error:
                    problems[library.name] = f"{type(error).__name__}: {error}".splitlines()[0]
                library.release()
            goal = job.goals.get(backend)
            yield {
                "part": part,
                "job": job.name,
                "size": job.size,
                "elements": max(x.size for x in inputs),
                "backend": backend,
                "threads": tr.Device(backend).info()["threads"],
                "goal": goal and goal._asdict(),
                "times": times,
                "problems": problems,
            }


def grown_jobs(names: list[str], divisor: float) -> list[Job]:
    """Each of these jobs that has no fixed size, and after it the same with ten times the input."""
    pairs = zip(main_jobs(divisor), main_jobs(divisor / 10), strict=True)
    return [job for pair in pairs if pair[0].name in names and pair[0].size != pair[1].size for job in pair]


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
                "-m",
                __package__,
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
