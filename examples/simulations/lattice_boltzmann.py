"""Flow past a cylinder by the D2Q9 lattice Boltzmann method. It saves a picture of the vortices behind it."""

import argparse

import trine as tr

# The nine directions in which particles move, as (x, y), with their weights and their opposites.
DIRECTIONS = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
WEIGHTS = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4
OPPOSITES = [0, 3, 4, 1, 2, 7, 8, 5, 6]
SPEED, VISCOSITY = 0.1, 0.02
RELAXATION = 1 / (3 * VISCOSITY + 0.5)


def equilibrium(k: int, density: tr.Array, ux: tr.Array, uy: tr.Array) -> tr.Array:
    cx, cy = DIRECTIONS[k]
    along = cx * ux + cy * uy
    return WEIGHTS[k] * density * (1 + 3 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy))


def moments(f: tr.Array) -> tuple[tr.Array, tr.Array, tr.Array]:
    density = f.sum(axis=0)
    ux = (f[1] - f[3] + f[5] - f[6] - f[7] + f[8]) / density
    uy = (f[2] - f[4] + f[5] + f[6] - f[7] - f[8]) / density
    return density, ux, uy


def step(f: tr.Array, solid: tr.Array, free_stream: tr.Array) -> tr.Array:
    """Particles collide, or bounce back from the solid, and move one cell. The edges stay undisturbed."""
    density, ux, uy = moments(f)
    moved = []
    for k, (cx, cy) in enumerate(DIRECTIONS):
        relaxed = f[k] + RELAXATION * (equilibrium(k, density, ux, uy) - f[k])
        moved.append(tr.roll(tr.where(solid, f[OPPOSITES[k]], relaxed), (cy, cx), axis=(0, 1)))
    f = tr.stack(moved)
    f[:, 0] = f[:, -1] = f[:, :, 0] = f[:, :, -1] = free_stream[:, None]
    return f


def picture(ux: tr.Array, uy: tr.Array, solid: tr.Array) -> tr.Array:
    """Red and blue for the two senses of rotation, and black for the solid."""
    curl = uy[1:-1, 2:] - uy[1:-1, :-2] - ux[2:, 1:-1] + ux[:-2, 1:-1]
    spin = tr.clip(curl * (4 / SPEED), -1, 1)
    colours = tr.stack([1 + tr.minimum(spin, 0), 1 - abs(spin), 1 - tr.maximum(spin, 0)], axis=-1)
    return tr.where(solid[1:-1, 1:-1, None], 0, 255 * colours).astype(tr.uint8)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture", help="a PNG or JPEG file")
parser.add_argument("height", type=int, nargs="?", default=120, help="in cells; the width is four times that")
parser.add_argument("steps", type=int, nargs="?", default=10_000)
options = parser.parse_args()
if options.height < 10:
    parser.error("the height must be 10 or more")
height, width = options.height, 4 * options.height

# The cylinder is off the middle, which starts the shedding sooner.
y, x = tr.ogrid[:height, :width]
solid = (x - 0.2 * width) ** 2 + (y - 0.47 * height) ** 2 < (0.1 * height) ** 2
free_stream = tr.stack([equilibrium(k, tr.ones(()), tr.full((), SPEED), tr.zeros(())) for k in range(9)])
f = free_stream[:, None, None] * tr.ones((height, width))
for _ in range(options.steps):
    f = step(f, solid, free_stream)

_, ux, uy = moments(f)
tr.image.write(options.picture, picture(ux, uy, solid))
print(f"flow on {f.device}: the top speed is {tr.hypot(ux, uy)[~solid].max():.6f}")
