"""Times the library routines beside NumPy, and on a GPU beside CuPy, and checks that the results agree."""

import importlib.util
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import trine as tr


class Job(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: str
    run: Callable[[Any, Any], Any]  # of a namespace and its array


JOBS = [
    Job("sort", (32 << 20,), "int32", lambda xp, x: xp.sort(x)),
    Job("sort", (32 << 20,), "float32", lambda xp, x: xp.sort(x)),
    Job("sort", (1 << 15, 500), "float32", lambda xp, x: xp.sort(x)),
    Job("argsort", (31, 10**6), "float64", lambda xp, x: xp.argsort(x, kind="stable")),
    Job("cumsum", (32 << 20,), "float64", lambda xp, x: xp.cumsum(x)),
    Job("histogram", (32 << 20,), "float64", lambda xp, x: xp.histogram(x, 100)[0]),
    Job("matmul", (2048, 2048), "float32", lambda xp, x: x @ x),
    Job("matmul", (512, 512), "float64", lambda xp, x: x @ x),
    Job("matmul", (10**5, 8, 8), "float32", lambda xp, x: x @ x),
    Job("solve", (100, 100), "float64", lambda xp, x: xp.linalg.solve(x, x[0])),
    Job("solve", (2000, 2000), "float64", lambda xp, x: xp.linalg.solve(x, x[0])),
    Job("inv", (10**5, 4, 4), "float64", lambda xp, x: xp.linalg.inv(x)),
    Job("eigh", (1000, 1000), "float64", lambda xp, x: xp.linalg.eigh(x)[0]),
    Job("svd", (2000, 500), "float64", lambda xp, x: xp.linalg.svd(x, full_matrices=False)[1]),
    Job("fft", (1 << 24,), "complex64", lambda xp, x: xp.fft.fft(x)),
    Job("rfft", (4096, 4096), "float32", lambda xp, x: xp.fft.rfft(x)),
    Job("fft2", (2048, 2048), "complex128", lambda xp, x: xp.fft.fft2(x)),
]


def input_for(job: Job) -> np.ndarray:
    generator = np.random.default_rng(0)
    if job.dtype == "int32":
        return generator.integers(-(2**31), 2**31, job.shape, np.int32)
    values = generator.standard_normal(job.shape)
    if job.dtype.startswith("complex"):
        values = values + 1j * generator.standard_normal(job.shape)
    return values.astype(job.dtype)


def milliseconds(run: Callable[[], object]) -> float:
    """The median of up to 25 runs, in about a second, after warming up."""
    run()
    tr.finish_compiling()
    time.sleep(0.3)  # for the previous library's threads to stop spinning
    run()
    times: list[float] = []
    while len(times) < 2 or (len(times) < 25 and sum(times) < 1):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def time_trine(job: Job, host: np.ndarray, expected: np.ndarray, device: str) -> float:
    x = tr.asarray(host, device=device)
    error = np.abs(np.asarray(job.run(tr, x)) - expected).max() / np.abs(expected).max()
    if not error <= (np.finfo(expected.dtype).eps ** 0.5 if expected.dtype.kind in "fc" else 0):
        sys.exit(f"{job.name} on {device} differs from NumPy by {error}")
    return milliseconds(lambda: (tr.eval(job.run(tr, x)), tr.synchronize()))


def time_cupy(job: Job, host: np.ndarray) -> float:
    if importlib.util.find_spec("cupy") is None:
        return float("nan")
    cupy = importlib.import_module("cupy")
    x = cupy.asarray(host)
    return milliseconds(lambda: (job.run(cupy, x), cupy.cuda.Device().synchronize()))


def report(job: Job, has_gpu: bool) -> None:
    host = input_for(job)
    expected = job.run(np, host)
    times = [time_trine(job, host, expected, "openmp"), milliseconds(lambda: job.run(np, host))]
    if has_gpu:
        times += [time_trine(job, host, expected, "cuda"), time_cupy(job, host)]
    size = " x ".join(f"{extent:,}" for extent in job.shape)
    figures = " | ".join(f"{float(f'{value:.3g}'):,g}" for value in times)
    print(f"| `{job.name}` | {size} {job.dtype} | {figures} |", flush=True)


def main() -> None:
    has_gpu = any(backend.name == "cuda" and backend.devices for backend in tr.backends())
    for name in ["openmp", "cuda"][: 1 + has_gpu]:
        print(name, tr.Device(name).info())
    print("| Job | Input | Trine, openmp | NumPy |" + " Trine, cuda | CuPy |" * has_gpu)
    for job in JOBS:
        if len(sys.argv) == 1 or job.name in sys.argv[1:]:
            report(job, has_gpu)


if __name__ == "__main__":
    main()
