import numpy as np
import pytest
from matrices import (
    adjoint,
    assert_near,
    assert_orthonormal,
    awkward,
    batch_and_each,
    norms,
    real_of,
    square,
    views,
    with_singular_values,
)
from oracle import (
    LIBRARY,
    assert_same,
    assert_small,
    assert_within,
    backward_error,
    double,
    each,
    fetch,
    pair,
    sample,
    view,
)
from scipy.optimize import linear_sum_assignment

import trine as tr

# Around divide and conquer (16), OpenBLAS (32), and the GPU's Jacobi method (batches, up to 32).
SQUARES = [(0,), (1,), (2,), (7,), (16,), (31,), (32,), (33,), (70,), (0, 3), (2, 3, 4), (5, 32), (3, 33)]
TALL = [(3, 0), (9, 1), (12, 5), (50, 20), (300, 40), (6, 32, 7), (2, 40, 3)]
RECTANGLES = [(*s, s[-1]) for s in SQUARES] + TALL + [(*s[:-2], s[-1], s[-2]) for s in TALL]


def check_qr(x, a, note):
    *batch, rows, columns = x.shape
    for mode, inner in (("complete", rows), ("reduced", min(rows, columns))):
        q, r = tr.linalg.qr(a, mode)
        q, r = (
            fetch(q, (*batch, rows, inner), x.dtype, note),
            fetch(r, (*batch, inner, columns), x.dtype, note),
        )
        assert not np.tril(r, -1).any(), note
        assert_orthonormal(q, f"{mode} {note}")
        assert_near(double(q) @ double(r), x, norms(x), x.dtype, f"{mode} {note}")
    alone = double(fetch(tr.linalg.qr(a, "r"), r.shape, x.dtype, note))
    assert_near(double(q) @ alone, x, norms(x), x.dtype, f"r {note}")


def check_svd(x, a, note):
    *batch, rows, columns = x.shape
    side, want = min(rows, columns), np.linalg.svdvals(double(x))
    bound = backward_error(max(rows, columns), x.dtype) * want[..., :1]
    assert_within(tr.linalg.svdvals(a), want, bound, real_of(x.dtype), f"svdvals {note}")
    for full in (False, True):
        u, s, vh = tr.linalg.svd(a, full)
        assert_within(s, want, bound, real_of(x.dtype), f"values {note}")
        u, s = fetch(u, (*batch, rows, rows if full else side), x.dtype, note), np.asarray(s)
        vh = fetch(vh, (*batch, columns if full else side, columns), x.dtype, note)
        assert (s >= 0).all(), note
        assert (np.diff(s) <= 0).all(), note
        assert_orthonormal(u, f"U, full={full}, {note}")
        assert_orthonormal(adjoint(vh), f"V, full={full}, {note}")
        product = double(u[..., :side]) * s[..., None, :] @ vh[..., :side, :]
        assert_near(product, x, norms(x), x.dtype, f"full={full}, {note}")


def check_eigh(x, a, note):
    """`x` is not Hermitian: a triangle of it stands for the matrix."""
    for triangle in "LU":
        below = np.tril(double(x if triangle == "L" else adjoint(x)), -1)
        matrix = below + adjoint(below) + x.real * np.eye(x.shape[-1])
        want = np.linalg.eigvalsh(matrix)
        bound = backward_error(x.shape[-1], x.dtype) * abs(want).max(-1, keepdims=True, initial=0)
        values, vectors = tr.linalg.eigh(a, triangle)
        for got in (values, tr.linalg.eigvalsh(a, triangle)):
            assert_within(got, want, bound, real_of(x.dtype), f"{triangle} {note}")
            assert (np.diff(np.asarray(got)) >= 0).all(), note
        vectors = fetch(vectors, x.shape, x.dtype, note)
        assert_orthonormal(vectors, f"{triangle} {note}")
        scaled = double(vectors) * np.asarray(values)[..., None, :]
        assert_near(matrix @ vectors, scaled, norms(matrix), x.dtype, f"{triangle} {note}")


def check_eig(x, a, note, compare_values=True):
    dtype, error = np.result_type(x, "complex64"), backward_error(x.shape[-1], x.dtype)
    values, vectors = tr.linalg.eig(a)
    values, vectors = fetch(values, x.shape[:-1], dtype, note), double(fetch(vectors, x.shape, dtype, note))
    alone = fetch(tr.linalg.eigvals(a), values.shape, dtype, note)
    assert_small(abs(np.linalg.norm(vectors, axis=-2) - 1), error, f"lengths {note}")
    assert_near(x @ vectors, vectors * values[..., None, :], norms(x), x.dtype, note)
    for found in (values, alone):
        assert_small(
            abs(double(found).sum(-1) - np.linalg.trace(double(x))), error * norms(x), f"trace {note}"
        )
    for place in np.ndindex(x.shape[:-2]) if compare_values and x.size else ():
        want, basis = np.linalg.eig(double(x[place]))
        # An eigenvalue moves by the backward error times its condition number.
        bound = error * norms(x[place]) * np.linalg.norm(np.linalg.inv(basis), axis=1)
        for found in (values, alone):
            distances = abs(want[:, None] - found[place])
            assert_small(distances[linear_sum_assignment(distances)], bound, f"values {note}")


CHECKS = {"qr": check_qr, "svd": check_svd, "eigh": check_eigh, "eig": check_eig}


@each("dtype", LIBRARY)
@each("name", CHECKS)
def test_factorisations(name, dtype):
    shapes = [shape for shape in RECTANGLES if name in ("qr", "svd") or shape[-1] == shape[-2]]
    for case in views(shapes, lambda shape: sample(shape, dtype)):
        CHECKS[name](*case)


