import numpy as np
import pytest
from oracle import WIDTHS, assert_same, assert_within, double, each, pairs, precise, roundings, sample, whole
from real_data import digits
from scipy.spatial import distance

import trine as tr

METRICS = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine"]
PRECISIONS = ["float32", "float64"]

# A sum has no cancellation. It rounds once for each coordinate, but in float32 only for this many before it
# goes on in double precision.
DEEPEST_IN_SINGLE = 128
# For the gaps, their squares, the root and the scaling to a length of 1.
OTHER_ROUNDINGS = 4
# What pdist may need besides its result, as a share of that.
SPARE_MEMORY = 0.05


def assert_distances(got, want, metric, depth, dtype, note=""):
    __tracebackhide__ = True
    # SciPy takes a cosine from 1, so its error does not shrink with the distance.
    size = np.maximum(want, 1) if metric == "cosine" else want
    terms = 0 if metric == "chebyshev" else depth
    bound = roundings(size, dtype, min(terms, DEEPEST_IN_SINGLE) / 2 + OTHER_ROUNDINGS)
    assert_within(got, want, bound + roundings(size, "float64", terms), dtype, f"{metric} {note}")


def check_pdist(x, metric, a=None, dtype=None, note=""):
    __tracebackhide__ = True
    got = tr.spatial.pdist(x if a is None else a, metric)
    assert_distances(
        got, distance.pdist(double(x), metric), metric, x.shape[1], dtype or x.dtype, note or x.shape
    )


def check_cdist(x, y, metric, arrays=None, dtype=None, note=""):
    __tracebackhide__ = True
    got = tr.spatial.cdist(*(arrays or (x, y)), metric)
    want = distance.cdist(double(x), double(y), metric)
    assert_distances(got, want, metric, x.shape[1], dtype or x.dtype, note or (x.shape, y.shape))


def test_closed_forms():
    points = [[0, 0], [3, 4], [6, 8]]
    assert_same(tr.spatial.pdist(points), np.array([5.0, 10, 5]))
    for metric, want in {"sqeuclidean": 25, "cityblock": 7, "chebyshev": 4}.items():
        assert_same(tr.spatial.cdist(points[:1], points[1:2], metric), np.array([[float(want)]]))
    assert_same(tr.spatial.pdist([[2, 0], [0, 4], [-1, 0], [8, 0]], "cosine"), np.array([1.0, 2, 0, 1, 1, 2]))


@each("precision", PRECISIONS)
@each("metric", METRICS)
def test_the_digits(metric, precision):
    x = digits().astype(precision)
    check_pdist(x if metric == "euclidean" else x[:600], metric)
    check_cdist(x[:70], x[70:], metric)


@each("depth", [1, 3, 16, 17, 128, 129, 1000])
@each("precision", PRECISIONS)
@each("metric", METRICS)
def test_depths(metric, precision, depth):
    x = sample((131, depth), precision)
    check_pdist(x, metric)
    check_cdist(sample((65, depth), precision), x, metric)


@each("precision", PRECISIONS)
def test_counts_around_tiles(precision):
    for count in [2, 3, 4, 5, 9, 33, 63, 64, 65, 66, 127, 128, 129, 130, 193, 257]:
        check_pdist(sample((count, 3), precision), "euclidean")
        check_pdist(sample((count, 129), precision), "cityblock")
    for rows, columns in [
        (1, 1),
        (1, 2049),
        (2049, 1),
        (63, 127),
        (64, 128),
        (65, 129),
        (5, 2047),
        (65, 2048),
    ]:
        check_cdist(sample((rows, 3), precision), sample((columns, 3), precision, 1), "euclidean")
    for columns, depth in [(1023, 16), (1025, 16), (961, 17), (257, 64)]:
        check_cdist(sample((65, depth), precision), sample((columns, depth), precision), "sqeuclidean")


def test_a_triangle_wider_than_the_widest_tile():
    check_pdist(sample((2115, 3), "float32"), "euclidean")


