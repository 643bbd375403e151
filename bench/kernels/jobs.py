"""The inputs of each example kernel. A job has the name of its file in examples/kernels."""

import math
from typing import Any, NamedTuple

import numpy as np


class Seed(int):
    """Stands for a generator."""


class Job(NamedTuple):
    function: str
    size: str
    shape: tuple[int | range, ...]
    arguments: list[Any]
    # For the hand-written and Numba kernels on a GPU.
    grid: tuple[int, ...]
    block: tuple[int, ...]
    sizes: tuple[int, ...]
    shared_mem: int = 0
    returns: type | None = None  # the dtype of each point's result; the peers are given an array for it
    works_in_place: bool = False  # and so needs fresh inputs for each call
    tolerance: float | None = None  # where it is not that of rounding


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


def bitonic_sort(on_gpu: bool) -> Job:
    n = 200_000 if on_gpu else 20_000
    rows = np.random.default_rng(0).random((n, 256), np.float32)
    return Job("sort_rows", f"{n} x 256 f32", (n,), [rows], (n,), (256,), (n,), works_in_place=True)


def tiled_product(on_gpu: bool) -> Job:
    n = 4000 if on_gpu else 1500
    a, b = np.random.default_rng(0).random((2, n, n), np.float32)
    shape, grid = (range(0, n, 16),) * 2, blocks((n, 16), (n, 16))
    return Job("multiply_tiles", f"{n}² f32", shape, [a, b, np.zeros_like(a)], grid, (16, 16), (n,))


def median_filter(on_gpu: bool) -> Job:
    n = 8000 if on_gpu else 4000
    image = np.random.default_rng(0).integers(0, 256, (n, n), np.uint8)
    return Job(
        "median", f"{n}² u8", (n, n), [image], blocks((n, 32), (n, 8)), (32, 8), (n, n), returns=np.uint8
    )


def lennard_jones(on_gpu: bool) -> Job:
    side, spacing = 100 if on_gpu else 50, 1.1
    n, box = side**3, side * spacing
    lattice = np.indices((side,) * 3).reshape(3, -1).T * spacing
    position = np.ascontiguousarray(lattice + np.random.default_rng(0).uniform(0, 0.3, lattice.shape))
    cells = int(box / 2.5)
    homes = np.ravel_multi_index((position * cells / box).astype(int).T, (cells,) * 3)
    members = np.argsort(homes, kind="stable")
    starts = np.searchsorted(homes[members], np.arange(cells**3 + 1))
    arguments = [position, members, starts, cells, box, np.zeros_like(position)]
    return Job("interact", f"{n} f64", (n,), arguments, blocks((n, 128)), (128,), (n,), returns=np.float64)


def random_walk(on_gpu: bool) -> Job:
    n = 1_000_000 if on_gpu else 20_000
    size, grid = f"{n} x 500 steps", blocks((n, 256))
    return Job("walk", size, (n,), [Seed(1), 500], grid, (256,), (n,), returns=np.float64)


def ode_ensemble(on_gpu: bool) -> Job:
    n = 100_000
    arguments = [np.tile([2.0, 0.0], (n, 1)), np.linspace(0, 5, n), 20.0 if on_gpu else 5.0, 1e-6]
    job = Job(
        "integrate",
        f"{n} f64, to t = {arguments[2]:g}",
        (n,),
        arguments,
        blocks((n, 128)),
        (128,),
        (n,),
        returns=np.int64,
    )
    # Rounding decides whether a marginal step is taken, so the versions agree only as well as the method.
    return job._replace(works_in_place=True, tolerance=1e-6)


JOBS = {
    job.__name__: job
    for job in (
        mandelbrot,
        nbody,
        stencil,
        histogram,
        projection,
        bitonic_sort,
        tiled_product,
        median_filter,
        lennard_jones,
        random_walk,
        ode_ensemble,
    )
}
