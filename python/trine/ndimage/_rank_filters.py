"""Rank filters and grey morphology, over a box of some `size` or where a `footprint` is true.

NaN propagates.
"""

from collections.abc import Callable

from .. import _core
from .._core import Array
from .._exchange import as_operand
from .._typing import ArrayLike, Axes, Number
from ._arguments import Integers, Modes, Output, deliver, dtype_for, each, footprint_for, optional_operand


def minimum_filter(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The least element in each window."""
    x = as_operand(input)
    options = *footprint_for(x, size, footprint), dtype_for(output), each(mode), cval, each(origin), axes
    return deliver(_core.minimum_filter(x, *options), output)


def maximum_filter(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The greatest element in each window."""
    x = as_operand(input)
    options = *footprint_for(x, size, footprint), dtype_for(output), each(mode), cval, each(origin), axes
    return deliver(_core.maximum_filter(x, *options), output)


def median_filter(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The middle element in each window, or the greater of two."""
    x = as_operand(input)
    options = *footprint_for(x, size, footprint), dtype_for(output), each(mode), cval, each(origin), axes
    return deliver(_core.median_filter(x, *options), output)


def rank_filter(
    input: ArrayLike,
    rank: int,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The element that has this rank in each window. A negative rank counts from the greatest."""
    x = as_operand(input)
    options = *footprint_for(x, size, footprint), dtype_for(output), each(mode), cval, each(origin), axes
    return deliver(_core.rank_filter(x, rank, *options), output)


def percentile_filter(
    input: ArrayLike,
    percentile: float,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The element at this percentile of each window. A negative one counts from 100."""
    x = as_operand(input)
    options = *footprint_for(x, size, footprint), dtype_for(output), each(mode), cval, each(origin), axes
    return deliver(_core.percentile_filter(x, percentile, *options), output)


def _grey(
    operation: Callable[..., Array],
    input: ArrayLike,
    size: Integers | None,
    footprint: ArrayLike | None,
    structure: ArrayLike | None,
    output: Output,
    mode: Modes,
    cval: Number,
    origin: Integers,
    axes: Axes,
) -> Array:
    x = as_operand(input)
    window = footprint_for(x, size, footprint, structure)
    options = dtype_for(output), each(mode), cval, each(origin), axes
    return deliver(operation(x, optional_operand(structure, x), *window, *options), output)


def grey_erosion(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The least element in each window, less the heights of the structure."""
    return _grey(_core.grey_erosion, input, size, footprint, structure, output, mode, cval, origin, axes)


def grey_dilation(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The greatest element in each reflected window, plus the heights of the structure."""
    return _grey(_core.grey_dilation, input, size, footprint, structure, output, mode, cval, origin, axes)


def grey_opening(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """An erosion and then a dilation, which removes bright details."""
    return _grey(_core.grey_opening, input, size, footprint, structure, output, mode, cval, origin, axes)


def grey_closing(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Number = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """A dilation and then an erosion, which removes dark details."""
    return _grey(_core.grey_closing, input, size, footprint, structure, output, mode, cval, origin, axes)
