"""The example kernels, against NumPy and against the serial backend."""

import math
import runpy

import numpy as np
import pytest
from scipy import integrate, ndimage, stats

import trine as tr
from examples import DIRECTORY, example


def run(kernel, shape, *arguments, device=None):
    """The arrays after the call."""
    placed = [tr.asarray(each, device=device) if isinstance(each, np.ndarray) else each for each in arguments]
    kernel(shape, *placed)
    return [np.asarray(each) for each in placed if isinstance(each, tr.Array)]


def same_bits_everywhere(kernel, shape, *arguments):
    reference = run(kernel, shape, *arguments, device="serial")
    for variant in (kernel, tr.kernel(kernel.py_func, checks=False, fma=True)):
        for ours, expected in zip(run(variant, shape, *arguments), reference, strict=True):
            assert ours.tobytes() == expected.tobytes()
    return reference


def test_mandelbrot():
    kernel, shape = example("mandelbrot").mandelbrot, (131, 203)
    arguments = (np.zeros(shape, np.int32), -2.1, 1.0, 0.015, 60)
    cx, cy = np.meshgrid(-2.1 + np.arange(203) * 0.015, 1.0 - np.arange(131) * 0.015)
    x, y, expected = np.zeros(shape), np.zeros(shape), np.zeros(shape, np.int32)
    for _ in range(60):
        inside = x * x + y * y <= 4
        expected += inside
        x, y = np.where(inside, x * x - y * y + cx, x), np.where(inside, 2 * x * y + cy, y)
    np.testing.assert_array_equal(run(tr.kernel(kernel.py_func), shape, *arguments)[0], expected)
    # Rounding once may change the fate of an orbit at the edge.
    assert np.mean(same_bits_everywhere(kernel, shape, *arguments)[0] != expected) < 0.001


def test_nbody():
    generator = np.random.default_rng(0)
    position, mass = generator.standard_normal((301, 3), np.float32), generator.random(301, np.float32)
    gaps = position[None].astype(float) - position[:, None]
    expected = (gaps * (mass / ((gaps**2).sum(-1) + 0.01) ** 1.5)[..., None]).sum(1)
    out = same_bits_everywhere(
        example("nbody").accelerations, 301, position, mass, 0.01, np.zeros_like(position)
    )[-1]
    np.testing.assert_allclose(out, expected, atol=1e-5 * np.abs(expected).max())


def test_stencil():
    old = np.random.default_rng(0).random((19, 35, 77), np.float32)
    around = sum(np.roll(old.astype(float), step, axis) for step in (-1, 1) for axis in range(3))
    expected = np.pad((old + 0.125 * (around - 6.0 * old))[1:-1, 1:-1, 1:-1], 1)
    new = same_bits_everywhere(example("stencil").diffuse, (17, 33, 75), old, 0.125, np.zeros_like(old))[-1]
    np.testing.assert_allclose(new, expected, atol=1e-6)


@pytest.mark.parametrize("bins", [1, 64, 2**14, 2**22])
def test_histogram(bins):
    values = np.random.default_rng(0).integers(-5000, 5000, 300_001) / 1024
    counts = same_bits_everywhere(
        example("histogram").histogram, len(values), values, -4.0, bins / 8, np.ones(bins, np.int64)
    )[-1]
    np.testing.assert_array_equal(counts, 1 + np.histogram(values[values < 4], bins, (-4, 4))[0])


def test_projection():
    module, generator = example("projection"), np.random.default_rng(0)
    longitude, latitude = generator.uniform(-90, 110, 20_001), generator.uniform(-20, 90, 20_001)
    x, y = run(
        module.project,
        20_001,
        longitude,
        latitude,
        10.0,
        *module.sine_and_cosine(52.0),
        *np.zeros((2, 20_001)),
    )[-2:]
    # The point lies along its bearing from the centre, as far as the chord to it is long.
    east, north, centre = np.radians(longitude - 10), np.radians(latitude), math.radians(52)
    point = np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], 1)
    chord = module.RADIUS * np.linalg.norm(point - [math.cos(centre), 0, math.sin(centre)], axis=1)
    bearing = np.arctan2(point[:, 1], point @ [-math.sin(centre), 0, math.cos(centre)])
    np.testing.assert_allclose([x, y], [chord * np.sin(bearing), chord * np.cos(bearing)], atol=1e-6, rtol=0)


