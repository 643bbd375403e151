"""Times filters, distances and resizing beside the usual libraries, and compares the results."""

import importlib
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numba
import numpy as np
import scipy.signal
from routines import milliseconds

import trine as tr

SOS = scipy.signal.butter(5, [0.1, 0.9], btype="band", output="sos")
Call = Callable[[], Any]


class Peer(NamedTuple):
    name: str
    prepare: Callable[[np.ndarray], Call]  # moves the input, and gives a call that waits for its result
    target: float  # for its time over ours


class Job(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: str
    prepare: Callable[[tr.Array], Callable[[], tr.Array]]
    tolerance: float  # absolute
    peers: dict[str, Peer]


def sosfilt_trine(x: tr.Array) -> Call:
    sos = tr.asarray(SOS, device=x.device)
    return lambda: tr.signal.sosfilt(sos, x)


def sosfilt_scipy(host: np.ndarray) -> Call:
    return lambda: scipy.signal.sosfilt(SOS, host)


def sosfilt_cupy(host: np.ndarray) -> Call:
    cupy, signal = map(importlib.import_module, ["cupy", "cupyx.scipy.signal"])
    sos, x = cupy.asarray(SOS), cupy.asarray(host)
    return lambda: (signal.sosfilt(sos, x), cupy.cuda.Device().synchronize())[0]


@numba.njit(parallel=True)
def all_pairs(points: np.ndarray) -> np.ndarray:
    count, depth = points.shape
    distances = np.empty(count * (count - 1) // 2, points.dtype)
    for i in numba.prange(count):
        origin = i * count - (i + 1) * (i + 2) // 2
        for j in range(i + 1, count):
            total = np.float32(0)
            for k in range(depth):
                total += (points[i, k] - points[j, k]) ** 2
            distances[origin + j] = np.sqrt(total)
    return distances


def on_torch(function: Callable[[Any, Any], Any]) -> Callable[[np.ndarray], Call]:
    def prepare(host: np.ndarray) -> Call:
        torch = importlib.import_module("torch")
        x = torch.asarray(host, device="cuda")
        return lambda: (function(torch, x), torch.cuda.synchronize())[0]

    return prepare


def halve_torch(torch: Any, x: Any) -> Any:
    # On a GPU, it interpolates only floats.
    small = torch.nn.functional.interpolate(x.permute(0, 3, 1, 2).float(), scale_factor=0.5, mode="bilinear")
    return small.round_().to(torch.uint8).permute(0, 2, 3, 1)


def halve_opencv(host: np.ndarray) -> Call:
    return lambda: [cv2.resize(photo, None, fx=0.5, fy=0.5) for photo in host]


def filter_job(shape: tuple[int, int], on_gpu: float, on_cpu: float) -> Job:
    peers = {"cuda": Peer("CuPy", sosfilt_cupy, on_gpu), "openmp": Peer("SciPy", sosfilt_scipy, on_cpu)}
    return Job("sosfilt", shape, "float64", sosfilt_trine, 1e-11, peers)


JOBS = [
    filter_job((128, 3000), 5, 20),
    filter_job((1, 10**7), 20, 10),
    Job(
        "pdist",
        (25_000, 3),
        "float32",
        lambda x: lambda: tr.spatial.pdist(x),
        1e-5,
        {
            "cuda": Peer("PyTorch", on_torch(lambda torch, x: torch.pdist(x)), 600),
            "openmp": Peer("Numba", lambda host: lambda: all_pairs(host), 7),
        },
    ),
    Job(
        "resize",
        (16, 1080, 1920, 3),
        "uint8",
        lambda x: lambda: tr.image.resize(x, scale=0.5),
        1,
        {"cuda": Peer("PyTorch", on_torch(halve_torch), 8), "openmp": Peer("OpenCV", halve_opencv, 1.5)},
    ),
]


def input_for(job: Job) -> np.ndarray:
    generator = np.random.default_rng(0)
    if job.dtype == "uint8":
        return generator.integers(0, 256, job.shape, np.uint8)
    return generator.standard_normal(job.shape, job.dtype)


def difference(ours: tr.Array, theirs: Any) -> float:
    theirs = tr.asarray(np.stack(theirs) if isinstance(theirs, list) else theirs, device=ours.device)
    return float(tr.max(tr.maximum(ours, theirs) - tr.minimum(ours, theirs)))


def report(job: Job, backend: str) -> None:
    host, peer = input_for(job), job.peers[backend]
    call = job.prepare(tr.asarray(host, device=backend))
    tr.reset_peak_bytes()
    before, start = tr.stats()["bytes_in_use"], time.perf_counter()
    result = call()
    tr.synchronize()
    first = 1e3 * (time.perf_counter() - start)
    memory = (tr.stats()["peak_bytes"] - before) / result.nbytes
    ours = milliseconds(lambda: (tr.eval(call()), tr.synchronize()))
    peer_call = peer.prepare(host)
    if not (error := difference(result, peer_call())) <= job.tolerance:
        sys.exit(f"{job.name} on {backend} differs from {peer.name} by {error}")
    theirs = milliseconds(peer_call)
    size = " x ".join(f"{extent:,}" for extent in job.shape)
    print(
        f"| `{job.name}` | {size} {job.dtype} | {first:.3g} | {ours:.3g} | {peer.name} {theirs:.3g} "
        f"| {theirs / ours:.3g} | {peer.target} | {memory:.2f} | {error:.0e} |",
        flush=True,
    )


def main() -> None:
    usable = [backend.name for backend in tr.backends() if backend.devices and backend.name in JOBS[0].peers]
    for backend in [name for name in usable if name in sys.argv] or usable:
        print(backend, tr.Device(backend).info())
        print("| Job | Input | First | Trine | Peer | Peer ÷ Trine | Goal | Memory ÷ result | Difference |")
        for job in [job for job in JOBS if job.name in sys.argv] or JOBS:
            report(job, backend)


if __name__ == "__main__":
    main()
