"""The jobs that every array library can run, written once, the plain way."""

import math
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]
RATE, VOLATILITY = 0.02, 0.3
ELEMENTWISE = ["add", "pow", "sin", "black_scholes"]
FUSABLE = [*ELEMENTWISE, "sum", "softmax", "beamform", "sparse_dot", "motion"]
FUSABLE += ["normalise", "transpose", "chain"]


def formulas(xp: Any, erf: Function, largest: Function) -> dict[str, Function]:
    def normal_cdf(x: Any) -> Any:
        return 0.5 * (1 + erf(x * math.sqrt(0.5)))

    def black_scholes(spot: Any, strike: Any, years: Any) -> Any:
        spread = VOLATILITY * xp.sqrt(years)
        d1 = (xp.log(spot / strike) + (RATE + 0.5 * VOLATILITY**2) * years) / spread
        return spot * normal_cdf(d1) - strike * xp.exp(-RATE * years) * normal_cdf(d1 - spread)

    def softmax(x: Any) -> Any:
        powers = xp.exp(x - largest(x, axis=1, keepdims=True))
        return powers / xp.sum(powers, axis=1, keepdims=True)

    def normalise(x: Any) -> Any:
        centred = x - xp.mean(x, axis=1, keepdims=True)
        return centred / xp.sqrt(xp.mean(centred * centred, axis=1, keepdims=True) + 1e-5)

    def diffuse(start: Any) -> Any:
        old, new = start + 0, start + 0
        for _ in range(20):
            new[1:-1, 1:-1] = 0.25 * (old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:])
            old, new = new, old
        return old

    def chain(x: Any) -> Any:
        for _ in range(10):
            x = x * 0.5 + 1
        return x

    def motion(before: Any, after: Any) -> Any:
        difference = xp.maximum(before, after) - xp.minimum(before, after)
        return xp.sum(xp.where(difference >= 10, difference, 0))

    return {
        "add": lambda a, b: a + b,
        "pow": lambda a, b: a**b,
        "sin": lambda x: xp.sin(x),
        "sum": lambda x: xp.sum(x),
        "black_scholes": black_scholes,
        "softmax": softmax,
        "beamform": lambda data, index, coef: xp.sum(data[index] * coef, axis=0),
        "sparse_dot": lambda a, b, index: xp.sum(a[index] * b[index]),
        "motion": motion,
        "normalise": normalise,
        "transpose": lambda a, b: a + b.T,
        "diffuse": diffuse,
        "chain": chain,
        "upload": lambda x: x,
        "download": lambda x: x,
        "sort": xp.sort,
        "argsort": xp.argsort,
        "solve": xp.linalg.solve,
    }
