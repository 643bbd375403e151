"""The examples as a careful user of `cuda.jit` would write them."""

import math
from typing import Any

import numpy as np
from numba import cuda, float32, int32, uint8, uint32, uint64

from .with_numba import POINTS

np.row_stack = np.vstack  # numba-cuda still looks for this name, which NumPy 2.5 has removed.


def bitonic_sort(rows: Any) -> None:
    tile = cuda.shared.array(256, float32)
    row, t = cuda.blockIdx.x, cuda.threadIdx.x
    tile[t] = rows[row, t]
    cuda.syncthreads()
    run = 2
    while run <= 256:
        gap = run >> 1
        while gap > 0:
            partner = t ^ gap
            if partner > t and (tile[t] > tile[partner]) == (t & run == 0):
                tile[t], tile[partner] = tile[partner], tile[t]
            cuda.syncthreads()
            gap >>= 1
        run *= 2
    rows[row, t] = tile[t]


def tiled_product(a: Any, b: Any, out: Any) -> None:
    of_a, of_b = cuda.shared.array((16, 16), float32), cuda.shared.array((16, 16), float32)
    x, y, n = cuda.threadIdx.x, cuda.threadIdx.y, len(a)
    column, row = cuda.grid(2)
    total = float32(0)
    for start in range(0, n, 16):
        of_a[y, x] = a[row, start + x] if row < n and start + x < n else float32(0)
        of_b[y, x] = b[start + y, column] if start + y < n and column < n else float32(0)
        cuda.syncthreads()
        for k in range(16):
            total += of_a[y, k] * of_b[k, x]
        cuda.syncthreads()
    if row < n and column < n:
        out[row, column] = total


def median_filter(image: Any, out: Any) -> None:
    x, y = cuda.grid(2)
    height, width = image.shape
    if y >= height or x >= width:
        return
    window = cuda.local.array(25, uint8)
    for down in range(5):
        row = min(max(y + down - 2, 0), height - 1)
        for across in range(5):
            window[down * 5 + across] = image[row, min(max(x + across - 2, 0), width - 1)]
    for low in range(13):
        for high in range(low + 1, 25):
            a, b = window[low], window[high]
            window[low], window[high] = min(a, b), max(a, b)
    out[y, x] = window[12]


