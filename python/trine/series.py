"""Joins of two series.

Each has 1-d keys in ascending order, and values whose first axis is as long. Keys that are out of order, or
NaN, raise ValueError.
"""

from typing import Literal, NamedTuple

from . import _core
from ._core import Array
from ._typing import ArrayLike, Number

__all__ = ["Joined", "asof_join", "inner_join"]


class Joined(NamedTuple):
    """Keys, and each series' values at them."""

    keys: Array
    left: Array
    right: Array


def inner_join(
    left_keys: ArrayLike, left_values: ArrayLike, right_keys: ArrayLike, right_values: ArrayLike
) -> Joined:
    """A row for each pair of equal keys."""
    return Joined(*_core.inner_join(left_keys, left_values, right_keys, right_values))


def asof_join(
    left_keys: ArrayLike,
    left_values: ArrayLike,
    right_keys: ArrayLike,
    right_values: ArrayLike,
    *,
    direction: Literal["backward", "forward", "nearest"] = "backward",
    tolerance: Number | None = None,
    allow_exact_matches: bool = True,
    fill: Number | None = None,
) -> Joined:
    """A row for each left key, with the right value at the last key up to it, the next, or the nearest.

    Where there is none within the `tolerance`, it has `fill`: by default NaN, which makes integers floats.
    """
    series = (left_keys, left_values, right_keys, right_values)
    return Joined(*_core.asof_join(*series, direction, tolerance, allow_exact_matches, fill))
