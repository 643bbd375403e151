"""The shapes of signals in time: trends, envelopes, chirps and peaks."""

from typing import Any, TypeAlias

from .. import _core
from .._core import Array
from .._typing import ArrayLike, ShapeLike
from ._arguments import TRENDS, aliases

Bounds: TypeAlias = ArrayLike | tuple[ArrayLike | None, ArrayLike | None] | None

_SWEEPS = aliases(linear="lin li", quadratic="quad q", logarithmic="log lo", hyperbolic="hyp")


def detrend(
    data: ArrayLike, axis: int = -1, type: str = "linear", bp: ShapeLike = 0, overwrite_data: bool = False
) -> Array:
    """Subtracts the mean, or the straight line of least squares, which begins anew at each of `bp`.

    The data is kept, whatever `overwrite_data` allows.
    """
    return _core.detrend(data, axis, TRENDS.get(type, type), bp)


def hilbert(x: ArrayLike, N: int | None = None, axis: int = -1) -> Array:
    """The analytic signal, of length `N`. Its size is the envelope of `x`, and its angle the phase."""
    return _core.hilbert(x, N, axis)


def chirp(
    t: ArrayLike,
    f0: float,
    t1: float,
    f1: float,
    method: str = "linear",
    phi: float = 0,
    vertex_zero: bool = True,
    *,
    complex: bool = False,
) -> Array:
    """A wave whose frequency is `f0` at time 0 and `f1` at time `t1`. It starts at `phi` degrees.

    The sweep is linear, quadratic, logarithmic or hyperbolic.
    """
    return _core.chirp(t, f0, t1, f1, _SWEEPS.get(method, method), phi, vertex_zero, complex)


def _interval(bounds: Any) -> tuple[Any, Any] | None:
    if bounds is None:
        return None
    is_pair = (
        len(bounds) == 2 if isinstance(bounds, tuple | list) else getattr(bounds, "shape", ())[:1] == (2,)
    )
    return (bounds[0], bounds[1]) if is_pair else (bounds, None)


def find_peaks(
    x: ArrayLike,
    height: Bounds = None,
    threshold: Bounds = None,
    distance: float | None = None,
    prominence: Bounds = None,
    width: Bounds = None,
    wlen: float | None = None,
    rel_height: float = 0.5,
    plateau_size: Bounds = None,
) -> tuple[Array, dict[str, Array]]:
    """The indices of the local maxima that meet the conditions, and the properties that those measured.

    A condition is a least value, or a pair of the least and the greatest. Each may be None, a number, or an
    array with a value for each sample. It waits for the device, since the number of peaks decides the shapes.
    """
    return _core.find_peaks(
        x,
        _interval(plateau_size),
        _interval(height),
        _interval(threshold),
        distance,
        _interval(prominence),
        _interval(width),
        wlen,
        rel_height,
    )
