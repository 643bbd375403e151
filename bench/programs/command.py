import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import trine as tr

from . import forms, runs, tables
from .suite import programs_in

BACKENDS = ["cuda", "openmp", "serial"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkout", type=Path, help="of github.com/spcl/npbench")
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help="backends and programs; by default, all but serial"
    )
    parser.add_argument(
        "--preset", default="M", choices=["S", "M", "L", "paper"], help="(default: %(default)s)"
    )
    parser.add_argument(
        "--peers",
        help="only these, with commas between, such as NumPy,JAX; with none, results are still checked",
    )
    parser.add_argument(
        "--too-slow",
        action="append",
        default=[],
        metavar="PEER:PROGRAMS",
        help=f"known to take that peer over {forms.MOST_SECONDS} s, and not run, such as CuPy:lu,cholesky",
    )
    parser.add_argument(
        "--earlier",
        type=Path,
        metavar="JSON",
        help="an earlier programs.json of this machine and preset, for the peers that are not run",
    )
    parser.add_argument(
        "--cases", type=Path, metavar="FOLDER", help="keeps the inputs and NumPy's results for later runs"
    )
    parser.add_argument(
        "--patience",
        type=float,
        default=120,
        help="seconds until a library is stopped (default: %(default)s)",
    )


def settle(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    programs = programs_in(options.checkout)
    if not programs:
        parser.error(f"{options.checkout} has no bench_info/*.json, so it is not a checkout of NPBench")
    if unknown := set(options.words) - {*BACKENDS, *(program.name for program in programs)}:
        parser.error(f"{', '.join(sorted(unknown))}: neither a backend nor a program of the checkout")
    wanted = set(forms.PEERS if options.peers is None else filter(None, options.peers.split(",")))
    if unknown := wanted.difference(forms.PEERS):
        parser.error(f"{', '.join(sorted(unknown))}: not one of {', '.join(forms.PEERS)}")
    named = (each.partition(":") for each in options.too_slow)
    options.too_slow = frozenset((peer, name) for peer, _, names in named for name in names.split(","))
    for peer, name in options.too_slow:
        if peer not in forms.PEERS or name not in (each.name for each in programs):
            parser.error(f"{peer}:{name}: not a peer and a program of the checkout")
    try:
        options.earlier = json.loads(options.earlier.read_text()) if options.earlier else []
        if options.cases:
            options.cases.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    options.programs = [program for program in programs if program.name in options.words] or programs
    backends = [name for name in BACKENDS if name in options.words] or [
        each.name for each in tr.backends() if each.devices and each.name in BACKENDS[:2]
    ]
    options.peers = {name: [peer for peer in forms.peers_of(name) if peer in wanted] for name in backends}


def run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> int:
    settle(parser, options)
    rows, start = [], time.perf_counter()
    with tempfile.TemporaryDirectory() as caches:
        # First calls start from empty caches.
        os.environ |= {name: f"{caches}/{name}" for name in ("TRINE_CACHE_DIR", "CUPY_CACHE_DIR")}
        settings = runs.Settings(
            options.preset,
            options.seconds,
            options.patience,
            options.cases or Path(caches),
            bool(options.cases),
            options.too_slow,
        )
        for row in runs.compare(options.programs, options.peers, settings):
            rows.append(runs.with_earlier_peers(row, options.earlier))
            found = {name: f"{timing.warm:.3g} ms" for name, timing in row.times.items()} | row.problems
            label = f"{time.perf_counter() - start:4.0f} s: {row.program}"
            print(label, row.backend, *map(": ".join, found.items()), sep="; ", file=sys.stderr)
            # After each row, so that a run that is cut short keeps its figures.
            (options.out / "programs.json").write_text(
                json.dumps([each._asdict() for each in rows], indent=1)
            )
    for backend in options.peers:
        own = [row for row in rows if row.backend == backend]
        print(
            f"\n## {backend}, preset {options.preset}\n\n{tables.times_table(own)}\n\n{tables.summary(own)}"
        )
    return int(any(name in row.problems for row in rows for name in forms.OURS))
