"""Rank filters and grey morphology, over a box of some `size` or where a `footprint` is true. NaN propagates."""

from .. import _core
from .._core import Array
from .._exchange import as_operand
from .._typing import ArrayLike, Axes, Number
from ._arguments import Integers, Modes, Output, deliver, dtype_for, each, footprint_for, maybe_on_host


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
    options = *footprint_for(size, footprint), dtype_for(output), each(mode), cval, each(origin), axes
    return deliver(_core.minimum_filter(as_operand(input), *options), output)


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
    options = *footprint_for(size, footprint), dtype_for(output), each(mode), cval, each(origin), axes
    return deliver(_core.maximum_filter(as_operand(input), *options), output)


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
    options = *footprint_for(size, footprint), dtype_for(output), each(mode), cval, each(origin), axes
    return deliver(_core.median_filter(as_operand(input), *options), output)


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
    options = *footprint_for(size, footprint), dtype_for(output), each(mode), cval, each(origin), axes
    return deliver(_core.rank_filter(as_operand(input), rank, *options), output)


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
    options = *footprint_for(size, footprint), dtype_for(output), each(mode), cval, each(origin), axes
    return deliver(_core.percentile_filter(as_operand(input), percentile, *options), output)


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
    options = (
        *footprint_for(size, footprint, structure),
        dtype_for(output),
        each(mode),
        cval,
        each(origin),
        axes,
    )
    return deliver(_core.grey_erosion(as_operand(input), maybe_on_host(structure), *options), output)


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
    options = (
        *footprint_for(size, footprint, structure),
        dtype_for(output),
        each(mode),
        cval,
        each(origin),
        axes,
    )
    return deliver(_core.grey_dilation(as_operand(input), maybe_on_host(structure), *options), output)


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
    options = (
        *footprint_for(size, footprint, structure),
        dtype_for(output),
        each(mode),
        cval,
        each(origin),
        axes,
    )
    return deliver(_core.grey_opening(as_operand(input), maybe_on_host(structure), *options), output)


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
    options = (
        *footprint_for(size, footprint, structure),
        dtype_for(output),
        each(mode),
        cval,
        each(origin),
        axes,
    )
    return deliver(_core.grey_closing(as_operand(input), maybe_on_host(structure), *options), output)
