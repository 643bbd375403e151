"""The iterative solvers, against SciPy's, direct solutions and closed forms."""

import os

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg as theirs
from oracle import LIBRARY, assert_same, each, eps, sample, view
from replaying import bits, replays

import trine as tr
from trine.sparse import csr_array, linalg as ours

SQUARE = ["cg", "bicgstab", "gmres"]
norm = np.linalg.norm


def laplacian(*sides):
    lines = [scipy.sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(n, n)) for n in sides]
    return scipy.sparse.csr_array(lines[0] if len(lines) == 1 else scipy.sparse.kronsum(*lines))


def spectrum(*sides):
    """The eigenvalues of `laplacian`."""
    return np.sort(sum(np.ix_(*(2 - 2 * np.cos(np.pi * np.arange(1, n + 1) / (n + 1)) for n in sides))), None)


def problem(solver, dtype="float64"):
    """A matrix that suits the solver, with an uneven diagonal, and a right side."""
    matrix = laplacian(9, 7) + scipy.sparse.diags_array(np.linspace(0, 3, 63) ** 2)
    drift = scipy.sparse.eye_array(63, k=1) * (0.3j if "complex" in dtype else 0.3)
    return (matrix + drift + (drift.T.conj() if solver == "cg" else 0)).astype(dtype), sample(63, dtype)


def jacobi(matrix):
    return scipy.sparse.diags_array(1 / matrix.diagonal())


@each("solver", SQUARE)
@each("dtype", LIBRARY)
def test_the_goal_is_met_in_scipys_number_of_steps(solver, dtype):
    a, b = problem(solver, dtype)
    rtol = 1e-10 if eps(dtype) < 1e-10 else 1e-4
    for options in ({}, {"M": jacobi(a), "x0": np.ones(63, dtype)}):
        options = options | ({"callback_type": "pr_norm", "restart": 10} if solver == "gmres" else {})
        steps, their_steps = [], []
        x, info = getattr(ours, solver)(a, view(b, "stepped"), rtol=rtol, callback=steps.append, **options)
        getattr(theirs, solver)(a, b, rtol=rtol, callback=their_steps.append, **options)
        assert (info, x.dtype) == (0, dtype)
        assert norm(b - a @ np.array(x)) <= (rtol + 20 * eps(dtype)) * norm(b)
        assert abs(len(steps) - len(their_steps)) <= 1


@each("solver", SQUARE)
def test_no_convergence_is_reported_with_scipys_iterate(solver):
    a, b = problem(solver)
    options = {"maxiter": 3, "rtol": 1e-12, "M": jacobi(a)} | ({"restart": 4} if solver == "gmres" else {})
    (x, info), (wanted, their_info) = (getattr(module, solver)(a, b, **options) for module in (ours, theirs))
    assert info == their_info == 3
    np.testing.assert_allclose(np.array(x), wanted, atol=1e-13)
    for bad in (np.nan, np.inf):
        assert getattr(ours, solver)(a, np.r_[bad, b[1:]], maxiter=7)[1] == 7
        assert getattr(ours, solver)(a * bad, b, maxiter=7)[1] == 7


def test_breakdowns():
    swap = np.array([[0.0, 1], [1, 0]])
    assert ours.bicgstab(swap, [1.0, 0])[1] == theirs.bicgstab(swap, np.array([1.0, 0]))[1] == -11
    x, info = ours.gmres(np.diag([1.0, 0]), [1.0, 1], maxiter=9)
    assert (x[0], info) == (pytest.approx(1), 9)


@each("solver", SQUARE)
def test_easy_systems(solver):
    solve = getattr(ours, solver)
    assert_same(solve(np.eye(2, dtype="int8") * 2, [[0], [0]], x0=[1, 1])[0], np.zeros(2))
    assert_same(solve(np.zeros((0, 0)), [])[0], np.zeros(0))
    start = tr.zeros(2)
    x, info = solve(np.eye(2) * 2, [4.0, 0], start, rtol=0, check_every=9)
    assert (x.tolist(), info, start.tolist()) == ([2, 0], 0, [0, 0])
    assert solve(np.eye(2) * 2, [4.0, 0], "Mb", M=np.eye(2) / 2, maxiter=1)[1] == 0


