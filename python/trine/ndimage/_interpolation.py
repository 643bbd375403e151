"""Interpolation by splines of order 0 to 5. A result that is an integer is rounded, and saturates.

Without `prefilter`, the input is taken as the spline's coefficients.
"""

import warnings

from .. import _core
from .._core import Array
from .._exchange import as_operand
from .._typing import ArrayLike, Number, ShapeLike
from ._arguments import Output, Reals, deliver, dtype_for, each, small_operand


def map_coordinates(
    input: ArrayLike,
    coordinates: ArrayLike,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Number = 0.0,
    prefilter: bool = True,
) -> Array:
    """The input at the coordinates, whose first axis counts the input's."""
    x, places = _core.as_arrays((input, coordinates))
    return deliver(
        _core.map_coordinates(x, places, dtype_for(output, x), order, mode, cval, prefilter), output
    )


def affine_transform(
    input: ArrayLike,
    matrix: ArrayLike,
    offset: Reals = 0.0,
    output_shape: ShapeLike | None = None,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Number = 0.0,
    prefilter: bool = True,
) -> Array:
    """The result at `p` is the input at `matrix @ p + offset`.

    The matrix may also be a diagonal, or have the offset as a further column, or be homogeneous.
    """
    x = as_operand(input)
    shape = output.shape if output_shape is None and isinstance(output, Array) else output_shape
    options = dtype_for(output, x), order, mode, cval, prefilter
    return deliver(_core.affine_transform(x, small_operand(matrix, x), each(offset), shape, *options), output)


def shift(
    input: ArrayLike,
    shift: Reals,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Number = 0.0,
    prefilter: bool = True,
) -> Array:
    """Moves the elements forward by this distance."""
    x = as_operand(input)
    return deliver(_core.shift(x, each(shift), dtype_for(output, x), order, mode, cval, prefilter), output)


def zoom(
    input: ArrayLike,
    zoom: Reals,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Number = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Array:
    """Scales by this factor. The end elements' centres stay put, or with `grid_mode` their outer edges."""
    if grid_mode and mode in ("constant", "wrap"):
        warnings.warn(f"zoom: with grid_mode, the mode grid-{mode} suits better than {mode}", stacklevel=2)
    x = as_operand(input)
    options = dtype_for(output, x), order, mode, cval, prefilter
    return deliver(_core.zoom(x, each(zoom), grid_mode, *options), output)


def rotate(
    input: ArrayLike,
    angle: float,
    axes: ShapeLike = (1, 0),
    reshape: bool = True,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Number = 0.0,
    prefilter: bool = True,
) -> Array:
    """Turns by an angle in degrees, in the plane of two axes. With `reshape`, nothing is cut off."""
    x = as_operand(input)
    options = dtype_for(output, x), order, mode, cval, prefilter
    return deliver(_core.rotate(x, angle, axes, reshape, *options), output)
