"""Binary morphology and distances. Any element but zero is true.

The default `structure` joins each element to its nearest neighbours. With `iterations` below 1, a step is
repeated until nothing changes. Only where the `mask` is true may an element change. `brute_force` has no
effect.
"""

from typing import Any

from .. import _core
from .._core import Array
from .._destinations import require_array, store
from .._exchange import as_operand
from .._typing import ArrayLike, Axes, DeviceLike
from ._arguments import Integers, Output, Reals, deliver, dtype_for, each, optional_operand


def _deliver_mask(result: Array, output: Output) -> Array:
    """As in SciPy, a dtype is checked but not used."""
    dtype_for(output)
    return deliver(result, output)


def generate_binary_structure(rank: int, connectivity: int, *, device: DeviceLike | None = None) -> Array:
    """Three elements on each axis, of which those at most `connectivity` steps from the centre are true."""
    return as_operand(_core.generate_binary_structure(rank, connectivity, device))


def binary_erosion(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    mask: ArrayLike | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Integers = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """True where the whole structure lies on true elements."""
    x = as_operand(input)
    options = optional_operand(structure, x), iterations, mask, border_value, each(origin), axes
    return _deliver_mask(_core.binary_erosion(x, *options), output)


def binary_dilation(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    mask: ArrayLike | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Integers = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """True wherever the structure reaches from a true element."""
    x = as_operand(input)
    options = optional_operand(structure, x), iterations, mask, border_value, each(origin), axes
    return _deliver_mask(_core.binary_dilation(x, *options), output)


def binary_opening(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: Integers = 0,
    mask: ArrayLike | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """An erosion and then a dilation, which removes what the structure does not fit in."""
    x = as_operand(input)
    options = optional_operand(structure, x), iterations, mask, border_value, each(origin), axes
    return _deliver_mask(_core.binary_opening(x, *options), output)


def binary_closing(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: Integers = 0,
    mask: ArrayLike | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """A dilation and then an erosion, which fills the gaps that the structure does not fit in."""
    x = as_operand(input)
    options = optional_operand(structure, x), iterations, mask, border_value, each(origin), axes
    return _deliver_mask(_core.binary_closing(x, *options), output)


def binary_fill_holes(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    output: Output = None,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Sets the false elements that cannot be reached from outside, by steps of the structure."""
    x = as_operand(input)
    filled = _core.binary_fill_holes(x, optional_operand(structure, x), each(origin), axes)
    return _deliver_mask(filled, output)


def distance_transform_edt(
    input: ArrayLike,
    sampling: Reals | None = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Array | None = None,
    indices: Array | None = None,
) -> Any:
    """The exact distance from each element to the nearest zero, the indices of that zero, or both.

    `sampling` is the spacing of the elements. What is written to `distances` or `indices` is not returned.
    """
    if not return_distances and not return_indices:
        raise ValueError("distance_transform_edt: return_distances or return_indices must be true")
    parts = [
        ("distances", return_distances, distances, "float64"),
        ("indices", return_indices, indices, "int32"),
    ]
    for name, is_wanted, out, dtype in parts:
        if out is not None:
            require_array(out, "distance_transform_edt")
            if not is_wanted or out.dtype != dtype:
                raise ValueError(
                    f"distance_transform_edt: {name} needs return_{name}, and must be of {dtype}"
                )
    found = _core.distance_transform_edt(input, each(1 if sampling is None else sampling), return_indices)
    results = []
    for result, (_, is_wanted, out, _) in zip(found, parts, strict=False):
        store(result, out)
        if is_wanted and out is None:
            results.append(result)
    return tuple(results) if len(results) == 2 else results[0] if results else None