@each("dtype", ["float64", "complex64"])
@each("name", CHECKS)
@pytest.mark.slow
def test_large_factorisations(name, dtype):
    shape = {"qr": (300, 260), "svd": (257, 270), "eigh": (260, 260), "eig": (140, 140)}[name]
    CHECKS[name](*pair(sample(shape, dtype), "dense"), "")


@each("name", ["svd", "eigh"])
def test_factorisations_of_a_large_batch(name):
    CHECKS[name](*pair(sample((3000, 3, 3), "float32"), "dense"), "")


@each("dtype", LIBRARY)
@each("shape", [(3, 3), (20, 20), (40, 40), (30, 17), (5, 36)])
@each("name", ["qr", "svd"])
def test_awkward_rectangles(name, shape, dtype):
    for case in batch_and_each(awkward(*shape, dtype)):
        CHECKS[name](*case)


@each("dtype", LIBRARY)
@each("side", [3, 20, 40])
def test_awkward_eigenproblems(side, dtype):
    matrices = awkward(side, side, dtype)
    q = np.linalg.qr(double(square((side,), dtype))).Q
    repeated = (q * (np.arange(side) % 3 - 1) @ adjoint(q)).astype(dtype)
    for case in batch_and_each(np.concatenate([matrices, repeated[None]])):
        check_eigh(*case)
        # Defective matrices have no bound on their eigenvalues' errors.
        check_eig(*case, compare_values=False)


@each("name", ["svd", "svdvals", "eigh", "eigvalsh", "eig", "eigvals", "pinv"])
@each("value", [np.nan, np.inf])
def test_iterations_refuse_what_is_not_finite(name, value):
    x = square((3, 5), "float64")
    x[1, 3, 2] = value
    with pytest.raises(tr.LinAlgError):
        getattr(tr.linalg, name)(tr.asarray(x))


@each("dtype", LIBRARY)
@each("shape", [(1, 1), (7, 7), (12, 5), (5, 12), (40, 20), (33, 70), (4, 9, 6), (3, 0), (0, 3)])
def test_ranks_and_least_squares(shape, dtype):
    side = min(shape[-2:])
    for rank in sorted({0, side // 2, side}):
        x = with_singular_values(shape, dtype, np.linspace(1, 2, rank))
        a, note = view(x, "transposed"), f"rank {rank}"
        assert_same(tr.linalg.matrix_rank(a), np.full(shape[:-2], rank), note)
        want = np.linalg.pinv(double(x), rtol=0.01)
        assert_near(fetch(tr.linalg.pinv(a, rtol=None), want.shape, dtype), want, norms(want), dtype, note)
        for sides in [sample((shape[0], 3), dtype), sample(shape[0], dtype)] * (len(shape) == 2):
            wanted = np.linalg.lstsq(double(x), double(sides), 0.01)
            got = tr.linalg.lstsq(a, tr.asarray(sides), max(shape) * np.finfo(dtype).eps)
            error, size = backward_error(max(shape), dtype), np.linalg.norm(sides)
            assert_within(got.solution, wanted[0], error * size, dtype, note)
            assert_within(got.residuals, wanted[1], error * size**2, real_of(dtype), note)
            assert_same(got.rank, np.int64(rank), note)
            assert_within(got.singular_values, wanted[3], error * 2, real_of(dtype), note)


def test_tolerances_for_the_rank():
    x = with_singular_values((3, 6, 4), "float64", [1, 1e-1, 1e-2, 1e-3])
    rtol = np.array([0.5, 0.05, 0.0005])
    assert_same(tr.linalg.matrix_rank(tr.asarray(x), rtol=tr.asarray(rtol)), np.array([1, 2, 4]))
    want = np.linalg.pinv(x, rtol=0.05)
    assert_near(np.asarray(tr.linalg.pinv(tr.asarray(x), rtol=0.05)), want, 10 * norms(want), "float64", "")


@each("dtype", ["float64", "complex128"])
@each("side", [3, 8, 31, 40])
def test_eigenvalues_survive_a_badly_scaled_similarity(side, dtype):
    x = square((side,), dtype)
    x += adjoint(x)
    scales = 2.0 ** np.linspace(0, 60, side).round()
    got = np.sort(np.asarray(tr.linalg.eigvals(tr.asarray(x * scales[:, None] / scales))))
    # Balancing stops within a factor of two of the best scales.
    assert_small(abs(got - np.linalg.eigvalsh(x)), 4 * backward_error(side, dtype) * norms(x), "")


def test_hermitian_reads_the_lower_triangle():
    x = sample((2, 5, 5), "complex128")
    for call in (
        lambda xp: xp.linalg.svd(x, compute_uv=False, hermitian=True),
        lambda xp: xp.linalg.pinv(x, hermitian=True),
        lambda xp: xp.linalg.matrix_rank(x, 1.5, True),
        lambda xp: xp.linalg.matrix_rank(x, [0.5, 2]),
        lambda xp: xp.linalg.matrix_rank(x[0, 0]),
    ):
        np.testing.assert_allclose(call(tr), call(np), rtol=1e-11, atol=1e-12)
    with pytest.raises(tr.linalg.LinAlgError, match="square"):
        tr.linalg.pinv(x[0, :1], hermitian=True)


def test_the_condition_of_a_matrix_with_nan_is_nan():
    np.testing.assert_allclose(tr.linalg.cond([[[1, np.nan], [1, 1]], [[2, 0], [0, 1]]]), [np.nan, 2])
