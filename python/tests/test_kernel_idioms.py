"""Python's idioms in kernels: iterators, generators, methods, tuples, `raise` and the rest of `math`."""

import cmath
import dataclasses
import math
import pickle
import typing
from fractions import Fraction

import numpy as np
import pytest
from kernel_oracle import by_loop, check, load
from oracle import assert_same, sample, whole

import trine as tr
from trine._kernels import library

N = 37
X = whole(N, "int64", limit=20)


def zips_and_reversals(i, x):
    total = 0
    for a, b, c in zip(x, reversed(x), range(i, 0, -2), strict=False):
        total = (total * 3 + a - 2 * b + c) % 1009
    for place, (j, weight) in enumerate(zip(reversed(range(1, i, 3)), (5, i, 7), strict=False), 1):
        total += place * j * weight
    for j in reversed(range(i % 5)):
        total = total * 2 + j
    return total, len(range(i, 3, -4))


def memberships(i, x):
    ranges = i in range(3, 9), x[i] not in range(i, -9, -3), i / 2 in range(0, 12, 3), 4 in range(i)
    return *ranges, i in {1, 5}, i in x, np.uint8(i) in range(-300, 300, 7)


def generators(i, x):
    return (
        sum(x[j] * k for j in range(i) if x[j] > 0 for k in range(j % 3)),
        sum((v for v in x), i),
        min(abs(v - i) for v in x),
        max((x[j] for j in range(i)), default=np.int64(-99)),
        any(x[j] > 15 for j in range(i, N + 9) if j < N),
        all(x[j] != x[i] for j in range(i + 9)),  # It stops before the index is out of range.
        math.prod(j + 1 for j in range(i % 6)),
        sum(f(i) for f in (abs, lambda v: v * v)),
    )


def folds_of_iterables(i, x):
    return sum(x), max(x), min(range(i, 50)), sum(range(i)), all(x), any((i > 9, x[i] > 9)), math.prod((i, 3))


def comprehensions(i, x):
    j = 100
    a, b, c = (x[(i + j) % N] for j in range(3))
    pairs = [(j, k * i) for j in range(3) for k in (1, 2) if j != k]
    return a - b * c, j, max(tuple(j * i for j in (1, -2))), len(pairs), *pairs[i % 4]


def sequences(i, x):
    items = [x[i]] * 2 + [i] + 2 * [7]
    pair = (i,)
    pair += (x[i],)
    last, first = reversed(pair)
    return len(items), items[i % 5], first - last, x[tuple(items[2:3])], x[..., i] + 0


def orders(i, x):
    a, b = (i % 3, x[i]), (1, x[i % 2])
    equalities = (
        a == b,
        a != b,
        [i] == [3],
        [i] == (3,),
        a == (*a, 0),
        (i, (1, 2)) in ((2, (1, 2)), (3, (0, 2))),
    )
    return *equalities, a < b, a <= b, a > b, a >= b, a < (*a, 0), a[:1] >= b


@pytest.mark.parametrize(
    "function",
    [zips_and_reversals, memberships, generators, folds_of_iterables, comprehensions, sequences, orders],
)
def test_an_idiom_does_what_it_does_in_python(function):
    check(function, N, X)


def test_an_extreme_keeps_the_dtype_of_its_items():
    check(lambda i, x: (min(x[j] for j in range(i + 1)), max(x)), N, sample(N, "uint8"))


@dataclasses.dataclass
class Spring:
    stiffness: float

    def force(self, stretch, scale=1):
        return -self.stiffness * stretch * scale

    def __call__(self, stretch):
        return self.force(stretch, scale=2)

    @tr.kernel
    def pull(self, i, x, extra=0):
        return self.force(x[i]) + extra

    @tr.vectorize
    def energy(self, stretch):
        return self.stiffness * stretch * stretch


def test_a_kernel_may_be_a_method():
    soft, stiff, x = Spring(2.0), Spring(5.0), tr.asarray(X)
    for spring in (soft, stiff, soft):
        spring.stiffness += 1
        assert_same(spring.pull(N, x, extra=1), 1 - spring.stiffness * X)
        assert_same(spring.pull.sum(N, x), np.sum(-spring.stiffness * X))
        assert_same(spring.energy(x), spring.stiffness * X * X)
    assert soft.pull.py_func(1, X) == -soft.stiffness * X[1]
    assert_same(pickle.loads(pickle.dumps(stiff.pull))(N, x), -stiff.stiffness * X)


def test_a_kernel_calls_the_methods_of_objects(monkeypatch):
    spring = Spring(2.0)
    kernel = tr.kernel(lambda i, x: spring.force(x[i]) + spring(i) + spring.energy(i))
    i = np.arange(N)
    for spring.stiffness in (2.0, 3.0):
        assert_same(kernel(N, tr.asarray(X)), spring.stiffness * (i * i - X - 2 * i))
    monkeypatch.setattr(kernel, "_trace", lambda *_: pytest.fail("it was translated again"))
    kernel(N, tr.asarray(X))


