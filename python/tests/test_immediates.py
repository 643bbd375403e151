"""Scalars whose values are known on the host, and elements that are read and written in place."""

import ctypes
import ctypes.util
import functools
import inspect
import itertools
import operator
import pickle
import platform
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracle import COMPLEX, DTYPES, ORDERED, assert_same, each, quietly, special_values

import trine as tr

REAL = [dtype for dtype in ORDERED if dtype != "float16"]
BINARY = """add subtract multiply divide floor_divide remainder pow minimum maximum equal not_equal less
less_equal greater greater_equal bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift
logical_and logical_or logical_xor""".split()  # noqa: SIM905
UNARY = "negative positive abs square sqrt floor ceil trunc isnan bitwise_invert logical_not tanh".split()  # noqa: SIM905
WEAK = [True, 0, 2, -1, 127, 128, 256, 2**24 + 1, 2**31, -(2**63), 2**63, 2.0, -0.0, 0.1, 1e300, np.nan, 1j]
IN_PLACE = tr.default_device().name in ("serial", "openmp")


@functools.cache
def values_of(dtype):
    """Edge values in NumPy, in an array, and as scalars that have been read, as a GPU's must be."""
    host = special_values(dtype)
    host = host[::37] if dtype in COMPLEX else host
    array = tr.asarray(host)
    scalars = list(array)
    for scalar in scalars:
        scalar.item()
    return host, array, scalars


def outcome(function, *operands):
    """The dtype and the values, or the kind of error."""
    try:
        result = function(*operands)
        if isinstance(result, list):
            (dtype,) = {each.dtype for each in result}
            return np.array([each.item() for each in result], dtype)
        return np.array(result).ravel()
    except (TypeError, ValueError, OverflowError) as error:
        return type(error)


def for_all(function, *lists):
    return [function(*operands) for operands in itertools.product(*lists)]


def assert_alike(got, want, note):
    if isinstance(want, type) or isinstance(got, type):
        assert got is want, note
    else:
        assert got.dtype == want.dtype, note
        assert np.array_equal(got, want, equal_nan=True), note
        if want.dtype.kind == "f":
            assert np.array_equal(np.signbit(got) & (got == got), np.signbit(want) & (want == want)), note


def launches_of(action):
    before = tr.stats()["launches"]
    action()
    return tr.stats()["launches"] - before


@each("name", BINARY)
def test_two_scalars_give_what_arrays_do(name):
    function = getattr(tr, name)
    for first, second in itertools.product(REAL, REAL):
        (_, x, xs), (host, y, ys) = values_of(first), values_of(second)
        if name == "pow":
            # A negative exponent fails all the results of an array, and most powers need a launch.
            keep = np.flatnonzero(host >= 0)[:: 1 if np.result_type(first, second).kind in "iu" else 5]
            y, ys = y[keep], [ys[i] for i in keep]
        want = outcome(function, x[:, None], y)
        assert_alike(outcome(for_all, function, xs, ys), want, (first, second))


@each("name", BINARY)
def test_two_scalars_give_what_numpys_do(name):
    for first, second in itertools.product(REAL, REAL):
        (a, _, xs), (b, _, ys) = values_of(first), values_of(second)
        common = np.result_type(first, second)
        if name == "pow" and (common.kind == "f" or b.min() < 0):
            continue
        with quietly():
            want = outcome(getattr(np, name), a[:, None], b)
        got = outcome(for_all, getattr(tr, name), xs, ys)
        if isinstance(want, type):
            assert got is TypeError, (first, second)
            continue
        # docs/numpy.md lists these differences.
        x, y = (each.ravel() for each in np.broadcast_arrays(a[:, None], b))
        listed = {"floor_divide": np.isinf(x) | np.isinf(y), "minimum": x == y, "maximum": x == y}
        keep = ~listed.get(name, np.zeros(x.shape, bool))
        assert_alike(got[keep], want[keep], (first, second))


