"""The special functions' dtypes, limits and ways of being called."""

import inspect
import itertools
import pickle

import numpy as np
import pytest
import scipy.special
from oracle import LAYOUTS, assert_same, each, eps, fetch, pair, quietly, sample
from replaying import bits, replays

import trine as tr
from trine import special

UFUNCS = [name for name in special.__all__ if isinstance(getattr(special, name), tr.ufunc)]
NARROW = ["bool", "int8", "uint16", "float16"]
WIDE = ["int32", "uint64", "float32", "float64"]
# Before 1.18, SciPy takes the narrow ones to float64, and so anything beside a Python number.
IS_RECENT = np.lib.NumpyVersion(scipy.__version__) >= "1.18.0"
DTYPES, NUMBERS = (NARROW + WIDE, [2, 0.5]) if IS_RECENT else (WIDE, [])
SUMS = ["logsumexp", "softmax", "log_softmax"]


def assert_close(got, want, roundings=64):
    with quietly():
        want = np.asarray(want)
        tolerance = roundings * eps(want.dtype)
        np.testing.assert_allclose(fetch(got, want.shape, want.dtype), want, tolerance, tolerance)


@each("dtype", NARROW)
def test_narrow_dtypes_give_float32(dtype):
    x = tr.ones(2, dtype)
    assert special.erf(x).dtype == special.xlogy(x, x).dtype == np.float32
    assert special.xlogy(x.astype("float32"), 0.5).dtype == np.float32


@each("name", UFUNCS)
def test_dtypes_are_scipys(name):
    ours, theirs = getattr(special, name), getattr(scipy.special, name)
    for dtypes in itertools.product(DTYPES, repeat=min(ours.nin, 2)):
        operands = [np.ones((0, 2), dtype) for dtype in (*dtypes, dtypes[0])[: ours.nin]]
        assert_same(ours(*map(tr.asarray, operands)), theirs(*operands), str(dtypes))
    for dtype, number in itertools.product(DTYPES, NUMBERS):
        operands = [np.ones(0, dtype), number, number][: ours.nin]
        if dtype != "bool":
            assert ours(*operands).dtype == theirs(*operands).dtype, (dtype, number)


@each("name", UFUNCS)
@each("dtype", ["float32", "float64"])
def test_poles_limits_and_domains_are_scipys(name, dtype):
    ours, theirs = getattr(special, name), getattr(scipy.special, name)
    values = [np.nan, -2.5, -1, -0.0, 0, 0.25, 0.5, 1, 2, 7, np.inf, -np.inf]
    if name in ("beta", "betaln"):  # SciPy's signs at their poles follow no rule.
        values = [-30.25, -4, -2.5, 0, 0.25, 1, 2, 7, 40]
    operands = np.array(list(itertools.product(values, repeat=ours.nin)), dtype).T
    want = theirs(*operands)
    if name in ("i0", "i1", "j0", "j1", "y0", "y1"):  # SciPy has NaN for these limits.
        want[-2:] = {"i0": np.inf, "i1": [np.inf, -np.inf], "y0": [0, np.nan], "y1": [0, np.nan]}.get(name, 0)
    if name == "beta":
        want[np.isinf(want)] = np.inf
    assert_close(ours(*map(tr.asarray, operands)), want, 500)


def test_exact_values():
    counts = np.arange(1, 24)
    assert special.gamma(counts).tolist() == [
        float(scipy.special.factorial(n - 1, exact=True)) for n in counts
    ]
    assert_same(special.gammaln([1.0, 2.0]), np.zeros(2))
    assert [f(0.0) for f in (special.erfcx, special.j0, special.i0, special.i0e, special.ndtr)] == [
        1,
        1,
        1,
        1,
        0.5,
    ]
    assert special.betainc(1, 1, 0.25) == 0.25


def test_extreme_shapes():
    huge = np.array([1e20, 1e100, 1e300])
    assert_close(special.gammainc(huge, huge), np.full(3, 0.5) + 1 / np.sqrt(18 * np.pi * huge))
    assert_close(special.gammaincc(huge, huge * [[0.999], [1.001]]), np.array([[1.0] * 3, [0] * 3]))
    assert_close(special.betainc(huge, huge, 0.5), np.full(3, 0.5))
    assert_close(special.betainc(3, huge, 2 / huge), np.full(3, scipy.special.gammainc(3, 2)))
    assert_close(special.betainc([[1e-113], [1e10]], huge, 1e-3), np.ones((2, 3)))
    # The sum of these shapes is rounded.
    assert_close(special.betainc(2.0**80 + 2**28, 2.0**80, 0.5), scipy.special.ndtr(-(2.0**-12.5)))
    assert_close(special.beta(-0.5, huge) / np.sqrt(huge), np.full(3, -2 * np.sqrt(np.pi)), 2000)


@each("layout", LAYOUTS)
def test_operands_broadcast_in_any_layout(layout):
    host, ours = pair(abs(sample((5, 7), "float64")) * 3, layout)
    column = np.linspace(0.1, 0.9, 5)[:, None]
    assert_close(special.betainc(ours, 2, column), scipy.special.betainc(host, 2, column))
    assert_close(special.k1(ours), scipy.special.k1(host))


