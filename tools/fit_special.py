"""Writes core/src/special/fits.hpp, the polynomials of the special functions. It needs mpmath.

usage: python tools/fit_special.py

Each polynomial is a Chebyshev series, cut where the rest is below an eighth of the dtype's epsilon.
"""

import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import mpmath as mp
import numpy as np

PATH = Path(__file__).parents[1] / "core/src/special/fits.hpp"
HEAD = """\
// The polynomials of the special functions. tools/fit_special.py writes this file.
#pragma once

#include "special/toolkit.hpp"

// clang-format off
// NOLINTBEGIN(modernize-use-std-numbers)
namespace trine::special::fits {
"""
TAIL = """
}  // namespace trine::special::fits
// NOLINTEND(modernize-use-std-numbers)
// clang-format on
"""
SAMPLES = 48
GAUSS_NODES = 32


class Fit(NamedTuple):
    name: str
    meaning: str
    function: Callable[[Any], Any]
    low: float
    high: float
    centre: float | None = None  # By default, near the middle.
    size: float | None = None  # What the error is measured against; by default the least value.


def chebyshev_series(fit: Fit) -> list[Any]:
    angles = [mp.pi * (k + 0.5) / SAMPLES for k in range(SAMPLES)]
    values = [fit.function(fit.low + (mp.mpf(fit.high) - fit.low) * (1 + mp.cos(a)) / 2) for a in angles]
    size = fit.size or min(map(abs, values))
    series = [2 * mp.fdot(values, [mp.cos(n * a) for a in angles]) / SAMPLES for n in range(SAMPLES)]
    return [size, series[0] / 2, *series[1:]]


def powers(series: list[Any], fit: Fit, centre: float) -> list[Any]:
    """The coefficients of the powers of the distance from the centre, the highest first."""
    slope = 2 / (mp.mpf(fit.high) - fit.low)
    line = np.polynomial.Polynomial(np.array([(centre - mp.mpf(fit.low)) * slope - 1, slope]))
    total, current, previous = 0 * line, line**0, line
    for coefficient in series:
        total, current, previous = total + current * coefficient, 2 * line * current - previous, current
    return list(total.coef[::-1])


def listed(numbers: list[Any], dtype: type) -> str:
    text = "{" + ", ".join(str(dtype(float(number))) for number in numbers) + "}"
    return textwrap.fill(text, 107, initial_indent="    ", subsequent_indent="     ", break_on_hyphens=False)


def declaration(fit: Fit) -> str:
    size, *series = chebyshev_series(fit)
    centre = round((fit.low + fit.high) * 128) / 256 if fit.centre is None else fit.centre
    lists = []
    for dtype in (np.float32, np.float64):
        allowed = size * float(np.finfo(dtype).eps) / 8
        count = next(n for n in range(1, SAMPLES - 4) if mp.fsum(series[n:], absolute=True) < allowed)
        lists.append(listed(powers(series[:count], fit, centre), dtype))
    return (
        f"\n/// {fit.meaning}, from {fit.low:.4g} to {fit.high:.4g}.\n"
        f"inline constexpr Fit {fit.name}{{{centre},\n{lists[0]},\n{lists[1]}}};\n"
    )


