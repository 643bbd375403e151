"""Systems, determinants and norms."""

import itertools

import numpy as np
import pytest
from matrices import (
    adjoint,
    assert_near,
    norms,
    positive_definite,
    real_of,
    views,
    well_conditioned,
)
from oracle import (
    LAYOUTS,
    LIBRARY,
    accumulated,
    assert_same,
    assert_small,
    assert_within,
    backward_error,
    double,
    each,
    evaluate,
    fetch,
    pair,
    pairs,
    roundings,
    sample,
    view,
)

import trine as tr

# Eliminated directly; halved recursively; threaded; and batches on both sides of the GPU's batched routines.
SYSTEMS = [(0,), (1,), (2,), (8,), (9,), (33,), (100,), (300,), (0, 3), (7, 1), (2, 3, 4), (200, 5), (3, 40)]


def check_solution(x, sides, got, note):
    solution = double(
        fetch(got, np.broadcast_shapes(x.shape[:-2], sides.shape[:-2]) + sides.shape[-2:], x.dtype)
    )
    bound = backward_error(x.shape[-1], x.dtype) * norms(x) * norms(solution) / max(x.shape[-1], 1) ** 0.5
    assert_small(norms(double(x) @ solution - sides), bound, note)


def check_system(x, a, note):
    side, dtype = x.shape[-1], x.dtype
    sides = sample((*x.shape[:-1], 3), dtype, 1)
    check_solution(x, sides, tr.linalg.solve(a, view(sides, "stepped")), f"solve {note}")
    check_solution(x, np.eye(side), tr.linalg.inv(a), f"inv {note}")
    sign, logarithm = np.linalg.slogdet(double(x))
    bound = backward_error(side, dtype)
    got = tr.linalg.slogdet(a)
    assert_within(got.sign, sign, bound, dtype, f"sign {note}")
    assert_within(got.logabsdet, logarithm, bound, real_of(dtype), f"logabsdet {note}")
    assert_within(tr.linalg.det(a), sign * np.exp(logarithm), bound * np.exp(logarithm), dtype, f"det {note}")


def check_cholesky(x, layout, note):
    for upper in (False, True):
        # The other triangle must not be read.
        given = np.where(np.tri(x.shape[-1], dtype=bool), x, np.nan)
        got = tr.linalg.cholesky(view(adjoint(given) if upper else given, layout), upper=upper)
        factor = double(fetch(got, x.shape, x.dtype, note))
        lower = adjoint(factor) if upper else factor
        assert not np.triu(lower, 1).any(), note
        assert (np.linalg.diagonal(lower).real > 0).all(), note
        assert_near(lower @ adjoint(lower), x, norms(x), x.dtype, f"{note}, upper={upper}")


@each("dtype", LIBRARY)
def test_systems(dtype):
    for case in views(SYSTEMS, lambda shape: well_conditioned((*shape, shape[-1]), dtype)):
        check_system(*case)


@each("dtype", LIBRARY)
def test_cholesky(dtype):
    for shape, layout in zip(SYSTEMS, itertools.cycle(LAYOUTS[:-1])):
        check_cholesky(positive_definite(shape, dtype), layout, shape)


@each("case", [((770,), "float64"), ((2, 513), "float32"), ((66_000, 2), "float32")])
@pytest.mark.slow
def test_the_largest_systems(case):
    shape, dtype = case
    check_system(*pair(well_conditioned((*shape, shape[-1]), dtype), "dense"), "")
    check_cholesky(positive_definite(shape, dtype), "dense", "")


@each("dtype", LIBRARY)
def test_solve_broadcasts(dtype):
    for first, second in [
        ((), (4, 12, 2)),
        ((4,), (12, 2)),
        ((2, 1), (3, 12, 1)),
        ((), (12, 0)),
        ((), (12, 700)),
    ]:
        x, sides = well_conditioned((*first, 12, 12), dtype), sample(second, dtype)
        check_solution(x, sides, tr.linalg.solve(tr.asarray(x), tr.asarray(sides)), f"{first} {second}")
    x, side = well_conditioned((12, 12, 12), dtype), sample(12, dtype)
    check_solution(x, side[:, None], tr.linalg.solve(tr.asarray(x), tr.asarray(side))[..., None], "a vector")


@each("side", [2, 9, 40])
def test_permutations_and_integers(side):
    x = np.eye(side, dtype="int32")[np.argsort(sample((20, side), "float64"))]
    evaluate("xp.linalg.inv(x), xp.linalg.matrix_power(x, -3), xp.linalg.det(x)", signed_zeros=False, x=x)


