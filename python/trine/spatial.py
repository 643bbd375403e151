"""Distances between points, with the names, arguments and results of `scipy.spatial.distance`.

A point is a row. float32 stays float32, float16 becomes it, and the other real dtypes give float64.
"""

from typing import Literal, TypeAlias

from . import _core
from ._core import Array
from ._exchange import as_operand
from ._typing import ArrayLike

__all__ = ["cdist", "pdist", "squareform"]

Metric: TypeAlias = Literal["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine"]


def pdist(X: ArrayLike, metric: Metric = "euclidean") -> Array:
    """The distances for the pairs (0, 1), (0, 2) and so on, and then (1, 2) and so on."""
    return _core.pdist(X, metric)


def cdist(XA: ArrayLike, XB: ArrayLike, metric: Metric = "euclidean") -> Array:
    """The distances, with a row for each point of `XA` and a column for each of `XB`."""
    return _core.cdist(XA, XB, metric)


def squareform(
    X: ArrayLike, force: Literal["no", "tomatrix", "tovector"] = "no", checks: bool = True
) -> Array:
    """From the order of `pdist` to a square matrix, or back.

    With `checks`, a matrix must be symmetric, with a diagonal of 0. `force` insists on one direction.
    """
    distances = as_operand(X)
    ranks = {"no": distances.ndim, "tomatrix": 1, "tovector": 2}
    if force not in ranks:
        raise ValueError(f"squareform: {force!r} is not one of {', '.join(ranks)}")
    if distances.ndim != ranks[force]:
        raise ValueError(f"squareform: {force!r} cannot take shape {distances.shape}")
    return _core.squareform(distances, checks)
