import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from common.cells import markdown
from numba import cuda

import trine as tr

from . import by_hand, numba_on_gpu, with_numba
from .jobs import JOBS, Job, Seed

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples/kernels"))


class Contender:
    """One way to run a job, on arrays of its own, which `place` makes."""

    def __init__(
        self, job: Job, run: Callable[..., object], place: Callable[[], list[Any]], wait: Callable[[], object]
    ) -> None:
        self._job, self._run, self._place, self._wait = job, run, place, wait
        self._arguments = place()
        self._times: list[float] = []
        self.first = self._milliseconds()
        tr.finish_compiling()

    def results(self) -> list[np.ndarray]:
        """Of one call on fresh inputs, which runs the code that has been timed."""
        arguments = self._place()
        returned = self._run(*arguments)
        return [
            np.array(each) if isinstance(each, tr.Array | np.ndarray) else each.copy_to_host()
            for each in [*arguments, returned]
            if getattr(each, "ndim", 0) > 0
        ]

    def _milliseconds(self) -> float:
        if self._job.works_in_place:
            self._arguments = self._place()
        self._wait()
        start = time.perf_counter()
        returned = self._run(*self._arguments)
        self._wait()
        del returned  # Work whose result had been dropped need not have run.
        return 1000 * (time.perf_counter() - start)

    def take_turn(self) -> None:
        time.sleep(0.1)  # for the previous library's threads to stop spinning
        runs = 2 if self._milliseconds() > 25 or self._job.works_in_place else 10
        self._times += [self._milliseconds() for _ in range(runs)]

    @property
    def median(self) -> float:
        return statistics.median(self._times)


def require_agreement(name: str, job: Job, ours: list[Any], theirs: list[Any]) -> None:
    for a, b in zip(ours, theirs, strict=True):
        # Compilers fuse different products. That changes last bits, and the fate of a few chaotic orbits.
        tolerance = job.tolerance or (1e-4 if a.dtype == np.float32 else 1e-12)
        wrong = ~(np.abs(a - b) <= tolerance * np.abs(b).max())
        if wrong.mean() > (1e-4 if name == "mandelbrot" else 0):
            sys.exit(f"{name}: {wrong.sum()} results differ")


def contenders(name: str, job: Job, device: tr.Device) -> dict[str, Contender]:
    def on_device(host: np.ndarray) -> tr.Array:
        return tr.asarray(host, device=device, copy=True)

    def ours(kernel: Callable[..., object]) -> Contender:
        def place(each: Any) -> Any:
            if isinstance(each, Seed):
                return tr.random.default_rng(each)
            return on_device(each) if isinstance(each, np.ndarray) else each

        return Contender(
            job,
            lambda *given: kernel(job.shape, *given),
            lambda: [*map(place, job.arguments)],
            tr.synchronize,
        )

    def peer(run: Callable[..., object], move: Callable[[Any], Any], wait: Callable[[], object]) -> Contender:
        given = [int(each) if isinstance(each, Seed) else each for each in job.arguments]
        given += [np.zeros(job.shape, job.returns)] if job.returns else []
        return Contender(
            job, run, lambda: [move(each) if isinstance(each, np.ndarray) else each for each in given], wait
        )

    checked = getattr(importlib.import_module(name), job.function)
    found = {"Trine": ours(checked), "Unchecked": ours(tr.kernel(checked.py_func, checks=False, fma=True))}
    if not device.uses_host_memory:
        launch = numba_on_gpu.kernels()[name][job.grid, job.block, 0, job.shared_mem]
        found["Numba"] = peer(launch, cuda.to_device, cuda.synchronize)
        found["Hand"] = peer(by_hand.on_gpu(name, job), on_device, tr.synchronize)
    elif loops := by_hand.on_cpu(name, job):
        found["Hand"] = peer(loops, np.copy, lambda: None)
    else:
        found["Numba"] = peer(with_numba.on_cpu()[name], np.copy, lambda: None)
    return found


def compare(name: str, job: Job, device: tr.Device) -> list[str]:
    found = contenders(name, job, device)
    ours = found["Trine"]
    # Taking turns keeps a busy moment on the machine from falling on one of them.
    for contender in [*found.values()] * 5:
        contender.take_turn()
    own_results, *others = (contender.results() for contender in found.values())
    for results in others:
        require_agreement(name, job, own_results, results)
    cells = [name, job.size, f"{ours.median:.3g}", f"{found['Unchecked'].median:.3g}"]
    for peer in map(found.get, ["Numba", "Hand"]):
        cells.append(f"{peer.median:.3g} ({ours.median / peer.median:.2f})" if peer else "")
    return [*cells, f"{ours.first:.0f}", f"{found['Numba'].first:.0f}" if "Numba" in found else ""]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="WORD", help=f"cuda, openmp, or any of {', '.join(JOBS)}")


def run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> int:
    wanted = options.words
    if unknown := set(wanted) - {"cuda", "openmp", *JOBS}:
        parser.error(f"{', '.join(sorted(unknown))}: neither a backend nor a kernel")
    devices = [
        tr.Device(each.devices[0])
        for each in tr.backends()
        if each.devices and each.name in ("cuda", "openmp")
    ]
    heading = ["Kernel", "Size", "Trine", "Unchecked", "Numba (Trine ÷ it)", "Hand (Trine ÷ it)"]
    heading += ["First call", "Numba's first call"]
    for device in [each for each in devices if each.name.partition(":")[0] in wanted] or devices:
        print(f"\n{device}: {device.info()['description']}; milliseconds\n")
        print(markdown([heading, ["---"] * len(heading)]))
        for name in [each for each in JOBS if each in wanted] or JOBS:
            job = JOBS[name](not device.uses_host_memory)
            with tr.use_device(device):  # for a kernel without arrays
                print(markdown([compare(name, job, device)]), flush=True)
    return 0
