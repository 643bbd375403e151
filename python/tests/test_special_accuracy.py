"""The special functions against mpmath, to the bounds that docs/numerics.md states."""

import itertools
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import mpmath as mp
import numpy as np
import pytest

import trine as tr

ROOT = Path(__file__).parents[2]


def even(low, high):
    return lambda rng, n: rng.uniform(low, high, n)


def spread(low, high, sign=1, start=0):
    """Evenly in the logarithm of the distance from `start`."""
    return lambda rng, n: start + sign * 10 ** rng.uniform(low, high, n)


def each(*makers):
    return lambda rng, n: [make(rng, n) for make in makers]


def around_gamma_mean(shapes, deviations):
    def make(rng, n):
        a = shapes(rng, n)
        return a, a * np.exp(rng.uniform(-deviations, deviations, n) / np.sqrt(a + 1))

    return make


def around_beta_mean(first, second, deviations):
    def make(rng, n):
        a, b = first(rng, n), second(rng, n)
        shift = rng.uniform(-deviations, deviations, n) * np.sqrt(1 / (a + 1) + 1 / (b + 1))
        return a, b, a / (a + b * np.exp(shift))

    return make


def erfcx(x):
    return mp.erfc(x) * mp.exp(x * x) if x < 1e6 else (1 - 1 / (2 * x * x)) / (x * mp.sqrt(mp.pi))


def ndtri(p):
    if p > 1e-3:
        return mp.sqrt(2) * mp.erfinv(2 * p - 1)
    return mp.findroot(lambda x: mp.log(mp.ncdf(x) / p), -mp.sqrt(-2 * mp.log(p)))


def betainc(a, b, x):
    """By the textbook's continued fraction, since mpmath's own fails for large shapes."""
    if x > (a + 1) / (a + b + 2):
        return 1 - betainc(b, a, 1 - x)
    value, upper, lower = mp.mpf(1), mp.mpf(1), mp.mpf(0)
    for k in itertools.count(1):
        m = k // 2
        term = (-(a + m) * (a + b + m) if k % 2 else m * (b - m)) * x / ((a + (k - 1)) * (a + k))
        lower, upper = 1 / (1 + term * lower), 1 + term / upper
        value *= upper * lower
        if k % 2 and abs(upper * lower - 1) < 1e-40:
            return x**a * (1 - x) ** b / (a * mp.beta(a, b) * value)
    raise AssertionError


def gammainc(a, x):
    return (
        x**a * mp.exp(-x) / mp.gamma(a + 1) * mp.hyp1f1(1, a + 1, x, maxterms=10**6)
        if x < a + 40
        else 1 - gammaincc(a, x)
    )


def gammaincc(a, x):
    if x < a + 40:
        return 1 - gammainc(a, x)
    value = x + 1001 - a + 1000
    for k in range(1000, 0, -1):
        value = x + 2 * k - 1 - a + k * (a - k) / value
    return x**a * mp.exp(-x) / (mp.gamma(a) * value)


def amplitude(x):
    return 1 / mp.sqrt(abs(x)) if abs(x) > 0.5 else 0


def one_if_negative(x):
    return 1 + abs(mp.loggamma(1 - x)) if x < 0 else 0


class Case(NamedTuple):
    bound: float  # In units of epsilon times the size of the result, or the floor if that is larger.
    exact: Callable
    ranges: list
    floor: Callable = lambda *_: 0


