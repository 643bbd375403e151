"""trine.h, through ctypes."""

import ctypes
import re
from ctypes import byref, c_char_p, c_double, c_int64, c_uint64, c_void_p
from pathlib import Path

import numpy as np
import pytest
import scipy.special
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
HEADER = (INCLUDES / "trine.h").read_text() + (INCLUDES / "elementwise_table.h").read_text()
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
    return getattr(np, name, None) or getattr(np.linalg, name, None)


@pytest.mark.filterwarnings("ignore:numpy.fix is deprecated")
@pytest.mark.parametrize(
    "name", family("TRINE_OF_ONE_ARRAY") + family("TRINE_OF_TWO_OPERANDS") + family("TRINE_OF_TWO_ARRAYS")
)
def test_each_function_is_the_one_of_its_name(name):
    count = 1 if name in family("TRINE_OF_ONE_ARRAY") else 2
    hosts = [MATRIX[i : i + 3, :3] + (name == "acosh") for i in range(count)]
    if "bitwise" in name or name in ("gcd", "lcm", "ldexp"):
        hosts = [(host * 9).astype(int) for host in hosts]
    actual = get(call(name, *map(put, hosts)))
    expected = (numpys(name) or getattr(scipy.special, name))(*hosts)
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


@pytest.mark.parametrize("name", family("TRINE_TRANSFORMS"))
def test_transforms(name):
    actual = get(call(name, put(MATRIX), 1, longs([0]), longs([64])))
    assert_allclose(actual, getattr(np.fft, name)(MATRIX, [64], [0]), atol=1e-12)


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