def lennard_jones(
    position: Any, members: Any, starts: Any, cells: int, box: float, force: Any, energies: Any
) -> None:
    i = cuda.grid(1)
    if i >= len(position):
        return
    x, y, z = position[i, 0], position[i, 1], position[i, 2]
    hx, hy, hz = int(x * cells / box) - 1, int(y * cells / box) - 1, int(z * cells / box) - 1
    fx = fy = fz = energy = 0.0
    for shift in range(27):
        cell = (hx + shift // 9) % cells * cells + (hy + shift // 3 % 3) % cells
        cell = cell * cells + (hz + shift % 3) % cells
        for member in range(starts[cell], starts[cell + 1]):
            j = members[member]
            dx, dy, dz = x - position[j, 0], y - position[j, 1], z - position[j, 2]
            dx -= box * cuda.libdevice.rint(dx / box)
            dy -= box * cuda.libdevice.rint(dy / box)
            dz -= box * cuda.libdevice.rint(dz / box)
            squared = dx * dx + dy * dy + dz * dz
            if 0 < squared < 2.5 * 2.5:
                sixth = 1 / (squared * squared * squared)
                pull = 24 * sixth * (2 * sixth - 1) / squared
                fx, fy, fz = fx + dx * pull, fy + dy * pull, fz + dz * pull
                energy += 2 * sixth * (sixth - 1)
    force[i, 0], force[i, 1], force[i, 2], energies[i] = fx, fy, fz, energy


@cuda.jit(device=True)
def _rounds(low: Any, high: Any, rotations: Any, to_low: Any, to_high: Any) -> tuple[Any, Any]:
    for bits in rotations:
        low = uint32(low + high)
        high = uint32(uint32(high << bits) | uint32(high >> (32 - bits))) ^ low
    return uint32(low + to_low), uint32(high + to_high)


@cuda.jit(device=True)
def _random_word(counter: Any, key: Any) -> Any:
    """Threefry-2x32 with 20 rounds, so that the walks are Trine's. The counter is below 2^32."""
    first, second = uint32(key), uint32(key >> uint64(32))
    parity = uint32(first ^ second ^ uint32(0x1BD11BDA))
    low, high = _rounds(uint32(uint32(counter) + first), second, (13, 15, 26, 6), second, parity + uint32(1))
    low, high = _rounds(low, high, (17, 29, 16, 24), parity, first + uint32(2))
    low, high = _rounds(low, high, (13, 15, 26, 6), first, second + uint32(3))
    low, high = _rounds(low, high, (17, 29, 16, 24), second, parity + uint32(4))
    low, high = _rounds(low, high, (13, 15, 26, 6), parity, first + uint32(5))
    return uint64(low) | uint64(high) << uint64(32)


def random_walk(seed: int, steps: int, out: Any) -> None:
    i = cuda.grid(1)
    if i >= len(out):
        return
    key = _random_word(i, uint64(seed))
    x = y = z = 0.0
    for counter in range(0, 4 * steps, 4):
        axis = _random_word(counter, key) // uint64(0x5555555555555556)
        radius = math.sqrt(-2 * math.log(1 - (_random_word(counter + 2, key) >> uint64(11)) * 2.0**-53))
        step = radius * math.cos(2 * math.pi * ((_random_word(counter + 3, key) >> uint64(11)) * 2.0**-53))
        x += step if axis == 0 else 0.0
        y += step if axis == 1 else 0.0
        z += step if axis == 2 else 0.0
    out[i] = x * x + y * y + z * z


@cuda.jit(device=True)
def _push(x: float, v: float, damping: float) -> float:
    return damping * (1 - x * x) * v - x


def ode_ensemble(states: Any, dampings: Any, duration: float, tolerance: float, counts: Any) -> None:
    i = cuda.grid(1)
    if i >= len(states):
        return
    x, v, damping = states[i, 0], states[i, 1], dampings[i]
    a, left, step, tries = _push(x, v, damping), duration, 0.01, 0
    while left > 0:
        step = min(step, left)
        v2 = v + step / 2 * a
        a2 = _push(x + step / 2 * v, v2, damping)
        v3 = v + step * 3 / 4 * a2
        a3 = _push(x + step * 3 / 4 * v2, v3, damping)
        x4, v4 = x + step / 9 * (2 * v + 3 * v2 + 4 * v3), v + step / 9 * (2 * a + 3 * a2 + 4 * a3)
        a4 = _push(x4, v4, damping)
        of_x, of_v = -5 * v + 6 * v2 + 8 * v3 - 9 * v4, -5 * a + 6 * a2 + 8 * a3 - 9 * a4
        error = step / 72 * math.sqrt(of_x * of_x + of_v * of_v) / tolerance
        if error <= 1:
            x, v, a, left = x4, v4, a4, left - step
        elif not step > 1e-12:
            break
        step *= min(max(0.9 / cuda.libdevice.cbrt(error), 0.2), 5.0)
        tries += 1
    states[i, 0], states[i, 1], counts[i] = x, v, tries


def kernels() -> dict[str, Any]:
    escape, attract, diffuse, project = map(cuda.jit(device=True), POINTS)

    def mandelbrot(turns: Any, left: float, top: float, step: float, limit: int) -> None:
        column, row = cuda.grid(2)
        if row < turns.shape[0] and column < turns.shape[1]:
            turns[row, column] = escape(left + column * step, top - row * step, limit)

    def nbody(position: Any, mass: Any, softening: float, out: Any) -> None:
        i = cuda.grid(1)
        if i < len(mass):
            attract(i, position, mass, softening, out)

    def stencil(old: Any, rate: float, new: Any) -> None:
        k, j, i = cuda.grid(3)
        if j < len(old) - 2 and k < len(old) - 2:
            diffuse(i + 1, j + 1, k + 1, old, rate, new)

    def histogram(values: Any, low: float, scale: float, counts: Any) -> None:
        own = cuda.shared.array(0, int32)
        for place in range(cuda.threadIdx.x, len(counts), cuda.blockDim.x):
            own[place] = 0
        cuda.syncthreads()
        for i in range(cuda.grid(1), len(values), cuda.gridsize(1)):
            position = (values[i] - float32(low)) * float32(scale)
            if 0 <= position < float32(len(counts)):
                cuda.atomic.add(own, int32(position), 1)
        cuda.syncthreads()
        for place in range(cuda.threadIdx.x, len(counts), cuda.blockDim.x):
            cuda.atomic.add(counts, place, own[place])

    def projection(
        longitude: Any, latitude: Any, centre: float, sine: float, cosine: float, x: Any, y: Any
    ) -> None:
        i = cuda.grid(1)
        if i < len(x):
            x[i], y[i] = project(longitude[i] - centre, latitude[i], sine, cosine)

    jobs = [mandelbrot, nbody, stencil, histogram, projection, bitonic_sort, tiled_product, median_filter]
    return {job.__name__: cuda.jit(job) for job in [*jobs, lennard_jones, random_walk, ode_ensemble]}
