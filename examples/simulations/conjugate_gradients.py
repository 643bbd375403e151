"""The temperature of an evenly heated cube with cold faces, by conjugate gradients on a 27-point stencil."""

import argparse
import itertools

import trine as tr

INNER = (slice(1, -1),) * 3


def laplacian(p: tr.Array) -> tr.Array:
    """26 times each inner point, less its 26 neighbours."""
    n = len(p) - 2
    result = 27 * p[INNER]
    for i, j, k in itertools.product(range(3), repeat=3):
        result -= p[i : n + i, j : n + j, k : n + k]
    return result


def solve(b: tr.Array, tolerance: float) -> tuple[tr.Array, int]:
    """The solution, and the iterations that it took to shrink the residual's norm by the tolerance."""
    x, r = tr.zeros_like(b), b.copy()
    p = tr.pad(r, 1)  # The border of zeros stands for the cold faces.
    squares = (r * r).sum()
    goal, iterations = tolerance**2 * squares, 0
    while squares > goal:
        q = laplacian(p)
        alpha = squares / (p[INNER] * q).sum()
        x += alpha * p[INNER]
        r -= alpha * q
        previous, squares = squares, (r * r).sum()
        p[INNER] = r + squares / previous * p[INNER]
        iterations += 1
    return x, iterations


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("side", type=int, nargs="?", default=64, help="in points")
side = parser.parse_args().side
if side < 1:
    parser.error("the side must be 1 or more")
x, iterations = solve(tr.ones((side, side, side)), 1e-10)
print(f"cube on {x.device}: the middle is at {x.max():.6f} after {iterations} iterations")
