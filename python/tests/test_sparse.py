"""Sparse arrays, against SciPy's and against dense arithmetic."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from oracle import DTYPES, LAYOUTS, assert_same, each, pair, sample, whole
from replaying import bits, replays

import trine as tr
from trine import sparse
from trine.sparse._arrays import wrapped

SPARSE_DTYPES = [dtype for dtype in DTYPES if dtype != "float16"]
FORMATS = ["csr", "coo"]
SHAPES = [(7, 9), (1, 6), (6, 1), (0, 4), (4, 0), (0, 0)]
# Rows at the edges of a segment, of a group and of each level, among empty and short ones.
LENGTHS = [0, 0, 1, 63, 64, 65, 0, 128, 129, 960, 1025, 4096, 4097, *[0, 1, 2] * 400, *[32] * 40, 9000, 0]


def untidy(shape, dtype="float64", format="csr", seed=0):
    """Ours and SciPy's, with small whole numbers, entries in no order, repeated places and explicit zeros."""
    rng = np.random.default_rng([seed, *shape])
    count = shape[0] * shape[1] // 2
    row, col = (rng.integers(0, max(extent, 1), count) for extent in shape)
    data = whole(count, dtype, seed)
    parts = (data, (row, col))
    if format == "csr":
        parts = (data, col, np.searchsorted(np.sort(row), np.arange(shape[0] + 1)))
    return [getattr(module, f"{format}_array")(parts, shape, copy=True) for module in (sparse, scipy.sparse)]


def uneven(values, columns=300):
    indptr = np.r_[0, np.cumsum(LENGTHS)]
    indices = np.random.default_rng(0).integers(0, columns, indptr[-1])
    return scipy.sparse.csr_array((values(indptr[-1]), indices, indptr), (len(LENGTHS), columns))


def walked(matrix, walk):
    """Any device can run the kernels that the others choose."""
    return wrapped(tr._core.sparse.with_walk(sparse.csr_array(matrix)._matrix, walk))


def assert_equal(got, want):
    """The values must be exact, but a sum's zero may have either sign."""
    got, want = (x.toarray() if hasattr(x, "toarray") else x for x in (got, want))
    assert_same(got, want, signed_zeros=False)


def assert_same_entries(got, want):
    assert (got.format, got.shape, got.dtype) == (want.format, want.shape, want.dtype)
    for name in ("data", "indices", "indptr") if got.format == "csr" else ("data", "row", "col"):
        np.testing.assert_array_equal(np.array(getattr(got, name)), getattr(want, name))


@each("dtype", SPARSE_DTYPES)
def test_each_dtype(dtype):
    (a, theirs), (b, other) = untidy((7, 9), dtype), untidy((7, 9), dtype, "coo", 1)
    x = whole((9, 3), dtype)
    assert_equal(a, theirs)
    assert_equal(a @ x[:, 0], theirs @ x[:, 0])
    assert_equal(b @ x, other @ x)
    assert_equal(a + b, theirs + other)
    assert_equal(a @ b.T, theirs @ other.T)
    assert_equal(a.diagonal(1), theirs.diagonal(1))
    assert_equal(b.sum(0), other.toarray().sum(0))


@each("shape", SHAPES)
@each("format", FORMATS)
def test_each_shape(shape, format):
    (a, theirs), (b, other) = untidy(shape, format=format), untidy(shape, "int16", seed=1)
    dense, (rows, columns) = theirs.toarray(), shape
    for x in (whole(columns, "float32"), *(whole((columns, width), "complex64") for width in (0, 1, 5))):
        assert_equal(a @ x, dense @ x)
        assert_equal(x.T @ a.T, x.T @ dense.T)
    for factors in (3, 0.5j, whole(columns, "int8"), whole((rows, 1), "float32"), whole(shape, "float64")):
        assert_equal(a * factors, dense * factors)
        assert_equal(factors * a / (abs(factors) * 0 + 4), factors * dense / 4)
    for ours, wanted in [
        (a - b, theirs - other),
        (b * a, other.multiply(theirs)),
        (other + a, other + theirs),
    ]:
        assert_equal(ours, wanted)
        assert ours.nnz == np.count_nonzero(wanted.toarray())
    assert_equal(1 + 0 * dense - a, 1 - dense)
    assert_equal(abs(-a), abs(dense))
    assert_equal((a * 1j).conj().imag, -dense)
    for axis in (None, 0, -1, (0, 1)):
        assert_equal(a.sum(axis), dense.sum(axis))
        assert_equal(a.count_nonzero(axis), np.count_nonzero(dense, axis))
    for k in (-8, -2, 0, 1, 8, 9):
        assert_equal(a.diagonal(k), dense.diagonal(k))
    assert_equal(a.T, dense.T)
    assert a.T.format == format


