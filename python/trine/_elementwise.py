"""The elementwise functions."""

from typing import cast, overload

from . import _core
from ._core import Array
from ._destinations import store
from ._orders import is_column_major, row_major
from ._shortcuts import shortcut
from ._typing import ArrayLike
from ._ufunc import Binary, BinaryPair, Unary, UnaryPair, operands, ufunc

__all__ = [
    "abs",
    "absolute",
    "acos",
    "acosh",
    "add",
    "allclose",
    "angle",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "around",
    "array_equal",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bitwise_and",
    "bitwise_count",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "cbrt",
    "ceil",
    "clip",
    "conj",
    "conjugate",
    "copysign",
    "cos",
    "cosh",
    "deg2rad",
    "degrees",
    "divide",
    "divmod",
    "equal",
    "erf",
    "erfc",
    "exp",
    "exp2",
    "expm1",
    "fabs",
    "fix",
    "float_power",
    "floor",
    "floor_divide",
    "fmax",
    "fmin",
    "fmod",
    "frexp",
    "gcd",
    "greater",
    "greater_equal",
    "heaviside",
    "hypot",
    "i0",
    "imag",
    "invert",
    "isclose",
    "iscomplex",
    "isfinite",
    "isinf",
    "isnan",
    "isneginf",
    "isposinf",
    "isreal",
    "lcm",
    "ldexp",
    "left_shift",
    "less",
    "less_equal",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logaddexp2",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "mod",
    "modf",
    "multiply",
    "nan_to_num",
    "negative",
    "nextafter",
    "not_equal",
    "positive",
    "pow",
    "power",
    "rad2deg",
    "radians",
    "real",
    "reciprocal",
    "remainder",
    "right_shift",
    "rint",
    "round",
    "sign",
    "signbit",
    "sin",
    "sinc",
    "sinh",
    "spacing",
    "sqrt",
    "square",
    "subtract",
    "tan",
    "tanh",
    "true_divide",
    "trunc",
    "ufunc",
    "where",
]

abs = Unary("abs", "The absolute value, or a complex number's modulus.")
acos = Unary("acos", "The inverse cosine.")
acosh = Unary("acosh", "The inverse hyperbolic cosine.")
asin = Unary("asin", "The inverse sine.")
asinh = Unary("asinh", "The inverse hyperbolic sine.")
atan = Unary("atan", "The inverse tangent.")
atanh = Unary("atanh", "The inverse hyperbolic tangent.")
bitwise_count = Unary("bitwise_count", "The number of ones in the binary form of `abs(x)`, as uint8.")
bitwise_invert = Unary("bitwise_invert", "`~x`.")
cbrt = Unary("cbrt", "The cube root.")
ceil = Unary("ceil", "Rounds up.")
conj = Unary("conj", "The complex conjugate.")
cos = Unary("cos", "The cosine.")
cosh = Unary("cosh", "The hyperbolic cosine.")
deg2rad = Unary("deg2rad", "Degrees as radians.")
degrees = Unary("degrees", "Radians as degrees.")
erf = Unary("erf", "The error function.")
erfc = Unary("erfc", "`1 - erf(x)`, accurate for large `x`.")
exp = Unary("exp", "e to the power `x`.")
exp2 = Unary("exp2", "2 to the power `x`.")
expm1 = Unary("expm1", "`exp(x) - 1`, accurate near 0.")
fabs = Unary("fabs", "The absolute value of a real number, always in floats.")
fix = Unary("fix", "Rounds toward zero.")
floor = Unary("floor", "Rounds down.")
i0 = Unary("i0", "The modified Bessel function of the first kind, of order 0.")
iscomplex = Unary("iscomplex", "Whether the imaginary part is not zero.")
isfinite = Unary("isfinite", "Whether it is neither infinite nor NaN.")
isinf = Unary("isinf", "Whether it is infinite.")
isnan = Unary("isnan", "Whether it is NaN.")
isneginf = Unary("isneginf", "Whether it is negative infinity.")
isposinf = Unary("isposinf", "Whether it is positive infinity.")
isreal = Unary("isreal", "Whether the imaginary part is zero.")
log = Unary("log", "The natural logarithm.")
log10 = Unary("log10", "The logarithm to base 10.")
log1p = Unary("log1p", "`log(1 + x)`, accurate near 0.")
log2 = Unary("log2", "The logarithm to base 2.")
logical_not = Unary("logical_not", "Whether it is zero.")
negative = Unary("negative", "`-x`.")
positive = Unary("positive", "`+x`.")
rad2deg = Unary("rad2deg", "Radians as degrees.")
radians = Unary("radians", "Degrees as radians.")
reciprocal = Unary("reciprocal", "`1 / x`, in the dtype of `x`.")
rint = Unary("rint", "Rounds to a whole float. Halves go to the even neighbour.")
sign = Unary("sign", "-1, 0 or 1; for a complex number, `x / abs(x)`.")
signbit = Unary("signbit", "Whether the sign bit is set.")
sin = Unary("sin", "The sine.")
sinc = Unary("sinc", "`sin(pi * x) / (pi * x)`, and 1 at 0.")
sinh = Unary("sinh", "The hyperbolic sine.")
spacing = Unary("spacing", "The step to the next float away from zero; for float16, upward.")
sqrt = Unary("sqrt", "The square root.")
square = Unary("square", "`x * x`.")
tan = Unary("tan", "The tangent.")
tanh = Unary("tanh", "The hyperbolic tangent.")
trunc = Unary("trunc", "Rounds toward zero.")

