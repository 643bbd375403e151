"""The statements, expressions and types of kernels, against their plain functions and NumPy."""

import math
import types

import numpy as np
import pytest
from kernel_oracle import check, load
from oracle import assert_same, sample, whole

import trine as tr

N = 67  # Some whole vectors, and a part of one.
X = whole(N, "int64", limit=20)
PLAIN = []


def plain(function):
    """Marks a function of (i, x) whose kernel must give what plain Python does."""
    PLAIN.append(function)
    return function


@plain
def nested_branches(i, x):
    if x[i] < -5:
        kind = 0 if i % 2 else 1
    elif x[i] < 5:
        if i % 3 == 0:
            return -1
        kind = 2
    elif i < 30:
        kind = 3
    else:
        kind = 4
    return kind * 10 + i


@plain
def collatz(i, x):
    value, steps = i + 1, 0
    while value != 1:
        value = value // 2 if value % 2 == 0 else 3 * value + 1
        steps += 1
    return steps


@plain
def jumps_at_every_depth(i, x):
    total = 0
    for a in range(4):
        if (i + a) % 7 == 0:
            continue
        b = 0
        while True:
            b += 1
            if b > i % 4:
                break
            for c in range(b, 5):
                if x[(i + c) % N] > 17:
                    return -total
                if (c + a + i) % 3 == 0:
                    continue
                if c * b > 6:
                    break
                total = total * 3 % 1009 + c
            total += 100
        if total > 900:
            break
    return total


@plain
def a_loop_that_always_returns(i, x):
    for a in range(3):
        for b in range(i % 5, a):
            return b
    return -1


@plain
def steps_of_either_sign(i, x):
    total = 0
    for j in range(i, -3, -4):
        total += j
    for j in range(x[i], i % 9, (i % 7 - 3) | 1):
        total = (total * 5 + j) % 10007
    return total


@plain
def ranges_at_the_limits(i, x):
    count = 0
    for limit in (2**31 - 1, 2**32, 2**62):
        for j in range(limit - i, limit, 7):
            count += j % 5 + 1
    for j in range(2**31 - 1 - i, 2**31 - 1, 2**30):
        count += j
    return count


@plain
def a_range_up_to_the_largest_integer(i, x):
    count = 0
    for _ in range(2**63 - 1 - i, 2**63 - 1, 7):
        count += 1
        if count > 20:
            break
    return count


@plain
def the_counter_outlives_its_loop(i, x):
    j = -1
    for j in range(i % 6):
        if x[j] > x[i]:
            break
    return j


@plain
def a_loop_keeps_its_bounds_and_its_count(i, x):
    stop, total = i % 5, 0
    for j in range(stop):
        stop += 1
        j *= 10
        total += j
    return total, stop


@plain
def loops_over_arrays_and_tuples(i, x):
    total = 0
    for place, value in enumerate(x, 1):
        total += place * (value > x[i])
    for weight, shift in ((1, 2), (i, 3), (5, x[i])):
        total += weight * shift
    for place, j in enumerate(range(i, 0, -5)):
        total += place * j
    return total


@plain
def short_circuits_guard_indices(i, x):
    j = i
    while j < len(x) and x[j] < 10:
        j += 1
    return j, i == 0 or x[i - 1] < x[i], x[i + 9] if i + 9 < N else -1, 0 < i < N - 1 > x[i + 1]


@plain
def logic_gives_its_operands(i, x):
    return x[i] % 3 or i, i % 2 and x[i], not x[i], i in (1, 5, x[i]), i not in (2, 3), (i > 3) + (i > 5)


@plain
def tuples(i, x):
    a, (b, c) = i, (x[i], 2)
    pair = (a, b)
    for _ in range(i % 5):
        a, b, c = b, c, a + b
        pair = pair[::-1]
    return a, b, c, pair[0], (*pair, 7)[i % 3], sum(pair), max(pair), len(pair)