@each("format", FORMATS)
def test_entries_are_scipys(format):
    a, theirs = untidy((7, 9), format=format)
    assert_same_entries(a, theirs)
    assert_same_entries(a.to_scipy(), theirs)
    assert_same_entries(pickle.loads(pickle.dumps(a)), theirs)
    assert_same_entries(a.to_device("serial"), theirs)
    assert_same_entries(a.tocoo(), theirs.tocoo())
    assert_same_entries(a.tocsr(), theirs.tocsr())
    assert_same_entries(type(a)(theirs.toarray()), type(theirs)(theirs.toarray()))
    np.testing.assert_allclose(np.array(a.mean(1)), theirs.mean(1), rtol=1e-15)
    assert not a.has_canonical_format
    for step in ("eliminate_zeros", "sum_duplicates", "eliminate_zeros"):
        getattr(a, step)()
        getattr(theirs, step)()
        assert_same_entries(a, theirs)
    assert a.has_canonical_format
    for other in ("csc", "dia", "lil", "bsr"):
        assert_equal(type(a)(theirs.asformat(other)), theirs)


def test_indices_widen_only_when_they_must():
    assert sparse.csr_array(([1], np.array([2], "i8"), np.array([0, 1], "u8"))).indices.dtype == "int32"
    far = 2**62
    parts = ([1.0, 2, 3, 4], ([far, 5, far, 5], [7, far, 7, 3]))
    a = sparse.coo_array(parts)
    a.sum_duplicates()
    assert (a.row.tolist(), a.col.tolist(), a.data.tolist()) == ([5, 5, far], [3, far, 7], [4, 2, 4])
    wide = sparse.csr_array(([1.0, 2], [5, 2**32], [0, 1, 2]))
    assert (wide + wide).indices.tolist() == [5, 2**32]
    assert (wide @ tr.broadcast_to(tr.asarray(3.0), wide.shape[1])).tolist() == [3, 6]


@each("walk", ["automatic", "by_group"])
@each("dtype", ["bool", "int8", "float32", "complex128"])
def test_uneven_rows(walk, dtype):
    theirs, x = uneven(lambda count: whole(count, dtype)), whole((300, 3), dtype, 1)
    a = walked(theirs, walk)
    assert_equal(a @ x[:, 0], theirs @ x[:, 0])
    assert_equal(a @ x, theirs @ x)
    assert_equal(a.T @ (a @ x[:, 0] != 0), theirs.T @ (theirs @ x[:, 0] != 0))


def test_the_product_has_the_bits_of_its_definition():
    def by_segments(terms):
        sums = [np.cumsum(terms[start : start + 64])[-1] for start in range(0, len(terms), 64)] or [0.0]
        return sums[0] if len(sums) == 1 else by_segments(np.array(sums))

    theirs, x = uneven(lambda count: sample(count, "float64")), sample(300, "float64", 1)
    wanted = np.array(
        [by_segments(row) for row in np.split(theirs.data * x[theirs.indices], theirs.indptr[1:-1])]
    )
    for walk in ("by_segment", "by_group"):
        assert_same(walked(theirs, walk) @ x, wanted)
    assert_same((sparse.csr_array(theirs) @ np.stack([x, x], 1))[:, 1], wanted)


