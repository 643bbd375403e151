"""Lennard-Jones forces in a periodic box, with cell lists: rows as vectors, and a table of constants."""

import itertools

import numpy as np

import trine as tr

CUTOFF = 2.5
NEIGHBOURS = list(itertools.product((-1, 0, 1), repeat=3))


def cell_of(place, cells, box, shift=(0, 0, 0)):
    x, y, z = [(int(place[axis] * cells / box) + shift[axis]) % cells for axis in range(3)]
    return (x * cells + y) * cells + z


@tr.kernel
def find_cells(i, position, cells, box):
    return cell_of(position[i], cells, box)


@tr.kernel(fma=True)
def interact(i, position, members, starts, cells, box, force):
    own = position[i].copy()
    total, energy = np.zeros_like(own), 0.0
    for shift in NEIGHBOURS:
        cell = cell_of(own, cells, box, shift)
        for member in range(starts[cell], starts[cell + 1]):
            gap = own - position[members[member]]
            gap -= box * np.rint(gap / box)
            squared = gap @ gap
            if 0 < squared < CUTOFF**2:
                sixth = 1 / (squared * squared * squared)
                total += gap * (24 * sixth * (2 * sixth - 1) / squared)
                energy += 2 * sixth * (sixth - 1)  # Each pair is met twice.
    force[i] = total
    return energy


def forces_and_energy(position, box):
    """The positions lie from 0 to `box`, which is at least three cutoffs long."""
    cells = int(box / CUTOFF)
    homes = find_cells(len(position), position, cells, box)
    members = tr.argsort(homes)
    starts = tr.searchsorted(homes[members], tr.arange(cells**3 + 1, device=position.device))
    force = tr.empty_like(position)
    return force, interact.sum(len(position), position, members, starts, cells, box, force)


if __name__ == "__main__":
    spacing, side = 1.1, 10
    lattice = tr.asarray(np.indices((side,) * 3).reshape(3, -1).T * spacing)
    force, energy = forces_and_energy(lattice, side * spacing)
    print(f"energy for each atom on {force.device}: {energy / len(lattice):.4f}")
