"""Gravity between all pairs of bodies: a loop that every point runs over the same array."""

import math

import trine as tr


@tr.kernel(fma=True)
def accelerations(i, position, mass, softening, out):
    x, y, z = position[i, 0], position[i, 1], position[i, 2]
    ax = ay = az = 0.0  # A plain number takes the dtype of what is added to it.
    for j in range(len(mass)):
        dx, dy, dz = position[j, 0] - x, position[j, 1] - y, position[j, 2] - z
        squared = dx * dx + softening + dy * dy + dz * dz
        pull = mass[j] / (squared * math.sqrt(squared))
        ax += pull * dx
        ay += pull * dy
        az += pull * dz
    out[i, 0], out[i, 1], out[i, 2] = ax, ay, az


if __name__ == "__main__":
    position = tr.random.default_rng(0).standard_normal((1000, 3), dtype=tr.float32)
    mass = tr.full(1000, 0.001, tr.float32)
    out = tr.empty_like(position)
    accelerations(len(mass), position, mass, 0.01, out)
    print(f"mean acceleration on {out.device}: {tr.linalg.norm(out, axis=1).mean():.4f}")
