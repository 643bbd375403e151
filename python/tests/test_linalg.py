import itertools

import numpy as np
import pytest
from oracle import (
    COMPLEX,
    DTYPES,
    FLOATS,
    LAYOUTS,
    LIBRARY,
    accumulated,
    agree,
    assert_same,
    assert_small,
    assert_within,
    backward_error,
    check,
    double,
    each,
    evaluate,
    fetch,
    pair,
    pairs,
    precise,
    roundings,
    sample,
    view,
    whole,
)
from scipy.optimize import linear_sum_assignment

import trine as tr

# Eliminated directly; halved recursively; threaded; and batches on both sides of the GPU's batched routines.
SYSTEMS = [(0,), (1,), (2,), (8,), (9,), (33,), (100,), (300,), (0, 3), (7, 1), (2, 3, 4), (200, 5), (3, 40)]
# Around divide and conquer (16), OpenBLAS (32), and the GPU's Jacobi method (batches, up to 32).
SQUARES = [(0,), (1,), (2,), (7,), (16,), (31,), (32,), (33,), (70,), (0, 3), (2, 3, 4), (5, 32), (3, 33)]
TALL = [(3, 0), (9, 1), (12, 5), (50, 20), (300, 40), (6, 32, 7), (2, 40, 3)]
RECTANGLES = [(*s, s[-1]) for s in SQUARES] + TALL + [(*s[:-2], s[-1], s[-2]) for s in TALL]


def adjoint(x):
    return x.conj().mT


def norms(x):
    """Of each matrix, in a range wide enough for the badly scaled ones."""
    return np.sqrt((abs(x).astype(np.longdouble) ** 2).sum((-2, -1)))


def real_of(dtype):
    return np.finfo(dtype).dtype


def square(shape, dtype, seed=0):
    return sample((*shape, shape[-1]), dtype, seed)


def with_singular_values(shape, dtype, values):
    left, right = (
        np.linalg.qr(double(sample((*shape[:-2], side, len(values)), dtype, seed))).Q
        for seed, side in enumerate(shape[-2:])
    )
    return ((left * values) @ adjoint(right)).astype(dtype)


def well_conditioned(shape, dtype):
    """With a condition number of at most 2, and a determinant near 1 in size, but in need of pivoting."""
    return with_singular_values(shape, dtype, np.geomspace(2**0.5, 2**-0.5, min(shape[-2:])))


def positive_definite(shape, dtype):
    x = double(square(shape, dtype))
    return (x @ adjoint(x) + shape[-1] * np.eye(shape[-1])).astype(dtype)


def awkward(rows, columns, dtype):
    """What iterations get wrong: zero, low rank, repeated and graded values, and extreme scales."""
    shape, side = (rows, columns), min(rows, columns)
    scale = 1e30 if real_of(dtype) == "float32" else 1e200
    x = sample(shape, dtype)
    spectra = [np.ones(side), np.arange(side) % 2 + 1, np.arange(side) % 2, np.geomspace(1, 1e-12, side)]
    matrices = [np.zeros(shape), np.ones(shape), np.eye(*shape), np.eye(*shape, 1), np.eye(*shape)[::-1]]
    matrices += [with_singular_values(shape, dtype, values) for values in spectra]
    return np.stack([*matrices, x * scale, x / scale]).astype(dtype)


def batch_and_each(matrices):
    """A library may treat a batch and a single matrix differently."""
    for place in [..., *range(len(matrices))]:
        yield matrices[place], tr.asarray(matrices[place]), f"matrix {place}"


def views(shapes, make):
    """Each layout comes in turn, since a factorisation starts with a copy."""
    for shape, layout in zip(shapes, itertools.cycle(LAYOUTS[:-1])):
        yield *pair(make(shape), layout), f"{layout} {shape}"


def assert_near(got, want, size, dtype, note):
    """The difference is a backward error of a matrix whose norm is `size`."""
    __tracebackhide__ = True
    assert_small(norms(got - want), backward_error(max(want.shape[-2:]), dtype) * size, note)


def assert_orthonormal(q, note):
    __tracebackhide__ = True
    error = norms(adjoint(double(q)) @ double(q) - np.eye(q.shape[-1]))
    assert_small(error, backward_error(q.shape[-2], q.dtype), f"orthogonality, {note}")


# Products


def exact_product(xp, a, b):
    """Of whole numbers, so that NumPy may use its fast double precision."""
    if xp is np and a.dtype.kind in "fc":
        return (double(a) @ double(b)).astype(np.result_type(a, b))
    return a @ b


@each("dtype", DTYPES)
def test_matmul_shapes(dtype):
    make = whole if dtype in FLOATS + COMPLEX else sample
    for first, second in [
        ((7,), (7,)),
        ((3,), (3, 4)),
        ((40, 30), (30,)),
        ((30,), (2, 30, 20)),
        ((4, 4), (4, 4)),
        ((4, 5), (5, 4)),
        ((17, 1), (1, 19)),
        ((33, 17), (17, 29)),
        ((50, 2, 3), (50, 3, 2)),
        ((3, 9, 7), (7, 8)),
        ((9, 7), (3, 7, 8)),
        ((2, 1, 6, 7), (3, 7, 5)),
        ((2, 3, 1, 9), (2, 1, 9, 6)),
        ((2, 0), (0, 2)),
        ((0,), (0,)),
        ((0, 5), (5, 6)),
        ((0, 6, 5), (5, 6)),
    ]:
        agree(exact_product, make(first, dtype), make(second, dtype, 1), signed_zeros=False)


