"""The functions of `math` and `cmath` that arrays lack. Each is translated like a user's helper."""

import cmath
import math
import operator
from collections.abc import Callable
from typing import Any

_LARGEST = 1.7976931348623157e308
MOST_PARTIALS = 48  # Forty whole floats span their range.
_STIRLING_FROM = 12.0  # From here on, the series below is good to the last bit.


def fmod(x: float, y: float, /) -> float:
    return math.copysign(abs(float(x)) % abs(float(y)), float(x))


def remainder(x: float, y: float, /) -> float:
    size, period = abs(float(x)), abs(float(y))
    below = size % period
    above = period - below
    # A tie goes to the even multiple.
    rounds_up = below > above or (below == above and (size - below) / 2 % period != 0)
    return math.copysign(1.0, float(x)) * (-above if rounds_up else below)


def modf(x: float, /) -> tuple[float, float]:
    x = float(x)
    part = math.copysign(0.0, x) if math.isinf(x) else fmod(x, 1.0)
    return part, math.copysign(x - part, x)


def ldexp(x: float, i: int, /) -> float:
    x, count = float(x), max(min(operator.index(i), 2200), -2200)
    # The short step comes first, so that only the last one can round to a result that is not 0.
    short = float(1 << (abs(count) % 60))
    x = x * short if count > 0 else x / short
    for _ in range(abs(count) // 60):
        x *= 2.0**60 if count > 0 else 2.0**-60
    return x


def frexp(x: float, /) -> tuple[float, int]:
    x, exponent = float(x), 0
    if x != 0 and math.isfinite(x):
        # The logarithm may round to the next whole number.
        exponent = math.floor(math.log2(abs(x))) + 1
        x = ldexp(x, -exponent)
        if abs(x) < 0.5:
            x, exponent = x * 2, exponent - 1
        elif abs(x) >= 1:
            x, exponent = x / 2, exponent + 1
    return x, exponent


def ulp(x: float, /) -> float:
    size = abs(float(x))
    if size >= _LARGEST:
        return size if math.isinf(size) else 2.0**971
    return math.nextafter(size, math.inf) - size


def _are_close(a: complex, b: complex, relative: float, absolute: float) -> bool:
    if relative < 0 or absolute < 0:
        raise ValueError("tolerances must be non-negative")
    distance = abs(a - b)
    return a == b or (math.isfinite(distance) and distance <= max(relative * max(abs(a), abs(b)), absolute))


def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return _are_close(float(a), float(b), float(rel_tol), float(abs_tol))


def complex_isclose(a: complex, b: complex, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return _are_close(complex(a), complex(b), float(rel_tol), float(abs_tol))


def dist(p: Any, q: Any, /) -> float:
    return math.hypot(*[float(a) - float(b) for a, b in zip(tuple(p), tuple(q), strict=True)])


def sumprod(p: Any, q: Any, /) -> Any:
    return sum(a * b for a, b in zip(p, q, strict=True))


def add_exactly(partials: Any, count: Any, unbounded: Any, term: float) -> None:
    """A step of Shewchuk's sum. The counted partials do not overlap, and add up to the finite terms."""
    x, kept = float(term), 0
    if not math.isfinite(x):
        unbounded[0] += x
        return
    for place in range(count[0]):
        y = float(partials[place])
        high = x + y
        low = y - (high - x) if abs(x) >= abs(y) else x - (high - y)
        if low != 0:
            partials[kept] = low
            kept += 1
        x = high
    if kept == MOST_PARTIALS or not math.isfinite(x):
        raise OverflowError("an intermediate result of fsum is too large")
    partials[kept] = x
    count[0] = kept + int(x != 0)


def round_exact_sum(partials: Any, count: Any, unbounded: Any) -> float:
    high, low, left = 0.0, 0.0, int(count[0])
    while left > 0 and low == 0:
        left -= 1
        x, y = high, float(partials[left])
        high = x + y
        low = y - (high - x)
    # The next partial breaks a tie.
    if left > 0 and (low < 0) == (partials[left - 1] < 0) and (high + 2 * low) - high == 2 * low:
        high += 2 * low
    return high if unbounded[0] == 0 else float(unbounded[0])


def polar(z: complex, /) -> tuple[float, float]:
    return abs(complex(z)), cmath.phase(complex(z))


def rect(r: float, phi: float, /) -> complex:
    return complex(r * math.cos(phi), r * math.sin(phi))


def _gcd_of_two(a: int, b: int) -> int:
    while b != 0:
        a, b = b, a % b
    return a


def gcd(*integers: int) -> int:
    divisor = 0
    for integer in [abs(operator.index(each)) for each in integers]:
        divisor = _gcd_of_two(integer, divisor)
    return divisor


def lcm(*integers: int) -> int:
    multiple = 1
    for integer in [abs(operator.index(each)) for each in integers]:
        multiple = 0 if integer == 0 else multiple // _gcd_of_two(multiple, integer) * integer
    return multiple


def _natural(n: int) -> int:
    if n < 0:
        raise ValueError("this function is not defined for negative integers")
    return operator.index(n)


def isqrt(n: int, /) -> int:
    n = _natural(n)
    # The root of the nearest float is never too small, and at most one too large.
    root = int(math.sqrt(n))
    return root - 1 if root * root > n else root


def perm(n: int, k: int | None = None, /) -> int:
    n = _natural(n)
    count = n if k is None else _natural(k)
    product = int(count <= n)
    for taken in range(count * product):
        product *= n - taken
    return product


def factorial(n: int, /) -> int:
    return perm(n)


def comb(n: int, k: int, /) -> int:
    n, k = _natural(n), _natural(k)
    ways = int(k <= n)
    for taken in range(min(k, n - k)):
        # Dividing first keeps each step within the result.
        common = _gcd_of_two(ways, taken + 1)
        ways = ways // common * ((n - taken) // ((taken + 1) // common))
    return ways


def _stirling_series(x: float) -> float:
    r = 1 / (x * x)
    return (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r * (1 / 1188 - r * 691 / 360360))))) / x


