"""The driver of the benchmarks that run from Python. `./dev bench` builds Trine and calls it."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import NamedTuple


class Benchmark(NamedTuple):
    module: str  # It has `add_arguments` and `run`, and is imported only if chosen, since it may need peers.
    seconds: float


BENCHMARKS = {
    "jobs": Benchmark("peers.command", 0.5),
    "kernels": Benchmark("kernels.command", 0),
    "programs": Benchmark("programs.command", 0.5),
    "statements": Benchmark("statements", 0.3),
    "sweep": Benchmark("sweep.command", 0.01),
}


def main(arguments: list[str]) -> int:
    name = arguments.pop(0) if arguments and arguments[0] in BENCHMARKS else "jobs"
    benchmark = BENCHMARKS[name]
    command = import_module(benchmark.module)
    purpose = sys.modules[benchmark.module.partition(".")[0]].__doc__
    parser = argparse.ArgumentParser(prog=f"./dev bench {name}", description=purpose)
    command.add_arguments(parser)
    if benchmark.seconds:
        parser.add_argument(
            "--seconds", type=float, default=benchmark.seconds, help="for each timing (default: %(default)s)"
        )
    parser.add_argument(
        "--out",
        type=Path,
        default=os.environ.get("TRINE_BENCH_OUT", "."),
        help="the folder for any files that it writes",
    )
    options = parser.parse_intermixed_args(arguments)
    try:
        options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(str(error))
    return command.run(parser, options)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