def test_a_kernel_that_a_class_only_holds_is_not_bound():
    class Holder:
        twice = tr.kernel(lambda i: 2 * i)

    assert Holder().twice(3).tolist() == [0, 2, 4]


class Pair(typing.NamedTuple):
    first: object
    second: object


class Grid(typing.NamedTuple):
    origin: tuple
    scale: float


def test_numbers_may_be_passed_together():
    def shifted(i, x, spacing, grid):
        (step, count), offset = spacing, grid.origin[i % 2]
        return x[(i + count) % N] * step + offset + grid.scale

    kernel = tr.kernel(shifted)
    for spacing in (Pair(0.1, 3), Pair(0.7, 5), Pair(2, 1)):
        check(kernel, N, sample(N, "float32"), spacing, Grid(Pair(1.5, 2.5), spacing[0]))
    pair = Pair(tr.arange(3), tr.zeros(3, dtype=tr.int64))
    tr.kernel(lambda i, pair: tr.atomic_add(pair[1], i, pair[0][i]))(3, pair)
    assert pair[1].tolist() == [0, 1, 2]


@pytest.mark.parametrize("length", [2, 32, 33])
def test_a_plain_tuple_is_read_as_an_array_whatever_its_length(length):
    def weighted(i, weights, x):
        return weights[i, 1] * x[i] + weights.shape[0]

    weights, x = ((1, 100),) * length, np.full(2, 3, np.uint8)
    assert_same(tr.kernel(weighted)(2, weights, x), *by_loop(weighted, 2, np.array(weights), x))


def test_a_global_that_becomes_a_list_is_no_longer_an_index(tmp_path):
    function = load(tmp_path, "AT = (0, 1)\ndef f(i, x): return np.sum(x[AT])")["f"]
    kernel, x = tr.kernel(function), whole((2, 2), "int64")
    check(kernel, 1, x)
    function.__globals__["AT"] = [0, 1]
    with pytest.raises(TypeError, match="as an index"):
        kernel(1, x)


def test_sum_widens_bytes_as_a_loop_does():
    x = np.full((2, 3), 200, np.uint8)
    totals = tr.kernel(lambda i, x: (sum(x[i]), sum((x[i, 0], x[i, 1], x[i, 2]))))(2, x)
    assert_same(totals, (x.sum(1, np.int64),) * 2)


class UnstableError(ArithmeticError):
    pass


def root(v):
    if v < 0:
        raise UnstableError(f"{v} is below {0.0:.1f}")
    return math.sqrt(v)


@pytest.mark.parametrize("checks", [True, False])
def test_raise_gives_its_class_its_message_and_its_line(checks):
    kernel, mapped = tr.kernel(lambda i, x: root(x[i]), checks=checks), tr.vectorize(root, checks=checks)
    x, text = tr.arange(100.0), rf": \{{v\}} is below 0.0 \(.*idioms.py:{root.__code__.co_firstlineno + 2}\)"
    with pytest.raises(UnstableError, match="<lambda>" + text):
        kernel(100, x - 1)
    fused = mapped(x - 1) + 1
    with pytest.raises(UnstableError, match="root" + text):
        np.asarray(fused)
    assert_same((kernel(100, x), mapped(x)), (np.sqrt(np.arange(100.0)),) * 2)


REALS = np.array(
    [0.0, -0.0, 0.5, -2.5, 3.5, 7, 1e-310, -5e-324, 1 - 2**-53, 2.0**60, 1.7976931348623157e308, -1e17]
)
INTEGERS = np.array([0, 1, 2, 12, 18, 20, 35, 49, 60])


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        (
            "math.fmod(a, b or 1), math.remainder(a, b or 1), *math.modf(a), *math.frexp(a), math.ulp(a)",
            REALS,
        ),
        (
            "math.ldexp(a / 2.0**70, 70 - 101 * j), math.isclose(a, b, rel_tol=0.5), cmath.isclose(a, b)",
            REALS,
        ),
        ("math.gcd(a, -b, 120), math.lcm(a, b), math.comb(a, b), math.perm(a, b % 8)", INTEGERS),
        ("math.factorial(a % 21), math.isqrt(a), math.isqrt((3037000499 - a) ** 2 - b)", INTEGERS),
    ],
)
def test_the_exact_functions_of_math(expression, values, tmp_path):
    source = f"import cmath\ndef f(i, j, x):\n    a, b = x[i], x[j]\n    return {expression}\n"
    check(load(tmp_path, source)["f"], (len(values),) * 2, values)


