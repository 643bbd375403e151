"""The ways in which a backend walks memory or merges a state, at the edges of its vectors and tiles."""

import numpy as np
from oracle import assert_same, each

import trine as tr


def normal(shape, dtype, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


@each("dtype", ["float32", "float64"])
@each(
    "left, right, axis",
    [
        ((63,), (63,), 0),
        ((20_011,), (20_011,), 0),
        ((30, 135), (135,), 1),
        ((300, 15), (300, 1), 0),
        ((1100, 71), (1100, 71), 0),
        ((37, 1031), (37, 1), 0),
        ((8, 5, 15, 1), (5, 15, 6), (1, 2)),
    ],
)
def test_sums_of_products_keep_their_bits(left, right, axis, dtype):
    x, y = normal(left, dtype), normal(right, dtype, 1)
    for index in (..., np.s_[::-1], np.s_[..., ::-1]):
        a, b = tr.asarray(x)[index], tr.asarray(y)[index]
        got = np.asarray((a * b).sum(axis))
        # A further step, which changes no value, makes it an ordinary reduction.
        assert_same(tr.maximum(a * b, -np.inf).sum(axis), got)
        terms = (x[index] * y[index]).astype(np.longdouble)
        bound = (np.finfo(dtype).eps + terms.size / got.size * 2.0**-53) * abs(terms).sum(axis)
        assert np.all(abs(got - terms.sum(axis)) <= bound)


@each("shape", [(9, 1031), (300, 21), (3, 2000)])
@each("axis", [0, 1])
def test_states_of_several_members(shape, axis):
    x = normal(shape, "float64")
    a = tr.asarray(x)
    assert_same(a.argmax(axis), x.argmax(axis))
    np.testing.assert_allclose(np.asarray(a.var(axis)), x.var(axis), rtol=1e-11)
    np.testing.assert_allclose(np.asarray(a.mean(axis)), x.mean(axis), rtol=0, atol=1e-13)


@each("dtype", ["uint8", "float32", "float64", "complex64", "complex128"])
@each("step", [1, -1, 2, -2, 3, 4, 600])
def test_steps(step, dtype):
    for count in (1, 15, 77, 1100):
        x = (np.arange(count * abs(step)) % 97 * (1 + 2j if "complex" in dtype else 1)).astype(dtype)
        a = tr.asarray(x).copy()
        for array in (a, x):
            array[::step] = array[::step] * 2 + array[::-step]
        assert_same(a, x, f"{count}")


@each("dtype", ["uint8", "float64", "complex128"])
def test_indices_that_nearly_form_runs(dtype):
    x = np.arange(200).astype(dtype)
    picks = np.arange(3, 200)
    picks[[20, 21]] = picks[[21, 20]]
    picks[70] = 0
    assert_same(tr.asarray(x)[tr.asarray(picks)], x[picks])