TINY, HUGE = spread(-310, 0), spread(0, 308)
WAVES = [even(0, 5), even(5, 30), spread(-40, 0), spread(1, 15)]
GROWING = [even(-8, 8), even(8, 95), even(-714, -8), TINY]
DECAYING = [even(0, 1), even(1, 10), even(10, 740), TINY]
LOGISTIC = [even(-5, 5), even(-100, 100), even(-740, 740)]
SHAPES = [each(even(0, 12), even(0, 12)), each(spread(-30, 2), spread(-30, 2))]
SHAPES += [each(even(0, 500), even(0, 500)), each(spread(-3, 2), spread(1, 20))]
GAMMAS = [
    each(even(0, 2), even(0, 3)),
    each(spread(-20, 0), spread(-20, 1.5)),
    each(even(0, 30), spread(-3, 3)),
]
GAMMAS += [
    around_gamma_mean(even(1, 130), 4),
    around_gamma_mean(spread(2, 4), 4),
    around_gamma_mean(spread(1, 4), 30),
]
# Here the series of the logarithm is at its furthest, and the exponent near the end of its range.
GAMMAS += [each(even(9900, 10000), even(13900, 14100))]
BETAS = [each(even(0, 2), even(0, 2), even(0, 1)), each(spread(-20, 1), spread(-20, 1), even(0, 1))]
BETAS += [each(even(0, 50), even(0, 50), spread(-8, 0)), around_beta_mean(even(0, 130), even(0, 130), 4)]
BETAS += [
    around_beta_mean(spread(-3, 2), spread(2, 12), 5),
    around_beta_mean(spread(2, 12), spread(-3, 2), 5),
]
BETAS += [around_beta_mean(spread(2, 6), spread(2, 6), 4), around_beta_mean(spread(1, 9), spread(1, 9), 30)]
PRODUCTS = [each(even(-5, 5), even(0, 3)), each(even(-5, 5), spread(-30, 30))]
CASES = {
    "erf": Case(4, mp.erf, [even(-6, 6), TINY]),
    "erfc": Case(5, mp.erfc, [even(-6, 6), even(0, 27)]),
    "erfcx": Case(8, erfcx, [even(-2, 2), even(-27, 30), TINY, HUGE]),
    "erfinv": Case(8, mp.erfinv, [even(-1, 1), TINY, spread(-16, 0, -1, 1)]),
    "ndtr": Case(8, mp.ncdf, [even(-2, 2), even(-14, 9), even(-39, 0)]),
    "ndtri": Case(8, ndtri, [even(0, 1), spread(-40, 0), spread(-323, 0), spread(-16, 0, -1, 1)]),
    "log_ndtr": Case(
        8,
        lambda x: mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x)),
        [even(-3, 3), even(0, 39), spread(0, 15, -1)],
    ),
    "gamma": Case(16, mp.gamma, [even(-3, 3), even(-40, 36), even(-180, 172), TINY, spread(-14, 0, 1, -30)]),
    "gammaln": Case(
        16,
        lambda x: mp.loggamma(x).real,
        [
            even(0, 3),
            even(-30, 30),
            TINY,
            HUGE,
            spread(-15, 0, 1, 1),
            spread(-15, 0, -1, 2),
            spread(0, 14, -1),
        ],
        one_if_negative,
    ),
    "digamma": Case(
        8,
        mp.digamma,
        [even(0, 3), even(-30, 30), TINY, HUGE, spread(-15, 0, 1, 1.4616321449683622), spread(0, 14, -1)],
        lambda x: 1 + mp.log(1 - x) if x < 0 else 0,
    ),
    "beta": Case(16, mp.beta, SHAPES),
    "betaln": Case(16, lambda a, b: mp.log(mp.beta(a, b)), SHAPES, lambda a, b: 1 + abs(mp.log(min(a, b)))),
    "gammainc": Case(32, gammainc, GAMMAS),
    "gammaincc": Case(32, gammaincc, GAMMAS),
    "betainc": Case(64, betainc, BETAS),
    "expit": Case(4, lambda x: 1 / (1 + mp.exp(-x)), LOGISTIC),
    "log_expit": Case(4, lambda x: -mp.log1p(mp.exp(-x)), LOGISTIC),
    "logit": Case(
        4,
        lambda x: mp.log(x / (1 - x)) if x < 0.25 else 2 * mp.atanh(2 * x - 1),
        [even(0, 1), spread(-323, 0), spread(-16, -1, -1, 0.5), spread(-16, 0, -1, 1)],
    ),
    "entr": Case(4, lambda x: -x * mp.log(x), [even(0, 2), TINY, spread(0, 300)]),
    "rel_entr": Case(
        4,
        lambda x, y: x * mp.log(x / y),
        [each(even(0, 1), even(0, 1)), each(TINY, HUGE), each(*[spread(-15, 0, 1, 1)] * 2)],
    ),
    "xlogy": Case(4, lambda x, y: x * mp.log(y), PRODUCTS),
    "xlog1py": Case(4, lambda x, y: x * mp.log1p(y), PRODUCTS),
    "j0": Case(8, lambda x: mp.besselj(0, x), [*WAVES, even(-9, 0)], amplitude),
    "j1": Case(8, lambda x: mp.besselj(1, x), [*WAVES, even(-9, 0)], amplitude),
    "y0": Case(8, lambda x: mp.bessely(0, x), WAVES, amplitude),
    "y1": Case(8, lambda x: mp.bessely(1, x), WAVES, amplitude),
    "i0": Case(8, lambda x: mp.besseli(0, x), GROWING),
    "i1": Case(8, lambda x: mp.besseli(1, x), GROWING),
    "i0e": Case(8, lambda x: mp.besseli(0, x) * mp.exp(-abs(x)), [*GROWING, HUGE]),
    "i1e": Case(8, lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), [*GROWING, HUGE]),
    "k0": Case(8, lambda x: mp.besselk(0, x), DECAYING),
    "k1": Case(8, lambda x: mp.besselk(1, x), DECAYING),
    "ellipk": Case(8, mp.ellipk, [even(-1, 1), spread(-16, 0, -1, 1), spread(0, 308, -1)]),
    "exp1": Case(8, mp.e1, DECAYING),
}