@each("name", BINARY)
def test_a_scalar_and_a_python_number_give_what_an_array_does(name):
    function = getattr(tr, name)
    for dtype, number in itertools.product(REAL, WEAK):
        _, x, xs = values_of(dtype)
        if name == "pow" or number == 1j:
            x, xs = x[:2], xs[:2]
        assert_alike(outcome(for_all, function, xs, [number]), outcome(function, x, number), (dtype, number))
        assert_alike(outcome(for_all, function, [number], xs), outcome(function, number, x), (number, dtype))


@each("name", ["add", "subtract", "multiply"])
@each("dtype", COMPLEX)
def test_complex_scalars_give_what_arrays_do_with_no_launch(name, dtype):
    function, (_, x, xs) = getattr(tr, name), values_of(dtype)
    others = [values_of(other)[1:] for other in (*REAL, *COMPLEX)]
    for y, ys in [*others, *((number, [number]) for number in WEAK)]:
        for got, want in (
            (outcome(for_all, function, xs, ys), outcome(function, x[:, None], y)),
            (outcome(for_all, function, ys, xs), outcome(function, y if len(ys) == 1 else y[:, None], x)),
        ):
            assert got.dtype == want.dtype, ys[0]
            assert_alike(got.view(got.real.dtype), want.view(want.real.dtype), ys[0])
    assert launches_of(lambda: function(function(xs[0], xs[1]), 0.5).item()) == 0


@each("name", UNARY)
@each("dtype", DTYPES)
def test_one_scalar_gives_what_an_array_does(name, dtype):
    _, x, xs = values_of(dtype)
    function = getattr(tr, name)
    assert_alike(outcome(for_all, function, xs), outcome(function, x), name)


@each("name", ["multiply", "divide", "pow", "less", "equal", "atan2", "bitwise_right_shift"])
def test_beside_an_array_a_scalar_counts_as_a_0d_array(name):
    function = getattr(tr, name)
    for first, second in itertools.product(DTYPES, DTYPES):
        x, (host, y, ys) = values_of(first)[1][:2], values_of(second)
        i = min(7, len(ys) - 1)
        want = outcome(function, x, y[i, ...])
        for scalar in ys[i], host[i]:
            assert_alike(outcome(function, x, scalar), want, (first, second))
        assert_alike(outcome(function, ys[i], x), outcome(function, y[i, ...], x), (second, first))


def test_an_exponent_of_two_that_is_not_weak_is_not_a_square():
    x = tr.asarray([1e200 + 1e200j, 0.1 + 0.7j])
    two = tr.asarray([2.0])
    assert_alike(outcome(operator.pow, x, two[0]), outcome(operator.pow, x, two[0, ...]), "")


@each("symbol", "+ - * / // % ** & | ^ << >> < <= == != > >=".split())  # noqa: SIM905
def test_operators_with_every_kind_of_number(symbol):
    x = tr.asarray([7, 3], "int16")
    names = {"s": x[0], "t": x[1], "n": np.int8(3)}
    numpys = {"s": np.int16(7), "t": np.int16(3), "n": np.int8(3)}
    for left, right in ("st", "sn", "ns", "s3", "3s"):
        got = eval(f"{left} {symbol} {right}", names)
        assert_same(got, eval(f"{left} {symbol} {right}", numpys))
        assert hash(got) == hash(got.item())


@each("target", DTYPES)
def test_an_element_takes_a_number_as_a_slice_takes_an_array(target):
    def stored(key, values):
        x = tr.asarray(np.zeros(len(values), target))
        for i, value in enumerate(values):
            x[key(i)] = value
        return x

    def at_once(values):
        x = tr.zeros(len(values), target)
        x[:] = values
        return x

    for source in DTYPES:
        host, array, scalars = values_of(source)
        want = outcome(at_once, array)
        for values, key in (scalars, int), (host, int), (scalars, lambda i: slice(i, i + 1)):
            with quietly():
                assert_alike(outcome(stored, key, values), want, source)
    for number in WEAK:
        with quietly():
            assert_alike(outcome(stored, int, [number]), outcome(tr.full, 1, number, target), number)