def test_the_inexact_functions_of_math():
    def functions(i, x):
        v = x[i]
        return (
            math.gamma(v),
            math.lgamma(v),
            math.dist((v, 1), (2, v)),
            *cmath.polar(v + 1j),
            cmath.rect(2, v),
        )

    x = np.concatenate([np.linspace(-30.3, 171.3, 101), np.arange(1.0, 30), [1e-300, -1e-9, 0.5, -2.999999]])
    results = tr.kernel(functions)(len(x), tr.asarray(x))
    for place, (ours, expected) in enumerate(zip(results, by_loop(functions, len(x), x), strict=True)):
        np.testing.assert_allclose(ours, expected, rtol=1e-13, atol=2e-14 if place == 1 else 0)
    assert np.asarray(results[0])[101:124].tolist() == [float(math.factorial(n)) for n in range(23)]
    poles = tr.vectorize(lambda v: (math.gamma(v), math.lgamma(v)))(tr.asarray([0.0, -3.0, 200.0, np.inf]))
    assert_same(poles[0], np.array([np.inf, np.nan, np.inf, np.inf]))
    np.testing.assert_allclose(poles[1], [np.inf, np.inf, math.lgamma(200), np.inf], rtol=1e-13)


def test_gamma_reaches_the_subnormal_numbers():
    x = np.linspace(-185.3, -168.3, 35)
    # One step of the subnormals is all that their rounding can add.
    np.testing.assert_allclose(
        tr.vectorize(lambda v: math.gamma(v))(x), list(map(math.gamma, x)), rtol=1e-13, atol=5e-324
    )


def test_fsum_is_rounded_once():
    def totals(i, x):
        return math.fsum(x[i]), math.fsum(x[i, j] for j in range(i % 9)), math.fsum((x[i, 0], i, -x[i, 0]))

    rng = np.random.default_rng(0)
    x = rng.normal(size=(N, 70)) * 2.0 ** rng.integers(-1000, 1000, (N, 70))
    x[:20, 40:] = -x[:20, :30]
    x[20:24] = 0
    x[20:24, :3] = [[1e16, 1, 1e-16], [1e16, 1, -1e-16], [1, np.inf, 1], [1, np.nan, 1]]
    check(totals, N, x)


@pytest.mark.skipif(not hasattr(math, "sumprod"), reason="needs Python 3.12")
def test_sumprod():
    check(
        lambda i, p: (math.sumprod(p[i], p[0]), math.sumprod((i, 2), (3, p[i, 0]))),
        N,
        whole((N, 5), "float32", limit=9),
    )


def test_fma_is_rounded_once(monkeypatch):
    def exact(a, b, c):
        return float(Fraction(a) * Fraction(b) + Fraction(c))

    if not hasattr(math, "fma"):  # Python has it from 3.13 on.
        monkeypatch.setattr(math, "fma", exact, raising=False)
        monkeypatch.setitem(library._TRANSLATIONS, exact, library._named("fma"))
    check(lambda i, x: math.fma(x[i], x[i], -(x[i] * x[i])), N, np.linspace(0.1, 9, N))


def reports(i, x, z):
    print("point", i, (x[i] > 0, "a"), x[i], z[i], sep="|")
    for turn in range(i):
        print(f"{turn=} of {np.uint64(2**64 - 1) - np.uint64(i)}, {-i * 2**40} {1.5:.2f}", end=";\n")
    print()


def test_print_gives_the_plain_function_s_text(capsys):
    x, z = np.array([0.1, -3, np.inf], np.float32), np.array([1 + 2j, 0.5 - 1e30j, -1 + 0j])
    expected = (
        "point|0|(True, 'a')|0.1|(1+2j)\n\n"
        "point|1|(False, 'a')|-3.0|(0.5-1e+30j)\nturn=0 of 18446744073709551614, -1099511627776 1.50;\n\n"
    )
    tr.kernel(reports)(2, x, z)
    assert capsys.readouterr().out == expected
    # NumPy spells its own bools differently inside a tuple.
    by_loop(reports, 2, x, z)
    assert capsys.readouterr().out.replace("np.True_", "True").replace("np.False_", "False") == expected


def test_print_tells_a_list_from_a_tuple(capsys):
    def show(i):
        print([i], [1, (2,)], (i, []))

    show(0)
    expected = capsys.readouterr().out
    tr.kernel(show)(1)
    assert capsys.readouterr().out == expected


def test_print_comes_before_an_error_and_in_each_replay(capsys):
    @tr.kernel
    def show(i, rows):
        print(rows[i])
        assert rows[i, 0] < 5

    compiled = tr.compile(lambda rows: show(1, rows + 1))
    for start in range(3):
        compiled(tr.asarray([[start, 7]]))
        assert capsys.readouterr().out == f"[{start + 1}, 8]\n"
    with pytest.raises(ValueError, match="assertion"):
        show(1, tr.asarray([[5, 0]]))
    assert capsys.readouterr().out == "[5, 0]\n"


def test_print_says_when_it_runs_out_of_room(capsys):
    tr.kernel(lambda i: print(i))(20_000)
    *lines, last = capsys.readouterr().out.splitlines()
    numbers = list(map(int, lines))
    assert (len(numbers), last) == (2**14, "(the kernel printed more than there is room for)")
    assert numbers == sorted(set(numbers) & set(range(20_000)))
