"""Times the example kernels beside Numba, and on a GPU beside hand-written CUDA, and checks the results."""

import importlib
import math
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import with_numba
from numba import cuda

import trine as tr

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "examples/kernels"))


class Job(NamedTuple):
    function: str
    size: str
    shape: tuple[int, ...]
    arguments: list[Any]
    # For the hand-written and Numba kernels on a GPU.
    grid: tuple[int, ...]
    block: tuple[int, ...]
    sizes: tuple[int, ...]
    shared_mem: int = 0


def blocks(*extents: tuple[int, int]) -> tuple[int, ...]:
    return tuple(math.ceil(extent / threads) for extent, threads in extents)


def mandelbrot(on_gpu: bool) -> Job:
    n = 8192 if on_gpu else 2048
    arguments = [np.zeros((n, n), np.int32), -2.1, 1.4, 2.8 / n, 500]
    return Job(
        "mandelbrot", f"{n}² f64, 500 turns", (n, n), arguments, blocks((n, 32), (n, 8)), (32, 8), (n, n)
    )


def nbody(on_gpu: bool) -> Job:
    n = 131072 if on_gpu else 16384
    position = np.random.default_rng(0).standard_normal((n, 3), np.float32)
    arguments = [position, np.full(n, 1 / n, np.float32), 0.01, np.zeros_like(position)]
    return Job("accelerations", f"{n} f32", (n,), arguments, blocks((n, 256)), (256,), (n,))


def stencil(on_gpu: bool) -> Job:
    n = 512 if on_gpu else 384
    old = np.random.default_rng(0).random((n, n, n), np.float32)
    grid = blocks((n - 2, 32), (n - 2, 8), (n - 2, 1))
    return Job("diffuse", f"{n}³ f32", (n - 2,) * 3, [old, 0.125, np.zeros_like(old)], grid, (32, 8, 1), (n,))


def histogram(on_gpu: bool) -> Job:
    n = (256 if on_gpu else 64) << 20
    arguments = [np.random.default_rng(0).standard_normal(n, np.float32), -4.0, 32.0, np.zeros(256, np.int64)]
    return Job("histogram", f"{n >> 20}M f32, 256 bins", (n,), arguments, (1056,), (256,), (n, 256), 1024)


def projection(on_gpu: bool) -> Job:
    n = (64 if on_gpu else 16) << 20
    generator = np.random.default_rng(0)
    centre = [10.0, math.sin(math.radians(52)), math.cos(math.radians(52))]
    arguments = [
        generator.uniform(-90, 110, n),
        generator.uniform(-20, 90, n),
        *centre,
        np.zeros(n),
        np.zeros(n),
    ]
    return Job("project", f"{n >> 20}M f64", (n,), arguments, blocks((n, 256)), (256,), (n,))


class Contender:
    """One way to run a job, on arrays of its own."""

    def __init__(self, run: Callable[..., object], arguments: list[Any], wait: Callable[[], None]) -> None:
        self._run, self._arguments, self._wait = run, arguments, wait
        self._times: list[float] = []
        self.first = self._milliseconds()
        self.results = [
            each.copy_to_host() if hasattr(each, "copy_to_host") else np.array(each) for each in arguments
        ]
        tr.finish_compiling()

    def _milliseconds(self) -> float:
        start = time.perf_counter()
        self._run(*self._arguments)
        self._wait()
        return 1000 * (time.perf_counter() - start)

    def take_turn(self) -> None:
        time.sleep(0.1)  # for the previous library's threads to stop spinning
        runs = 2 if self._milliseconds() > 25 else 10
        self._times += [self._milliseconds() for _ in range(runs)]

    @property
    def median(self) -> float:
        return statistics.median(self._times)


def require_agreement(name: str, ours: list[Any], theirs: list[Any]) -> None:
    for a, b in zip(ours, theirs, strict=True):
        # Compilers fuse different products. That changes last bits, and the fate of a few chaotic orbits.
        wrong = np.abs(a - b) > (1e-4 if a.dtype == np.float32 else 1e-12) * np.abs(b).max()
        if wrong.mean() > (1e-4 if name == "mandelbrot" else 0):
            sys.exit(f"{name}: {wrong.sum()} results differ")


def compare(name: str, job: Job, device: tr.Device) -> list[str]:
    def placed(move: Callable[[Any], Any]) -> list[Any]:
        return [move(each) if isinstance(each, np.ndarray) else each for each in job.arguments]

    def with_trine(run: Callable[..., object]) -> Contender:
        return Contender(run, placed(lambda host: tr.asarray(host, device=device)), tr.synchronize)

    checked = getattr(importlib.import_module(name), job.function)
    unchecked = tr.kernel(checked.py_func, checks=False, fma=True)
    ours = with_trine(lambda *arguments: unchecked(job.shape, *arguments))
    others = {"checked": with_trine(lambda *arguments: checked(job.shape, *arguments))}
    if device.uses_host_memory:
        others["Numba"] = Contender(with_numba.on_cpu()[name], placed(np.copy), lambda: None)
    else:
        launch = with_numba.on_gpu()[name][job.grid, job.block, 0, job.shared_mem]
        others["Numba"] = Contender(launch, placed(cuda.to_device), cuda.synchronize)
        hand = tr.RawKernel((HERE / "hand.cu").read_text(), name)
        others["hand"] = with_trine(
            lambda *given: hand(job.grid, job.block, given + job.sizes, shared_mem=job.shared_mem)
        )
    for other in others.values():
        require_agreement(name, ours.results, other.results)
    # Taking turns keeps a busy moment on the machine from falling on one of them.
    for contender in [ours, *others.values()] * 5:
        contender.take_turn()
    with_checks = others.pop("checked").median
    cells = [name, job.size, f"{ours.median:.3g}", f"{with_checks:.3g} ({with_checks / ours.median:.2f}x)"]
    cells += [f"{peer.median:.3g} ({ours.median / peer.median:.2f})" for peer in others.values()]
    return [*cells, f"{ours.first:.0f}", f"{others['Numba'].first:.0f}"]


def main(wanted: list[str]) -> None:
    jobs = {job.__name__: job for job in (mandelbrot, nbody, stencil, histogram, projection)}
    devices = [
        tr.Device(each.devices[0])
        for each in tr.backends()
        if each.devices and each.name in ("cuda", "openmp")
    ]
    for device in [each for each in devices if each.name.partition(":")[0] in wanted] or devices:
        on_gpu = not device.uses_host_memory
        peers = ["Numba (ours ÷ it)"] + ["Hand (ours ÷ it)"] * on_gpu
        heading = ["Kernel", "Size", "Trine", "With checks", *peers, "First call", "Numba's first call"]
        print(f"\n{device}: {device.info()['description']}; milliseconds\n")
        print(f"| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
        for name in [each for each in jobs if each in wanted] or jobs:
            print(f"| {' | '.join(compare(name, jobs[name](on_gpu), device))} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
