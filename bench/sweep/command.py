import argparse
import json
import multiprocessing
import os
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path
from unittest import mock

import trine as tr

from . import from_cpp, tables
from .catalogue import Case, all_cases
from .checks import Row, checked_row
from .inputs import inputs_of
from .timing import TRINE, Trial, peer_library, placed, wait_for_idle_threads


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="WORD",
        help="only the families of these names, and the statements that have one of them",
    )
    parser.add_argument(
        "--elements", type=int, action="append", help="about so many; by default 900, and 6,000,000"
    )
    parser.add_argument("--seed", type=int, default=0, help="of shapes and values (default: %(default)s)")
    parser.add_argument(
        "--workers", type=int, default=min(8, len(os.sched_getaffinity(0))), help="that check the results"
    )
    parser.add_argument("--cpp", action="store_true", help="time each statement from C++ too")


def settle(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    options.elements = options.elements or [900, 6_000_000]
    if min(options.elements) < 400:
        parser.error("--elements must be at least 400")
    families = {case.family for case in all_cases()}
    options.cases = [
        case
        for case in all_cases()
        if any(
            word == case.family if word in families else word in case.ours for word in options.words or [""]
        )
    ]
    if not options.cases:
        parser.error("no statement is chosen")


def checked_rows(options: argparse.Namespace, elements: int, library: Path | None) -> list[Row]:
    # The workers share the cores, so their idle threads must not spin.
    with (
        mock.patch.dict(os.environ, OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1"),
        ProcessPoolExecutor(options.workers, multiprocessing.get_context("spawn")) as pool,
    ):
        # The longest cases come last, and must not keep the run waiting. Neighbours share their inputs.
        arguments = options.cases[::-1], repeat(elements), repeat(options.seed), repeat(library)
        return list(pool.map(checked_row, *arguments, chunksize=4))[::-1]


def timed_row(case: Case, row: Row, options: argparse.Namespace, library: Path | None) -> Row:
    if row.problem:
        return row
    inputs = inputs_of(row.elements, options.seed)
    wait_for_idle_threads()
    row = row._replace(seconds=Trial(TRINE, case.ours, inputs).seconds(options.seconds))
    if library and case in from_cpp.cpp_cases():
        row = row._replace(cpp_seconds=from_cpp.CppTrial(library, case, inputs).seconds(options.seconds))
    if not row.has_peer:
        return row
    wait_for_idle_threads()
    return row._replace(peer_seconds=Trial(peer_library(), case.theirs, inputs).seconds(options.seconds))


def run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> int:
    settle(parser, options)
    warnings.simplefilter("ignore")
    library = from_cpp.build(options.out) if options.cpp else None
    rows: list[Row] = []
    for elements in options.elements:
        first = len(rows)
        for case, row in zip(options.cases, checked_rows(options, elements, library), strict=True):
            rows.append(timed_row(case, row, options, library))
            # After each row, so that a run that is cut short keeps its figures.
            (options.out / "sweep.json").write_text(json.dumps([row._asdict() for row in rows]))
        placed.cache_clear()
        inputs, description = inputs_of(elements, options.seed), tr.default_device().info()["description"]
        print(f"\n## {description}, {inputs('rows')} x {inputs('columns')} elements\n")
        print(
            tables.table(rows[first:], peer_library().name),
            tables.summary(rows[first:]),
            sep="\n\n",
            flush=True,
        )
        if first and elements == 10 * rows[first - 1].elements:
            earlier = rows[first - len(options.cases) : first]
            print("\nWhat has grown too much:", tables.growth(earlier, rows[first:]), sep="\n\n")
    failed = [row for row in rows if row.problem]
    for row in failed:
        print(f"`{row.statement}` failed on {row.elements} elements: {row.problem}", file=sys.stderr)
    return int(bool(failed))