def errors(name, dtype, make, count):
    """Of each sample at which the function is finite, with its arguments."""
    case, limits = CASES[name], np.finfo(dtype)
    with np.errstate(over="ignore"):
        arguments = np.atleast_2d(make(np.random.default_rng(0), count)).astype(dtype)
    arguments = arguments[:, (np.isfinite(arguments) & (arguments != 0) & (arguments != 1)).all(0)]
    if name in ("gamma", "gammaln", "digamma"):
        arguments = arguments[:, arguments[0] != np.minimum(np.round(arguments[0]), 0)]
    results = getattr(tr.special, name)(*map(tr.asarray, arguments))
    assert results.dtype == dtype
    for result, point in zip(results.tolist(), arguments.T.tolist(), strict=True):
        with mp.workdps(70 if len(point) > 1 else 40 if name == "digamma" else 25):
            exact = case.exact(*map(mp.mpf, point))
            size = max(abs(exact), case.floor(*point), float(limits.tiny))
            overflows = abs(exact) > float(limits.max) and result == np.inf * mp.sign(exact)
            yield 0 if overflows else float(abs(result - exact) / size) / float(limits.eps), point


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", CASES)
def test_the_error_is_within_its_bound(name, dtype):
    found = [each for make in CASES[name].ranges for each in errors(name, dtype, make, 16)]
    assert len(found) > 16
    assert [(error, point) for error, point in found if not error <= CASES[name].bound] == []


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_the_gamma_functions_of_complex_numbers(dtype):
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    points = spread(-4, 2.1)(rng, 100) * np.exp(1j * rng.uniform(-np.pi, np.pi, 100))
    points = np.append(points, [-3.5, -7 + 1e-9j, -1 + 300j, 5, 1e-30j]).astype(dtype)
    for z, gamma, digamma in zip(
        *(f(points).tolist() for f in (np.array, tr.special.gamma, tr.special.digamma)), strict=True
    ):
        with mp.workdps(25):
            if limits.tiny < abs(mp.gamma(z)) < limits.max:
                assert abs(gamma / mp.gamma(z) - 1) <= limits.eps + 2**-52 * (64 + 4 * abs(z * mp.log(z))), z
            assert abs(digamma - mp.digamma(z)) <= 8 * float(limits.eps) * max(
                abs(mp.digamma(z)), 1 + np.log1p(abs(z))
            ), z


def test_every_elementwise_function_has_its_bound_in_the_manual():
    page = (ROOT / "docs/numerics.md").read_text().split("## Special functions")[1].split("\n## ")[0]
    rows = [line.split("|")[1:3] for line in page.splitlines() if line.startswith("| `")]
    stated = {name.strip(" `"): int(bound) for names, bound in rows for name in names.split(",")}
    assert stated == {name: case.bound for name, case in CASES.items()}
    assert stated.keys() == {
        name for name in tr.special.__all__ if isinstance(getattr(tr.special, name), tr.ufunc)
    }


def test_the_coefficients_are_those_that_their_script_derives():
    script = runpy.run_path(str(ROOT / "tools/fit_special.py"))
    assert script["header"]() == script["PATH"].read_text(), "run tools/fit_special.py"
