"""Python's own numbers in a kernel: its bools count, and its integers are exact or raise."""

import math

import numpy as np
import pytest
from kernel_oracle import check, load
from oracle import each

import trine as tr


@pytest.mark.filterwarnings("ignore:Bitwise inversion")
@pytest.mark.parametrize(
    "expression",
    [
        "math.isnan(v) + math.isnan(v)",
        "math.isinf(v) - math.isfinite(v)",
        "cmath.isnan(v) + cmath.isnan(v)",
        "~math.isnan(v)",
        "-(v in (4, 9))",
        "(v in (4, 9)) + (v in (9,))",
        "(math.sqrt(v) > 1) + (math.fabs(v) * 2 > i)",
        "(abs(complex(v, v)) > 1) + (i > 0)",
        "~(i > 1) + (not v) + (not v)",
        "np.isnan(v) + np.isnan(v)",
        "(np.sqrt(math.fabs(v)) > 1) + (v > 1)",
    ],
)
def test_bools_are_python_s_or_numpy_s_as_in_the_function(expression, tmp_path):
    source = f"import cmath\ndef f(i, x):\n    v = x[i]\n    return {expression}\n"
    check(load(tmp_path, source)["f"], 5, np.float32([np.nan, np.inf, 0, 4, 9]))


EDGES = [0, 1, -1, 2, -2, 3, 39, 40, 62, 63, 64, 2**31, -(2**31), 2**32, 3037000499, 3037000500]
EDGES += [2**62, -(2**62), 2**63 - 1, -(2**63)]


@pytest.mark.parametrize(
    "expression",
    ["a + b", "a - b", "a * b", "a * 3", "a ** b", "a ** 2", "a << b", "1 << b", "-a", "abs(a)", "a // b"],
)
def test_an_integer_is_exact_or_raises(expression, tmp_path):
    source = f"def f(p, q):\n    a, b = int(p), int(q)\n    return {expression}\n"
    names = load(tmp_path, source + "def k(i, x): return f(x[i, 0], x[i, 1])")
    counts = "**" in expression or "<<" in expression
    seconds = [b for b in EDGES if 0 <= b <= 64] if counts else [b for b in EDGES if b != 0]
    pairs = [(a, b) for a in EDGES for b in (seconds if "b" in expression.replace("abs", "") else [1])]
    fitting = [pair for pair in pairs if -(2**63) <= names["f"](*pair) < 2**63]
    kernel, mapped = tr.kernel(names["k"]), tr.vectorize(names["f"])
    x = tr.asarray(fitting)
    assert (
        kernel(len(x), x).tolist() == mapped(x[:, 0], x[:, 1]).tolist() == [names["f"](*p) for p in fitting]
    )
    overflowing = [pair for pair in pairs if pair not in fitting]
    for pair in overflowing:
        with pytest.raises(OverflowError, match="64 bits"):
            kernel(1, tr.asarray([pair]))
    with pytest.raises(OverflowError, match="64 bits"):
        mapped(*map(tr.asarray, overflowing[0])).tolist()


@pytest.mark.parametrize(
    ("expression", "value", "error"),
    [
        ("int(v) % 10", np.uint64(2**63 + 5), OverflowError),
        ("round(v)", np.uint64(2**63), OverflowError),
        ("int(v)", np.float32(1e19), OverflowError),
        ("math.floor(v)", np.float64(-np.inf), OverflowError),
        ("round(v)", np.float16(np.inf), OverflowError),
        ("math.ceil(v)", np.float64(np.nan), ValueError),
        ("1 << int(v)", np.int8(-1), ValueError),
        ("1 >> int(v)", np.int8(-1), ValueError),
        ("7 // int(v)", np.int8(0), ValueError),
        ("int(v) % 0", np.int8(7), ValueError),
        ("int(v) * 2**63 % 10", np.int8(2), OverflowError),
        ("max(int(v), 2**63) - 5", np.int8(2), OverflowError),
        ("(int(v) | 2**63) * 2", np.int8(2), OverflowError),
        ("2**63 // int(v)", np.int8(0), ValueError),
        ("sum((int(v), int(v)))", np.int64(2**62), OverflowError),
    ],
)
def test_what_no_integer_of_64_bits_holds_is_refused(expression, value, error, tmp_path):
    with pytest.raises(error, match=r"program.py:4"):
        tr.vectorize(load(tmp_path, f"def f(v): return {expression}")["f"])(tr.asarray([value])).tolist()


def test_a_constant_past_int64_leaves_integers_exact():
    def below_zero(i):
        masked, rest = (i & 0xFFFFFFFFFFFFFFFF) - 1, divmod(i, 2**63)[1] - 3
        return masked, rest, i % 2**63 - 10, min(i, 2**63) - 5, i // 2**63 - 1, (2**63 >> i + 1) - 2**62

    check(below_zero, 4)


def factorial(n):
    product = 1
    for k in range(2, n + 1):
        product *= k
    return product


def doubled_up(n):
    total = 1
    for _ in range(3 * n):
        if total > 0:
            total += total
    return total


def counted_up(n):
    count = 2**63 - 21
    for _ in range(n):
        count += 1
    return count


@each("function", [factorial, doubled_up, counted_up])
def test_a_loop_s_integer_does_not_wrap(function):
    kernel = tr.kernel(lambda i: function(i))
    check(kernel, 21)
    with pytest.raises(OverflowError):
        kernel(22)
    with pytest.raises(OverflowError):
        tr.vectorize(function)(tr.arange(22)).tolist()


def test_indices_and_counters_need_no_checks():
    def walk(i, j, n):
        k, steps = i * n + j + (1 << i % 8) + (i ^ j) ** 2, 0
        while steps < n:
            if math.sin(k) > 0:
                steps += 1
            steps += 2
        return k - (i if steps > 4 else j) * 3, steps

    with tr.use_device("serial"):
        assert "require" not in tr.kernel(walk).source((3, 3), 5)
        assert "require" in tr.kernel(lambda i: factorial(i)).source(3)
    check(walk, (3, 3), 5)


def test_a_loop_over_an_extent_checks_that_index_itself():
    def total(_i, x, y):
        counts = tr.local(70, x.dtype)
        for k in range(69, -1, -1):
            counts[k] = k
        return sum(x[j] + counts[j % 64] for j in range(1, len(x), 2)) + sum(y[j] for j in range(len(x)))

    x = np.arange(9)
    with tr.use_device("serial"):
        assert tr.kernel(total).source(1, x, x[:8]).count("require") == 1
    check(total, 1, x, x)
    with pytest.raises(IndexError, match="index 8 is out of range for axis 0 of y"):
        tr.kernel(total)(1, x, x[:8])
