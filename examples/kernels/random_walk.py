"""Random walks in three dimensions: each point has a stream of numbers, and an array, of its own."""

import trine as tr


@tr.kernel
def walk(i, rng, steps):
    position = tr.local(3, tr.float64)
    for _ in range(steps):
        position[rng.integers(0, 3)] += rng.normal()
    return position[0] ** 2 + position[1] ** 2 + position[2] ** 2


if __name__ == "__main__":
    walkers, steps = 10_000, 100
    total = walk.sum(walkers, tr.random.default_rng(0), steps)
    print(f"mean squared distance for each step on {total.device}: {total / (walkers * steps):.1f}")
