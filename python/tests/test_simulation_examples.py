"""Runs the programs of examples/simulations, in both languages."""

import re

import numpy as np
import pytest
import scipy.sparse.linalg
from oracle import each
from PIL import Image

import trine as tr
from examples import program_runner

run = program_runner("simulations")


def flow_in_numpy(height, steps):
    """The velocity and the solid, with the directions in another order and as an axis of each array."""
    c = np.array([(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)])
    weights = np.outer([1, 4, 1], [1, 4, 1]).ravel() / 36

    def equilibrium(density, u):
        along = u @ c.T
        return weights * density * (1 + 3 * along + 4.5 * along**2 - 1.5 * (u**2).sum(-1, keepdims=True))

    y, x = np.indices((height, 4 * height))
    solid = np.hypot(x - 0.8 * height, y - 0.47 * height) < 0.1 * height
    f = np.tile(equilibrium(1, np.array([0, 0.1])), (height, 4 * height, 1))
    for _ in range(steps):
        density = f.sum(-1, keepdims=True)
        collided = f + (equilibrium(density, f @ c / density) - f) / 0.56
        collided[solid] = f[solid][:, ::-1]
        for k, (cy, cx) in enumerate(c):
            f[1:-1, 1:-1, k] = collided[1 - cy : height - 1 - cy, 1 - cx : 4 * height - 1 - cx, k]
    return f @ c / f.sum(-1, keepdims=True), solid


def test_lattice_boltzmann(run, tmp_path):
    u, solid = flow_in_numpy(32, 60)
    top_speed = np.linalg.norm(u, axis=-1)[~solid].max()
    done = run("lattice_boltzmann", tmp_path / "flow.png", 32, 60)
    assert done.stdout == f"flow on {tr.default_device()}: the top speed is {top_speed:.6f}\n"

    spin = np.clip(80 * (np.gradient(u[..., 0], axis=1) - np.gradient(u[..., 1], axis=0)), -1, 1)
    colours = [np.interp(spin, [-1, 0, 1], levels) for levels in ([0, 255, 255], [0, 255, 0], [255, 255, 0])]
    expected = (np.stack(colours, axis=-1) * ~solid[..., None])[1:-1, 1:-1]
    np.testing.assert_allclose(np.asarray(Image.open(tmp_path / "flow.png")), expected, rtol=0, atol=1.001)


@each("side", [1, 17])
def test_conjugate_gradients(run, side):
    line = scipy.sparse.diags([1.0, 1.0, 1.0], [-1, 0, 1], (side, side))
    matrix = 27 * scipy.sparse.identity(side**3) - scipy.sparse.kron(line, scipy.sparse.kron(line, line))
    iterates = []
    x, _ = scipy.sparse.linalg.cg(matrix.tocsr(), np.ones(side**3), rtol=1e-10, callback=iterates.append)
    pattern = rf"cube on {tr.default_device()}: the middle is at (\S+) after (\d+) iterations\n"
    middle, iterations = re.fullmatch(pattern, run("conjugate_gradients", side).stdout).groups()
    assert (float(middle), int(iterations)) == (pytest.approx(x.max(), abs=1e-6), len(iterates))
