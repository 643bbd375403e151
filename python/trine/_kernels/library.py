"""The functions of Python, math, NumPy and Trine that a kernel may call."""

import cmath
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _elementwise, _exchange
from .._core import tracing
from .._ufunc import Binary, Unary
from . import atomics
from .values import Number, Range, Table, apply, convert, describe, handle_of

Translation = Callable[..., Any]

_REAL = "acos acosh asin asinh atan atan2 atanh cbrt copysign cos cosh erf erfc exp exp2 expm1 isfinite isinf isnan"
_REAL += " log10 log1p log2 nextafter pow sin sinh sqrt tan tanh"
_COMPLEX = (
    "acos acosh asin asinh atan atanh cos cosh exp isfinite isinf isnan log log10 sin sinh sqrt tan tanh"
)


@dataclass(frozen=True)
class Enumerated:
    items: Any
    start: Any


def _kind(x: Any) -> str:
    return tracing.dtype_of(handle_of(x)).kind


def _as_float(x: Any) -> Any:
    """Floats keep their precision, so that float32 work stays in float32."""
    return x if _kind(x) in "fc" else convert(x, np.float64, weak=True)


def _as_int(rounding: str) -> Translation:
    return lambda x: convert(apply(rounding, x), np.int64, weak=True)


def _on_floats(name: str) -> Translation:
    return lambda *arguments: apply(name, *map(_as_float, arguments))


def _on_complex(name: str) -> Translation:
    return lambda z: apply(name, z if _kind(z) == "c" else _complex(z))


def _complex(real: Any, imag: Any = 0.0) -> Any:
    if _kind(real) == "c":
        return apply("add", real, apply("multiply", imag, 1j)) if imag != 0 else real
    return apply("make_complex", _as_float(real), _as_float(imag))


def _fold(name: str) -> Translation:
    def fold(*items: Any) -> Any:
        if len(items) == 1 and not isinstance(items[0], tuple):
            raise TypeError(f"{describe(items[0])} cannot be reduced in one call; write a loop")
        return functools.reduce(functools.partial(apply, name), items[0] if len(items) == 1 else items)

    return fold


def _sum(items: Any, start: Any = 0) -> Any:
    return (
        functools.reduce(functools.partial(accumulated, "add"), items, start)
        if isinstance(items, tuple)
        else _fold("add")(items)
    )


def accumulated(operation: str, total: Any, term: Any) -> Number:
    """`total += term`, in which a Python integer stays 64 bits wide, as it does when a loop carries it."""
    handle, other = handle_of(total), handle_of(term)
    wide = tracing.is_weak(handle) and tracing.dtype_of(handle) == np.int64 and not tracing.is_weak(other)
    if wide and tracing.dtype_of(other).kind in "biu" and tracing.dtype_of(other) != np.uint64:
        total = convert(total, np.int64)
    return apply(operation, total, term)


def _length(x: Any) -> Any:
    if isinstance(x, tuple):
        return len(x)
    if not isinstance(x, Table) or x.ndim == 0:
        raise TypeError(f"{describe(x)} has no length")
    return x.shape[0]


def _range(first: Any, stop: Any = None, step: Any = 1) -> Range:
    return Range(0, first, step) if stop is None else Range(first, stop, step)


def _log(x: Any, base: Any = None) -> Number:
    natural = apply("log", _as_float(x))
    return natural if base is None else apply("divide", natural, apply("log", _as_float(base)))


def _clip(x: Any, /, min: Any = None, max: Any = None) -> Any:
    raised = x if min is None else apply("maximum", x, min)
    return raised if max is None else apply("minimum", raised, max)


def _scaled(factor: float) -> Translation:
    return lambda x: apply("multiply", x, factor)


def _atomic(update: tracing.Atomic) -> Translation:
    def translate(array: Any, index: Any, value: Any, /) -> Number:
        if not isinstance(array, Table):
            raise TypeError(
                f"an atomic update takes an array, an index and a value; this is {describe(array)}"
            )
        return Number(tracing.atomic(update, array.narrowed(index).element(), handle_of(value)))

    return translate


def _named(name: str) -> Translation:
    return functools.partial(apply, name)


_TRANSLATIONS: dict[Any, Translation] = {
    **{getattr(math, name): _on_floats(name) for name in _REAL.split() if hasattr(math, name)},
    **{getattr(cmath, name): _on_complex(name) for name in _COMPLEX.split()},
    **{getattr(math, name): _as_int(name) for name in ("floor", "ceil", "trunc")},
    **dict.fromkeys([math.radians, np.radians, np.deg2rad], _scaled(math.pi / 180)),
    **dict.fromkeys([math.degrees, np.degrees, np.rad2deg], _scaled(180 / math.pi)),
    **dict.fromkeys([math.fabs, np.fabs], _on_floats("abs")),
    **dict.fromkeys([np.clip, _elementwise.clip], _clip),
    **dict.fromkeys([np.round, np.rint, _elementwise.round], _named("round")),
    **dict.fromkeys([np.astype, _exchange.astype], convert),
    **{
        getattr(module, name): _named(name)
        for module in (np, _elementwise)
        for name in ("where", "real", "imag")
    },
    math.log: _log,
    math.hypot: lambda *sides: _fold("hypot")(tuple(map(_as_float, (*sides, 0.0)[: max(len(sides), 2)]))),
    cmath.phase: lambda z: apply("atan2", apply("imag", z), apply("real", z)),
    abs: _named("abs"),
    pow: _named("pow"),
    min: _fold("minimum"),
    max: _fold("maximum"),
    sum: _sum,
    round: _as_int("round"),
    divmod: lambda a, b: (apply("floor_divide", a, b), apply("remainder", a, b)),
    bool: lambda x: convert(x, np.bool_, weak=True),
    int: lambda x: convert(x, np.int64, weak=True),
    float: lambda x: convert(x, np.float64, weak=True),
    complex: _complex,
    len: _length,
    range: _range,
    enumerate: lambda items, start=0: Enumerated(items, start),
    atomics.atomic_add: _atomic(tracing.Atomic.add),
    atomics.atomic_min: _atomic(tracing.Atomic.minimum),
    atomics.atomic_max: _atomic(tracing.Atomic.maximum),
    atomics.atomic_exchange: _atomic(tracing.Atomic.exchange),
}


def folds_constants(function: Any) -> bool:
    """Whether, given only constants, it can simply be called. Ours would make arrays."""
    home = getattr(function, "__module__", None) or ""
    return function not in (range, enumerate) and not home.startswith("trine")


def translation_of(function: Any) -> Translation | None:
    if isinstance(function, type) and issubclass(function, np.number | np.bool_):
        return lambda x: convert(x, function)
    if function in _TRANSLATIONS:
        return _TRANSLATIONS[function]
    if isinstance(function, np.ufunc):
        function = getattr(_elementwise, function.__name__, None)
    return _named(function.__name__) if isinstance(function, Unary | Binary) else None
