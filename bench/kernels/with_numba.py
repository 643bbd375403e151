"""The examples as a careful Numba user would write them: float32 stays float32, with FMA and no fast math."""

import math
from typing import Any

import numba
import numpy as np
from numba import float32, int32, prange

RADIUS = 6_371_007.2
inlined = numba.njit(fastmath={"contract"}, error_model="numpy", inline="always")
parallel = numba.njit(fastmath={"contract"}, error_model="numpy", parallel=True)


def escape_at(cx: float, cy: float, limit: int) -> int:
    x = y = 0.0
    for turn in range(limit):
        if x * x + y * y > 4:
            return turn
        x, y = x * x - y * y + cx, 2 * x * y + cy
    return limit


def attract_at(i: int, position: Any, mass: Any, softening: float, out: Any) -> None:
    x, y, z = position[i, 0], position[i, 1], position[i, 2]
    ax = ay = az = float32(0)
    for j in range(len(mass)):
        dx, dy, dz = position[j, 0] - x, position[j, 1] - y, position[j, 2] - z
        squared = dx * dx + float32(softening) + dy * dy + dz * dz
        pull = mass[j] / (squared * math.sqrt(squared))
        ax += pull * dx
        ay += pull * dy
        az += pull * dz
    out[i, 0], out[i, 1], out[i, 2] = ax, ay, az


def diffuse_at(i: int, j: int, k: int, old: Any, rate: float, new: Any) -> None:
    around = (
        old[i - 1, j, k]
        + old[i + 1, j, k]
        + old[i, j - 1, k]
        + old[i, j + 1, k]
        + old[i, j, k - 1]
        + old[i, j, k + 1]
    )
    new[i, j, k] = old[i, j, k] + float32(rate) * (around - float32(6) * old[i, j, k])


def project_at(east: float, north: float, centre_sine: float, centre_cosine: float) -> tuple[float, float]:
    east, north = east * (math.pi / 180), north * (math.pi / 180)
    east_sine, east_cosine, sine, cosine = math.sin(east), math.cos(east), math.sin(north), math.cos(north)
    scale = RADIUS * math.sqrt(2 / (1 + centre_sine * sine + centre_cosine * cosine * east_cosine))
    return scale * cosine * east_sine, scale * (centre_cosine * sine - centre_sine * cosine * east_cosine)


POINTS = escape_at, attract_at, diffuse_at, project_at


def on_cpu() -> dict[str, Any]:
    escape, attract, diffuse, project = map(inlined, POINTS)

    def mandelbrot(turns: Any, left: float, top: float, step: float, limit: int) -> None:
        rows, threads = len(turns), numba.get_num_threads()
        for thread in prange(threads):
            for row in range(thread, rows, threads):  # Interleaved, since rows differ in cost.
                for column in range(turns.shape[1]):
                    turns[row, column] = escape(left + column * step, top - row * step, limit)

    def nbody(position: Any, mass: Any, softening: float, out: Any) -> None:
        for i in prange(len(mass)):
            attract(i, position, mass, softening, out)

    def stencil(old: Any, rate: float, new: Any) -> None:
        for i in prange(len(old) - 2):
            for j in range(len(old) - 2):
                for k in range(len(old) - 2):
                    diffuse(i + 1, j + 1, k + 1, old, rate, new)

    def histogram(values: Any, low: float, scale: float, counts: Any) -> None:
        threads = numba.get_num_threads()
        own = np.zeros((threads, len(counts)), np.int64)  # Numba has no atomics on the CPU.
        for thread in prange(threads):
            for value in values[len(values) * thread // threads : len(values) * (thread + 1) // threads]:
                place = (value - float32(low)) * float32(scale)
                if 0 <= place < float32(len(counts)):
                    own[thread, int32(place)] += 1
        for thread in range(threads):
            for place in range(len(counts)):
                counts[place] += own[thread, place]

    def projection(
        longitude: Any, latitude: Any, centre: float, sine: float, cosine: float, x: Any, y: Any
    ) -> None:
        for i in prange(len(x)):
            x[i], y[i] = project(longitude[i] - centre, latitude[i], sine, cosine)

    return {job.__name__: parallel(job) for job in (mandelbrot, nbody, stencil, histogram, projection)}