@each("dtype", DTYPES)
def test_conversions(dtype):
    host, _, scalars = values_of(dtype)
    for ours, theirs in zip(scalars, host, strict=True):
        assert repr(ours.item()) == repr(theirs.item())
        assert bool(ours) == bool(theirs)
        assert_same(pickle.loads(pickle.dumps(ours)), theirs)
        assert (ours.shape, ours.size, ours.device, ours.writable) == ((), 1, tr.default_device(), False)
        if dtype not in COMPLEX and np.isfinite(theirs):
            assert (int(ours), float(ours), hash(ours)) == (int(theirs), float(theirs), hash(theirs))


def test_elements_of_a_strided_view():
    host = np.arange(60).reshape(3, 4, 5)
    x, view = tr.asarray(host), lambda base: base[::-1, 1:, ::2].T
    for key in itertools.product(range(-3, 3), repeat=3):
        for array in view(x), view(host):
            array[key] += array[np.int8(0), -1, key[0]]
    assert_same(x, host)
    for key in (3, 0, 0), (0, -5, 0), (0, 0, 2**63), (0, 0, np.uint64(2**64 - 1)), (0, 0, 0, 0), (0, 0, 1.0):
        with pytest.raises(IndexError):
            x[key]
        with pytest.raises(IndexError):
            x[key] = 1
    assert_same(x, host)


def test_an_element_keeps_its_place_among_pending_work():
    x = tr.asarray(np.arange(100_000.0))
    earlier = x * 2
    x[3] = -1
    x += 1
    kept = x[4]
    x[4] = 0
    assert [each.item() for each in (earlier[3], x[3], kept, x[4])] == [6, 0, 5, 0]


@each(
    "statement",
    [
        "kept = x * 2",
        "kept = x[x > 1]",
        "kept = x.copy(); x[:] = 5",
        "kept = x[::2] + 1; x += 1",
        "kept = x[1:]; kept[0] = 7; kept[0] = 8; kept[0] = 9",
        "kept = x.sum()",
        "kept = x[[1, 2]]; x[[0, 1]] = 4",
        "kept = x > 1; x[kept] = 3",
    ],
)
@each("size", [6, 100_000])
def test_a_run_of_element_accesses_notices_other_calls(statement, size):
    def run(xp):
        names = {"x": xp.asarray(np.arange(float(size)))}
        x, seen = names["x"], []
        for turn in range(3):
            for i in range(4):
                x[i] = x[i + 1] + turn
                seen.append(x[i])
            exec(statement, names)
            for i in range(4):
                x[i] -= 10
            seen.append(names["kept"])
        return [x, *seen]

    assert_same(run(tr), run(np))


def test_elements_follow_a_new_shape():
    x = tr.asarray(np.arange(6).reshape(2, 3))
    assert [x[1, 0].item() for _ in range(3)] == [3] * 3
    x.shape = (3, 2)
    assert [x[1, 0].item() for _ in range(3)] == [2] * 3


def test_threads_write_their_own_elements_beside_slices():
    x = tr.asarray(np.zeros(200_000))

    def count(i):
        for _ in range(3000 if i < 2 else 30):
            x[i if i < 2 else slice(2, None)] += 1

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(count, range(3)))
    assert_same(x, np.concatenate([[3000.0] * 2, np.full(199_998, 30.0)]))


def test_an_element_of_a_failed_result_raises():
    x = tr.arange(4.0)[tr.asarray([0, 9])]
    for _ in range(2):
        with pytest.raises(IndexError):
            (x[0] + 1).item()


def test_a_read_only_array_refuses_elements_and_its_own_views():
    x = tr.broadcast_to(tr.asarray([1.0]), (3,))
    for key, values in (0, 2.0), (slice(None), x[:]):
        with pytest.raises(ValueError, match="read-only"):
            x[key] = values


@pytest.mark.skipif(not IN_PLACE, reason="it needs host memory")
def test_any_byte_of_shared_memory_is_true():
    x = tr.asarray(np.array([0, 2], np.uint8).view(bool), copy=False)
    assert ((x[1] & True).item(), (~x[1]).item(), (x[1] + 0).item()) == (True, False, 1)