add = Binary("add", "`x1 + x2`.")
atan2 = Binary("atan2", "The angle of the point `(x2, x1)`.")
bitwise_and = Binary("bitwise_and", "`x1 & x2`.")
bitwise_left_shift = Binary("bitwise_left_shift", "`x1 << x2`.")
bitwise_or = Binary("bitwise_or", "`x1 | x2`.")
bitwise_right_shift = Binary("bitwise_right_shift", "`x1 >> x2`.")
bitwise_xor = Binary("bitwise_xor", "`x1 ^ x2`.")
copysign = Binary("copysign", "The size of `x1` with the sign of `x2`.")
divide = Binary("divide", "`x1 / x2`, always in floats.")
equal = Binary("equal", "`x1 == x2`.")
float_power = Binary("float_power", "`x1 ** x2`, in double precision.")
floor_divide = Binary("floor_divide", "`x1 // x2`. An integer divided by 0 gives 0.")
fmax = Binary("fmax", "The larger; NaN only if both are.")
fmin = Binary("fmin", "The smaller; NaN only if both are.")
fmod = Binary("fmod", "The remainder of a division, with the sign of `x1`.")
gcd = Binary("gcd", "The greatest common divisor.")
greater = Binary("greater", "`x1 > x2`.")
greater_equal = Binary("greater_equal", "`x1 >= x2`.")
heaviside = Binary("heaviside", "0 where `x1` is negative, 1 where it is positive, and `x2` where it is 0.")
hypot = Binary("hypot", "`sqrt(x1**2 + x2**2)`, without overflow on the way.")
lcm = Binary("lcm", "The least common multiple.")
ldexp = Binary("ldexp", "`x1 * 2**x2` for integers `x2`, rounded once.")
less = Binary("less", "`x1 < x2`.")
less_equal = Binary("less_equal", "`x1 <= x2`.")
logaddexp = Binary("logaddexp", "`log(exp(x1) + exp(x2))`, without overflow on the way.")
logaddexp2 = Binary("logaddexp2", "`log2(2**x1 + 2**x2)`, without overflow on the way.")
logical_and = Binary("logical_and", "Whether neither is zero.")
logical_or = Binary("logical_or", "Whether either is not zero.")
logical_xor = Binary("logical_xor", "Whether exactly one is zero.")
maximum = Binary("maximum", "The larger; NaN propagates.")
minimum = Binary("minimum", "The smaller; NaN propagates.")
multiply = Binary("multiply", "`x1 * x2`.")
nextafter = Binary("nextafter", "The next float after `x1` toward `x2`.")
not_equal = Binary("not_equal", "`x1 != x2`.")
pow = Binary("pow", "`x1 ** x2`.")
remainder = Binary("remainder", "`x1 % x2`, with the sign of `x2`.")
subtract = Binary("subtract", "`x1 - x2`.")

