import itertools

import numpy as np
from oracle import (
    COMPLEX,
    DTYPES,
    FLOATS,
    LIBRARY,
    agree,
    assert_same,
    assert_within,
    check,
    double,
    each,
    evaluate,
    pairs,
    precise,
    roundings,
    sample,
    view,
    whole,
)

import trine as tr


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
        ((301, 150), (150, 203)),  # in stretches
        ((5, 30_001), (30_001, 7)),  # in layers
        ((700, 600), (600,)),
        ((600,), (600, 700)),
        ((70_000, 3), (3, 6)),
        ((7, 90), (90, 3100)),  # in bands
        ((3, 70_001), (70_001,)),
        ((40, 33, 35), (40, 35, 31)),
    ],
)
def test_threaded_matmul(shapes, dtype):
    x, y = (whole(shape, dtype, seed) for seed, shape in enumerate(shapes))
    want = exact_product(np, x, y)
    for first, second in [("dense", "dense"), ("transposed", "offset"), ("offset", "transposed")]:
        assert_same(view(x, first) @ view(y, second), want, f"{first} @ {second}", signed_zeros=False)


@each("dtype", LIBRARY)
def test_every_edge_of_a_tile(dtype):
    x, y = whole((19, 21), dtype), whole((21, 50), dtype, 1)
    want = exact_product(np, x, y)
    for layout in ["dense", "transposed"]:
        a, b = view(x, layout), view(y, layout)
        for columns in range(2, 51):
            rows = 2 + columns * 7 % 18
            assert_same(a[:rows] @ b[:, :columns], want[:rows, :columns], layout, signed_zeros=False)


@each("dtype", LIBRARY)
@each("shape", [(64, 64), (131, 70), (290, 400)])
def test_a_matrix_times_its_transpose(shape, dtype):
    x = whole((shape[0] + 1, shape[1]), dtype)
    a = tr.asarray(x)
    # Only the first two are symmetric.
    for product in [
        lambda xp, m: exact_product(xp, m, m.T),
        lambda xp, m: exact_product(xp, m.T, m),
        lambda xp, m: exact_product(xp, m[:-1], m[1:].T),
        lambda xp, m: exact_product(xp, m[:-1], m.T),
        lambda xp, m: exact_product(xp, m[:64, :64], m[:64, :64]),
    ]:
        assert_same(product(tr, a), product(np, x), signed_zeros=False)


@each("dtype", ["int32", "float32", "complex128"])
@each("side", [9, 70])  # A reduction, and on the CPU the routine.
def test_vectors_in_every_layout(side, dtype):
    def forms(shape, seed):
        x = whole(shape, dtype, seed)
        yield x, view(x, "dense")
        yield x, view(x.T, "dense").T
        yield x, view(x[::-1], "dense")[::-1]
        yield x, view(np.repeat(x, 2, -1), "dense")[..., ::2]
        yield np.broadcast_to(x[0], shape), tr.broadcast_to(tr.asarray(x[0]), shape)

    m, n = side, side + 2
    for first, second in [((m, n), (n,)), ((m,), (m, n)), ((m, n), (3, n, 1)), ((2, 1, m), (2, m, n))]:
        for (x, a), (y, b) in itertools.product(forms(first, 0), forms(second, 1)):
            got = a @ b
            assert_same(got, exact_product(np, x, y), (first, second), signed_zeros=False)
            assert got.squeeze().strides[-1] == got.itemsize


@each("dtype", ["float32", "float64", "complex64"])
def test_a_small_product_is_one_launch_with_the_bits_of_a_sum(dtype):
    side = 32 if dtype == "complex64" else 60
    a, x = tr.asarray(sample((side, side), dtype)), tr.asarray(sample((side,), dtype, 1))
    long = tr.asarray(sample((2000, 2), dtype))
    cases = [
        (lambda: tr.dot(3 * long[:, 0], long[:, 1]), (3 * long[:, 0] * long[:, 1]).sum()),
        (lambda: tr.vecdot(a.real, x.real), (a.real * x.real).sum(1)),
    ]
    # The complex matrices whose products are reductions are so small that `3 * a` runs at its call.
    scaled = [
        (lambda: 3 * a @ x, (3 * a * x).sum(1)),
        (lambda: x @ (3 * a), (x[:, None] * (3 * a)).sum(0)),
    ]
    for product, total in cases + ([] if dtype == "complex64" else scaled):
        tr.eval(a, x, total)
        before = tr.stats()["launches"]
        tr.eval(got := product())
        assert tr.stats()["launches"] == before + 1
        assert_same(got, np.asarray(total))


def test_a_product_of_shared_memory_is_read_at_its_call():
    x = np.ones((20, 20))
    shared = tr.from_dlpack(x)
    product = shared @ shared[0]
    x[:] = 0
    assert_same(product, np.full(20, 20.0))


def test_the_largest_products():
    for first, second, dtype in [
        ((1030, 1024), (1024, 1027), "float32"),  # several blocks along every axis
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
