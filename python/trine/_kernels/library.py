"""The functions of Python, math, NumPy and Trine that a kernel may call."""

import cmath
import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _elementwise, _exchange, special
from .._core import tracing
from .._ufunc import ufunc
from . import atomics, views
from .values import Number, Table, apply, convert, describe, handle_of, is_array, is_constant, is_weak

Translation = Callable[..., Any]

_COMPLEX = "acos acosh asin asinh atan atanh cos cosh exp isfinite isinf isnan log log10 sin sinh sqrt"
_COMPLEX += " tan tanh"
_REAL = _COMPLEX + " atan2 cbrt copysign erf erfc exp2 expm1 log1p log2 nextafter pow"
_NOT_UFUNCS = "fix i0 iscomplex isneginf isposinf isreal sinc"  # NumPy has these as plain functions.
_GROWING = ("add", "subtract", "multiply", "pow", "bitwise_left_shift")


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


def _is_weak_integer(x: Any) -> bool:
    return is_weak(x) and _kind(x) == "i"


def _is_pythons_integer(x: Any) -> bool:
    return is_weak(x) and _kind(x) in "bi"


def _fits(constant: Any, beside: Any) -> bool:
    limits = np.iinfo(tracing.dtype_of(handle_of(beside)))
    return isinstance(constant, int) and limits.min <= constant <= limits.max


def _exceeds_int64(operands: tuple[Any, ...]) -> bool:
    """Whether all are Python's integers, and one is a constant that counts as uint64, which wraps."""
    others = [given for given in operands if not (isinstance(given, int) and given >= 2**63)]
    return len(others) < len(operands) and all(map(_is_pythons_integer, others))


def _apply_exactly(name: str, *operands: Any) -> Any:
    """Python's integers give one of Python's, or an error, even if they are combined as uint64."""
    result = apply(name, *operands)
    return (
        convert(result, np.int64, weak=True) if _exceeds_int64(operands) and _kind(result) == "u" else result
    )


def require_comparable(name: str, item: Any) -> None:
    if is_array(item):
        raise TypeError(f"min and max compare numbers; use np.{name} for arrays")
    if isinstance(item, tuple):
        raise TypeError(
            "in a kernel, min and max compare numbers; keep the best tuple in a loop, with < or >"
        )


def extreme(name: str, a: Any, b: Any) -> Any:
    """Python's `min` and `max` compare, and so take any integer beside any other."""
    require_comparable(name, a)
    require_comparable(name, b)
    for weak, other in ((a, b), (b, a)):
        narrow = _kind(other) in "iu" and tracing.dtype_of(handle_of(other)).itemsize < 8
        if narrow and _is_weak_integer(weak) and not _fits(weak, other):
            return apply(name, weak, convert(other, np.int64))
    return _apply_exactly(name, a, b)


def power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, int) and exponent < 0 and _is_weak_integer(base):
        return apply("divide", 1, base) if exponent == -1 else apply("pow", base, float(exponent))
    return apply("pow", base, exponent)


def as_index(x: Any) -> Any:
    if _kind(x) not in "biu":
        raise TypeError(f"an integer is needed here, not {tracing.dtype_of(handle_of(x))}")
    return convert(x, np.int64, weak=True)


def widened(x: Any) -> Any:
    """As Python's int or float, whose arithmetic does not wrap."""
    if is_constant(x):
        return np.asarray(x).item()
    return as_index(x) if _kind(x) in "biu" else convert(x, np.float64, weak=True)


def operated(name: str, *operands: Any) -> Any:
    """What one of Python's operators gives."""
    if any(map(is_array, operands)):
        return apply(name, *operands)
    exceeds = _exceeds_int64(operands)
    if exceeds and name in _GROWING:
        largest = max(given for given in operands if isinstance(given, int))
        raise OverflowError(
            f"{largest} does not fit in a signed integer of 64 bits; use np.uint64, which wraps"
        )
    if name in ("floor_divide", "remainder") and (exceeds or all(map(_is_pythons_integer, operands))):
        divisor = operands[1]
        if not isinstance(divisor, int) or divisor == 0:
            tracing.require(handle_of(divisor), "an integer is divided by zero", False)
    return power(*operands) if name == "pow" else _apply_exactly(name, *operands)


def _round(x: Any, digits: None = None) -> Any:
    if digits is not None:
        raise TypeError("in a kernel, round takes no digits; scale the number")
    return convert(apply("round", x), np.int64, weak=True)


def _fold(combine: Translation) -> Translation:
    def fold(*items: Any, key: Any = None) -> Any:
        if key is not None:
            raise TypeError("in a kernel, min and max take no key; keep the best item in a loop")
        if len(items) == 1 and not isinstance(items[0], tuple):
            raise TypeError(f"{describe(items[0])} cannot be reduced in one call; write a loop")
        return functools.reduce(combine, items[0] if len(items) == 1 else items)

    return fold


def _total(operation: str, identity: int) -> Translation:
    return lambda items, start=identity: _fold(functools.partial(accumulated, operation))(
        (start, *items) if isinstance(items, tuple) else items
    )


def accumulated(operation: str, total: Any, term: Any) -> Any:
    """`total += term`, in which a Python integer stays 64 bits wide, as it does when a loop carries it."""
    other = handle_of(term)
    if (
        _is_weak_integer(total)
        and not tracing.is_weak(other)
        and _kind(term) in "biu"
        and tracing.dtype_of(other) != np.uint64
    ):
        total = convert(total, np.int64)
    return operated(operation, total, term)