@pytest.mark.skipif(not IN_PLACE, reason="it needs host memory")
def test_a_loop_over_elements_launches_nothing():
    def sweep(x):
        for i in range(1, len(x)):
            x[i] += max(x[i - 1], x[i] // 3) * np.float32(0.5) if x[i] > 2 else -abs(x[0])

    host = np.arange(50.0)
    x = tr.asarray(host)
    assert launches_of(lambda: sweep(x)) == 0
    sweep(host)
    assert_same(x, host)


def test_a_scalar_that_has_been_read_needs_no_launch():
    total = tr.arange(100_000.0).sum()
    value = total.item()
    results = []
    assert launches_of(lambda: results.append((tr.sqrt(total) / 3 + 1).item())) == 0
    assert results == [np.sqrt(value) / 3 + 1]


def test_scalars_of_two_devices_do_not_mix():
    other = "serial" if tr.default_device() != "serial" else "openmp"
    here, there = tr.ones(2), tr.ones(2, device=other)
    assert (there[0] * 2).device == (np.float64(2) * there[0]).device == other
    for statement in "here[0] + there[0]", "here * there[0]", "here[0] = there[0]", "here += there[0]":
        with pytest.raises(tr.DeviceError):
            exec(statement, {"here": here, "there": there})


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it has that processor's number for the mode")
def test_the_threads_rounding_mode_does_not_matter():
    libm, upward = ctypes.CDLL(ctypes.util.find_library("m")), 0x800
    x, narrow = tr.asarray([1.0, 3.0, 0.7]), tr.asarray(np.zeros(1, np.float32))
    one, three, fraction = x
    libm.fesetround(upward)
    try:
        third = (one / three).item()
        narrow[0] = fraction
        tr.eval(narrow)
    finally:
        libm.fesetround(0)
    assert (third, narrow[0].item()) == (1 / 3, float(np.float32(0.7)))


def test_weak_references_end_with_their_object():
    for make in lambda: tr.ones(2), lambda: tr.ones(2)[0]:
        x = make()
        reference = weakref.ref(x)
        assert reference() is x
        del x
        other = make()
        assert reference() is None
        assert weakref.getweakrefcount(other) == 0


def test_a_shortcut_does_what_its_function_does():
    x = tr.asarray(np.arange(9.0).reshape(3, 3)).T
    calls = [(x,), (x, 1), (x, x), (x, 9), (x, 1, 0), (x, x, x), (x[0, 0],), ((2, 3),), (2, "i1"), ((x, x),)]
    functions = [
        each for each in (*vars(tr).values(), *vars(tr.Array).values()) if hasattr(each, "__wrapped__")
    ]
    functions.remove(tr.Array.__array_ufunc__)
    shortcuts = [
        each for each in functions if isinstance(each, tr._core.Shortcut | tr._core.ShortcutFunction)
    ]
    assert {tr.dot, tr.sum, tr.zeros, tr.sqrt, tr.Array.copy} <= set(shortcuts)

    def described(function, arguments):
        try:
            result = function(*(each.copy("K") if each is x else each for each in arguments))
        except (TypeError, ValueError, IndexError) as error:
            return type(error)
        if not isinstance(result, tr.Array):
            return repr(result)
        values = None if "empty" in function.__name__ else repr(result.tolist())
        return result.dtype, result.shape, result.strides, tr._core.is_scalar(result), values

    for function, arguments in itertools.product(shortcuts, calls):
        if function.__name__.startswith("_") and not isinstance(arguments[0], tr.Array):
            continue  # It is a method.
        assert described(function, arguments) == described(function.__wrapped__, arguments), function


def test_shortcuts_pass_for_functions():
    assert list(inspect.signature(tr.dot).parameters) == ["x1", "x2", "out"]
    assert list(inspect.signature(tr.sqrt).parameters) == ["x", "out", "options"]
    assert list(inspect.signature(tr.ones(2).max).parameters) == [
        "axis",
        "out",
        "keepdims",
        "initial",
        "where",
    ]
    for function in tr.dot, tr.sqrt, tr.amax:
        assert pickle.loads(pickle.dumps(function)) is function

    class Holder:
        activation = tr.sqrt

    assert Holder().activation(4.0) == 2
