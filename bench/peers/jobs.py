"""The jobs' inputs, and the speed that Trine aims for on each."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.signal

from .pieces import in_pieces


class Goal(NamedTuple):
    peer: str
    ratio: float  # of its time to ours


class Job(NamedTuple):
    name: str  # of its function in each library
    size: str
    inputs: Callable[[], list[np.ndarray]]
    goals: dict[str, Goal]  # by backend
    tolerance: float = 1e-5  # as a share of the result's largest magnitude
    uploads: bool = False  # its inputs are NumPy's arrays
    downloads: bool = False  # its result is one
    first_calls: int = 1  # that are timed together, before any has warmed a cache

    def suits(self, backend: str) -> bool:
        return backend == "cuda" or self.name not in ("upload", "download")


def goals(on_gpu: tuple[str, float], on_cpu: tuple[str, float]) -> dict[str, Goal]:
    return {"cuda": Goal(*on_gpu), "openmp": Goal(*on_cpu)}


def uniform(size: int, low: float, high: float, seed: int) -> np.ndarray:
    array = np.empty(size, np.float32)

    def fill(piece: slice) -> None:
        generator = np.random.default_rng([seed, piece.start])
        array[piece] = generator.random(array[piece].size, np.float32) * (high - low) + low

    in_pieces(size, fill)
    return array


def floats(shape: int | tuple[int, ...], *ranges: tuple[float, float]) -> list[np.ndarray]:
    return [uniform(int(np.prod(shape)), *span, seed).reshape(shape) for seed, span in enumerate(ranges)]


def doubles(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).standard_normal(shape)


def integers(low: int, high: int, shape: int | tuple[int, ...], dtype: type, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).integers(low, high, shape, dtype)


def frames(count: int, seed: int) -> np.ndarray:
    return integers(0, 256, (count, 1080, 1920, 3), np.uint8, seed)


def beamform_inputs(points: int) -> list[np.ndarray]:
    real, imaginary = floats(points, (-1, 1), (-1, 1))
    return [real + 1j * imaginary, integers(0, points, (31, points), np.int64), *floats((31, points), (0, 1))]


def sparse_dot_inputs(points: int) -> list[np.ndarray]:
    return [*floats(points, (0, 1), (0, 1)), np.sort(integers(0, points, points // 4, np.int64))]


def filter_inputs(channels: int, samples: int) -> list[np.ndarray]:
    return [scipy.signal.butter(5, [0.1, 0.9], btype="band", output="sos"), doubles(channels, samples)]


def add_job(points: int, aims: dict[str, Goal]) -> Job:
    return Job("add", f"{points:,} f32", lambda: floats(points, (0, 1), (0, 1)), aims)


def sum_job(points: int, aims: dict[str, Goal]) -> Job:
    return Job("sum", f"{points:,} f32", lambda: floats(points, (0, 1)), aims)


def main_jobs(divisor: float = 1) -> list[Job]:
    """Each has about 1 / divisor of its full size."""
    million, rows, points = int(10**6 / divisor), int(32768 / divisor), round(25_000 / divisor**0.5)
    side = round(8000 / divisor**0.5)
    pictures = max(int(16 / divisor), 1)
    beamform = Job(
        "beamform",
        f"31 x {million:,} c64",
        lambda: beamform_inputs(million),
        goals(("torch", 1.8), ("Numba", 1.2)),
    )
    return [
        add_job(1000, goals(("CuPy", 1.2), ("NumPy", 0.7))),
        add_job(32 * million, goals(("torch", 1), ("Numba", 4))),
        Job(
            "pow",
            f"{100 * million:,} f32",
            lambda: floats(100 * million, (0.5, 2), (-2, 2)),
            goals(("torch", 1), ("torch", 2.5)),
        ),
        Job(
            "sin",
            f"{10 * million:,} f32",
            lambda: floats(10 * million, (1, 1e7)),
            goals(("CuPy", 1.2), ("torch", 1.5)),
        ),
        sum_job(100 * million, goals(("CuPy", 1), ("JAX", 1))),
        Job(
            "black_scholes",
            f"{32 * million:,} f32",
            lambda: floats(32 * million, (5, 30), (1, 100), (0.25, 10)),
            goals(("torch.compile", 1.3), ("torch.compile", 3)),
        ),
        Job(
            "softmax",
            f"{rows:,} x 1,024 f32",
            lambda: floats((rows, 1024), (-5, 5)),
            goals(("torch.compile", 1), ("JAX", 2.5)),
        ),
        beamform,
        beamform._replace(size=f"{beamform.size}, with copies", goals={}, uploads=True, downloads=True),
        Job(
            "sparse_dot",
            f"{8 * million:,} of {32 * million:,} f32",
            lambda: sparse_dot_inputs(32 * million),
            goals(("torch.compile", 1.1), ("torch.compile", 1)),
        ),
        Job(
            "motion",
            f"{pictures} x 1080p RGB",
            lambda: [frames(pictures, 0), frames(pictures, 1)],
            goals(("torch.compile", 2.5), ("Numba", 1.5)),
            tolerance=0,
        ),
        Job(
            "sort",
            f"{32 * million:,} i32",
            lambda: [integers(-(2**31), 2**31, 32 * million, np.int32)],
            goals(("CuPy", 0.95), ("NumPy", 5)),
            tolerance=0,
        ),
        Job(
            "argsort",
            f"31 x {million:,} f64",
            lambda: [doubles(31, million)],
            goals(("torch", 1.1), ("torch", 2)),
            tolerance=0,
        ),
        Job(
            "solve",
            "100 x 100 f64",
            lambda: [doubles(100, 100), doubles(100)],
            goals(("torch", 1), ("torch", 1)),
            tolerance=1e-10,
        ),
        Job(
            "sosfilt",
            "128 x 3,000 f64",
            lambda: filter_inputs(128, 3000),
            goals(("CuPy", 5), ("NumPy", 20)),
            tolerance=1e-12,
        ),
        Job(
            "sosfilt",
            f"1 x {10 * million:,} f64",
            lambda: filter_inputs(1, 10 * million),
            goals(("CuPy", 20), ("NumPy", 10)),
            tolerance=1e-12,
        ),
        Job(
            "pdist",
            f"{points:,} x 3 f32",
            lambda: floats((points, 3), (-3, 3)),
            goals(("torch", 600), ("Numba", 7)),
            tolerance=1e-6,
        ),
        Job(
            "halve",
            f"{pictures} x 1080p RGB",
            lambda: [frames(pictures, 0)],
            goals(("torch", 8), ("OpenCV", 1.5)),
            tolerance=1.5 / 255,  # the libraries round ties differently
        ),
        Job("normalise", f"{rows:,} x 1,024 f32", lambda: floats((rows, 1024), (-5, 5)), {}),
        Job("transpose", f"{side:,} x {side:,} f32", lambda: floats((side, side), (0, 1), (0, 1)), {}),
        Job(
            "diffuse",
            f"20 steps, {side // 2:,} x {side // 2:,} f32",
            lambda: floats((side // 2, side // 2), (0, 1)),
            {},
        ),
        Job("chain", "20 operations, 1,000 f32", lambda: floats(1000, (0, 1)), {}),
        *(
            Job(
                name,
                f"{100 * million:,} f32",
                lambda: floats(100 * million, (0, 1)),
                {"cuda": Goal("torch", 3)},  # whose copy is a plain cudaMemcpy
                tolerance=0,
                uploads=name == "upload",
                downloads=name == "download",
            )
            for name in ("upload", "download")
        ),
    ]