@each("walk", ["by_segment", "by_group"])
def test_a_nan_stays_in_its_rows(walk):
    theirs, x = uneven(np.ones), np.ones(300)
    x[[0, theirs.indices[0], theirs.indices[-1]]] = np.nan
    assert_same(walked(theirs, walk) @ x, theirs @ x)


@each("layout", LAYOUTS)
def test_strides(layout):
    _, theirs = untidy((7, 9))
    (data, own_data), (x, own_x) = (pair(whole(shape, "float64"), layout) for shape in (theirs.nnz, (9, 4)))
    indices = pair(theirs.indices, "stepped")[1]
    a, theirs.data = sparse.csr_array((own_data, indices, theirs.indptr), (7, 9)), data
    assert_equal(a @ own_x, theirs @ x)
    assert_equal(a @ own_x[:, 1], theirs @ x[:, 1])
    assert_equal(a * own_x[:, 1], theirs.toarray() * x[:, 1])


def test_values_are_shared_and_indices_are_not():
    data, indices = tr.asarray([1.0, 2.0]), tr.asarray([0, 1], "int32")
    a = sparse.csr_array((data, indices, [0, 2]))
    assert (a.T @ [1.0]).tolist() == [1, 2]
    data *= 3
    a *= 2
    indices[1] = 10**9
    assert ((a @ [1.0, 10.0]).tolist(), (a.T @ [1.0]).tolist()) == ([126], [6, 12])
    for part in (a.indices, a.indptr, a.tocoo().row):
        with pytest.raises(ValueError, match="read-only"):
            part[0] = 5
    with pytest.raises(tr.ShapeError, match="2 entries"):
        a.data = [1.0]


@each("format", FORMATS)
def test_a_later_product_copies_nothing(format):
    a, x = sparse.csr_array(uneven(np.ones)).asformat(format), tr.ones(300)
    a.T @ (a @ x)
    before = tr.stats()
    tr.eval(a.T @ (a @ x))
    assert [tr.stats()[way] - before[way] for way in ("bytes_uploaded", "bytes_downloaded")] == [0, 0]


@each("format", FORMATS)
def test_inside_a_compiled_function(format):
    def step(a, x, t):
        return a.T @ ((a * x) @ x) + (t * a).sum(0) + a.diagonal()[0]

    a = sparse.csr_array(uneven(lambda count: sample(count, "float64"))).asformat(format)
    compiled, x = tr.compile(step), tr.ones(300)
    # The first call learns about the pattern, and the second is recorded.
    with replays(2):
        for t in (0.5, 1.5, 2.5, 3.5):
            x, a.data = x / 2, a.data + 1
            assert bits(compiled(a, x, t)) == bits(step(a, x, t))
    other = type(a)(a.to_scipy()[::-1])
    assert bits(compiled(other, x, t)) == bits(step(other, x, t))


@each(
    "arguments",
    [
        ([1, -2, 1], {"offsets": [1, 0, -1], "shape": (5, 4), "dtype": "int8"}),
        ([[1.0, 0, 3], [4, 5], [6j]], {"offsets": [0, -1, 2]}),
        (np.ones((2, 9), "float32"), {"offsets": [3, -2], "shape": (3, 6)}),
        ([1.0, 2.0], {"offsets": -2}),
        ([[1], [2]], {"offsets": [2, 0], "shape": (2, 2), "dtype": None}),
        ([], {}),
    ],
)
def test_diags_array(arguments):
    diagonals, options = arguments
    wanted = scipy.sparse.diags_array(diagonals, format="csr", **options)
    assert_same_entries(sparse.diags_array(diagonals, **options), wanted.sorted_indices())


def test_eye_array_and_kron():
    for rows, columns, k in [(3, None, 0), (2, 5, 2), (5, 2, -4), (3, 3, 3), (0, 0, 0)]:
        assert_equal(sparse.eye_array(rows, columns, k=k, dtype="int8"), np.eye(rows, columns, k, "int8"))
    for shape in SHAPES:
        (a, theirs), dense = untidy(shape), whole((2, 3), "complex64")
        assert_equal(sparse.kron(a, dense), np.kron(theirs.toarray(), dense))
        assert_equal(sparse.kron(dense, theirs, "csr"), np.kron(dense, theirs.toarray()))
    assert [sparse.issparse(x) for x in (a, a.T.tocoo(), theirs, dense)] == [True, True, False, False]


