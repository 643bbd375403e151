import argparse
import faulthandler
import hashlib
import sys
import time

import random_programs
import trine as tr

from . import Disagreement, whole
from .whole import compiled


def seed_range(text):
    first, end = map(int, text.split(":"))
    return range(first, end)


def main():
    parser = argparse.ArgumentParser(
        prog="python -m random_programs",
        description="Checks random programs on the default device, and prints each failure, shrunk.",
        epilog="On one backend and machine, every tier and thread count must print the same digest.",
    )
    parser.add_argument("seeds", type=seed_range, metavar="FIRST:END")
    parser.add_argument("--whole", action="store_true", help="whole programs, with loops of writes")
    parser.add_argument("--compiled", action="store_true", help="those, as compiled functions")
    parser.add_argument(
        "--verbose", action="store_true", help="print each seed first, to find one that crashes"
    )
    options = parser.parse_args()
    kind = compiled if options.compiled else whole if options.whole else random_programs
    faulthandler.enable()

    steps, failures, digest, start = 0, 0, hashlib.sha256(), time.perf_counter()
    for seed in options.seeds:
        if options.verbose:
            print(f"# Seed {seed}", flush=True)
        program = kind.generate(seed)
        steps += len(program if kind is random_programs else program.splitlines())
        try:
            for values in kind.check(program):
                digest.update(compiled.canonical_bytes(values))
        except Disagreement as failure:
            failures += 1
            print(f"# Seed {seed}\n{kind.report(program, failure)}", flush=True)
    rate = len(options.seeds) / (time.perf_counter() - start)
    print(
        f"# {len(options.seeds)} programs ({steps} steps) on {tr.default_device()}: {failures} failed; "
        f"{rate:.1f} a second; digest {digest.hexdigest()[:16]}"
    )
    return 1 if failures else 0


sys.exit(main())
