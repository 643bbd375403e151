"""SciPy's solvers and the matrix exponential."""

import itertools

import mpmath as mp
import numpy as np
import pytest
import scipy.linalg
from matrices import assert_near, norms, positive_definite, square, well_conditioned
from oracle import LAYOUTS, assert_same, assert_small, double, each, eps, fetch, pair, sample, view
from replaying import bits, replays

import trine as tr
from trine import linalg

FLOATS = ["float32", "float64", "complex64", "complex128"]
# The shapes of a batch of vectors, which give those of the matrices, and of the right-hand sides.
SYSTEMS = [
    ((1,), (1,)),
    ((7,), (7,)),
    ((37,), (37, 40)),
    ((2, 9), (9,)),
    ((9,), (3, 9, 2)),
    ((2, 1, 20), (3, 20, 2)),
]


def as_columns(x, b):
    return x[..., None] if b.ndim == 1 else x


def assert_solves(got, a, b, note=""):
    __tracebackhide__ = True
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    x = double(as_columns(fetch(got, batch + b.shape[-2:], np.result_type(a, b), note), b))
    assert_near(double(a) @ x, as_columns(b, b), norms(a) * norms(x), a.dtype, note)


def transposed(a, trans):
    return [a, a.mT, a.conj().mT][trans]


@each("dtype", FLOATS)
@each("shapes", SYSTEMS)
def test_solve_triangular(shapes, dtype):
    b = sample(shapes[1], dtype)
    options = itertools.product(range(3), [False, True], [False, True])
    for (trans, lower, unit), layout in zip(options, itertools.cycle(LAYOUTS[:-1])):
        identity = np.eye(shapes[0][-1], dtype=dtype)
        a = square(shapes[0], dtype) / 4 + 2 * identity
        triangle = (np.tril if lower else np.triu)(a)
        got = linalg.solve_triangular(view(a, layout), view(b, layout), trans, lower, unit)
        used = np.where(identity == 1, 1, triangle) if unit else triangle
        assert_solves(got, transposed(used, trans), b, f"{trans} {lower} {unit} {layout}")


@each("dtype", FLOATS)
@each("shape", [(1, 1), (30, 30), (2, 3, 5, 5), (4, 9), (1, 3), (3, 1), (2, 13, 7), (0, 3), (2, 0, 0)])
def test_lu_factor_is_lapacks(shape, dtype):
    a = sample(shape, dtype)
    lu, piv = linalg.lu_factor(a)
    assert (lu.shape, lu.dtype, piv.shape) == (shape, dtype, (*shape[:-2], min(shape[-2:])))
    for place in np.ndindex(shape[:-2]):
        want, pivots = scipy.linalg.lu_factor(a[place])
        if len(shape) > 2 and a.dtype.kind == "c":
            # cuBLAS measures complex pivots otherwise in a batch, so their factors may differ from LAPACK's.
            rows = a[place].copy()
            for row, other in enumerate(piv[place].tolist()):
                rows[[row, other]] = rows[[other, row]]
            factors, count = np.asarray(lu[place]), len(pivots)
            lower = np.tril(factors, -1)[:, :count] + np.eye(shape[-2], count, dtype=dtype)
            assert_near(lower @ np.triu(factors)[:count], rows, norms(rows), dtype, str(place))
            assert abs(lower).max(initial=0) <= 2**0.5
            continue
        assert_same(piv[place], pivots.astype("int32"))
        assert_near(np.asarray(lu[place]), want, norms(want), dtype, str(place))


@each("dtype", FLOATS)
@each("shapes", SYSTEMS)
def test_solves_with_factors(shapes, dtype):
    a, b = well_conditioned((*shapes[0], shapes[0][-1]), dtype), sample(shapes[1], dtype)
    for trans, module in itertools.product(range(3), [linalg, scipy.linalg]):
        assert_solves(linalg.lu_solve(module.lu_factor(a), b, trans), transposed(a, trans), b, str(trans))
    a = positive_definite(shapes[0], dtype)
    for lower, module in itertools.product([False, True], [linalg, scipy.linalg]):
        triangle = (np.tril if lower else np.triu)(a)
        assert_solves(linalg.cho_solve(module.cho_factor(triangle, lower), b), a, b, str(lower))


def dense_of(ab, upper):
    n = ab.shape[-1]
    rows = upper + np.subtract.outer(np.arange(n), np.arange(n))
    inside = (rows >= 0) & (rows < ab.shape[-2])
    return np.where(inside, ab[..., rows * inside, np.arange(n)], 0)