@each("solver", [*SQUARE, "lsqr"])
def test_iterations_past_the_goal_change_nothing(solver):
    a, b = problem(solver)
    own, seen = csr_array(a), []

    def watched(matrix):
        return lambda x: seen.append(tr.isfinite(x).all()) or matrix @ x

    operator = ours.LinearOperator(a.shape, watched(own), watched(own.T), dtype=float)
    options = {} if solver == "lsqr" else {"M": csr_array(jacobi(a))}
    results, counts, downloads = [], [], []
    for interval in (1, 16, None):
        seen.clear()
        before = tr.stats()["bytes_downloaded"]
        results.append(getattr(ours, solver)(operator, b, check_every=interval, **options))
        downloads.append(tr.stats()["bytes_downloaded"] - before)
        counts.append(len(seen))
        assert all(seen)
    assert bits(results[0]) == bits(results[1]) == bits(results[2])
    assert counts[0] < counts[1]
    # Those of `gmres` are the same numbers in fewer reads.
    assert solver == "gmres" or downloads[1] < downloads[0] / 2


@pytest.mark.skipif(
    tr.default_device().uses_host_memory and os.environ.get("TRINE_EAGER") != "never",
    reason="the CPU computes single numbers at once, and counts each as a launch",
)
def test_cg_takes_four_launches_an_iteration():
    a, b = csr_array(laplacian(150, 150)), tr.ones(150**2)
    counts = []
    for iterations in (5, 10, 30):
        before = tr.stats()["launches"]
        tr.eval(ours.cg(a, b, maxiter=iterations, check_every=100)[0])
        counts.append(tr.stats()["launches"] - before)
    assert counts[2] - counts[1] <= 4 * 20


@pytest.mark.filterwarnings("error")
@each("solver", SQUARE)
def test_kinds_of_operator(solver):
    class Subclass(ours.LinearOperator):
        def _matmat(self, x):
            return own @ x

    a, b = problem(solver)
    own, wanted = csr_array(a), np.linalg.solve(a.toarray(), b)
    kinds = [
        own.tocoo(),
        a.tocsc(),
        a.toarray(),
        own.toarray(),
        theirs.aslinearoperator(a),
        Subclass(None, a.shape),
    ]
    kinds += [ours.LinearOperator(a.shape, tr.compile(lambda x: own @ x)), 2 * ours.aslinearoperator(a / 2)]
    for kind in kinds:
        x, info = getattr(ours, solver)(kind, b, rtol=1e-12, M=theirs.aslinearoperator(jacobi(a)))
        assert info == 0
        np.testing.assert_allclose(np.array(x), wanted, atol=1e-10)


def test_the_algebra_of_operators():
    a, b, x = sample((4, 3), "complex128"), sample((3, 4), "float64"), sample((4, 2), "complex128")
    first = ours.LinearOperator(a.shape, lambda v: a @ np.array(v), lambda v: a.conj().T @ np.array(v))
    whole = (first @ ours.aslinearoperator(csr_array(b))) ** 2 / 2j - (first * first.H).T
    dense = np.linalg.matrix_power(a @ b, 2) / 2j - (a @ a.conj().T).T
    assert (first.dtype, whole.dtype, whole.shape) == ("complex128", "complex128", (4, 4))
    for got, wanted in [
        (whole @ x, dense @ x),
        (x.T @ whole, x.T @ dense),
        (whole.H @ x[:, 0], x[:, 0] @ dense.conj()),
    ]:
        np.testing.assert_allclose(np.array(got), wanted, rtol=1e-12)
    own = ours.aslinearoperator(b)
    product, v = tr.compile(lambda v: own.H @ (own @ v)), tr.ones(4)
    with replays(1):
        assert bits(product(v)) == bits(product(v))