@plain
def a_read_keeps_its_value_across_stores(i, x):
    old = x[i]
    x[i] = i
    if i % 2:
        x[i] *= 3
    new = x[i]
    for _ in range(i % 3):
        x[i] += x[i]
    return old, new, x[i]


@plain
def builtins(i, x):
    v = int(x[i])
    return *divmod(v, -3), abs(v), min(v, i, 4), pow(v, 3), round(v / 2), int(v / 3), float(v), bool(v)


@plain
def rounding_and_complex_numbers(i, x):
    z = complex(i, x[i])
    return math.floor(x[i] / 4), math.ceil(x[i] / 4), math.sqrt(i), (z * z.conjugate()).real, z.imag, z + 1j


@plain
def methods_of_constants(i, x):
    return np.float64(0.1).astype(np.float32) * i, (1 + 2j).conjugate() * (i + 1), x[i].astype(np.int8)


@plain
def a_weak_power_with_a_negative_exponent(i, x):
    return (i + 1) ** -1


@plain
def a_local_that_an_earlier_turn_set(i, x):
    total, value = 0, 0
    for j in range(i):
        if j > 0:
            total += abs(value - previous)  # noqa: F821
        previous, value = value, x[j]  # noqa: F841
    return total


def first_above(x, level, start=0):
    for j in range(start, len(x)):
        if x[j] > level:
            return j, x[j]
    return -1, level


@tr.vectorize
def folded(v):
    if v < 0:
        return -v
    return v * 2


@plain
def helpers(i, x):
    def twice(f, v):
        return f(f(v))

    total = 0
    for turn in range(i % 4):
        place, value = first_above(x, x[i] + turn, start=i)
        total += place + value
    return total, twice(lambda v: v * i + 1, x[i]), first_above(level=x[i], x=x)[0]


@pytest.mark.parametrize("function", PLAIN, ids=lambda function: function.__name__)
def test_a_kernel_does_what_its_function_does(function):
    check(function, N, X)


def test_a_vectorized_function_is_a_helper():
    assert_same(tr.kernel(lambda i, x: folded(x[i]) + 1)(N, tr.asarray(X)), np.where(X < 0, -X, X * 2) + 1)


def test_attributes_and_rows_of_arrays():
    def describe(i, x, one):
        row, total = x[i], 0
        for line in x:
            total += line[-1]
        return x.shape[1], x.ndim, x.size, len(row), row[2] + x[i][-2] + one, total, x[i, 0].astype(one.dtype)

    check(describe, 5, whole((5, 7), "int64"), np.array(2, np.int16))


def test_two_loops_may_use_one_name_for_their_rows():
    def totals(i, x):
        total = 0
        for row in x:
            total += row[i]
        for row in x:
            total -= row[0]
        return total

    check(totals, 7, whole((5, 7), "int64"))


def test_keywords_and_defaults():
    kernel = tr.kernel(lambda i, x, scale=2, *, shift=0.5: x[i] * scale + shift)
    for keywords in ({}, {"shift": -1}, {"shift": 3.0, "scale": 7}, {}):
        check(kernel, N, X, **keywords)


def test_an_array_may_default_to_none():
    kernel = tr.kernel(lambda i, x, weights=None: x[i] if weights is None else x[i] * weights[i])
    check(kernel, N, X, -X)
    check(kernel, N, X)


def test_changed_globals_are_noticed(tmp_path):
    source = "def helper(v): return v + SHIFT\ndef f(i): return helper(i * SETTINGS.scale) * TABLE[i % 2]\n"
    function = load(tmp_path, source)["f"]
    names, kernel = function.__globals__, tr.kernel(function)
    names.update(SHIFT=1, SETTINGS=types.SimpleNamespace(scale=2), TABLE=[1, 2])
    for change in (
        "pass",
        "SHIFT = 1.0",
        "SETTINGS.scale = 3",
        "SETTINGS = type(SETTINGS)(scale=4)",
        "TABLE[1] = 5",
        "helper = abs",
    ):
        exec(change, names)
        check(kernel, N, note=change)


