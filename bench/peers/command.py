import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from importlib import import_module

import trine as tr

from . import libraries, runs, tables
from .jobs import main_jobs
from .runs import Row

BACKENDS = ["cuda", "openmp"]
EXTRAS = ["sizes", "threads"]
EAGER = ["NumPy", "Numba", "CuPy", "torch"]
USUAL = [*dict.fromkeys(job.name for job in main_jobs()), *EXTRAS]
# The last runs only when asked for, since it needs so much memory.
KNOWN = [*BACKENDS, *USUAL, "growth"]
CACHES = ["TRINE_CACHE_DIR", "CUPY_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help=f"any of {', '.join(KNOWN)}; by default, all but growth"
    )
    parser.add_argument("--peers", help="only these, with commas between, such as CuPy,torch.compile")
    parser.add_argument("--divisor", type=float, default=1, help="of the sizes; below 1, they grow")
    parser.add_argument(
        "--first-calls", type=int, default=1, metavar="N", help="give the first N calls' time"
    )


def settle(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if unknown := set(options.words) - set(KNOWN):
        parser.error(f"{', '.join(sorted(unknown))}: not one of {', '.join(KNOWN)}")
    if not 0.01 <= options.divisor <= 10_000:
        parser.error("--divisor must be from 0.01 to 10000")
    usable = [backend.name for backend in tr.backends() if backend.devices]
    options.backends = [name for name in BACKENDS if name in options.words] or [
        name for name in BACKENDS if name in usable
    ]
    options.work = [word for word in options.words if word not in BACKENDS] or USUAL
    if set(options.work) == {"threads"}:
        parser.error("name the jobs to run on fewer threads too, or sizes")
    if "growth" in options.work and not runs.grown_jobs(options.work, options.divisor):
        parser.error("for growth, name a job whose size can change")


def measured_rows(options: argparse.Namespace) -> Iterator[Row]:
    wanted = None if options.peers is None else options.peers.split(",")
    peers = {backend: libraries.peers(backend, wanted) for backend in options.backends}
    jobs = [
        job._replace(first_calls=options.first_calls)
        for job in main_jobs(options.divisor)
        if job.name in options.work
    ]
    yield from runs.compare("jobs", jobs, peers, options.seconds)
    if "sizes" in options.work:
        sweep = runs.sweep_jobs(options.backends, int(10**9 / options.divisor))
        # The others would compile again for each size.
        eager = {backend: [peer for peer in peers[backend] if peer.name in EAGER] for backend in peers}
        yield from runs.compare("sizes", sweep, eager, options.seconds / 2)
    if "growth" in options.work:
        yield from runs.growth(options.work, options.divisor, options.backends, options.seconds)
    if "threads" in options.work and "openmp" in options.backends:
        work = [word for word in options.work if word not in ("threads", "growth")]
        yield from runs.with_fewer_threads(
            [*work, f"--seconds={options.seconds}", f"--divisor={options.divisor}"]
        )


def print_tables(rows: list[Row], devices: dict[str, str]) -> None:
    for backend, description in devices.items():
        for part in "jobs", "sizes":
            chosen = [row for row in rows if (row["part"], row["backend"]) == (part, backend)]
            if chosen:
                print(f"\n{backend}: {description}. Milliseconds, with the first call's in brackets.\n")
                print(tables.table(chosen))
        if grown := [row for row in rows if (row["part"], row["backend"]) == ("growth", backend)]:
            print(f"\nTrine on {backend}, with ten times the input:\n")
            print(tables.growth_table(grown))
    if any(row["part"] == "threads" for row in rows):
        print("\nTrine on openmp, by the number of threads:\n")
        print(
            tables.thread_table(
                [row for row in rows if row["backend"] == "openmp" and row["part"] != "growth"]
            )
        )
    for row in rows:
        for name, problem in row["problems"].items():
            print(f"{name} failed on {row['job']}, {row['size']}, {row['backend']}: {problem}")


def describe(backend: str) -> str:
    info = tr.Device(backend).info()
    return info["description"] + (f", {info['threads']} threads" if info["threads"] else "")


def measure(options: argparse.Namespace) -> int:
    devices = {backend: describe(backend) for backend in options.backends}
    rows: list[Row] = []
    for row in measured_rows(options):
        print(f"{row['backend']}: {row['job']}, {row['size']}", file=sys.stderr, flush=True)
        rows.append(row)
        # Written each time, so that a run that is cut short keeps what it has.
        report = {"devices": devices, "versions": libraries.versions(), "rows": rows}
        (options.out / "bench.json").write_text(json.dumps(report, indent=1))
    print_tables(rows, devices)
    if options.peers != "":
        import_module(".plot", __package__).draw(rows, devices, options.out / "bench.png")
        print(f"\nWrote bench.json and bench.png in {options.out}")
    return int(any("Trine" in row["problems"] for row in rows))


def run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> int:
    # JAX would otherwise take most of the GPU's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        os.environ.update({variable: f"{empty}/{variable}" for variable in CACHES})
        settle(parser, options)
        return measure(options)
