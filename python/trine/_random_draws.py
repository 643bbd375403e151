"""The distributions that `random.Generator` and `random.RandomState` share."""

import warnings
from collections.abc import Callable
from typing import Literal

import numpy as np

from . import _core
from ._core import Array
from ._typing import ArrayLike, DeviceLike, DTypeLike, ShapeLike


def shape_of(size: ShapeLike | None) -> ShapeLike:
    """No size means a single draw."""
    return () if size is None else size


def drawn(values: Array, size: ShapeLike | None) -> Array:
    """A single draw is a scalar, unless it was asked for by a shape."""
    return values[()] if size is None else values


def _require_among(name: str, given: str, *words: str) -> None:
    if given not in words:
        raise ValueError(f"{name} must be one of {words}, not {given!r}")


class Distributions:
    """Draws from a stream. Parameters broadcast, and without a size they give the shape."""

    _stream: _core.RandomStream

    def _filled(
        self,
        draw: Callable[..., Array],
        parameters: tuple[ArrayLike, ...],
        size: ShapeLike | None,
        dtype: DTypeLike,
        out: Array | None,
        device: DeviceLike | None,
    ) -> Array:
        if out is None:
            return drawn(
                draw(self._stream, *parameters, size if parameters else shape_of(size), dtype, device), size
            )
        if not isinstance(out, Array) or out.dtype != np.dtype(dtype):
            raise TypeError(f"out must be a Trine array of {np.dtype(dtype)}")
        if size is not None and np.broadcast_shapes(size) != out.shape:
            raise ValueError(f"the size {size} is not the shape of out, {out.shape}")
        out[...] = draw(self._stream, *parameters, out.shape, dtype, out.device if device is None else device)
        return out

    def random(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike = np.float64,
        out: Array | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform from 0 up to, but never, 1."""
        return self._filled(_core.random, (), size, dtype, out, device)

    def standard_normal(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike = np.float64,
        out: Array | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Normal, with mean 0 and deviation 1."""
        return self._filled(_core.standard_normal, (), size, dtype, out, device)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform between two bounds."""
        return drawn(_core.uniform(self._stream, low, high, size, dtype, device), size)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Normal, with this mean and deviation."""
        return drawn(_core.normal(self._stream, loc, scale, size, dtype, device), size)

    def exponential(
        self,
        scale: ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Exponential, with this mean."""
        return drawn(_core.exponential(self._stream, scale, size, dtype, device), size)

    def standard_cauchy(
        self,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Cauchy, with quartiles at -1 and 1."""
        return drawn(_core.draw_standard_cauchy(self._stream, shape_of(size), dtype, device), size)

    def standard_exponential(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike = np.float64,
        method: Literal["zig", "inv"] = "zig",
        out: Array | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Exponential, with mean 1. Both methods give the same numbers."""
        _require_among("method", method, "zig", "inv")
        return self._filled(_core.draw_standard_exponential, (), size, dtype, out, device)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: ShapeLike | None = None,
        dtype: DTypeLike = np.float64,
        out: Array | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Gamma, with a scale of 1."""
        return self._filled(_core.draw_standard_gamma, (shape,), size, dtype, out, device)

    def beta(
        self,
        a: ArrayLike,
        b: ArrayLike,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Beta, from 0 to 1, with these two shapes."""
        return drawn(_core.draw_beta(self._stream, a, b, size, dtype, device), size)

    def binomial(
        self, n: ArrayLike, p: ArrayLike, size: ShapeLike | None = None, *, device: DeviceLike | None = None
    ) -> Array:
        """The successes in `n` trials, each with probability `p`."""
        return drawn(_core.draw_binomial(self._stream, n, p, size, np.int64, device), size)

    def chisquare(
        self,
        df: ArrayLike,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Chi-square, with these degrees of freedom."""
        return drawn(_core.draw_chisquare(self._stream, df, size, dtype, device), size)

    def f(
        self,
        dfnum: ArrayLike,
        dfden: ArrayLike,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Fisher's ratio of variances, with these degrees of freedom."""
        return drawn(_core.draw_f(self._stream, dfnum, dfden, size, dtype, device), size)

    def gamma(
        self,
        shape: ArrayLike,
        scale: ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Gamma, with mean `shape * scale`."""
        return drawn(_core.draw_gamma(self._stream, shape, scale, size, dtype, device), size)

    def geometric(
        self, p: ArrayLike, size: ShapeLike | None = None, *, device: DeviceLike | None = None
    ) -> Array:
        """The trials up to and including the first success."""
        return drawn(_core.draw_geometric(self._stream, p, size, np.int64, device), size)

    def gumbel(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Gumbel's distribution of maxima, with its mode at `loc`."""
        return drawn(_core.draw_gumbel(self._stream, loc, scale, size, dtype, device), size)

    def laplace(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Exponential on both sides of `loc`."""
        return drawn(_core.draw_laplace(self._stream, loc, scale, size, dtype, device), size)

    def logistic(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Logistic, around `loc`."""
        return drawn(_core.draw_logistic(self._stream, loc, scale, size, dtype, device), size)

    def lognormal(
        self,
        mean: ArrayLike = 0.0,
        sigma: ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """The exponential of a normal draw with this mean and deviation."""
        return drawn(_core.draw_lognormal(self._stream, mean, sigma, size, dtype, device), size)

    def negative_binomial(
        self, n: ArrayLike, p: ArrayLike, size: ShapeLike | None = None, *, device: DeviceLike | None = None
    ) -> Array:
        """The failures before `n` successes, each with probability `p`."""
        return drawn(_core.draw_negative_binomial(self._stream, n, p, size, np.int64, device), size)

    def pareto(
        self,
        a: ArrayLike,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Pareto's distribution, moved to start at 0, which is Lomax's."""
        return drawn(_core.draw_pareto(self._stream, a, size, dtype, device), size)

    def poisson(
        self, lam: ArrayLike = 1.0, size: ShapeLike | None = None, *, device: DeviceLike | None = None
    ) -> Array:
        """Poisson counts, with this mean."""
        return drawn(_core.draw_poisson(self._stream, lam, size, np.int64, device), size)

    def power(
        self,
        a: ArrayLike,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """From 0 to 1, with a density that goes as `x ** (a - 1)`."""
        return drawn(_core.draw_power(self._stream, a, size, dtype, device), size)

    def rayleigh(
        self,
        scale: ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """The length of a vector of two normal draws with this deviation."""
        return drawn(_core.draw_rayleigh(self._stream, scale, size, dtype, device), size)

    def standard_t(
        self,
        df: ArrayLike,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Student's t, with these degrees of freedom."""
        return drawn(_core.draw_standard_t(self._stream, df, size, dtype, device), size)

    def triangular(
        self,
        left: ArrayLike,
        mode: ArrayLike,
        right: ArrayLike,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """From `left` to `right`, with a peak at `mode`."""
        return drawn(_core.draw_triangular(self._stream, left, mode, right, size, dtype, device), size)

    def vonmises(
        self,
        mu: ArrayLike,
        kappa: ArrayLike,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Angles from -pi to pi, gathered around `mu` with concentration `kappa`."""
        return drawn(_core.draw_vonmises(self._stream, mu, kappa, size, dtype, device), size)

    def wald(
        self,
        mean: ArrayLike,
        scale: ArrayLike,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Inverse Gaussian, with variance `mean ** 3 / scale`."""
        return drawn(_core.draw_wald(self._stream, mean, scale, size, dtype, device), size)

    def weibull(
        self,
        a: ArrayLike,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Weibull, with this shape and a scale of 1."""
        return drawn(_core.draw_weibull(self._stream, a, size, dtype, device), size)

    def dirichlet(self, alpha: ArrayLike, size: ShapeLike | None = None) -> Array:
        """Vectors of shares that sum to 1, along a further, last axis."""
        return _core.draw_dirichlet(self._stream, alpha, shape_of(size))

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: ShapeLike | None = None) -> Array:
        """How `n` trials fall into the categories of the last axis. The last has what the others leave."""
        return _core.draw_multinomial(self._stream, n, pvals, size)

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: ShapeLike | None = None,
        check_valid: Literal["warn", "raise", "ignore"] = "warn",
        tol: float = 1e-8,
        *,
        method: Literal["svd", "eigh", "cholesky"] = "svd",
    ) -> Array:
        """Normal vectors with this mean and covariance, along a further, last axis."""
        _require_among("check_valid", check_valid, "warn", "raise", "ignore")
        _require_among("method", method, "svd", "eigh", "cholesky")
        arguments = self._stream, mean, cov, shape_of(size), method == "cholesky"
        if check_valid != "warn" or method == "cholesky":
            return _core.draw_multivariate_normal(*arguments, tol if check_valid == "raise" else None)
        _core.give_up("may have to warn of a covariance; pass check_valid='raise' or 'ignore'")
        try:
            return _core.draw_multivariate_normal(*arguments, tol)
        except ValueError as error:
            if "semidefinite" not in str(error):
                raise
            warnings.warn(str(error), RuntimeWarning, stacklevel=2)
        return _core.draw_multivariate_normal(*arguments, None)