def test_random_walk():
    walk, steps = example("random_walk").walk, 12
    squares = np.asarray(walk(4000, tr.random.default_rng(0), steps))
    # If an axis takes k of the steps, its square has mean k and variance 2 k^2.
    variance = 2 * 3 * stats.binom(steps, 1 / 3).moment(2)
    assert abs(squares.mean() - steps) < 4 * math.sqrt(variance / len(squares))
    assert abs(squares.var() / variance - 1) < 0.2
    seeds = tr.random.default_rng(0).integers(0, 2**64, 3, tr.uint64).tolist()
    expected = [walk.py_func(0, tr.random.Generator(seed), steps) for seed in seeds]
    np.testing.assert_allclose(squares[:3], expected, rtol=1e-12)


def test_median_filter():
    image = np.random.default_rng(0).integers(0, 256, (23, 70), np.uint8)
    filtered = example("median_filter").median(image.shape, tr.asarray(image))
    np.testing.assert_array_equal(filtered, ndimage.median_filter(image, 5, mode="nearest"), strict=True)


def test_lennard_jones():
    module, box = example("lennard_jones"), 10.5
    lattice = np.indices((7, 7, 7)).reshape(3, -1).T * 1.5
    position = (lattice + np.random.default_rng(0).uniform(-0.3, 0.3, lattice.shape)) % box
    gaps = (position[:, None] - position + box / 2) % box - box / 2
    distance = np.linalg.norm(gaps, axis=-1)
    distance[(distance == 0) | (distance >= module.CUTOFF)] = np.inf
    force, energy = module.forces_and_energy(tr.asarray(position), box)
    expected = (gaps * (48 * distance**-14 - 24 * distance**-8)[..., None]).sum(1)
    np.testing.assert_allclose(force, expected, rtol=0, atol=1e-10)
    np.testing.assert_allclose(energy, 2 * (distance**-12 - distance**-6).sum(), rtol=1e-12)


def test_ode_ensemble():
    kernel, dampings = example("ode_ensemble").integrate, np.linspace(0, 4, 19)
    states = tr.asarray(np.tile([2.0, 0.0], (19, 1)))
    tries = np.asarray(kernel(19, states, tr.asarray(dampings), 3.0, 1e-8))

    def slopes(_time, flat):
        position, speed = flat.reshape(2, -1)
        return np.concatenate([speed, dampings * (1 - position**2) * speed - position])

    solved = integrate.solve_ivp(slopes, (0, 3), np.repeat([2.0, 0.0], 19), "DOP853", rtol=1e-11, atol=1e-11)
    np.testing.assert_allclose(states, solved.y[:, -1].reshape(2, -1).T, rtol=0, atol=1e-5)
    assert len(set(tries)) > 10
    with pytest.raises(ArithmeticError, match="vanished"):
        kernel(1, tr.full((1, 2), np.nan), tr.ones(1), 1.0, 1e-6)


@pytest.mark.parametrize("length", [1, 64, 1024])
def test_bitonic_sort(length):
    rows = np.random.default_rng(length).standard_normal((5, length), np.float32)
    np.testing.assert_array_equal(run(example("bitonic_sort").sort_rows, 5, rows)[0], np.sort(rows))


def test_tiled_product():
    generator = np.random.default_rng(0)
    a, b = (generator.integers(-9, 10, shape).astype(np.float32) for shape in [(35, 21), (21, 49)])
    product = example("tiled_product").product(tr.asarray(a), tr.asarray(b))
    np.testing.assert_array_equal(product, a @ b, strict=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mandelbrot", "#######"),
        ("nbody", "0.1735"),
        ("stencil", "5.996"),
        ("histogram", "34262"),
        ("projection", "-559"),
        ("random_walk", ": 1.0"),
        ("median_filter", "255, then 100"),
        ("lennard_jones", "-5.1722"),
        ("ode_ensemble", "0.567"),
        ("bitonic_sort", "True"),
        ("tiled_product", "True"),
    ],
)
def test_each_runs_as_a_program(name, text, capsys):
    runpy.run_path(str(DIRECTORY / f"{name}.py"), run_name="__main__")
    assert text in capsys.readouterr().out