divmod = BinaryPair("divmod", "`x1 // x2` and `x1 % x2`.")
frexp = UnaryPair("frexp", "The mantissa, of a size from 1/2 up to 1, and the int32 exponent of 2.")
modf = UnaryPair("modf", "The fractional and the whole part, each with the sign of `x`.")


def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The angle from the positive real axis, from -pi to pi, or in degrees with `deg`."""
    return _core.angle_in(z, bool(deg))


def round(x: ArrayLike, /, decimals: int = 0, out: Array | None = None) -> Array:
    """Rounds to this many decimal places. Halves go to the even neighbour."""
    rounded = _core.round(x, decimals)
    # To round to other places than the units, NumPy keeps only a column-major order.
    keeps_order = decimals == 0 or (isinstance(x, Array) and is_column_major(x))
    return store(rounded if keeps_order else row_major(rounded), out)


@shortcut
def clip(
    x: ArrayLike,
    /,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: Array | None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
) -> Array:
    """Limits the elements to a range. Either end may be None. `a_min` and `a_max` are older names."""
    return store(_core.clip(x, a_min if min is None else min, a_max if max is None else max), out)


@overload
def where(condition: ArrayLike, /) -> tuple[Array, ...]: ...
@overload
def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array: ...
@shortcut
def where(
    condition: ArrayLike, x1: ArrayLike | None = None, x2: ArrayLike | None = None, /
) -> Array | tuple[Array, ...]:
    """`x1` where the condition holds, and `x2` elsewhere. Without those two, it is `nonzero`."""
    if x1 is None and x2 is None:
        return _core.nonzero(condition)
    if x1 is None or x2 is None:
        raise TypeError("where: give both x1 and x2, or neither")
    return _core.where(condition, x1, x2)


@shortcut
def real(x: ArrayLike, /) -> Array:
    """A view of the real parts."""
    return _core.real(x)


def imag(x: ArrayLike, /) -> Array:
    """A view of the imaginary parts; zeros if `x` is not complex."""
    return _core.imag(x)[()] if _core.is_scalar(x) else _core.imag(x)


def nan_to_num(
    x: ArrayLike,
    /,
    copy: bool | None = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Array:
    """Replaces NaN and the infinities; those by default with the largest finite values."""
    in_place = not copy and isinstance(x, Array) and not _core.is_scalar(x)
    return store(_core.nan_to_num(x, nan, posinf, neginf), cast(Array, x) if in_place else None)


def isclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`."""
    return _core.isclose(*operands(a, b), rtol, atol, equal_nan)


def allclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""
    return _core.allclose(*operands(a, b), rtol, atol, equal_nan)


def array_equal(a: ArrayLike, b: ArrayLike, /, equal_nan: bool = False) -> bool:
    """Whether the shapes and all the elements are equal."""
    return _core.array_equal(a, b, equal_nan)


# NumPy's older names.
absolute = abs
arccos = acos
arccosh = acosh
arcsin = asin
arcsinh = asinh
arctan = atan
arctan2 = atan2
arctanh = atanh
around = round
bitwise_not = bitwise_invert
conjugate = conj
invert = bitwise_invert
left_shift = bitwise_left_shift
mod = remainder
power = pow
right_shift = bitwise_right_shift
true_divide = divide
