"""An error that only the data can reveal is raised, whether or not anyone reads the result."""

import numpy as np
import pytest
from oracle import assert_same, each

import trine as tr


@tr.vectorize
def checked_quotient(a, b):
    assert b != -9
    return a // b


USES = [
    "v[i]", "x[i]", "x[:, i]", "x[..., i]", "x[..., i, 0]", "x[None, 0, i, None]", "x[[0, 1], i]",
    "x[i, [0, 1]]", "x[np.array([True, False, True]), :, i]", "x[np.eye(3, 4) > 0, ..., i[:1]]",
    "x[True, ..., i]", "x[i, :0]", "xp.take(v, i)", "xp.take(x, i, -1)", "x.take(i, 1)",
    "np.take(x, i, axis=0)", "xp.take(x[:, :0], i, 0)",
    "xp.take_along_axis(v, xp.asarray(i) if xp is np else i, 0)", "v.__setitem__(i, 1)",
    "x.__setitem__((i, slice(0)), 1)", "xp.add.at(v, i, 1)", "xp.add.at(x[:, :0], i, 1)",
    "x[i, :, np.zeros((0, 1), int)]",
]  # fmt: skip


def is_refused(expression, xp, indices):
    names = {"xp": xp, "np": np, "v": xp.arange(4), "x": xp.zeros((3, 4, 5)), "i": indices}
    try:
        result = eval(expression, names)
        if isinstance(indices, tr.Array) and result is not None:
            tr.eval(result)
            del result
            tr.synchronize()
    except IndexError:
        return True
    return False


@each("expression", USES)
@each("convert", [list, np.array, np.int8, tr.asarray])
def test_indices_are_refused_as_in_numpy(expression, convert):
    for index in (2, 3, 4, 5, -3, -4, -5, -6):
        assert is_refused(expression, tr, convert([index, 0])) == is_refused(expression, np, [index, 0]), (
            index
        )
        tr.synchronize()


@each(
    "expression", ["tr.subset_dot([0, 9], v, v)", "tr.searchsorted(v, 1, sorter=[0, 1, 2, 9])", "v.take(9)"]
)
def test_other_indices_on_the_host(expression):
    with pytest.raises(IndexError, match="index 9 is out of range for axis 0 of size 4"):
        eval(expression, {"tr": tr, "v": tr.arange(4)})


def test_an_unsigned_index_does_not_count_from_the_end():
    with pytest.raises(IndexError, match=str(2**64 - 1)):
        tr.arange(4)[np.array([2**64 - 1], np.uint64)]


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda bad: tr.arange(4)[bad], IndexError),
        (lambda bad: tr.cumsum(tr.arange(4)[bad]) + tr.arange(5)[bad].sum(), IndexError),
        (lambda bad: 2**bad, ValueError),
        (lambda bad: checked_quotient(bad, bad) + 1, ValueError),
    ],
)
def test_synchronize_raises_once_what_no_read_has(make, error):
    bad = tr.asarray([1, -9])
    tr.eval(make(bad))
    with pytest.raises(error):
        tr.synchronize()
    tr.synchronize()

    held = make(bad)
    for _ in range(2):
        with pytest.raises(error):
            held.tolist()
        tr.synchronize()
    assert_same(make(tr.asarray([1, 2])).astype(bool).any(), np.True_)


def test_a_stream_raises_the_errors_of_its_work():
    stream = tr.Stream()
    with stream:
        tr.eval(tr.arange(4)[tr.asarray([9])])
    with pytest.raises(IndexError, match="index 9"):
        stream.synchronize()
    tr.synchronize()


@each("place", [0, 300, 4199])
def test_one_failure_among_many_launches(place):
    x, good, bad = tr.asarray([1, 2]), tr.asarray([1]), tr.asarray([9])
    for launch in range(4200):
        tr.eval(x[bad if launch == place else good])
    with pytest.raises(IndexError, match="index 9"):
        tr.synchronize()
    tr.synchronize()


def test_an_error_at_the_call_is_not_raised_again_for_shared_memory():
    x = tr.arange(4.0)
    shared = x.__dlpack__()
    for call in (
        lambda: x[[0, 9]],
        lambda: tr.take(x, [0, 9]),
        lambda: tr.take_along_axis(x, np.array([0, 9])),
        lambda: tr.subset_dot([0, 9], x, x),
        lambda: tr.searchsorted(x, 1, sorter=[0, 1, 2, 9]),
    ):
        with pytest.raises((IndexError, ValueError)):
            call()
        tr.synchronize()
    del shared