@each("dtype", ["float64", "complex128"])
@each("shape", [(30, 12), (12, 30)])
def test_lsqr(dtype, shape):
    a, b, start = sample(shape, dtype), sample(shape[0], dtype), sample(shape[1], dtype, 1)
    for options in ({}, {"damp": 0.7, "x0": start}, {"iter_lim": 3}, {"conlim": 5}):
        options = {"atol": 1e-3, "btol": 1e-3, "calc_var": dtype == "float64"} | options
        got, wanted = ours.lsqr(csr_array(a), b, **options), theirs.lsqr(a, b, **options)
        for one, other in zip(got, wanted, strict=True):
            np.testing.assert_allclose(np.array(one), other, rtol=1e-7, atol=1e-10)
    x, stop, *_ = ours.lsqr(a, b, atol=0, btol=0, conlim=0, iter_lim=500)
    assert stop in (4, 5)
    np.testing.assert_allclose(np.array(x), np.linalg.lstsq(a, b)[0], atol=1e-13)
    assert ours.lsqr(a, 0 * b)[1:3] == (0, 0)


def assert_pairs(found, wanted, a, mass=None, tolerance=1e-12):
    values, vectors = map(np.array, found)
    weighed = vectors if mass is None else mass @ vectors
    np.testing.assert_allclose(values, wanted, atol=tolerance)
    np.testing.assert_allclose(a @ vectors, weighed * values, atol=tolerance)
    np.testing.assert_allclose(vectors.conj().T @ weighed, np.eye(len(values)), atol=tolerance)


@each("which", ["LM", "SM", "LA", "SA", "BE"])
def test_eigsh(which):
    a, exact = laplacian(9, 7) - 3.9 * scipy.sparse.eye_array(63), spectrum(9, 7) - 3.9
    by_size = exact[np.argsort(abs(exact))]
    wanted = {
        "LM": by_size[-3:],
        "SM": by_size[:3],
        "LA": exact[-3:],
        "SA": exact[:3],
        "BE": exact[[0, -2, -1]],
    }
    assert_pairs(ours.eigsh(a, 3, which=which), np.sort(wanted[which]), a)
    values = [np.array(each.eigsh(a, 3, which=which, return_eigenvectors=False)) for each in (ours, theirs)]
    np.testing.assert_allclose(*values, atol=1e-12)


@each("dtype", LIBRARY)
def test_eigsh_in_each_dtype(dtype):
    a, _ = problem("cg", dtype)
    found = ours.eigsh(a, 2)
    assert (found[0].dtype, found[1].dtype) == (np.finfo(dtype).dtype, dtype)
    assert_pairs(found, np.linalg.eigvalsh(a.toarray())[-2:], a, tolerance=300 * eps(dtype))


@each("scale", [1e-165, 1e-30, 1e170])
def test_eigsh_at_any_scale(scale):
    a = scipy.sparse.diags_array(np.arange(1.0, 101) * scale)
    np.testing.assert_allclose(ours.eigsh(a, 3)[0], np.array([98, 99, 100]) * scale, rtol=1e-12)
    mass = scipy.sparse.diags_array(np.full(100, 2.0))
    np.testing.assert_allclose(ours.eigsh(a, 3, mass)[0], np.array([49, 49.5, 50]) * scale, rtol=1e-12)