def of_root(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda square: function(mp.sqrt(square))


def of_inverse_root(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda u: function(1 / u**2)


def erfcx(x: Any) -> Any:
    return mp.erfc(x) * mp.exp(x * x)


def erfinv_ratio(w: Any) -> Any:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.findroot(lambda y: mp.log(mp.erfc(y) * (1 + x)) + w, mp.sqrt(w)) / x


def error_functions() -> Iterator[Fit]:
    def excess(r: Any) -> Any:
        x = 4 * r / (1 - r)
        return ((x + 0.5) * erfcx(x) - 0.5) / r

    def tail(v: Any) -> Any:
        return erfinv_ratio(mp.exp(v)) / mp.exp(v / 2)

    yield Fit("erfcx", "((x + 1/2) erfcx(x) - 1/2) / r in r = x / (x + 4)", excess, 0, 1, size=0.5)
    yield Fit("ndtr", "(ndtr(x) - 1/2) / x in x^2", of_root(lambda x: (mp.ncdf(x) - 0.5) / x), 0, 1, 0)
    yield Fit("erfinv", "erfinv(x) / x in w = -log(1 - x^2)", erfinv_ratio, 0, 6.25)
    yield Fit("erfinv_tail", "erfinv(x) / (x sqrt(w)) in log(w)", tail, 1.83, 3.7)
    yield Fit("erfinv_far_tail", "erfinv(x) / (x sqrt(w)) in log(w)", tail, 3.68, 6.62)


def gamma_functions() -> Iterator[Fit]:
    def stirling(u: Any) -> Any:
        return (mp.loggamma(1 / u) - (0.5 - 1 / u) * mp.log(u) + 1 / u - mp.log(2 * mp.pi) / 2) / u

    def digamma_tail(u: Any) -> Any:
        return (-mp.log(u) - u / 2 - mp.digamma(1 / u)) / u**2

    root = mp.findroot(mp.digamma, 1.5)
    yield Fit("rgamma", "(1 / gamma(1 + t) - 1) / t", lambda t: (mp.rgamma(1 + t) - 1) / t, -0.5, 0.5)
    yield Fit("gammaln", "gammaln(2 + t) / t", lambda t: mp.loggamma(2 + t) / t, -0.5, 0.5)
    meaning = "x times what Stirling's formula lacks of gammaln(x), in 1 / x^2"
    yield Fit("stirling", meaning, of_root(stirling), 0, 1 / 64, 0)
    meaning = "x digamma(x) / (x - its root) in x - 1"
    yield Fit("digamma", meaning, lambda t: (1 + t) * mp.digamma(1 + t) / (1 + t - root), 0, 1)
    meaning = "x^2 (log(x) - 1 / 2x - digamma(x)) in 1 / x^2"
    yield Fit("digamma_tail", meaning, of_root(digamma_tail), 0, 1 / 64, 0, 64)
    yield Fit("exp_rest", "(exp(x) - 1 - x) / x^2", lambda x: (mp.expm1(x) - x) / x**2, -1.25, 1.25)
    meaning = "(atanh(z) - z - z^3 / 3) / z^5 in z^2"
    yield Fit("atanh_rest", meaning, of_root(lambda z: (mp.atanh(z) - z - z**3 / 3) / z**5), 0, 0.03, 0)


def bessel_functions(n: int) -> Iterator[Fit]:
    def reduced(function: Callable[..., Any]) -> Callable[[Any], Any]:
        return of_root(lambda x: function(1, x) / x if n else (function(0, x) - 1) / x**2)

    def hankel(u: Any) -> Any:
        return mp.hankel1(n, 1 / u) * mp.sqrt(mp.pi / u / 2) * mp.expj(mp.pi * (2 * n + 1) / 4 - 1 / u)

    def regular_y(x: Any) -> Any:
        return (mp.bessely(n, x) - 2 / mp.pi * (mp.log(x) * mp.besselj(n, x) - n / x)) / x**n

    def regular_k(x: Any) -> Any:
        return (mp.besselk(n, x) + (-1) ** n * mp.log(x) * mp.besseli(n, x) - n / x) / x**n

    def scaled_i(u: Any) -> Any:
        return mp.besseli(n, 1 / u) * mp.exp(-1 / u) / mp.sqrt(u)

    def scaled_k(x: Any) -> Any:
        return mp.besselk(n, x) * mp.exp(x) * mp.sqrt(x)

    form = "{}1(x) / x in x^2" if n else "({}0(x) - 1) / x^2 in x^2"
    regular = f"{{}}{n}(x) less its singular terms{', over x,' * n} in x^2"
    yield Fit(f"i{n}", form.format("i"), reduced(mp.besseli), 0, 64, 0)
    yield Fit(f"i{n}_near", form.format("i"), reduced(mp.besseli), 0, 1, 0)
    yield Fit(f"i{n}_tail", f"sqrt(x) i{n}e(x) in 1 / x", scaled_i, 0, 1 / 8)
    yield Fit(f"k{n}", regular.format("k"), of_root(regular_k), 0, 1, 0, 0.4)
    yield Fit(f"k{n}_tail", f"sqrt(x) exp(x) k{n}(x) in 1 / sqrt(x)", of_inverse_root(scaled_k), 0, 1)
    yield Fit(f"j{n}", form.format("j"), reduced(mp.besselj), 0, 25, size=0.03)
    yield Fit(f"y{n}", regular.format("y"), of_root(regular_y), 0, 25, size=0.1)
    yield Fit(f"p{n}", f"Hankel's P{n}(x) in 1 / x^2", of_root(lambda u: hankel(u).real), 0, 0.04)
    meaning = f"x times Hankel's Q{n}(x) in 1 / x^2"
    yield Fit(f"q{n}", meaning, of_root(lambda u: hankel(u).imag / u), 0, 0.04, size=5)


def integrals() -> Iterator[Fit]:
    yield Fit("exp1", "exp1(x) + log(x)", lambda x: mp.e1(x) + mp.log(x), 0, 1, size=0.2)
    scaled = of_inverse_root(lambda x: x * mp.exp(x) * mp.e1(x))
    yield Fit("exp1_tail", "x exp(x) exp1(x) in 1 / sqrt(x)", scaled, 0, 1)
    yield Fit("ellipk", "2 ellipk(m)", lambda m: 2 * mp.ellipk(m), 0, 1 / 64, 0)


def array(name: str, numbers: list[Any]) -> str:
    return f"inline constexpr std::array {name} =\n{listed(numbers, float)};\n"


def in_parts(number: Any) -> list[Any]:
    high = float(np.float32(float(number)))
    middle = float(number - high)
    return [high, middle, number - high - middle]


def constants() -> str:
    nodes, weights = mp.gauss_quadrature(GAUSS_NODES, "legendre")
    half = [k for k in range(GAUSS_NODES) if nodes[k] < 0]
    return (
        "\n/// The first half of Gauss's rule from 0 to 1. The other half is its mirror image.\n"
        + array("gauss_nodes", [(1 + nodes[k]) / 2 for k in half])
        + array("gauss_weights", [weights[k] / 2 for k in half])
        + "\n/// Each is the sum of its parts, of which the first is exact in float32.\n"
        + array("digamma_root_less_one", in_parts(mp.findroot(mp.digamma, 1.5) - 1))
        + array("log_of_two", in_parts(mp.log(2)))
    )


def header() -> str:
    with mp.workdps(50):
        fits = [*error_functions(), *gamma_functions(), *bessel_functions(0), *bessel_functions(1)]
        return HEAD + "".join(map(declaration, [*fits, *integrals()])) + constants() + TAIL


if __name__ == "__main__":
    PATH.write_text(header())