def assert_banded_solves(widths, ab, b):
    """The bound does not grow with the length."""
    __tracebackhide__ = True
    a, got = dense_of(ab, widths[1]), linalg.solve_banded(widths, view(ab, "reversed"), view(b, "stepped"))
    x = double(
        as_columns(fetch(got, np.broadcast_shapes(ab.shape[:-2], b.shape[:-2]) + b.shape[-2:], b.dtype), b)
    )
    bound = 15 * eps(b.dtype) * abs(ab).max() * ab.shape[-2] * abs(x).max()
    assert_small(abs(double(a) @ x - as_columns(b, b)).max(), bound, f"{widths} {ab.shape} {b.shape}")


BANDS = [((1, 1), dtype) for dtype in FLOATS]
BANDS += [(widths, "float64") for widths in [(0, 0), (0, 1), (2, 0), (2, 1), (2, 2), (8, 8), (5, 40)]]


@pytest.mark.parametrize(("widths", "dtype"), BANDS, ids=str)
def test_solve_banded(widths, dtype):
    for n, batch, sides in [(1, (), ()), (3, (2,), (9,)), (50, (), (2,)), (256, (), ()), (531, (2,), (19,))]:
        ab = sample((*batch, sum(widths) + 1, n), dtype)
        if widths[0] != widths[1]:  # Such a random matrix is exponentially ill-conditioned.
            ab[..., widths[1], :] += 3 * np.sqrt(sum(widths))
        assert_banded_solves(widths, ab, sample((n, *sides), dtype))


@each("diagonals", [(1, 0, 1), (-1, 2, -1), (-0.9, -0.9, 1), (1, 1e-9, -1)])
@each("scale", [1, 1e-200, 1e200])
def test_a_long_band_needs_no_dominant_diagonal(diagonals, scale):
    """The third would grow exponentially under pivoting in the parallel order."""
    assert_banded_solves((1, 1), np.outer(diagonals, np.full(600, scale)), sample(600, "float64"))


def test_each_matrix_may_have_widths_of_its_own():
    widths, ab, b = ([2, 1, 0], [0, 1, 2]), sample((2, 3, 3, 5), "float64"), sample(5, "float64")
    np.testing.assert_allclose(
        linalg.solve_banded(widths, ab, b), scipy.linalg.solve_banded(widths, ab, b), 1e-10
    )


def test_a_very_long_band():
    ab, b = sample((3, 70_001), "float64"), sample(70_001, "float64")
    x = np.asarray(linalg.solve_banded((1, 1), ab, b))
    product = ab[1] * x + np.append(ab[0, 1:] * x[1:], 0) + np.append(0, ab[2, :-1] * x[:-1])
    assert_small(abs(product - b).max(), 15 * eps("float64") * abs(ab).max() * abs(x).max())


@each("n", [10, 1000])
def test_singular_and_badly_scaled_bands(n):
    ab, b = np.outer([-1.0, 2, -1], np.ones(n)), np.ones(n)
    ab[1, [0, -1]] = 1
    with pytest.raises(linalg.LinAlgError, match="solve_banded: the matrix is singular"):
        linalg.solve_banded((1, 1), ab, b)
    with pytest.raises(linalg.LinAlgError, match=r"the matrix at \(1,?\) of the batch is singular"):
        linalg.solve_banded((1, 1), np.stack([ab + 5, ab]), b)
    ab[1, [0, -1]] = 1e30
    np.testing.assert_allclose(
        linalg.solve_banded((1, 1), ab, b), scipy.linalg.solve_banded((1, 1), ab, b), 1e-9
    )
    ab[0, 0] = ab[2, -1] = np.nan  # These lie outside the matrix.
    assert tr.isfinite(linalg.solve_banded((1, 1), ab, b, check_finite=False)).all()
    with pytest.raises(ValueError, match="ab must not contain infs or NaNs"):
        linalg.solve_banded((1, 1), ab, b)


def exact_exponential(a):
    with mp.workdps(40):
        return np.array(mp.expm(mp.matrix(a.tolist())).tolist(), complex)


@each("dtype", FLOATS)
def test_expm_of_a_batch_of_unlike_norms(dtype):
    a = square((5, 4), dtype) * np.array([0, 1e-9, 0.3, 2, 12], "float32")[:, None, None]
    got = fetch(linalg.expm(view(a, "stepped")), a.shape, dtype)
    for ours, matrix in zip(got, a, strict=True):
        want = exact_exponential(matrix)
        assert_small(
            norms(ours - want), (eps(dtype) + 8 * eps("float64") * (1 + norms(matrix))) * norms(want)
        )


@each("a", [[[1, 1e100], [0, -1]], [[-1e6, 1], [0, 1e-3]], [[-700, 0], [5, -690]], [[-49, 24], [-64, 31]]])
def test_expm_of_hard_matrices(a):
    np.testing.assert_allclose(linalg.expm(a), exact_exponential(np.array(a, float)).real, 1e-13)


