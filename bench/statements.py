"""Times single statements on 10 x 10 arrays beside NumPy, and checks what they leave in the arrays."""

import argparse
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from common.cells import figure, markdown
from common.clock import in_turns

import trine as tr

STATEMENTS = [
    "a[1:-1, 2:]",
    "a[3, 4] += a[3, 3]",
    "a[0, :] = a[1, :]",
    "a[5, 4] -= a[5, :4] @ b[:4, 4]",
    "a[1:-1, 1:-1] = 0.2 * (a[1:-1, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] + a[2:, 1:-1] + a[:-2, 1:-1])",
]
# A stream is several times as long as the queue, so it pays for running the statements as well.
STREAM = 5000


def stream(statement: str, put: Callable[[np.ndarray], Any]) -> tuple[Callable[[], object], Any]:
    """A function that repeats the statement and waits for the device, and the array that it writes."""
    a, b = map(put, np.random.default_rng(0).random((2, 10, 10)))
    timer = timeit.Timer(statement, "a, b = arrays", globals={"arrays": (a, b)})
    if isinstance(a, np.ndarray):
        return lambda: timer.timeit(STREAM), a
    return lambda: (timer.timeit(STREAM), tr.eval(a), tr.synchronize()), a


def row(statement: str, backend: str, seconds: float) -> list[str]:
    ours, actual = stream(statement, partial(tr.asarray, device=backend))
    theirs, expected = stream(statement, np.array)
    launches = tr.stats()["launches"]
    ours(), theirs()
    launches = tr.stats()["launches"] - launches
    if not np.allclose(np.asarray(actual), expected, rtol=1e-11, atol=0):
        sys.exit(f"`{statement}` on {backend} does not give NumPy's result")
    our_ns, their_ns = (1e6 * ms / STREAM for ms in in_turns([ours, theirs], seconds))
    return [f"`{statement}`", *map(figure, [launches / STREAM, our_ns, their_ns, their_ns / our_ns])]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("backends", nargs="*", metavar="BACKEND", help="by default, every usable one")


def run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> int:
    usable = [backend.name for backend in tr.backends() if backend.devices]
    if unusable := set(options.backends) - set(usable):
        parser.error(f"{', '.join(sorted(unusable))}: not one of {', '.join(usable)}")
    heading = [["Statement", "Launches", "Trine (ns)", "NumPy (ns)", "NumPy ÷ Trine"], ["---"] + ["---:"] * 4]
    for backend in options.backends or usable:
        rows = [row(statement, backend, options.seconds) for statement in STATEMENTS]
        print(f"\n## {backend}\n\n{markdown(heading + rows)}", flush=True)
    return 0
