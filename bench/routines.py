"""Times the library routines beside NumPy, and on a GPU beside CuPy, cuBLAS and cuFFT. Checks the results."""

import importlib.util
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from peers.clock import in_turns, milliseconds

import trine as tr


class Job(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: str
    run: Callable[[Any, Any], Any]  # of a namespace and its array
    direct: Callable[[Any, Any], Callable[[], object]] | None = None  # of CuPy's input and output


def gemm(x: Any, out: Any) -> Callable[[], object]:
    blas = importlib.import_module("cupy_backends.cuda.libs.cublas")
    product, handle, n = blas.sgemm if x.itemsize == 4 else blas.dgemm, x.device.cublas_handle, len(x)
    factors = np.array([1, 0], x.dtype)
    one, zero = factors.ctypes.data, factors[1:].ctypes.data
    arguments = handle, 0, 0, n, n, n, one, x.data.ptr, n, x.data.ptr, n, zero, out.data.ptr, n
    return lambda kept_alive=factors: product(*arguments)


def planned_transform(x: Any, out: Any) -> Callable[[], object]:
    plan = importlib.import_module("cupyx.scipy.fft").get_fft_plan(x)
    forward = importlib.import_module("cupy.cuda.cufft").CUFFT_FORWARD
    return lambda: plan.fft(x, out, forward)


JOBS = [
    Job("sort", (32 << 20,), "int32", lambda xp, x: xp.sort(x)),
    Job("sort", (32 << 20,), "float32", lambda xp, x: xp.sort(x)),
    Job("sort", (1 << 15, 500), "float32", lambda xp, x: xp.sort(x)),
    Job("argsort", (31, 10**6), "float64", lambda xp, x: xp.argsort(x, kind="stable")),
    Job("cumsum", (32 << 20,), "float64", lambda xp, x: xp.cumsum(x)),
    Job("histogram", (32 << 20,), "float64", lambda xp, x: xp.histogram(x, 100)[0]),
    Job("matmul", (2048, 2048), "float32", lambda xp, x: x @ x, gemm),
    Job("matmul", (512, 512), "float64", lambda xp, x: x @ x, gemm),
    Job("matmul", (10**5, 8, 8), "float32", lambda xp, x: x @ x),
    Job("solve", (100, 100), "float64", lambda xp, x: xp.linalg.solve(x, x[0])),
    Job("solve", (2000, 2000), "float64", lambda xp, x: xp.linalg.solve(x, x[0])),
    Job("inv", (10**5, 4, 4), "float64", lambda xp, x: xp.linalg.inv(x)),
    Job("eigh", (1000, 1000), "float64", lambda xp, x: xp.linalg.eigh(x)[0]),
    Job("svd", (2000, 500), "float64", lambda xp, x: xp.linalg.svd(x, full_matrices=False)[1]),
    Job("fft", (1 << 24,), "complex64", lambda xp, x: xp.fft.fft(x), planned_transform),
    Job("rfft", (4096, 4096), "float32", lambda xp, x: xp.fft.rfft(x)),
    Job("fft2", (2048, 2048), "complex128", lambda xp, x: xp.fft.fft2(x), planned_transform),
]


def input_for(job: Job) -> np.ndarray:
    generator = np.random.default_rng(0)
    if job.dtype == "int32":
        return generator.integers(-(2**31), 2**31, job.shape, np.int32)
    values = generator.standard_normal(job.shape)
    if job.dtype.startswith("complex"):
        values = values + 1j * generator.standard_normal(job.shape)
    return values.astype(job.dtype)


def settled(run: Callable[[], object]) -> float:
    time.sleep(0.3)  # for the previous library's threads to stop spinning
    return milliseconds(run)


def check(job: Job, name: str, result: np.ndarray, expected: np.ndarray) -> None:
    error = np.abs(result - expected).max() / np.abs(expected).max()
    if not error <= (np.finfo(expected.dtype).eps ** 0.5 if expected.dtype.kind in "fc" else 0):
        sys.exit(f"{job.name} by {name} differs from NumPy's by {error}")


def checked_call(job: Job, host: np.ndarray, expected: np.ndarray, device: str) -> Callable[[], object]:
    x = tr.asarray(host, device=device)
    check(job, f"Trine on {device}", np.asarray(job.run(tr, x)), expected)
    return lambda: (tr.eval(job.run(tr, x)), tr.synchronize())


def time_on_gpu(job: Job, host: np.ndarray, expected: np.ndarray) -> list[float | None]:
    """Trine's, CuPy's, and the direct call's."""
    ours = checked_call(job, host, expected, "cuda")
    if importlib.util.find_spec("cupy") is None:
        return [settled(ours), None, None]
    cupy = importlib.import_module("cupy")
    x, out, wait = cupy.asarray(host), cupy.zeros(host.shape, host.dtype), cupy.cuda.Device().synchronize
    through_cupy = settled(lambda: (job.run(cupy, x), wait()))
    if job.direct is None:
        return [settled(ours), through_cupy, None]
    call = job.direct(x, out)
    # The two differ by less than the machine drifts.
    through_trine, direct = in_turns([ours, lambda: (call(), wait())], 0.5)
    check(job, "a direct call", out.get(), expected)
    return [through_trine, through_cupy, direct]


def report(job: Job, has_gpu: bool) -> None:
    host = input_for(job)
    expected = job.run(np, host)
    times: list[float | None] = [
        settled(checked_call(job, host, expected, "openmp")),
        settled(lambda: job.run(np, host)),
    ]
    if has_gpu:
        times += time_on_gpu(job, host, expected)
    size = " x ".join(f"{extent:,}" for extent in job.shape)
    figures = " | ".join("" if value is None else f"{float(f'{value:.3g}'):,g}" for value in times)
    print(f"| `{job.name}` | {size} {job.dtype} | {figures} |", flush=True)


def main() -> None:
    has_gpu = any(backend.name == "cuda" and backend.devices for backend in tr.backends())
    for name in ["openmp", "cuda"][: 1 + has_gpu]:
        print(name, tr.Device(name).info())
    print("| Job | Input | Trine, openmp | NumPy |" + " Trine, cuda | CuPy | Direct |" * has_gpu)
    for job in JOBS:
        if len(sys.argv) == 1 or job.name in sys.argv[1:]:
            report(job, has_gpu)


if __name__ == "__main__":
    main()