def test_expm_of_other_matrices():
    a = square((70,), "float64")
    want = scipy.linalg.expm(a)
    assert_near(np.asarray(linalg.expm(a)), want, norms(want), "float64", "large")
    assert_same(linalg.expm(0), np.ones((1, 1)))
    assert_same(linalg.expm(np.zeros((3, 0, 0), "int8")), np.zeros((3, 0, 0)))
    assert_same(linalg.expm([[-1e300, 1], [1, -1e300]]), np.zeros((2, 2)), signed_zeros=False)
    assert tr.isnan(linalg.expm([[1, np.nan], [1, 1]])).all()


CALLS = {
    "solve_triangular": lambda m, a, b: m.solve_triangular(a, b),
    "lu_solve": lambda m, a, b: m.lu_solve(m.lu_factor(a), b),
    "cho_solve": lambda m, a, b: m.cho_solve(m.cho_factor(a), b),
    "solve_banded": lambda m, a, b: m.solve_banded((1, 1), a, b),
}


@each("name", CALLS)
def test_dtypes_empty_sides_and_bad_arguments(name):
    call, a, b = CALLS[name], np.array([[4, 1, 1], [1, 4, 1], [1, 1, 4]]), np.arange(3)
    for first, second in (
        ("int16", "int16"),
        ("int64", "float32"),
        ("float32", "complex64"),
        ("complex64", "float64"),
    ):
        want = call(scipy.linalg, a.astype(first), b.astype(second))
        got = call(linalg, a.astype(first), b.astype(second))
        np.testing.assert_allclose(fetch(got, (3,), want.dtype), want, atol=1e-5)
    assert call(linalg, a, np.ones((3, 0))).shape == (3, 0)
    assert call(linalg, np.ones((0, 3, 3)), b).shape == (0, 3)
    with pytest.raises(ValueError, match=f"{name}: shapes .* do not align"):
        call(linalg, a, b[:2])
    with pytest.raises(ValueError, match=f"{name}: b must not contain infs or NaNs"):
        call(linalg, a, [1, np.inf, 1])
    with pytest.raises(ValueError, match=r"ab? must not contain infs or NaNs"):
        call(linalg, a * np.nan, b)
    with pytest.raises(linalg.LinAlgError, match=r"singular|not positive definite"):
        call(linalg, a * 0, b)
    with pytest.raises(ValueError, match=r"not square|need l \+ u \+ 1 diagonals"):
        call(linalg, a[:2], b)


def test_other_bad_arguments():
    a, b = np.eye(2), np.ones(2)
    for piv, error, words in (
        ([0, 2], ValueError, "out of range"),
        ([0], ValueError, "shape"),
        (b, TypeError, "integers"),
    ):
        with pytest.raises(error, match=f"lu_solve: piv .*{words}"):
            linalg.lu_solve((a, piv), b)
    with pytest.raises(ValueError, match="trans is 3"):
        linalg.solve_triangular(a, b, 3)
    with pytest.raises(ValueError, match="must not be negative"):
        linalg.solve_banded((-1, 2), a, b)
    with pytest.raises(linalg.LinAlgError, match=r"expm: shape .* is not square"):
        linalg.expm(np.ones((2, 3)))


def test_no_argument_is_changed():
    for call in CALLS.values():
        hosts = positive_definite((3,), "float64"), sample((3, 1), "float64")
        given = [pair(x, "dense")[1] for x in hosts]
        tr.eval(call(linalg, *given))
        assert_same(given, hosts)


@each("n", [5, 300])
def test_they_are_replayed_and_still_check(n):
    def step(a, ab, b):
        return [
            call(linalg, ab if name == "solve_banded" else a, b) for name, call in CALLS.items()
        ], linalg.expm(a / n)

    def arguments(seed):
        ab = sample((3, n), "float64", seed)
        return (
            tr.asarray(positive_definite((n,), "float64") + seed / 100),
            tr.asarray(ab),
            tr.asarray(ab[0].copy()),
        )

    compiled = tr.compile(step)
    compiled(*arguments(0))
    with replays(2):
        results = [compiled(*arguments(seed)) for seed in (1, 2)]
    assert bits(results) == bits([step(*arguments(seed)) for seed in (1, 2)])
    a, ab, b = arguments(3)
    with pytest.raises(linalg.LinAlgError, match="solve_banded: the matrix is singular"):
        compiled(a, ab * 0, b)
    assert bits(compiled(a * 100, ab, b)) == bits(step(a * 100, ab, b))
