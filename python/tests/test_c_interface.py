"""trine.h, through ctypes."""

import ctypes
import re
from ctypes import byref, c_char_p, c_double, c_int64, c_uint64, c_void_p
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.special
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal

import trine as tr

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
(
    VALUE_ERROR,
    SHAPE_ERROR,
    AXIS_ERROR,
    _,
    LINALG_ERROR,
    TYPE_ERROR,
    INDEX_ERROR,
    _,
    _,
    BACKEND_ERROR,
    FILE_ERROR,
) = range(1, 12)
INCLUDES = Path(__file__).parents[2] / "core/include/trine"
HEADER = "".join(
    (INCLUDES / name).read_text() for name in ("trine.h", "elementwise_table.h", "special_table.h")
)
MATRIX = np.random.default_rng(0).uniform(0.1, 0.9, (300, 200))

# The package has loaded the library already.
C = ctypes.CDLL(re.search(r"/.*/libtrine\.so\S*", Path("/proc/self/maps").read_text())[0])
C.trine_last_error.restype = C.trine_device.restype = c_char_p
C.trine_shape.restype = C.trine_strides.restype = ctypes.POINTER(c_int64)
C.trine_bytes_in_use.restype = c_int64


class Handle(c_void_p):
    def __del__(self, release=C.trine_release):
        release(self)


def longs(values):
    return (c_int64 * len(values))(*values)


def call(name, *arguments, results=1):
    handles = [Handle() for _ in range(results)]
    assert getattr(C, f"trine_{name}")(*arguments, *map(byref, handles)) == 0, C.trine_last_error()
    return handles[0] if results == 1 else handles


