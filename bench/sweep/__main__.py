import argparse
import json
import sys
from pathlib import Path

import numpy as np

import trine as tr

from . import __doc__ as purpose, runs
from .cases import all_cases
from .inputs import inputs_of
from .timing import NUMPY, cupy_library


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench sweep", description=purpose)
    parser.add_argument("words", nargs="*", metavar="WORD", help="only statements that have one of these")
    parser.add_argument(
        "--elements", type=int, action="append", help="about so many; by default 900, and 6,000,000"
    )
    parser.add_argument("--seed", type=int, default=0, help="of shapes and values (default: %(default)s)")
    parser.add_argument("--seconds", type=float, default=0.02, help="for each timing (default: %(default)s)")
    parser.add_argument(
        "--part", type=int, nargs=2, default=[0, 1], metavar=("K", "N"), help="every Nth case, from the Kth"
    )
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for sweep.json")
    options = parser.parse_intermixed_args()
    options.elements = options.elements or [900, 6_000_000]
    if min(options.elements) < 400:
        parser.error("--elements must be at least 400")
    chosen = [case for case in all_cases() if any(word in case.ours for word in options.words or [""])]
    options.cases = chosen[options.part[0] :: max(1, options.part[1])]
    if not options.cases:
        parser.error("no statement is chosen")
    return options


def main() -> int:
    options = parse_arguments()
    options.out.mkdir(parents=True, exist_ok=True)
    device = tr.default_device()
    peer = NUMPY if device.uses_host_memory else cupy_library()
    rows: list[runs.Row] = []
    for elements in options.elements:
        inputs, first = inputs_of(elements, options.seed), len(rows)
        for case in options.cases:
            rows.append(runs.row_of(case, elements, inputs, peer, options.seconds))
            # After each row, so that a run that is cut short keeps its figures.
            (options.out / "sweep.json").write_text(json.dumps([row._asdict() for row in rows]))
        print(f"\n## {device.info()['description']}, {inputs('rows')} x {inputs('columns')} elements\n")
        print(runs.table(rows[first:], peer.name), runs.summary(rows[first:]), sep="\n\n", flush=True)
    failed = [row for row in rows if row.problem]
    for row in failed:
        print(f"`{row.statement}` failed on {row.elements} elements: {row.problem}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        sys.exit(main())