def test_changed_closures_are_noticed():
    factor = None
    kernel = tr.kernel(lambda i: factor * (i + 1))
    for factor in (0.0, -0.0, 0, np.float32(2), True):
        check(kernel, N, note=repr(factor))


@pytest.mark.parametrize(
    ("expression", "dtype"),
    [
        ("x[i] + x[i]", "uint8"),
        ("x[i] * 3 + i", "uint8"),
        ("x[i] / (i + 300)", "uint8"),
        ("x[i] < i * 9 - 300", "uint8"),
        ("x[i] + np.int16(300)", "uint8"),
        ("x[i] * 0.5 + i", "float32"),
        ("x[i] * (i / 7) + len(x)", "float32"),
        ("x[i] * np.float64(0.1)", "float32"),
        ("x[i] * np.sqrt(i)", "float32"),
        ("x[i] * x[i] + 0.1", "float16"),
        ("x[i] * 0.1", "int32"),
        ("x[i] + x[0]", "bool"),
        ("x[i] + i", "bool"),
        ("x[i] + i", "uint64"),
        ("x[i] * 0.1 + i", "complex64"),
        ("i * i * 2**40 + i", "int8"),
    ],
)
def test_types_are_those_of_numpy(expression, dtype, tmp_path):
    check(load(tmp_path, f"def f(i, x): return {expression}")["f"], N, sample(N, dtype))


def test_plain_arguments_are_weak_and_numpy_scalars_are_not():
    kernel = tr.kernel(lambda i, x, factor: x[i] * factor)
    for factor in (0.1, 3, True, np.float64(0.1), np.int32(3), 2j):
        check(kernel, N, sample(N, "float32"), factor, note=repr(factor))


def test_a_carried_local_suits_all_that_it_is_given():
    @tr.kernel
    def sums(i, pixels, x):
        count, total, last = 0, 0.0, 0
        for j in range(i):
            count += pixels[j]
            total += x[j]
            last = j / 2
        return count, total, last

    pixels, x = sample(N, "uint8"), sample(N, "float32")
    count, total, last = sums(N, tr.asarray(pixels), tr.asarray(x))
    assert_same(count, np.cumulative_sum(pixels[:-1], dtype=np.int64, include_initial=True))
    assert_same(total, np.cumulative_sum(x[:-1], include_initial=True))
    assert_same(last, np.maximum(np.arange(N) - 1, 0) / 2)


def test_an_updated_weak_integer_stays_wide():
    @tr.kernel
    def add(i, x):
        total = 200
        total += x[i]
        return total

    x = sample(N, "uint8")
    assert_same(add(N, tr.asarray(x)), x.astype(np.int64) + 200)


def test_what_python_would_refuse_gives_nan_or_infinity():
    kernel = tr.kernel(
        lambda i, x: (math.sqrt(x[i]), 1 / (i - 1), 7 // np.int64(i), max(1, x[i]), min(x[i], 1))
    )
    x = np.float32([-1, 4, np.nan])
    expected = np.float32([np.nan, 2, np.nan]), [-1, np.inf, 1], [0, 7, 3], np.maximum(x, 1), np.minimum(x, 1)
    assert_same(kernel(3, tr.asarray(x)), tuple(map(np.asarray, expected)))


def test_constants_do_not_raise_on_a_path_that_no_point_takes():
    width = 0.0
    check(lambda i, x: x[i] * (1 / width) if x[i] > 99 else 0.5, N, X)


def test_storing_casts_as_astype_does():
    @tr.kernel
    def store(i, x, n, saturated, wrapped, truths):
        saturated[i], wrapped[i], truths[i] = x[i], n[i], x[i]

    outputs = tr.zeros(4, dtype=tr.int8), tr.zeros(4, dtype=tr.uint8), tr.zeros(4, dtype=tr.bool)
    store(4, tr.asarray([-1.9, 1e9, np.nan, 0.0]), tr.asarray([-1, 256, 300, 7]), *outputs)
    assert_same(outputs, (np.int8([-1, 127, 0, 0]), np.uint8([255, 0, 44, 7]), np.bool([1, 1, 1, 0])))