def described(host):
    strides = [step // host.itemsize for step in host.strides]
    return c_void_p(host.ctypes.data), DTYPES.index(host.dtype), host.ndim, longs(host.shape), longs(strides)


def put(host):
    host = np.asarray(host)
    return call("from_host", *described(host), None)


def get(x):
    host = np.empty(C.trine_shape(x)[: C.trine_ndim(x)], DTYPES[C.trine_dtype(x)])
    call("to_host", x, *described(host), results=0)
    return host


def family(macro):
    body = re.search(rf"#define {macro}\(X\)((?:.*\\\n)*.*)", HEADER)[1]
    included = [name for part in re.findall(r"(TRINE_\w+)\(X\)", body) for name in family(part)]
    return included + re.findall(r"X\((\w+)\)", body)


def layouts(host):
    spaced = np.zeros((2 * host.shape[0], host.shape[1]), host.dtype)[::-2]
    spaced[...] = host
    return host.copy(), np.asfortranarray(host), spaced


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_matrix_comes_back_as_it_went_in(dtype):
    expected = (MATRIX * 100).astype(dtype)
    for source in layouts(expected):
        x = put(source)
        assert C.trine_device(x).decode() == tr.default_device()
        assert_array_equal(get(x), expected, strict=True)
        for destination in layouts(np.zeros_like(expected)):
            call("to_host", x, *described(destination), results=0)
            assert_array_equal(destination, expected)


def test_axes_in_any_order():
    host = np.arange(24).reshape(2, 3, 4).transpose(1, 2, 0)
    x = put(host)
    assert C.trine_strides(x)[:3] == [4, 1, 12]
    assert_array_equal(get(x), host, strict=True)


def test_many_round_trips_leak_nothing():
    class Heap(ctypes.Structure):
        _fields_ = [("counts", ctypes.c_size_t * 10)]

    measure = ctypes.CDLL(None).mallinfo2
    measure.restype = Heap
    source, back = MATRIX.astype("u1") + 7, np.empty(MATRIX.shape, "u1")
    given, wanted = described(source), described(back)

    def bytes_after(rounds):
        for _ in range(rounds):
            call("to_host", call("from_host", *given, None), *wanted, results=0)
        counts = measure().counts
        return C.trine_bytes_in_use(), counts[4] + counts[7]  # mapped and allocated

    device_before, heap_before = bytes_after(100)
    device_after, heap_after = bytes_after(100_000)
    assert_array_equal(back, source)
    assert device_after == device_before
    assert heap_after - heap_before < 100_000


def numpys(name):
    modules = (np, np.linalg, np.fft, scipy.linalg, scipy.special)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


@pytest.mark.filterwarnings("ignore:numpy.fix is deprecated")
@pytest.mark.parametrize(
    "name", family("TRINE_OF_ONE_ARRAY") + family("TRINE_OF_TWO_OPERANDS") + family("TRINE_OF_TWO_ARRAYS")
)
def test_each_function_is_the_one_of_its_name(name):
    count = 1 if name in family("TRINE_OF_ONE_ARRAY") else 2
    hosts = [MATRIX[i : i + 3, :3] + (name == "acosh") for i in range(count)]
    if "bitwise" in name or name in ("gcd", "lcm", "ldexp"):
        hosts = [(host * 9).astype(int) for host in hosts]
    if name == "outer" or name.endswith("1d"):
        hosts = [MATRIX[0, i : i + 3] for i in range(count)]
    actual = get(call(name, *map(put, hosts)))
    expected = numpys(name)(*hosts)
    if name in ("eigvals", "unique_values"):
        actual, expected = np.sort(actual), np.sort(expected)
    assert_allclose(actual, expected, rtol=1e-12)


@pytest.mark.parametrize(("name", "count"), [("divmod", 2), ("modf", 1), ("frexp", 1)])
def test_functions_with_two_results(name, count):
    hosts = [9 * MATRIX[0], MATRIX[1]][:count]
    for actual, expected in zip(call(name, *map(put, hosts), results=2), numpys(name)(*hosts), strict=True):
        assert_allclose(get(actual), expected, rtol=0)


@pytest.mark.parametrize("name", family("TRINE_REDUCTIONS"))
def test_reductions(name):
    assert_allclose(
        get(call(name, put(MATRIX), 1, longs([-1]), 1)), numpys(name)(MATRIX, -1, keepdims=True), rtol=1e-12
    )
    assert_allclose(get(call(name, put(MATRIX[0]), 0, None, 0)), numpys(name)(MATRIX[0]), rtol=1e-12)


HOLED = np.where(MATRIX > 0.85, np.nan, MATRIX)[:20, :8]


@pytest.mark.parametrize("name", family("TRINE_VARIANCES"))
def test_corrected_variances(name):
    actual = get(call(f"corrected_{name}", put(HOLED), c_double(1), 1, longs([1]), 1))
    assert_allclose(actual, numpys(name)(HOLED, 1, ddof=1, keepdims=True), rtol=1e-12)


@pytest.mark.parametrize("name", family("TRINE_QUANTILES"))
def test_quantiles(name):
    actual = get(call(name, put(HOLED), c_double(0.3), 1, longs([1]), 1))
    assert_allclose(actual, numpys(name)(HOLED, 0.3, 1, keepdims=True), rtol=1e-12)


@pytest.mark.parametrize("name", family("TRINE_SCANS"))
def test_scans(name):
    extremes = {"cumulative_min": np.minimum.accumulate, "cumulative_max": np.maximum.accumulate}
    assert_allclose(
        get(call(name, put(HOLED), 1)), (extremes.get(name) or numpys(name))(HOLED, axis=1), rtol=1e-12
    )


@pytest.mark.parametrize("name", family("TRINE_ALONG_AXES"))
def test_functions_along_axes(name):
    host = np.arange(15).reshape(1, 5, 1, 3)
    axes = (2,) if name == "squeeze" else (1,)
    assert_array_equal(get(call(name, put(host), 1, longs(axes))), numpys(name)(host, axes), strict=True)
    assert_array_equal(get(call(name, put(host), 0, None)), numpys(name)(host), strict=True)


@pytest.mark.parametrize("name", family("TRINE_TRANSFORMS"))
def test_transforms(name):
    actual = get(call(name, put(MATRIX), 1, longs([0]), longs([64])))
    assert_allclose(actual, getattr(scipy.fft, name)(MATRIX, s=[64], axes=[0]), atol=1e-12)
    cube = MATRIX[:4, :30].reshape(4, 5, 6)
    assert_allclose(get(call(name, put(cube), 0, None, None)), getattr(scipy.fft, name)(cube), atol=1e-12)


@pytest.mark.parametrize("length", [None, 12])
@pytest.mark.parametrize("name", family("TRINE_TRANSFORMS_OF_ONE_AXIS") + family("TRINE_COSINE_TRANSFORMS"))
def test_transforms_of_one_axis(name, length):
    kind = [3] if name in family("TRINE_COSINE_TRANSFORMS") else []
    actual = get(call(name, put(MATRIX[:9, :4]), *kind, 0, c_int64(length or -1)))
    assert_allclose(actual, getattr(scipy.fft, name)(MATRIX[:9, :4], *kind, length, 0), atol=1e-12)


@pytest.mark.parametrize(("count", "arity"), [(1, "UNARY"), (2, "BINARY"), (3, "TERNARY")])
def test_special_functions(count, arity):
    hosts = MATRIX[:count, :5]
    for name in family(f"TRINE_{arity}_SPECIAL_FUNCTIONS"):
        actual = get(call(f"special_{name}", *map(put, hosts)))
        assert_allclose(actual, getattr(scipy.special, name)(*hosts), rtol=1e-11, err_msg=name)


# NumPy's parameters, and the distribution that they stand for.
DISTRIBUTIONS = {
    "random": ([], scipy.stats.uniform()),
    "standard_normal": ([], scipy.stats.norm()),
    "standard_exponential": ([], scipy.stats.expon()),
    "standard_cauchy": ([], scipy.stats.cauchy()),
    "exponential": ([3], scipy.stats.expon(0, 3)),
    "chisquare": ([3], scipy.stats.chi2(3)),
    "pareto": ([3], scipy.stats.lomax(3)),
    "power": ([3], scipy.stats.powerlaw(3)),
    "rayleigh": ([3], scipy.stats.rayleigh(0, 3)),
    "standard_gamma": ([3], scipy.stats.gamma(3)),
    "standard_t": ([2], scipy.stats.t(2)),
    "weibull": ([3], scipy.stats.weibull_min(3)),
    "geometric": ([0.3], scipy.stats.geom(0.3)),
    "poisson": ([3], scipy.stats.poisson(3)),
    "uniform": ([2, 5], scipy.stats.uniform(2, 3)),
    "normal": ([2, 5], scipy.stats.norm(2, 5)),
    "beta": ([2, 5], scipy.stats.beta(2, 5)),
    "f": ([2, 5], scipy.stats.f(2, 5)),
    "gamma": ([2, 5], scipy.stats.gamma(2, 0, 5)),
    "gumbel": ([2, 5], scipy.stats.gumbel_r(2, 5)),
    "laplace": ([2, 5], scipy.stats.laplace(2, 5)),
    "logistic": ([2, 5], scipy.stats.logistic(2, 5)),
    "lognormal": ([2, 0.5], scipy.stats.lognorm(0.5, 0, np.exp(2))),
    "vonmises": ([0, 5], scipy.stats.vonmises(5)),
    "wald": ([2, 5], scipy.stats.invgauss(2 / 5, 0, 5)),
    "binomial": ([9, 0.3], scipy.stats.binom(9, 0.3)),
    "negative_binomial": ([9, 0.3], scipy.stats.nbinom(9, 0.3)),
    "triangular": ([1, 2, 5], scipy.stats.triang(0.25, 1, 4)),
}


@pytest.mark.parametrize(
    "name",
    [
        *family("TRINE_STANDARD_DRAWS"),
        *family("TRINE_DRAWS_OF_ONE_PARAMETER"),
        *family("TRINE_DRAWS_OF_TWO_PARAMETERS"),
        "triangular",
    ],
)
def test_draws_have_their_distribution(name):
    (parameters, expected), counter = DISTRIBUTIONS[name], c_uint64(0)
    dtype = "i8" if hasattr(expected, "pmf") else "f8"
    function = f"random_{name}" if parameters else name
    given = [
        call("number", c_double(x)) if isinstance(x, float) else call("integer", c_int64(x))
        for x in parameters
    ]
    drawn = get(
        call(function, c_uint64(5), byref(counter), *given, 1, longs([20_000]), DTYPES.index(dtype), None)
    )
    assert (drawn.dtype, drawn.shape, counter.value > 0) == (dtype, (20_000,), True)
    points = expected.ppf([0.05, 0.25, 0.5, 0.75, 0.95])
    # This is over four standard deviations.
    assert_allclose((drawn[:, None] <= points).mean(0), expected.cdf(points), atol=0.015)


def test_draws_among_given_values():
    counter = c_uint64(0)
    stream, x = (c_uint64(5), byref(counter)), put(np.arange(40).reshape(20, 2))
    dice = get(
        call("random_integers", *stream, c_int64(1), c_int64(7), 1, longs([500]), DTYPES.index("u1"), None)
    )
    assert_array_equal(np.unique(dice), np.arange(1, 7, dtype="u1"), strict=True)
    for shuffled in (
        call("random_permutation", *stream, x, 0),
        call("random_choice", *stream, x, None, 0, 1, longs([20])),
    ):
        assert get(shuffled).tolist() != sorted(get(shuffled).tolist()) == get(x).tolist()
    assert (
        get(call("random_choice", *stream, x, put(np.eye(20)[3]), 1, 1, longs([2]))).tolist() == [[6, 7]] * 2
    )


def test_a_draw_is_made_where_its_parameter_is():
    mean = call("from_host", *described(np.array([1.0, 2.0])), b"serial")
    stream, zero = (c_uint64(5), byref(c_uint64(0))), call("number", c_double(0))
    drawn = call("random_normal", *stream, mean, zero, 2, longs([3, 2]), DTYPES.index("f4"), None)
    assert (C.trine_device(drawn), get(drawn).tolist()) == (b"serial", [[1, 2]] * 3)


def test_functions_with_signatures_of_their_own():
    host, picks, f8 = MATRIX[:4, :4], np.array([[3, 0]] * 4), DTYPES.index("f8")
    x, half, rows = put(host), call("number", c_double(0.5)), (1, longs([1]))
    pair, keys = (c_void_p * 2)(x, x), [put([3, 1, 2, 0]), put([1, 1, 0, 0])]
    for actual, expected in [
        (call("clip", x, half, None), np.clip(host, 0.5, None)),
        (call("clip", x, None, put(host[0])), np.clip(host, None, host[0])),
        (call("nan_to_num", put(HOLED)), np.nan_to_num(HOLED)),
        (call("expand_dims", x, *rows), host[:, None]),
        (call("take", x, put(picks), 1), host[:, picks]),
        (call("take_along_axis", x, put(picks), 1), host[:, [3, 0]]),
        (call("average", x, put(host[0]), *rows, 1), np.average(host, 1, host[0], keepdims=True)),
        (call("average", x, None, 0, None, 0), host.mean()),
        (call("index", call("partition", x, c_int64(2), 0), 0, c_int64(2)), np.sort(host, 0)[2]),
        (call("index", call("argpartition", x, c_int64(2), 0), 0, c_int64(2)), np.argsort(host, 0)[2]),
        (call("lexsort", 2, (c_void_p * 2)(*keys), 0), np.lexsort([get(key) for key in keys])),
        (call("interp", x, put([0, 1]), put([5, 3])), 5 - 2 * host),
        (call("fftfreq", c_int64(5), c_double(0.1), f8, None), np.fft.fftfreq(5, 0.1)),
        (call("rfftfreq", c_int64(5), c_double(0.1), f8, None), np.fft.rfftfreq(5, 0.1)),
        (call("special_logsumexp", x, *rows, 1), scipy.special.logsumexp(host, 1, keepdims=True)),
        (call("special_softmax", x, *rows), scipy.special.softmax(host, 1)),
        (call("special_log_softmax", x, *rows), scipy.special.log_softmax(host, 1)),
        (call("einsum", b"ij,kj->ik", 2, pair), host @ host.T),
        (call("diagonal", x, c_int64(1)), host.diagonal(1)),
        (call("trace", x, c_int64(-1)), host.trace(-1)),
        (call("matrix_power", x, c_int64(3)), host @ host @ host),
        (call("vector_norm", x, c_double(np.inf), *rows, 1), host.max(1, keepdims=True)),
        (call("matrix_norm", x, b"nuc"), np.linalg.norm(host, "nuc")),
        (call("matrix_norm", x, b"-inf"), host.sum(1).min()),
    ]:
        assert_allclose(get(actual), expected, rtol=1e-12, strict=True)
    for actual, expected in zip(
        call("unique_all", put([5, 2, 5, 7]), results=4),
        ([2, 5, 7], [1, 0, 3], [1, 0, 1, 2], [1, 2, 1]),
        strict=True,
    ):
        assert get(actual).tolist() == expected


def test_solvers():
    host, right = MATRIX[:4, :4] + np.eye(4), MATRIX[4, :4]
    a, b, factor = put(host), put(right), np.triu(host)
    lu = call("lu_factor", a, results=2)
    for actual, expected in [
        *zip(
            call("slogdet", put(host[::-1, [1, 0, 2, 3]]), results=2),
            np.linalg.slogdet(host[::-1, [1, 0, 2, 3]]),
            strict=True,
        ),
        *zip(call("lstsq", put(host[:, :2]), b, results=4), np.linalg.lstsq(host[:, :2], right), strict=True),
        *zip(lu, scipy.linalg.lu_factor(host), strict=True),
        (call("lu_solve", *lu, b), np.linalg.solve(host, right)),
        (call("solve_triangular", a, b, 1), np.linalg.solve(factor, right)),
        (call("cho_solve", put(factor), b, 1), np.linalg.solve(factor.T @ factor, right)),
        (call("solve_banded", c_int64(1), c_int64(2), a, b), scipy.linalg.solve_banded((1, 2), host, right)),
    ]:
        assert_allclose(get(actual), expected, rtol=1e-10)


def test_the_manual_lists_exactly_what_is_left_out():
    page = (INCLUDES.parents[2] / "docs/c.md").read_text()
    rows = re.findall(r"^\|[^|]*\| ((?:`\w+\.hpp`(?:, )?)+) \|(.*)\|$", page, re.MULTILINE)
    assert len(rows) >= 6
    for headers, left_out in rows:
        text = "".join((INCLUDES / name).read_text() for name in re.findall(r"`(.*?)`", headers))
        declared = re.findall(
            r"^(?:TRINE_API|  Array|  void|  std::vector<Generator>)[^(]* (\w+)\(", text, re.MULTILINE
        )
        declared += re.findall(r"^TRINE_(?:REDUCTION|QUANTILE)\((\w+)", text, re.MULTILINE)
        prefixes = ("trine_", "trine_special_" if "special" in headers else "trine_random_")
        absent = {name for name in declared if not any(hasattr(C, prefix + name) for prefix in prefixes)}
        assert absent - {"name", "words"} == set(re.findall(r"`(\w+)`", left_out))


def test_creation_and_views():
    f4, host = DTYPES.index("f4"), np.arange(6).reshape(2, 3)
    x, counter = put(host), c_uint64(0)
    pair = (c_void_p * 2)(x, x)
    for actual, expected in [
        (call("full", 1, longs([2]), c_double(1.5), f4, None), np.float32([1.5, 1.5])),
        (call("arange", *map(c_int64, (5, 0, -2)), f4, None), np.float32([5, 3, 1])),
        (call("eye", *map(c_int64, (2, 3, 1)), f4, None), np.eye(2, 3, 1, "f4")),
        (call("multiply", call("astype", x, f4), call("number", c_double(0.5))), np.float32(host / 2)),
        (call("slice", x, -1, *map(c_int64, (2**63 - 1, -(2**63), -2))), host[:, ::-2]),
        (call("index", x, 1, c_int64(-1)), host[:, -1]),
        (call("reshape", x, 2, longs([3, -1])), host.reshape(3, 2)),
        (call("broadcast_to", x, 3, longs([2, 2, 3])), np.stack([host, host])),
        (call("permute_dims", x, 2, longs([1, 0])), host.T),
        (call("concat", 2, pair, 1), np.hstack([host, host])),
        (call("stack", 2, pair, 1), np.stack([host, host], 1)),
        (call("where", x, x, call("integer", c_int64(9))), np.where(host, host, 9)),
        (call("cumulative_sum", x, 1), host.cumsum(1)),
        (call("cumulative_prod", x, 0), host.cumprod(0)),
        (call("sort", x, 1, 1), host[:, ::-1]),
        (call("argsort", x, 0, 0), host.argsort(0)),
        (call("searchsorted", put([1, 3]), x, 1), np.searchsorted([1, 3], host, "right")),
        (call("random", c_uint64(0), byref(counter), 0, None, f4, None), np.float32(0x99BA4E / 2**24)),
    ]:
        assert_array_equal(get(actual), expected, strict=True)
    call("standard_normal", c_uint64(0), byref(counter), 1, longs([5]), f4, None)
    assert counter.value == 11


def test_writes():
    x, picks = put(np.zeros((2, 3))), put([2, 2])
    subscript = (c_void_p * 2)(None, picks)
    call("assign", call("index", x, 0, c_int64(1)), put([1, 2, 3]), results=0)
    call("add_at", x, 2, subscript, call("integer", c_int64(5)), results=0)
    assert get(call("copy_at", x, 2, subscript)).tolist() == [[10, 10], [13, 13]]
    call("assign_at", x, 2, subscript, put([7, 8]), results=0)
    assert get(x).tolist() == [[0, 0, 8], [1, 2, 8]]


def test_factorisations():
    host = MATRIX[:5, :5] @ MATRIX[:5, :5].T
    q, r = map(get, call("qr", put(host), 0, results=2))
    u, s, vh = map(get, call("svd", put(host), 0, results=3))
    upper = get(call("cholesky", put(host), 1))
    products = [q @ r, u * s @ vh, upper.T @ upper]
    for name in ("eigh", "eig"):
        values, vectors = map(get, call(name, put(host), results=2))
        products.append(vectors * values @ np.linalg.inv(vectors))
    for product in products:
        assert_allclose(product, host, rtol=1e-12)


def test_wrapped_memory_is_shared_and_released_once():
    host, released = np.zeros(4), []
    deleter = ctypes.CFUNCTYPE(None, c_void_p)(released.append)
    assert C.trine_wrap(*described(host), b"abacus", deleter, c_void_p(1), byref(Handle())) == BACKEND_ERROR
    view = call("index", call("wrap", *described(host), b"serial", deleter, c_void_p(2)), 0, c_int64(1))
    call("assign", view, call("integer", c_int64(5)), results=0)
    assert (host.tolist(), released) == ([0, 5, 0, 0], [])
    del view
    assert released == [2]


def test_dlpack_files_and_devices(tmp_path):
    tensor, path = c_void_p(), bytes(tmp_path / "x.npy")
    call("to_dlpack", put(MATRIX), byref(tensor), results=0)
    call("save", path, call("from_dlpack", tensor), results=0)
    assert_array_equal(np.load(path), MATRIX)
    moved = call("to_device", call("load", path, None), b"serial")
    assert C.trine_device(moved) == b"serial"
    assert_array_equal(get(moved), MATRIX)


def test_failures_give_a_code_and_a_message_and_no_result():
    x, result = put(MATRIX), Handle()
    place = byref(result)
    for function, arguments, code, text in [
        (
            C.trine_to_host,
            (x, *described(MATRIX.T)),
            SHAPE_ERROR,
            "(300, 200), and the destination (200, 300)",
        ),
        (C.trine_matmul, (x, x, place), SHAPE_ERROR, "do not align"),
        (C.trine_sort, (x, 2, 0, place), AXIS_ERROR, "axis 2"),
        (C.trine_inv, (put(np.zeros((2, 2))), place), LINALG_ERROR, "singular"),
        (C.trine_astype, (x, 256, place), TYPE_ERROR, "256 is not the number of a dtype"),
        (C.trine_index, (x, 0, c_int64(300), place), INDEX_ERROR, "out of range"),
        (C.trine_load, (b"/absent.npy", None, place), FILE_ERROR, "No such file"),
        (C.trine_reshape, (x, -1, None, place), SHAPE_ERROR, "-1 axes"),
        (C.trine_reshape, (x, 2, None, place), VALUE_ERROR, "null pointer"),
        (C.trine_fft, (x, 0, c_int64(-2), place), VALUE_ERROR, "-2"),
        (C.trine_quantile, (x, c_double(2), 0, None, 0, place), VALUE_ERROR, "quantile"),
        (C.trine_matrix_norm, (x, b"2x", place), VALUE_ERROR, "2x"),
        (C.trine_matrix_norm, (x, None, place), VALUE_ERROR, "null pointer"),
        (C.trine_einsum, (None, 0, None, place), VALUE_ERROR, "null pointer"),
        (C.trine_sin, (None, place), VALUE_ERROR, "null pointer"),
        (C.trine_qr, (x, 0, place, None), VALUE_ERROR, "null pointer"),
        (C.trine_assign, (call("integer", c_int64(1)), put(2)), VALUE_ERROR, "read-only"),
    ]:
        assert function(*arguments) == code, text
        assert text in C.trine_last_error().decode()
        assert result.value is None


def test_a_plain_integer_indexes_an_array_on_any_device():
    x, one = call("from_host", *described(MATRIX), b"serial"), call("integer", c_int64(1))
    assert_array_equal(get(call("copy_at", x, 1, (c_void_p * 1)(one))), MATRIX[1])


def test_a_draw_that_fails_leaves_the_counter():
    counter = c_uint64(0)
    assert (
        C.trine_random(c_uint64(1), byref(counter), 1, longs([8]), DTYPES.index("f8"), None, None)
        == VALUE_ERROR
    )
    assert counter.value == 0