def test_eigsh_finds_repeated_values():
    assert_pairs(ours.eigsh(laplacian(14, 14), 6, which="SA"), spectrum(14, 14)[:6], laplacian(14, 14))
    for sigma in (4.01, 4.0001):
        assert_pairs(ours.eigsh(laplacian(20, 20), 4, sigma=sigma, maxiter=100), [4] * 4, laplacian(20, 20))
    # Rounding alone does not bring out the second copy of these in time.
    for side, sigma, k in [(7, 3.875991538770003, 4), (11, 4.6665603753878075, 7)]:
        distances = abs(np.array(ours.eigsh(laplacian(side, side), k, sigma=sigma)[0]) - sigma)
        np.testing.assert_allclose(
            np.sort(distances), np.sort(abs(spectrum(side, side) - sigma))[:k], atol=1e-12
        )
    for diagonal in (np.ones(30), np.zeros(30), np.arange(30.0) // 10):
        a = scipy.sparse.diags_array(diagonal)
        assert_pairs(ours.eigsh(a, 4), diagonal[-4:], a)


@each("sides", [(6, 5), (27, 20)])
def test_eigsh_with_a_mass_or_a_shift(sides):
    a = laplacian(*sides)
    mass = scipy.sparse.diags_array(np.linspace(1, 2, a.shape[0]))
    exact = scipy.linalg.eigh(a.toarray(), mass.toarray(), eigvals_only=True)
    assert_pairs(ours.eigsh(a, 2, mass, Minv=jacobi(mass)), exact[-2:], a, mass)
    assert_pairs(ours.eigsh(a, 2, mass, sigma=0), exact[:2], a, mass)
    sigma = (exact[1] + exact[2]) / 2
    assert_pairs(ours.eigsh(a, 2, mass, sigma=sigma), exact[1:3], a, mass, 1e-10)
    if a.shape[0] < 100:
        assert_pairs(ours.eigsh(a, 2, mass), exact[-2:], a, mass)
        for mode in ("buckling", "cayley"):
            values = [np.array(each.eigsh(a, 3, mass, sigma, mode=mode)[0]) for each in (ours, theirs)]
            np.testing.assert_allclose(*values, atol=1e-12)


def test_eigsh_with_a_singular_mass():
    a, mass = laplacian(80), scipy.sparse.diags_array(np.arange(80.0) % 2)
    exact = np.sort(1 / scipy.linalg.eigh(mass.toarray(), a.toarray(), eigvals_only=True)[-3:])
    assert_pairs(ours.eigsh(a, 3, mass, sigma=0), exact, a, mass)


def test_eigsh_with_a_shift_at_an_eigenvalue():
    a = laplacian(12, 11)
    a -= scipy.sparse.diags_array(a.sum(1))
    exact = np.linalg.eigvalsh(a.toarray())
    assert_pairs(ours.eigsh(a, 4, sigma=0), exact[:4], a)
    assert_pairs(ours.eigsh(a, 3, sigma=1e-13, which="LA"), exact[1:4], a)


def test_eigsh_gives_what_converged():
    a = laplacian(200) + scipy.sparse.diags_array(np.r_[50.0, np.zeros(199)])
    with pytest.raises(ours.ArpackNoConvergence, match="1 of 3") as caught:
        ours.eigsh(a, 3, maxiter=2)
    assert_pairs(
        (caught.value.eigenvalues, caught.value.eigenvectors), np.linalg.eigvalsh(a.toarray())[-1:], a
    )


ERRORS = """
cg(a[:2], b[:2])                          | ShapeError  | A must be square
cg(a, b[:2])                              | ShapeError  | b has shape (2,)
bicgstab(a, b, b[:2])                     | ShapeError  | x0 has shape (2,)
gmres(a, b, M=a[:2])                      | ShapeError  | M has shape (2, 3)
cg(a, b, rtol=-1)                         | ValueError  | rtol must be 0 or more
cg(a, b, maxiter=0)                       | ValueError  | maxiter must be 1 or more
cg(a, b * 1e-200)                         | ValueError  | scale it
cg(a, b, check_every=0)                   | ValueError  | check_every must be 1 or more
cg("a", b)                                | TypeError   | a str is neither
cg(a, b, callback=lambda x: 1 / 0)        | ZeroDivisionError | division
cg(LinearOperator((3, 3), lambda x: x[:2], dtype=float), b) | ShapeError | gave shape (2,)
cg(LinearOperator((3, 3), lambda x: 1j * x, dtype=float), b) | TypeError | imaginary
gmres(a, b, restart=0)                    | ValueError  | restart must be 1 or more
gmres(a, b, callback_type="r")            | ValueError  | not 'r'
lsqr(LinearOperator((3, 3), abs), b)      | NotImplementedError | rmatvec
eigsh(a, 0)                               | ValueError  | k must be from 1
eigsh(a, 2, ncv=2)                        | ValueError  | ncv must be above k
eigsh(a, 1, which="LR")                   | ValueError  | LR
eigsh(a, 1, v0=0 * b)                     | ValueError  | v0 must be
eigsh(a, 1, sigma=1)                      | LinAlgError | A - sigma M is singular
eigsh(a, 1, OPinv=a)                      | ValueError  | OPinv is only for
eigsh(a * np.nan, 1)                      | LinAlgError | NaN
"""


@pytest.mark.parametrize("line", ERRORS.strip().splitlines(), ids=lambda line: line.split("|")[0].strip())
def test_errors(line):
    code, kind, words = (part.strip() for part in line.split("|"))
    with pytest.raises(eval(kind, vars(tr).copy())) as caught:
        eval(code, {**vars(ours), "a": np.eye(3), "b": np.ones(3)})
    assert words in str(caught.value)
