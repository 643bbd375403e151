"""Sorting by several keys, and the algebra of sets."""

import numpy as np
import pytest
from oracle import DTYPES, WIDTHS, agree, assert_same, check, each, evaluate, whole, with_nans

import trine as tr

NAMES = ["union1d", "intersect1d", "setdiff1d", "setxor1d"]


@each("dtype", WIDTHS)
@each("name", NAMES)
def test_algebra(name, dtype):
    for first, second in [((3, 4), 5), (0, 3), (3, 0), (0, 0), ((), ())]:
        check(name, whole(first, dtype, limit=6), whole(second, dtype, 1))


@each("name", NAMES)
def test_nans_and_mixed_dtypes(name):
    a = with_nans(whole(20, "float32"))
    check(name, a, with_nans(whole(9, "float64"), 0.5))
    check(name, a, whole(3, "uint8"))


@each("name", NAMES[1:])
def test_distinct_operands(name):
    a, b = [5, 1, 9, 3], [3, 8, 5]
    assert_same(getattr(tr, name)(a, b, True), getattr(np, name)(a, b, True))


def test_places_of_an_intersection():
    check("intersect1d", whole((4, 5), "int32", limit=9), whole(12, "int8"), return_indices=True)
    a, b = [5, 1, 3], [3, 8, 5]
    assert_same(tr.intersect1d(a, b, True, True), np.intersect1d(a, b, True, True))


@each("dtype", WIDTHS)
def test_lexsort(dtype):
    keys = whole((3, 4, 30), dtype, limit=1)
    for arguments in ["k", "k, 0", "k[:, 0]", "k[:1]", "k[..., :0]", "k[:, 0, 0]"]:
        evaluate(f"xp.lexsort({arguments})", k=keys)
    agree(lambda _, a, b: np.lexsort((a, b)), keys[0], with_nans(whole((4, 30), "float32")))


def test_lexsort_refuses():
    with pytest.raises(TypeError, match="at least one key"):
        tr.lexsort([])
    with pytest.raises(ValueError, match="shapes"):
        tr.lexsort([[1, 2], [3]])


@each("dtype", DTYPES)
def test_sort_complex(dtype):
    check("sort_complex", whole((2, 9), dtype))


def test_an_intersection_of_signed_and_unsigned_integers_is_exact():
    a, b = np.array([2**64 - 1, 2**53 + 1], "uint64"), np.array([-1, 2**53, 2**53 + 1])
    assert tr.intersect1d(a, b).tolist() == [2**53 + 1]
    assert [each.tolist() for each in tr.intersect1d(b, a, return_indices=True)] == [[2**53 + 1], [2], [1]]
