"""Differences, integrals and convolutions of sampled functions."""

import math
from typing import Any, Literal, TypeAlias

from . import _core
from ._core import Array
from ._typing import ArrayLike, Axes

__all__ = ["convolve", "correlate", "ediff1d", "gradient", "trapezoid", "unwrap"]

Mode: TypeAlias = Literal["full", "same", "valid"]


def _checked(mode: Mode, operation: str) -> Mode:
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"{operation}: the mode {mode!r} is not 'full', 'same' or 'valid'")
    return mode


def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Any:
    """The derivative along one axis, or a tuple of those along several, by central differences.

    After `f` comes one step for all the axes, or for each axis a step or the samples' coordinates.
    """
    derivatives = _core.gradient(f, varargs, axis, edge_order)
    return derivatives[0] if len(derivatives) == 1 else tuple(derivatives)


def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1) -> Array:
    """The integral by the trapezoidal rule, of samples that are at `x`, or else `dx` apart."""
    return _core.trapezoid(y, x, dx, axis)


def ediff1d(ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None) -> Array:
    """The differences between neighbours in the flattened array, with other values after and before them."""
    return _core.ediff1d(ary, to_end, to_begin)


def unwrap(p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = math.tau) -> Array:
    """Adds multiples of the period, to undo the jumps that exceed half of it and reach `discont`."""
    return _core.unwrap(p, discont, axis, period)


def convolve(a: ArrayLike, v: ArrayLike, mode: Mode = "full") -> Array:
    """The convolution of two 1-d arrays, by direct sums. For two long ones, `signal.convolve` is quicker."""
    return _core.convolve_vectors(a, v, _checked(mode, "convolve"))


def correlate(a: ArrayLike, v: ArrayLike, mode: Mode = "valid") -> Array:
    """The sum of `a[n + k] * conj(v[n])` for each lag `k`, of two 1-d arrays."""
    return _core.correlate_vectors(a, v, _checked(mode, "correlate"))
