"""Changes of the sample rate."""

from collections.abc import Callable
from typing import Any, Literal, overload

from .. import _core
from .._arguments import whole
from .._core import Array
from .._exchange import as_operand
from .._typing import ArrayLike, Number
from ..fft import fftfreq
from ._arguments import Window, coefficients, window_or_values

Weights = Window | ArrayLike | Callable[[Array], ArrayLike] | None


def upfirdn(
    h: ArrayLike,
    x: ArrayLike,
    up: int = 1,
    down: int = 1,
    axis: int = -1,
    mode: str = "constant",
    cval: Number = 0,
) -> Array:
    """Puts `up - 1` zeros between the samples, convolves with the taps `h`, and keeps one result in `down`.

    Beyond the ends, `mode` is constant, edge, wrap, symmetric, reflect, antisymmetric, antireflect, smooth or
    line.
    """
    return _core.upfirdn(x, h, whole(up), whole(down), axis, mode, cval)


def resample_poly(
    x: ArrayLike,
    up: int,
    down: int,
    axis: int = 0,
    window: Window | ArrayLike = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: Number | None = None,
) -> Array:
    """Multiplies the sample rate by `up / down`, with a FIR filter that delays nothing.

    `window` is the filter's, or else its taps. `padtype` is a mode of `upfirdn`, or the mean, median, minimum
    or maximum.
    """
    return _core.resample_poly(x, whole(up), whole(down), axis, window_or_values(window), padtype, cval)


@overload
def resample(
    x: ArrayLike, num: int, t: None = ..., axis: int = ..., window: Weights = ..., domain: str = ...
) -> Array: ...
@overload
def resample(
    x: ArrayLike, num: int, t: ArrayLike, axis: int = ..., window: Weights = ..., domain: str = ...
) -> tuple[Array, Array]: ...
def resample(
    x: ArrayLike,
    num: int,
    t: ArrayLike | None = None,
    axis: int = 0,
    window: Weights = None,
    domain: str = "time",
) -> Array | tuple[Array, ...]:
    """`num` samples of a periodic signal, by cutting or padding its spectrum.

    Given the times `t` of the samples, it also gives the new ones.
    `window` weights the spectrum; a function gets the frequencies. In the `domain` 'freq', `x` is a spectrum.
    """
    if callable(window):
        x = as_operand(x)
        window = window(fftfreq(x.shape[axis], device=x.device))
    results = _core.resample(x, num, t, axis, None if window is None else window_or_values(window), domain)
    return results[0] if t is None else results


def decimate(
    x: ArrayLike,
    q: int,
    n: int | None = None,
    ftype: Literal["iir", "fir"] | Any = "iir",
    axis: int = -1,
    zero_phase: bool = True,
) -> Array:
    """Keeps one sample in `q`, after a low-pass filter of order `n`. `ftype` may also be a `dlti`."""
    if not isinstance(ftype, str) and hasattr(ftype, "to_tf"):
        system = ftype.to_tf()
        ftype = coefficients(system.num), coefficients(system.den)
    return _core.decimate(x, q, n, ftype, axis, zero_phase)