@each("metric", ["euclidean", "cosine"])
def test_layouts(metric):
    firsts, seconds = list(pairs(sample((37, 5), "float64"))), list(pairs(sample((11, 5), "float64")))
    for (x, a, note), (y, b, _) in zip(firsts, seconds[1:] + seconds[:1], strict=True):
        check_pdist(x, metric, a, note=note)
        check_cdist(x, y, metric, (a, b), note=note)
    # Dense, but not aligned as a new array is.
    x = sample((70, 3), "float32")
    check_pdist(x[1:], metric, tr.asarray(x)[1:])


@each("dtype", ["bool", "int8", "uint8", "int32", "uint64", "float16"])
def test_dtypes(dtype):
    check_pdist(sample((20, 4), dtype), "euclidean", dtype="float32" if dtype == "float16" else "float64")


def test_mixed_dtypes():
    check_cdist(sample((5, 4), "float32"), sample((7, 4), "float64"), "cityblock", dtype="float64")
    check_cdist(sample((5, 4), "int64"), sample((7, 4), "float32"), "cityblock", dtype="float64")


@each("metric", METRICS)
def test_empty_inputs(metric):
    for count in [0, 1]:
        assert_same(tr.spatial.pdist(np.ones((count, 3), "float32"), metric), np.zeros(0, "float32"))
    for rows, columns in [(0, 4), (4, 0), (0, 0)]:
        assert_same(
            tr.spatial.cdist(np.ones((rows, 3)), np.ones((columns, 3)), metric), np.ones((rows, columns))
        )
    assert_same(tr.spatial.pdist(np.ones((3, 0)), metric), np.full(3, np.nan if metric == "cosine" else 0.0))


@each("depth", [3, 200])
@each("precision", PRECISIONS)
def test_close_points_far_from_the_origin(precision, depth):
    x = (sample((70, depth), "float64") + 0.01 / np.finfo(precision).eps).astype(precision)
    x[9] = x[2]
    for metric in METRICS[:4]:
        check_pdist(x, metric)
        assert not np.asarray(tr.spatial.cdist(x, x, metric)).diagonal().any()


@each("precision", PRECISIONS)
def test_close_directions(precision):
    """Taking a cosine from 1 would leave nothing of these distances."""
    angles = np.arange(1, 9) * np.finfo(precision).eps ** 0.5 / 8
    x = np.stack([np.ones(8), angles], axis=1).astype(precision) * 1024
    want = 2 * np.sin(np.arctan(precise(x[:, 1]) / 1024) / 2) ** 2
    got = tr.spatial.cdist(np.array([[3, 0]], precision), x, "cosine")[0]
    assert_within(got, want, roundings(want, precision, OTHER_ROUNDINGS), precision)


@each("depth", [3, 130])
@each("size", [1e-25, 1e-20, 1e19, 1e25])
def test_squares_that_float32_cannot_hold(size, depth):
    x = sample((70, depth), "float32")
    x[:50] *= np.float32(size)
    for metric in ["euclidean", "cityblock", "chebyshev", "cosine"]:
        check_pdist(x, metric)
        check_cdist(x[:9], x, metric)


@each("size", [2.0**-700, 2.0**700])
def test_a_cosine_does_not_depend_on_the_lengths(size):
    x = sample((20, 5), "float64")
    assert_distances(
        tr.spatial.pdist(x * size, "cosine"), distance.pdist(x, "cosine"), "cosine", 5, "float64"
    )


def test_a_deep_sum_does_not_stall():
    x = np.zeros((2, 20_001), "float32")
    x[1] = 1
    x[1, 0] = 2**25
    check_pdist(x, "cityblock")


@each("depth", [3, 130])
@each("precision", PRECISIONS)
def test_nan_and_infinity_stay_with_their_points(precision, depth):
    x = sample((70, depth), precision)
    x[3, 0], x[20, -1], x[40, 1], x[69, 1], x[50] = np.nan, np.nan, np.inf, np.inf, 0
    for metric in ["euclidean", "sqeuclidean", "cityblock", "cosine"]:
        check_pdist(x, metric)
    # SciPy's chebyshev skips a NaN.
    with np.errstate(invalid="ignore"):
        want = np.abs(x[:, None] - x).max(axis=2)
    assert_same(tr.spatial.cdist(x, x, "chebyshev"), want)


