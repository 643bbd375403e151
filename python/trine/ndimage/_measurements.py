"""Finding objects, and measuring them.

A measurement gives a result for each label in `index`. Without that, it takes all the elements whose label is
above 0, and without `labels`, all the elements.
"""

from itertools import repeat
from typing import Any

from .. import _core
from .._core import Array
from .._exchange import as_operand
from .._typing import ArrayLike
from ._arguments import Output, deliver, dtype_for, optional_operand


def label(input: ArrayLike, structure: ArrayLike | None = None, output: Output = None) -> Any:
    """Numbers the connected sets of elements that are not zero, and gives the labels and their count.

    The count is a scalar on the device. If `output` is an array, only the count is returned.
    """
    x = as_operand(input)
    labels, count = _core.label(x, optional_operand(structure, x), dtype_for(output))
    deliver(labels, output)
    return count if isinstance(output, Array) else (as_operand(labels), count)


def find_objects(input: ArrayLike, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """For each label from 1 on, the slices of its box, or None if it does not occur."""
    labels = as_operand(input)
    boxes = _core.find_objects(labels if labels.ndim > 0 else labels[None], max_label)
    # There may be very many objects, so they are made a whole axis at a time.
    ends = boxes.transpose(1, 2, 0).tolist()
    found = zip(*(map(slice, *pair) for pair in ends), strict=True) if labels.ndim > 0 else repeat(())
    return [box if stop > 0 else None for stop, box in zip(ends[0][1], found, strict=False)]


def sum_labels(input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None) -> Array:
    """The sum of each object's elements."""
    return _core.sum_labels(input, labels, index)


def mean(input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None) -> Array:
    """The mean of each object's elements."""
    return _core.ndimage_mean(input, labels, index)


def center_of_mass(input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None) -> Any:
    """The mean position of an object, weighted by its elements: a tuple, or an array with a row for each."""
    centres = _core.center_of_mass(input, labels, index)
    return tuple(centres) if centres.ndim == 1 else centres