@each("dtype", LIBRARY)
@each("side", [2, 20])
def test_matrices_that_fail(side, dtype):
    x = positive_definite((5, side), dtype)
    x[3, -1, :] = x[3, :, -1] = 0
    a, ones, fine = tr.asarray(x), tr.ones((side, 1), dtype), np.arange(5) != 3
    for attempt in (tr.linalg.inv, tr.linalg.cholesky, lambda given: tr.linalg.solve(given, ones)):
        for given in (a, a[3]):
            with pytest.raises(tr.LinAlgError):
                attempt(given)
    solved, factored = tr.linalg.solve_with_status(a, ones), tr.linalg.cholesky_with_status(a)
    for result, succeeded in (solved, factored):
        assert_same(succeeded, fine)
        assert np.isnan(np.asarray(result)[3]).all()
    check_solution(x[fine], np.ones((side, 1)), solved.result[fine], "the others")
    want = np.linalg.cholesky(double(x[fine]))
    assert_near(np.asarray(factored.result)[fine], want, norms(want), dtype, "the others")
    assert_same(tr.linalg.det(a[3]), np.zeros((), dtype), signed_zeros=False)
    assert_same(tr.linalg.slogdet(a[3]), tuple(np.linalg.slogdet(x[3])), signed_zeros=False)


@each("dtype", LIBRARY)
@each("side", [3, 40])
def test_badly_scaled_systems(side, dtype):
    scale = 1e30 if real_of(dtype) == "float32" else 1e200
    for factor in (scale, 1 / scale):
        x = well_conditioned((2, side, side), dtype) * factor
        check_solution(x, np.eye(side), tr.linalg.inv(tr.asarray(x)), factor)
        want = np.linalg.slogdet(double(x)).logabsdet
        got = tr.linalg.slogdet(tr.asarray(x)).logabsdet
        assert_within(
            got, want, backward_error(side, dtype) + roundings(want, dtype, 5), real_of(dtype), factor
        )
        check_cholesky(positive_definite((2, side), dtype) * factor, "dense", factor)


def test_determinants_whose_products_leave_the_range():
    for diagonal in itertools.permutations([1e-200, 7e-124, 1e300]):
        assert float(tr.linalg.det(tr.diag(diagonal))) == pytest.approx(7e-24, rel=1e-12, abs=0)


@each("side", [2, 800])
def test_cholesky_refuses_nan(side):
    x = np.eye(side)
    x[1, 0] = np.nan
    for matrices in (x, np.stack([x, x])):
        with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
            tr.linalg.cholesky(tr.asarray(matrices))


def check_norm(name, values, count, **options):
    for x, a, note in pairs(values):
        want = getattr(np.linalg, name)(double(x), **options)
        dtype = real_of(x.dtype if x.dtype.kind in "fc" else "float64")
        bound = accumulated(want, want, count + 8, dtype)
        if name == "matrix_norm" and options["ord"] in (2, -2, "nuc"):
            bound = backward_error(max(x.shape[-2:]), dtype) * norms(x).reshape(want.shape)
        assert_within(getattr(tr.linalg, name)(a, **options), want, bound, dtype, f"{options} of {note}")


@each("dtype", ["int16", "float16", *LIBRARY])
def test_vector_norms(dtype):
    x = sample((4, 5, 33), dtype)
    for order, axis in itertools.product([0, 1, 2, 3, 0.5, -1, np.inf, -np.inf], [None, 1, (0, 2)]):
        check_norm("vector_norm", x, x.size, ord=order, axis=axis, keepdims=axis == 1)
    for options in (
        {},
        {"axis": -1, "ord": 1},
        {"axis": (2, 0), "ord": 1},
        {"axis": (0, 1), "keepdims": True},
    ):
        check_norm("norm", x, x.size, **options)
    check_norm("vector_norm", x[:0], 0, axis=0)


@each("dtype", LIBRARY)
@each("order", ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf])
def test_matrix_norms(order, dtype):
    for shape in [(1, 1), (5, 20), (40, 33), (2, 3, 6, 4)]:
        check_norm(
            "matrix_norm", sample(shape, dtype), shape[-1] * shape[-2], ord=order, keepdims=len(shape) > 2
        )


@each("scale", [1, 1e30, 1e-30])
def test_float32_norms_stay_in_range(scale):
    check_norm("vector_norm", sample(150_000, "float32") * scale, 150_000)
