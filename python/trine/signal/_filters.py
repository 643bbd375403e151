"""Filters. They compute in double precision, and run in parallel along time as well as across channels."""

from typing import Literal, overload

from .. import _core
from .._core import Array
from .._exchange import as_operand
from .._typing import ArrayLike, DeviceLike
from ._arguments import coefficients, one_of


@overload
def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int = ..., zi: None = ...) -> Array: ...
@overload
def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int = ..., *, zi: ArrayLike) -> tuple[Array, Array]: ...
@overload
def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int, zi: ArrayLike) -> tuple[Array, Array]: ...
def sosfilt(
    sos: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None
) -> Array | tuple[Array, ...]:
    """Filters by second-order sections. Given a first state `zi`, it also returns the last.

    A state has an axis for the sections, and then the shape of `x` with 2 along `axis`.
    """
    if zi is None:
        return _core.sosfilt(coefficients(sos), as_operand(x), axis)
    samples, state = _core.as_arrays((x, zi))
    return _core.sosfilt_from(coefficients(sos), samples, state, axis)


def sosfilt_zi(sos: ArrayLike, *, device: DeviceLike | None = None) -> Array:
    """The state after an endless input of 1. Scale it by the first sample to start without a transient."""
    return _core.sosfilt_zi(as_operand(sos, device=device))


def sosfiltfilt(
    sos: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    padtype: Literal["odd", "even", "constant"] | None = "odd",
    padlen: int | None = None,
) -> Array:
    """Filters forward and then backward, so that nothing is delayed."""
    return _core.sosfiltfilt(coefficients(sos), as_operand(x), axis, padtype, padlen)


@overload
def lfilter(b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = ..., zi: None = ...) -> Array: ...
@overload
def lfilter(
    b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = ..., *, zi: ArrayLike
) -> tuple[Array, Array]: ...
@overload
def lfilter(b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int, zi: ArrayLike) -> tuple[Array, Array]: ...
def lfilter(
    b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None
) -> Array | tuple[Array, ...]:
    """Filters by a numerator and a denominator. Given a first state `zi`, it also returns the last.

    A state has the shape of `x`, with the filter's order along `axis`.
    """
    if zi is None:
        return _core.lfilter(coefficients(b), coefficients(a), as_operand(x), axis)
    samples, state = _core.as_arrays((x, zi))
    return _core.lfilter_from(coefficients(b), coefficients(a), samples, state, axis)


def lfilter_zi(b: ArrayLike, a: ArrayLike) -> Array:
    """The state after an endless input of 1. Scale it by the first sample to start without a transient."""
    return _core.lfilter_zi(b, a)


def filtfilt(
    b: ArrayLike,
    a: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    padtype: Literal["odd", "even", "constant"] | None = "odd",
    padlen: int | None = None,
    method: Literal["pad", "gust"] = "pad",
    irlen: int | None = None,
) -> Array:
    """Filters forward and then backward by two polynomials, so that nothing is delayed.

    'gust' pads nothing, and fits the first states by Gustafsson's method, to `irlen` samples at each end.
    """
    if one_of(method, ("pad", "gust"), "filtfilt") == "gust":
        return _core.filtfilt_gust(coefficients(b), coefficients(a), as_operand(x), axis, irlen)
    return _core.filtfilt(coefficients(b), coefficients(a), as_operand(x), axis, padtype, padlen)
