"""SciPy's special functions. The elementwise ones are ufuncs: they fuse, and kernels may call them."""

import sys
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from . import _core
from ._arguments import NUMBERS
from ._core import Array
from ._exchange import as_operand
from ._typing import ArrayLike, Axes
from ._ufunc import Output, ufunc

__all__ = [
    "beta",
    "betainc",
    "betaln",
    "digamma",
    "ellipk",
    "entr",
    "erf",
    "erfc",
    "erfcx",
    "erfinv",
    "exp1",
    "expit",
    "gamma",
    "gammainc",
    "gammaincc",
    "gammaln",
    "i0",
    "i0e",
    "i1",
    "i1e",
    "j0",
    "j1",
    "k0",
    "k1",
    "log_expit",
    "log_ndtr",
    "log_softmax",
    "logit",
    "logsumexp",
    "ndtr",
    "ndtri",
    "rel_entr",
    "softmax",
    "xlog1py",
    "xlogy",
    "y0",
    "y1",
]


class _Function(ufunc):
    def __init__(self, name: str, nin: int, doc: str) -> None:
        super().__init__(name, doc, self._call, nin, 1, "special_")
        self.__module__ = __name__

    @property
    def identity(self) -> None:
        """None of them has one."""

    def _call(self, *inputs: ArrayLike, out: Output = None, **options: Any) -> Array:
        given: tuple[Any, ...] = inputs
        if len(given) == self.nargs and out is None:
            given, out = given[:-1], given[-1]
        if len(given) != self.nin:
            raise TypeError(f"{self.__name__} takes {self.nin} operand(s) and out, not {len(given)} operands")
        if all(x.__class__ in NUMBERS for x in given):
            given = (as_operand(given[0]), *given[1:])
        return self._apply_one(given, out, options)

    if TYPE_CHECKING:
        __call__ = _call


erf = _Function("erf", 1, "The error function.")
erfc = _Function("erfc", 1, "`1 - erf(x)`.")
erfcx = _Function("erfcx", 1, "`exp(x**2) * erfc(x)`.")
erfinv = _Function("erfinv", 1, "The inverse of `erf`.")
ndtr = _Function("ndtr", 1, "The distribution function of the standard normal distribution.")
ndtri = _Function("ndtri", 1, "The inverse of `ndtr`.")
log_ndtr = _Function("log_ndtr", 1, "`log(ndtr(x))`.")

gamma = _Function("gamma", 1, "The gamma function.")
gammaln = _Function("gammaln", 1, "`log(abs(gamma(x)))`.")
digamma = _Function("digamma", 1, "The derivative of `gammaln`.")
beta = _Function("beta", 2, "Of a and b: `gamma(a) * gamma(b) / gamma(a + b)`.")
betaln = _Function("betaln", 2, "Of a and b: `log(abs(beta(a, b)))`.")
gammainc = _Function("gammainc", 2, "Of a and x: the regularised lower incomplete gamma function.")
gammaincc = _Function("gammaincc", 2, "Of a and x: `1 - gammainc(a, x)`.")
betainc = _Function("betainc", 3, "Of a, b and x: the regularised incomplete beta function.")

expit = _Function("expit", 1, "`1 / (1 + exp(-x))`.")
logit = _Function("logit", 1, "`log(x / (1 - x))`.")
log_expit = _Function("log_expit", 1, "`log(expit(x))`.")
xlogy = _Function("xlogy", 2, "Of x and y: `x * log(y)`, and 0 where x is 0.")
xlog1py = _Function("xlog1py", 2, "Of x and y: `x * log1p(y)`, and 0 where x is 0.")
entr = _Function("entr", 1, "`-x * log(x)`; 0 at 0, and -inf below.")
rel_entr = _Function(
    "rel_entr", 2, "Of x and y: `x * log(x / y)`; 0 where x is 0, and inf if either is negative."
)

j0 = _Function("j0", 1, "The Bessel function of the first kind and order 0.")
j1 = _Function("j1", 1, "The Bessel function of the first kind and order 1.")
y0 = _Function("y0", 1, "The Bessel function of the second kind and order 0.")
y1 = _Function("y1", 1, "The Bessel function of the second kind and order 1.")
i0 = _Function("i0", 1, "The modified Bessel function of the first kind and order 0.")
i1 = _Function("i1", 1, "The modified Bessel function of the first kind and order 1.")
k0 = _Function("k0", 1, "The modified Bessel function of the second kind and order 0.")
k1 = _Function("k1", 1, "The modified Bessel function of the second kind and order 1.")
i0e = _Function("i0e", 1, "`exp(-abs(x)) * i0(x)`.")
i1e = _Function("i1e", 1, "`exp(-abs(x)) * i1(x)`.")

ellipk = _Function("ellipk", 1, "The complete elliptic integral of the first kind, of the parameter m.")
exp1 = _Function("exp1", 1, "The exponential integral E1.")


def _counterpart(function: object) -> _Function | None:
    """Ours for one of SciPy's elementwise functions. With SCIPY_ARRAY_API set, SciPy wraps its ufuncs."""
    name = getattr(function, "__name__", "")
    ours = digamma if name == "psi" else globals().get(name)
    if not isinstance(ours, _Function):
        return None
    theirs = getattr(sys.modules.get("scipy.special"), name, None)
    return ours if function is theirs or function is getattr(theirs, "__wrapped__", None) else None


@overload
def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: Literal[False] = False,
) -> Array: ...
@overload
def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    *,
    return_sign: Literal[True],
) -> tuple[Array, Array]: ...
def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: bool = False,
) -> Array | tuple[Array, Array]:
    """`log(sum(b * exp(a)))`, without overflow; with `return_sign`, of the sum's size, and the sum's sign."""
    if isinstance(b, int | float | complex):
        a = as_operand(a)
        b = as_operand(b, np.result_type(a.dtype, b), device=a.device)
    results = _core.logsumexp(a, axis, b, keepdims, return_sign)
    return (results[0], results[1]) if return_sign else results[0]


def softmax(x: ArrayLike, axis: Axes = None) -> Array:
    """`exp(x) / sum(exp(x))` along the axes, without overflow."""
    return _core.softmax(x, axis)


def log_softmax(x: ArrayLike, axis: Axes = None) -> Array:
    """`log(softmax(x))`, which stays accurate where that would vanish."""
    return _core.log_softmax(x, axis)