def _sine_of_half_turns(x: float) -> float:
    turns = remainder(x, 2.0)
    return math.sin(math.pi * (math.copysign(1.0, turns) - turns if abs(turns) > 0.5 else turns))


def _gamma_of_positive(x: float) -> tuple[float, float]:
    """As two factors, whose product overflows where gamma of the opposite number is subnormal."""
    product = 1.0
    if x > 200:
        return math.inf, 1.0
    if 1 <= x <= 23 and x % 1.0 == 0:  # These factorials are exact.
        for factor in range(2, int(x)):
            product *= factor
        return product, 1.0
    while x < _STIRLING_FROM:
        product *= x
        x += 1
    root = math.pow(x, x / 2 - 0.25)
    rest = root * math.exp(-x) * (math.sqrt(math.tau) * math.exp(_stirling_series(x)))
    return rest / product, root


def gamma(x: float, /) -> float:
    x = float(x)
    first, second = _gamma_of_positive(abs(x))
    if x >= 0:
        return math.copysign(first * second, x)
    return math.nan if x % 1.0 == 0 else -math.pi / _sine_of_half_turns(x) / (x * first) / second


def lgamma(x: float, /) -> float:
    x = float(x)
    size = abs(x)
    if size < 1e-20 or math.isinf(size):
        return abs(math.log(size))
    if size < _STIRLING_FROM:
        positive = math.log(math.prod(_gamma_of_positive(size)))
    else:
        positive = (size - 0.5) * (math.log(size) - 1) + (math.log(math.tau) - 1) / 2 + _stirling_series(size)
    return positive if x > 0 else math.log(math.pi / abs(x * _sine_of_half_turns(x))) - positive


_OF_MATH = "comb dist factorial fmod frexp gamma gcd isclose isqrt lcm ldexp lgamma modf perm remainder"
_OF_MATH += " sumprod ulp"

FORMULAS: dict[Any, Callable[..., Any]] = {
    **{getattr(math, name): globals()[name] for name in _OF_MATH.split() if hasattr(math, name)},
    cmath.isclose: complex_isclose,
    cmath.polar: polar,
    cmath.rect: rect,
}