def test_they_are_ufuncs():
    host = np.linspace(0.1, 0.9, 6)
    x, out = tr.asarray(host), tr.zeros(6)
    assert special.gamma(x, out) is out
    assert_close(out, scipy.special.gamma(host))
    assert special.betainc(2, 3, x, out=out, where=x > 0.5) is out
    assert_close(out, np.where(host > 0.5, scipy.special.betainc(2, 3, host), scipy.special.gamma(host)))
    assert_close(special.xlogy(x, x, dtype="float32"), scipy.special.xlogy(host, host, dtype="float32"))
    assert_close(special.beta(2, 3), np.float64(1 / 12))
    assert pickle.loads(pickle.dumps(special.erf)) is special.erf
    assert bits(inspect.unwrap(scipy.special.digamma)(x)) == bits(special.digamma(x))
    with pytest.raises(TypeError, match="beta takes 2 operand"):
        special.beta(x)
    with pytest.raises(TypeError, match="cannot run this dawsn"):
        inspect.unwrap(scipy.special.dawsn)(x)


@each("name", UFUNCS)
def test_complex_numbers_are_taken_or_refused(name):
    ours, theirs = getattr(special, name), getattr(scipy.special, name)
    operands = [np.array([0, 0, -2, 1 + 2j, -3j]), np.array([0, np.nan, 1, 2 - 1j, 1e-20j]), 0.5][: ours.nin]
    if name in ("gamma", "digamma", "xlogy", "xlog1py"):
        assert_close(ours(*operands), theirs(*operands))
    else:
        with pytest.raises(TypeError, match=f"{name}: not defined for complex128"):
            ours(*operands)


def test_they_fuse():
    x = tr.asarray(np.linspace(0.1, 9, 20_000))
    tr.eval(x)
    before = tr.stats()["launches"]
    total = float(tr.sum(special.gammaln(x + 1) * special.j0(x) - special.gammainc(2, x)))
    assert tr.stats()["launches"] - before == 1
    host, theirs = np.asarray(x), scipy.special
    assert total == pytest.approx(
        np.sum(theirs.gammaln(host + 1) * theirs.j0(host) - theirs.gammainc(2, host)), 1e-12
    )


@each("name", UFUNCS)
def test_a_kernel_gives_the_same_bits(name):
    ours, theirs = getattr(special, name), getattr(scipy.special, name)
    count = ours.nin

    @tr.kernel
    def both(i, x):
        operands = (x[i],) if count == 1 else (3, x[i]) if count == 2 else (x[i], 2.5, 0.75)
        return ours(*operands), theirs(*operands)

    x = tr.asarray(np.array([-3.5, 0.01, 0.5, 0.99, 4, 30, 200], "float32"))
    want = np.asarray(ours(*[(x,), (3, x), (x, 2.5, 0.75)][count - 1]))
    assert_same(both(len(x), x), (want, want))


def test_a_kernel_may_call_them_in_loops_and_branches():
    @tr.kernel(fma=True)
    def tail(i, mean):
        total = 0.0
        for k in range(i + 1):
            if mean > 0:
                total += np.exp(special.xlogy(k, mean) - mean - special.gammaln(k + 1))
        return total, special.gammaincc(i + 1, mean)

    for result in tail(150, 120.0):
        np.testing.assert_allclose(result, scipy.special.pdtr(np.arange(150), 120), 1e-12)


def test_they_are_replayed():
    def step(x, a):
        return special.log_softmax(special.gammainc(a, x), -1), special.logsumexp(special.y0(x), 0, b=x)

    compiled = tr.compile(step)
    inputs = [tr.asarray(abs(sample((3, 4), "float64", seed))) for seed in range(4)]
    compiled(inputs[0], 0.5)
    compiled(inputs[1], 1.5)
    with replays(2):
        results = [compiled(x, 2.5) for x in inputs[2:]]
    assert bits(results) == bits([step(x, 2.5) for x in inputs[2:]])


@each("name", SUMS)
@each("dtype", ["int32", "float16", "float32", "float64", "complex128"])
@each("axis", [None, 0, -1, (0, 2)])
def test_sums_of_exponentials(name, dtype, axis):
    values = (sample((3, 4, 5), "complex128" if dtype == "complex128" else "float64") * 3 + 800).astype(dtype)
    host, ours = pair(values, LAYOUTS[len(dtype) % len(LAYOUTS)])
    assert_close(getattr(special, name)(ours, axis), getattr(scipy.special, name)(host, axis), 8)


@each("keepdims", [False, True])
def test_logsumexp_with_factors(keepdims):
    a, b = sample((4, 1, 6), "float64"), sample((3, 6), "float32")
    a[0, 0, 0], b[:, 0] = np.inf, 0
    options = {"axis": 2, "keepdims": keepdims}
    assert_close(special.logsumexp(a, b=b, **options), scipy.special.logsumexp(a, b=b, **options))
    for got, want in zip(
        *(m.logsumexp(a, b=b, return_sign=True, **options) for m in (special, scipy.special)), strict=True
    ):
        assert_close(got, want)
    assert_close(
        special.logsumexp(b, b=2.0, **options | {"axis": 0}),
        scipy.special.logsumexp(b, b=2.0, **options | {"axis": 0}),
    )


def test_sums_of_exponentials_at_their_limits():
    rows = np.array([[np.inf, 1], [-np.inf, -np.inf], [-np.inf, 2], [np.nan, 1], [np.inf, -np.inf]])
    for name in SUMS:
        with quietly():
            assert_same(getattr(special, name)(rows, 1), getattr(scipy.special, name)(rows, 1), name, False)
    assert float(special.logsumexp([0.0, -50])) == pytest.approx(np.exp(-50), 1e-15, 0)
    assert float(special.log_softmax([0.0, -50])[0]) == pytest.approx(-np.exp(-50), 1e-15, 0)
    assert_same(special.logsumexp(np.ones((2, 0)), 1), np.full(2, -np.inf))
    assert special.softmax(np.ones((2, 0)), 1).shape == (2, 0)
    with pytest.raises(np.exceptions.AxisError):
        special.softmax(rows, 2)