ERRORS = """
csr_array(([1, 2], [0, 3], [0, 2]), (1, 3))       | ValueError | indices[1] is 3, which is out of range
csr_array(([1, 2], [-1, 0], [0, 2]))              | ValueError | indices[0] is -1
csr_array(([1], np.array([2**63], "u8"), [0, 1])) | ValueError | indices[0] is 9223372036854775808
csr_array(([1], [2**32], [0, 1]), (1, 3))         | ValueError | indices[0] is 4294967296
csr_array(([1, 2], [0, 1], [1, 2]))               | ValueError | indptr must start with 0, not 1
csr_array(([1, 2], [0, 1], [0, 2, 1, 2]))         | ValueError | indptr[1] is 2 and the next is 1
csr_array(([1, 2], [0, 1], [0, 3]))               | ValueError | indptr ends with 3, but there are 2 entries
csr_array(([1, 2], [0, 1], [0, 2]), (2, 2))       | ShapeError | one more than the 2 rows
csr_array(([1, 2], [0, 1], []))                   | ShapeError | indptr is empty
csr_array(([1, 2], [0], [0, 1]))                  | ShapeError | indices has 1 elements, but data has 2
csr_array(([1], [0.0], [0, 1]))                   | TypeError  | indices must be integers, not float64
csr_array(([[1]], [0], [0, 1]))                   | ShapeError | data must be 1-d
coo_array(([1], ([2], [0])), (2, 2))              | ValueError | row[0] is 2, which is out of range for 2 rows
coo_array(([1], ([0], [0, 1])))                   | ShapeError | col has 2 elements, but data has 1
coo_array(([], ([], [])))                         | ValueError | the shape must be given
coo_array(([1], [0]))                             | ValueError | a tuple must be
coo_array((2, -1))                                | ShapeError | negative extent
coo_array([1, 2])                                 | ShapeError | must be 2-d
csr_array(a, (3, 3))                              | ShapeError | inconsistent shapes
a.astype("float16")                               | ValueError | float16
a.asformat("csc")                                 | ValueError | 'csr' or 'coo', not 'csc'
a @ np.ones(2)                                    | ShapeError | (2, 3) and (2,)
a @ np.ones((3, 3, 3))                            | ShapeError | 1-d or 2-d
a @ a                                             | ShapeError | (2, 3) and (2, 3)
a + a.T                                           | ShapeError | (2, 3) and (3, 2)
a * np.ones(2)                                    | ShapeError | (2,)
a + 1                                             | NotImplementedError | would fill it
a == a                                            | TypeError  | no comparisons
tr.asarray(a)                                     | TypeError  | use toarray
a.sum(2)                                          | AxisError  | axis 2
diags_array([[1, 2]], offsets=[0], shape=(3, 3))  | ShapeError | has 2 elements, but shape (3, 3) needs 3
diags_array([1, 2], offsets=[1, 1], shape=(3, 3)) | ValueError | offset 1 is given twice
diags_array([1], offsets=[4], shape=(3, 3))       | ValueError | offset 4 is out of bounds
diags_array([1], offsets=[0, 1])                  | ValueError | 1 diagonals, but 2 offsets
eye_array(2, k=-3)                                | ValueError | offset -3 is out of bounds
kron(coo_array((2**62, 1)), a)                    | ShapeError | too large
"""


@pytest.mark.parametrize("line", ERRORS.strip().splitlines(), ids=lambda line: line.split("|")[0].strip())
def test_errors(line):
    code, kind, words = (part.strip() for part in line.split("|"))
    with pytest.raises(eval(kind, vars(tr).copy())) as caught:
        eval(code, {**vars(sparse), "a": sparse.eye_array(2, 3), "np": np, "tr": tr})
    assert words in str(caught.value)
