"""einsum, the other products of tensors, and the linear algebra that builds on them."""

import numpy as np
import pytest
from oracle import DTYPES, LIBRARY, agree, assert_same, assert_within, backward_error, check, each, whole

import trine as tr

EXTENTS = {"i": 3, "j": 4, "k": 5, "l": 2, "B": 6, "u": 1, "z": 0}
SUMS = [
    *("ij", "ji", "ij->", "ij->j", "ii", "ii->i", "iji->j", "iii", "jB", "->"),
    *(",ij", "i,i", "i,j", "ij,j", "ij,jk", "ij,kj->ki", "ij,ij->i", "ij,ji", "ij,ij->ji", "ij,k->i"),
    *("Bij,Bjk->Bik", "iBj,kjB->kBi", "ijk,jil->kl", "ii,ij->j"),
    *("i,ij,j", "ij,jk,kl", "ij,kl,jk->li", "ij,ik,il->jkl", "i,i,i->i", "ij,jk,kl,li"),
    *("iu,uj", "iz,zj", "zi,ij", "zz", "z,i->i"),
]


def operands_for(subscripts, dtype):
    inputs = subscripts.split("->")[0].split(",")
    return [whole([EXTENTS[c] for c in own], dtype, seed, 1) for seed, own in enumerate(inputs)]


def check_einsum(subscripts, *operands, **options):
    def call(xp, *arrays):
        return xp.einsum(subscripts, *arrays, **options)

    agree(call, *operands, note=subscripts, signed_zeros=False)


@each("subscripts", SUMS)
def test_einsum(subscripts):
    check_einsum(subscripts, *operands_for(subscripts, "float64"))


@each("dtype", DTYPES)
def test_einsum_keeps_the_dtype(dtype):
    for subscripts in ["ij->i", "ij,ij->j", "ij,jk,k"]:
        check_einsum(subscripts, *operands_for(subscripts, dtype))
    check_einsum("ij,j", whole((3, 4), dtype), whole(4, "int16"))


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("...ij, ...jk", [(2, 1, 3, 4), (5, 4, 2)]),
        ("i...i", [(3, 2, 4, 3)]),
        ("i...,i...->i...", [(3, 2, 4), (3, 4)]),
        ("...,...", [(), (2, 3)]),
        ("i...->", [(3,)]),
        ("ij,jk", [(3, 1), (4, 5)]),
        ("ij,ij->ij", [(3, 1), (1, 5)]),
        ("ij,j->i", [(3, 1), (0,)]),
        ("ii,i->i", [(1, 1), (4,)]),
    ],
)
def test_einsum_broadcasts(subscripts, shapes):
    check_einsum(subscripts, *(whole(shape, "float32") for shape in shapes))


def test_einsum_avoids_large_intermediate_results():
    tall = tr.ones((1_000_000, 2))
    assert_same(tr.einsum("ij,kj,k->i", tall, tall, tall[:, 0])[:2], np.full(2, 2e6))


def test_einsum_of_one_operand_is_a_view():
    x = tr.zeros((3, 3)) + 1
    before = x * 2
    tr.einsum("ii->i", x)[:] += 4
    assert_same((x, before), (4 * np.eye(3) + 1, np.full((3, 3), 2.0)))


def test_einsum_takes_numpys_other_arguments():
    a, b = whole((3, 4), "int8", limit=100), whole((4, 5), "int8", limit=100)
    agree(lambda xp, a, b: xp.einsum(a, [30, 1], b, [1, 2]), a, b)
    agree(lambda xp, a, b: xp.einsum(a, [..., 1], b, [1, 2], [2, ...], optimize=True), a, b)
    agree(lambda xp, a, b: xp.einsum("ij,jk", a, b, out=xp.zeros((3, 5), "int32")), a, b)
    agree(lambda _, a, b: np.einsum("ij,jk", a, b, dtype="int64"), a, b)
    for order in "CF":
        assert tr.einsum("ij,jk", a, b, order=order).strides == np.einsum("ij,jk", a, b, order=order).strides
    with pytest.raises(TypeError, match="safe"):
        tr.einsum("ij", a, dtype="uint8")


@each("subscripts", ["i", "ijk", "ii", "i1", "ij,j", "ij->k", "ij->ii", "...->", "i..j", "......", "ij->i->"])
def test_einsum_refuses(subscripts):
    with pytest.raises(ValueError, match="einsum"):
        tr.einsum(subscripts, tr.ones((1, 3)))


def test_einsum_refuses_extents_that_differ():
    with pytest.raises(ValueError, match="'j' has the extents 3 and 2"):
        tr.einsum("ij,jk", tr.ones((2, 3)), tr.ones((2, 3)))


@each("dtype", ["bool", "int8", "float32", "complex128"])
def test_products(dtype):
    for name, cases in {
        "inner": [(4, 4), ((2, 3, 4), (5, 4)), ((), (2, 3)), ((2, 0), 0)],
        "vdot": [((2, 3), (3, 2)), ((), ()), (0, 0)],
        "kron": [((2, 3), (4, 2)), (3, (2, 1, 2)), ((), 3), ((), ()), ((0, 2), (2, 2))],
    }.items():
        for first, second in cases:
            check(name, whole(first, dtype), whole(second, dtype, 1), signed_zeros=False)


@each("shapes", [[4, 4], [3, (3, 5), 5], [(2, 9), (9, 1), (1, 7), (7, 3), 3], [(2, 0), (0, 3), (3, 4)]])
def test_multi_dot(shapes):
    factors = [whole(shape, "float64") for shape in shapes]
    agree(lambda _, *arrays: np.linalg.multi_dot(arrays), *factors, signed_zeros=False)


def dominant(shape, dtype):
    return (whole(shape, dtype, limit=1) + 20 * np.eye(shape[-1])).astype(dtype)


@each("dtype", [*LIBRARY, "int32"])
@each("order", [None, 2, -2, 1, -1, np.inf, -np.inf, "fro", "nuc"])
def test_cond(dtype, order):
    x = dominant((3, 4, 4), dtype)
    want = np.linalg.cond(x, order)
    # Some builds of NumPy raise for the nuclear norm of a singular matrix.
    x[1], want[1] = 0, np.inf
    assert_within(
        np.linalg.cond(tr.asarray(x), order), want, backward_error(4, want.dtype) * want, want.dtype
    )


def test_tensorinv_and_tensorsolve():
    a, b = dominant((6, 6), "float64"), whole((2, 3), "float64")
    for call in [
        lambda xp: xp.linalg.tensorinv(a.reshape(2, 3, 6)),
        lambda xp: xp.linalg.tensorinv(a.reshape(6, 3, 2), 1),
        lambda xp: xp.linalg.tensorsolve(a.reshape(2, 3, 3, 2), b),
        lambda xp: xp.linalg.tensorsolve(a.reshape(6, 2, 3), b, axes=(0,)),
    ]:
        want = call(np)
        assert_within(call(tr), want, backward_error(6, "float64") * np.abs(want).max(), "float64")
    with pytest.raises(tr.linalg.LinAlgError, match="differ in size"):
        tr.linalg.tensorinv(tr.ones((2, 3, 4)))


def test_a_sum_of_no_terms_is_zero():
    assert_same(tr.einsum("i,j->i", tr.asarray([np.inf, 1]), tr.zeros(0)), np.zeros(2))


def test_a_view_ignores_the_order():
    x = tr.ones((2, 3))
    assert tr.shares_memory(tr.einsum("ij->ji", x, order="C"), x)