def _log(x: Any, base: Any = None) -> Any:
    natural = apply("log", _as_float(x))
    return natural if base is None else apply("divide", natural, apply("log", _as_float(base)))


def _clip(x: Any, /, min: Any = None, max: Any = None) -> Any:
    if _kind(x) in "iu":  # A bound past the end of the dtype clips nothing.
        min = None if isinstance(min, int) and min < 0 and not _fits(min, x) else min
        max = None if isinstance(max, int) and max > 0 and not _fits(max, x) else max
    if min is None and max is None and is_array(x):
        return convert(x, x.dtype)  # It is still a copy.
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
        return Number(tracing.atomic(update, array.narrowed(index).target(), handle_of(value)))

    return translate


def _named(name: str) -> Translation:
    return functools.partial(apply, name)


def _pair(first: str, second: str) -> Translation:
    return lambda *operands: tuple(_strongly(_named(name))(*operands) for name in (first, second))


def _angle(z: Any, deg: bool = False) -> Any:
    if not is_constant(deg):
        raise TypeError("in a kernel, the deg of angle must be a constant")
    return apply("multiply", apply("angle", z), 180 / math.pi) if deg else apply("angle", z)


_TRANSLATIONS: dict[Any, Translation] = {
    **{getattr(math, name): _on_floats(name) for name in _REAL.split() if hasattr(math, name)},
    **{getattr(cmath, name): _on_complex(name) for name in _COMPLEX.split()},
    **{getattr(math, name): _as_int(name) for name in ("floor", "ceil", "trunc")},
    math.radians: _scaled(math.pi / 180),
    math.degrees: _scaled(180 / math.pi),
    math.fabs: _on_floats("abs"),
    **{getattr(np, name): _named(name) for name in _NOT_UFUNCS.split()},
    **dict.fromkeys([np.angle, _elementwise.angle], _angle),
    **dict.fromkeys([np.divmod, _elementwise.divmod], _pair("floor_divide", "remainder")),
    **dict.fromkeys([np.frexp, _elementwise.frexp], _pair("frexp_mantissa", "frexp_exponent")),
    **dict.fromkeys([np.modf, _elementwise.modf], _pair("modf_fraction", "modf_whole")),
    **dict.fromkeys([np.clip, _elementwise.clip], _clip),
    **dict.fromkeys([np.round, np.around, _elementwise.round], views.rounded),
    **dict.fromkeys([np.astype, _exchange.astype], convert),
    **dict.fromkeys([np.where, _elementwise.where], _named("where")),
    **dict.fromkeys([np.real, _elementwise.real], views.real),
    **dict.fromkeys([np.imag, _elementwise.imag], views.imag),
    **{getattr(math, name): _named(name) for name in ["fma"] if hasattr(math, name)},
    math.log: _log,
    math.hypot: lambda *sides: _fold(_named("hypot"))(
        tuple(map(_as_float, (*sides, 0.0)[: max(len(sides), 2)]))
    ),
    cmath.phase: lambda z: apply("atan2", apply("imag", z), apply("real", z)),
    abs: _named("abs"),
    pow: lambda base, exp: operated("pow", base, exp),
    min: _fold(functools.partial(extreme, "minimum")),
    max: _fold(functools.partial(extreme, "maximum")),
    sum: _total("add", 0),
    math.prod: _total("multiply", 1),
    operator.index: as_index,
    round: _round,
    divmod: lambda a, b: (operated("floor_divide", a, b), _apply_exactly("remainder", a, b)),
    bool: lambda x: convert(x, np.bool_, weak=True),
    int: lambda x: convert(x, np.int64, weak=True),
    float: lambda x: convert(x, np.float64, weak=True),
    complex: _complex,
    np.finfo: np.finfo,
    np.iinfo: np.iinfo,
    atomics.atomic_add: _atomic(tracing.Atomic.add),
    atomics.atomic_min: _atomic(tracing.Atomic.minimum),
    atomics.atomic_max: _atomic(tracing.Atomic.maximum),
    atomics.atomic_exchange: _atomic(tracing.Atomic.exchange),
}


def _home_of(function: Any) -> str:
    return getattr(function, "__module__", None) or ""


def _strongly(translation: Translation) -> Translation:
    """NumPy's functions give its own scalars, even for Python's numbers."""

    @functools.wraps(translation)
    def translate(*arguments: Any, **keywords: Any) -> Any:
        result = translation(*arguments, **keywords)
        return convert(result, result.dtype) if isinstance(result, Number) else result

    return translate


def _as_builtin(translation: Translation) -> Translation:
    """The functions of `math` give Python's numbers, even for NumPy's scalars."""
    return lambda *arguments, **keywords: Number(
        tracing.as_builtin(handle_of(translation(*arguments, **keywords)))
    )


def folds_constants(function: Any) -> bool:
    """Whether, given only constants, it can simply be called. Ours would make arrays."""
    return not _home_of(function).startswith("trine")


def translation_of(function: Any) -> Translation | None:
    if isinstance(function, type) and issubclass(function, np.number | np.bool_):
        return functools.partial(views.cast, function)
    function = special._counterpart(function) or function
    ours = getattr(_elementwise, function.__name__, None) if isinstance(function, np.ufunc) else function
    found = _named(ours._key) if isinstance(ours, ufunc) and ours.nout == 1 else _TRANSLATIONS.get(function)
    if (
        found
        and function is not math.prod
        and (function is complex or _home_of(function) in ("math", "cmath"))
    ):
        return _as_builtin(found)
    of_arrays = isinstance(function, np.ufunc) or _home_of(function).startswith(("numpy", "trine"))
    return _strongly(found) if found and of_arrays else found
