"""Weighted sums over a window. They are taken in double precision, and an integer drops its fraction."""

from typing import Any

from .. import _core
from .._core import Array
from .._exchange import as_operand
from .._typing import ArrayLike, Axes, Number
from ._arguments import Integers, Modes, Output, Reals, deliver, dtype_for, each, small_operand


def correlate(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The sum of the weights, conjugated, times the elements under them."""
    x = as_operand(input)
    taps = small_operand(weights, x)
    return deliver(
        _core.ndimage_correlate(x, taps, dtype_for(output, x, taps), each(mode), cval, each(origin), axes),
        output,
    )


def convolve(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The sum of the weights, reversed, times the elements under them."""
    x = as_operand(input)
    taps = small_operand(weights, x)
    return deliver(
        _core.ndimage_convolve(x, taps, dtype_for(output, x, taps), each(mode), cval, each(origin), axes),
        output,
    )


def correlate1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    origin: int = 0,
) -> Array:
    """`correlate` along one axis."""
    x = as_operand(input)
    taps = small_operand(weights, x)
    return deliver(_core.correlate1d(x, taps, axis, dtype_for(output, x, taps), mode, cval, origin), output)


def convolve1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    origin: int = 0,
) -> Array:
    """`convolve` along one axis."""
    x = as_operand(input)
    taps = small_operand(weights, x)
    return deliver(_core.convolve1d(x, taps, axis, dtype_for(output, x, taps), mode, cval, origin), output)


def uniform_filter(
    input: ArrayLike,
    size: Integers = 3,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The mean over a box."""
    x = as_operand(input)
    return deliver(
        _core.uniform_filter(x, each(size), dtype_for(output, x), each(mode), cval, each(origin), axes),
        output,
    )


def uniform_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    origin: int = 0,
) -> Array:
    """The moving mean along one axis."""
    x = as_operand(input)
    return deliver(_core.uniform_filter1d(x, size, axis, dtype_for(output, x), mode, cval, origin), output)


def gaussian_filter(
    input: ArrayLike,
    sigma: Reals,
    order: Integers = 0,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
    axes: Axes = None,
) -> Array:
    """Convolves with a Gaussian, or with its derivative of this order. A sigma of 0 leaves an axis alone.

    The window reaches `truncate` standard deviations, or else `radius` elements, to each side.
    """
    x = as_operand(input)
    options = each(order), dtype_for(output, x), each(mode), cval, truncate, each(radius), axes
    return deliver(_core.gaussian_filter(x, each(sigma), *options), output)


def gaussian_filter1d(
    input: ArrayLike,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Array:
    """`gaussian_filter` along one axis."""
    return gaussian_filter(input, sigma, order, output, mode, cval, truncate, radius=radius, axes=[axis])


def gaussian_laplace(
    input: ArrayLike,
    sigma: Reals,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    *,
    axes: Axes = None,
    truncate: float = 4.0,
    radius: Any = None,
) -> Array:
    """The sum of the second derivatives, after smoothing by a Gaussian."""
    x = as_operand(input)
    options = [0], dtype_for(output, x), each(mode), cval, truncate, each(radius), axes
    return deliver(_core.gaussian_laplace(x, each(sigma), *options), output)


def gaussian_gradient_magnitude(
    input: ArrayLike,
    sigma: Reals,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    *,
    axes: Axes = None,
    truncate: float = 4.0,
    radius: Any = None,
) -> Array:
    """The length of the gradient, after smoothing by a Gaussian."""
    x = as_operand(input)
    options = [0], dtype_for(output, x), each(mode), cval, truncate, each(radius), axes
    return deliver(_core.gaussian_gradient_magnitude(x, each(sigma), *options), output)


def sobel(
    input: ArrayLike, axis: int = -1, output: Output = None, mode: Modes = "reflect", cval: Number = 0.0
) -> Array:
    """The central difference along the axis, smoothed along the others with the weights 1, 2, 1."""
    x = as_operand(input)
    return deliver(_core.sobel(x, axis, dtype_for(output, x), each(mode), cval), output)


def prewitt(
    input: ArrayLike, axis: int = -1, output: Output = None, mode: Modes = "reflect", cval: Number = 0.0
) -> Array:
    """The central difference along the axis, smoothed along the others with the weights 1, 1, 1."""
    x = as_operand(input)
    return deliver(_core.prewitt(x, axis, dtype_for(output, x), each(mode), cval), output)


def laplace(
    input: ArrayLike, output: Output = None, mode: Modes = "reflect", cval: Number = 0.0, *, axes: Axes = None
) -> Array:
    """The sum of the second differences along the axes."""
    x = as_operand(input)
    return deliver(_core.laplace(x, dtype_for(output, x), each(mode), cval, axes), output)