@each("metric", ["euclidean", "cosine"])
@each("shape", [(1500, 3), (700, 200)])
def test_pdist_needs_little_more_than_its_result(shape, metric):
    x = tr.asarray(sample(shape, "float32"))
    tr.eval(x)
    tr.reset_peak_bytes()
    before = tr.stats()["bytes_in_use"]
    result = tr.spatial.pdist(x, metric)
    tr.eval(result)
    assert result.nbytes <= tr.stats()["peak_bytes"] - before <= (1 + SPARE_MEMORY) * result.nbytes


def test_squareform():
    for count in [1, 2, 3, 4, 65, 300]:
        condensed = sample(count * (count - 1) // 2, "float64")
        matrix = distance.squareform(condensed)
        assert_same(tr.spatial.squareform(condensed), matrix)
        assert_same(tr.spatial.squareform(matrix), condensed)
    assert_same(tr.spatial.squareform(np.zeros((0, 0))), np.zeros(0))
    x = whole((40, 3), "float64")
    assert_same(tr.spatial.squareform(tr.spatial.pdist(x, "cityblock")), distance.cdist(x, x, "cityblock"))


@each("dtype", WIDTHS[::3])
def test_squareform_keeps_the_dtype(dtype):
    condensed = sample(21, dtype)
    matrix = distance.squareform(condensed)
    assert_same(tr.spatial.squareform(condensed, "tomatrix"), matrix)
    assert_same(tr.spatial.squareform(matrix, "tovector"), condensed)


def test_squareform_of_views_and_without_checks():
    for x, a, note in pairs(sample(21, "float64")):
        assert_same(tr.spatial.squareform(a), distance.squareform(x), note)
    for x, a, note in pairs(sample((7, 7), "float64")):
        assert_same(tr.spatial.squareform(a, checks=False), x[np.triu_indices(7, 1)], note)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("pdist(ones(3))", tr.ShapeError, r"points must have shape \(count, coordinates\), not \(3,\)"),
        ("pdist(ones((2, 2, 2)))", tr.ShapeError, "points must have shape"),
        ("pdist(ones((2, 2), complex))", TypeError, "not defined for complex128"),
        ("pdist(ones((2, 2)), 'hamming')", ValueError, "'hamming' is not one of " + ", ".join(METRICS)),
        ("cdist(ones((2, 2)), ones(2))", tr.ShapeError, "points must have shape"),
        ("cdist(ones((2, 2)), ones((2, 2), complex))", TypeError, "not defined for complex128"),
        (
            "cdist(ones((2, 2)), ones((2, 3)))",
            tr.ShapeError,
            r".* \(2, 2\) and \(2, 3\) have different numbers",
        ),
        ("squareform(ones(4))", tr.ShapeError, "no number of points has 4 pairs"),
        ("squareform(ones((2, 3)))", tr.ShapeError, r"shape \(2, 3\) is neither 1-d nor square"),
        ("squareform(1.0)", tr.ShapeError, r"shape \(\) is neither 1-d nor square"),
        ("squareform([[0.0, 1], [2, 0]])", ValueError, "the matrix is not symmetric"),
        ("squareform([[0.0, 1], [1, 2]])", ValueError, "the diagonal is not zero"),
        ("squareform(ones(3), 'tovector')", ValueError, r"'tovector' cannot take shape \(3,\)"),
        ("squareform(ones((2, 2)), 'tomatrix')", ValueError, r"'tomatrix' cannot take shape \(2, 2\)"),
        ("squareform(ones(3), 'yes')", ValueError, "'yes' is not one of no, tomatrix, tovector"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=f"{call.partition('(')[0]}: {message}"):
        eval(call, {**vars(tr.spatial), "ones": np.ones})