@each("dtype", LIBRARY)
@each("batches", [((), ()), ((3,), (3,)), ((2, 3), ()), ((), (3,))])
def test_matmul_in_every_pair_of_layouts(batches, dtype):
    def forms(x):
        yield from pairs(x)
        yield x, view(x.mT, "dense").mT, "column-major"
        yield x, view(x.mT, "offset").mT, "padded column-major"
        yield x, view(x[::-1], "dense")[::-1], "first axis reversed"
        yield x, view(np.repeat(x, 2, 0), "dense")[::2], "first axis stepped"

    left, right = forms(whole((*batches[0], 9, 7), dtype)), forms(whole((*batches[1], 7, 11), dtype, 1))
    for (x, a, first), (y, b, second) in itertools.product(left, right):
        assert_same(a @ b, x @ y, f"{first} @ {second}", signed_zeros=False)


@each("dtype", LIBRARY)
@each(
    "shapes",
    [
        ((301, 150), (150, 203)),  # in tiles
        ((5, 30_001), (30_001, 7)),  # in layers
        ((700, 600), (600,)),
        ((600,), (600, 700)),
        ((70_000, 3), (3, 6)),
        ((40, 33, 35), (40, 35, 31)),
    ],
)
def test_threaded_matmul(shapes, dtype):
    x, y = (whole(shape, dtype, seed) for seed, shape in enumerate(shapes))
    want = exact_product(np, x, y)
    for first, second in [("dense", "dense"), ("transposed", "offset"), ("offset", "transposed")]:
        assert_same(view(x, first) @ view(y, second), want, f"{first} @ {second}", signed_zeros=False)


def test_the_largest_products():
    for first, second, dtype in [
        ((1030, 1024), (1024, 1027), "float32"),  # for OpenBLAS
        ((66_000, 2, 5), (66_000, 5, 2), "float32"),  # beyond a GPU grid's second dimension
        ((66_000, 2, 2), (66_000, 2, 2), "float64"),
        ((70, 90), (90, 80), "int32"),
    ]:
        x, y = whole(first, dtype), whole(second, dtype, 1)
        got = tr.asarray(x) @ view(y.mT, "dense").mT
        assert_same(got, exact_product(np, x, y), first, signed_zeros=False)


@each("dtype", LIBRARY)
def test_matmul_keeps_its_precision(dtype):
    x, y = sample((64, 48), dtype), sample((48, 56), dtype, 1)
    bound = roundings(abs(x) @ abs(y), dtype, 48)
    assert_within(tr.asarray(x) @ tr.asarray(y), precise(x) @ precise(y), bound, dtype)
    # TF32 would round this to 1.
    x = np.full((64, 64), 1 + 2**-15, dtype)
    assert_same(tr.asarray(x) @ tr.eye(64, dtype=dtype), x, signed_zeros=False)


def test_matmul_promotes():
    for first, second in itertools.permutations(["bool", "int8", "uint32", "float16", *LIBRARY], 2):
        check("matmul", whole((6, 7), first), whole((7, 8), second, 1), signed_zeros=False)


@each("dtype", ["int16", "float32", "complex128"])
@each(
    "expression",
    [
        "xp.dot(x, y.mT)",
        "xp.dot(x, y[0, 0])",
        "xp.vecdot(x, y)",
        "xp.vecdot(x, y[0], axis=-2)",
        "xp.tensordot(x, y.T, 1)",
        "xp.tensordot(x, y, 3)",
        "xp.tensordot(x[0], y[1], 0)",
        "xp.tensordot(x, y, ((2, 0), (-1, 0)))",
        "xp.outer(x, y[0])",
        "xp.linalg.outer(x[0, 0], y[:, 0, 0])",
        "xp.linalg.cross(x, y, axis=0)",
        "xp.linalg.cross(x[..., :3], y[0, :, :3])",
        "xp.trace(x, 1)",
        "xp.linalg.trace(x, offset=-1)",
        "xp.linalg.diagonal(x, offset=2)",
        "[xp.linalg.matrix_power(x[..., :5], n) for n in (0, 1, 2, 5)]",
    ],
)
def test_other_products(expression, dtype):
    evaluate(expression, signed_zeros=False, x=whole((3, 5, 6), dtype), y=whole((3, 5, 6), dtype, 1))


# Systems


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


# Factorisations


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
        assert_near(fetch(tr.linalg.pinv(a), want.shape, dtype), want, norms(want), dtype, note)
        for sides in [sample((shape[0], 3), dtype), sample(shape[0], dtype)] * (len(shape) == 2):
            wanted = np.linalg.lstsq(double(x), double(sides), 0.01)
            got = tr.linalg.lstsq(a, tr.asarray(sides))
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


# Norms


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


@each("dtype", ["float64", "complex128"])
@each("side", [3, 8, 31, 40])
def test_eigenvalues_survive_a_badly_scaled_similarity(side, dtype):
    x = square((side,), dtype)
    x += adjoint(x)
    scales = 2.0 ** np.linspace(0, 60, side).round()
    got = np.sort(np.asarray(tr.linalg.eigvals(tr.asarray(x * scales[:, None] / scales))))
    # Balancing stops within a factor of two of the best scales.
    assert_small(abs(got - np.linalg.eigvalsh(x)), 4 * backward_error(side, dtype) * norms(x), "")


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
