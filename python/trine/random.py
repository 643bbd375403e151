"""Random numbers that depend only on the seed and on their place in the stream, and not on the device."""

import itertools
import operator
import os
from typing import SupportsIndex

import numpy as np

from . import _core
from ._core import Array
from ._typing import ArrayLike, DeviceLike, DTypeLike, ShapeLike

__all__ = ["Generator", "default_rng"]

_serials = itertools.count()


def _shape(size: ShapeLike | None) -> ShapeLike:
    return () if size is None else size


def _drawn(values: Array, size: ShapeLike | None) -> Array:
    """A single draw is a scalar, unless it was asked for by a shape."""
    return values[()] if size is None else values


def _population(given: ArrayLike, beside: object = None) -> ArrayLike:
    if not isinstance(given, int | np.integer) and not (isinstance(given, Array) and given.ndim == 0):
        return given
    return _core.arange(0, given, 1, None, beside.device if isinstance(beside, Array) else None)


class Generator:
    """A counter-based stream. `seed` and `counter` are its whole state, and threads may share it."""

    def __init__(self, seed: SupportsIndex, counter: SupportsIndex = 0) -> None:
        state = operator.index(seed), operator.index(counter)
        if not all(0 <= part < 2**64 for part in state):
            raise ValueError(f"the seed and the counter must be from 0 to 2**64 - 1, not {state}")
        self._stream = _core.RandomStream(*state)
        self._serial = next(
            _serials
        )  # A recording must not take another stream at the same address for this one.

    @property
    def seed(self) -> int:
        return self._stream.seed

    @property
    def counter(self) -> int:
        return self._stream.counter

    def __repr__(self) -> str:
        return f"Generator(seed={self.seed}, counter={self.counter})"

    def __reduce__(self) -> tuple[type["Generator"], tuple[int, int]]:
        return Generator, (self.seed, self.counter)

    def random(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike = np.float64,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform from 0 up to, but never, 1."""
        return _drawn(_core.random(self._stream, _shape(size), dtype, device), size)

    def standard_normal(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike = np.float64,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Normal, with mean 0 and deviation 1."""
        return _drawn(_core.standard_normal(self._stream, _shape(size), dtype, device), size)

    def integers(
        self,
        low: int,
        high: int | None = None,
        size: ShapeLike | None = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform from `low` up to, or with `endpoint` through, `high`. A single bound is the high one."""
        first, end = (0, low) if high is None else (low, high)
        if end == 2**64 and not endpoint:
            end, endpoint = 2**64 - 1, True
        return _drawn(_core.integers(self._stream, first, end, _shape(size), endpoint, dtype, device), size)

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
        return _drawn(_core.uniform(self._stream, low, high, size, dtype, device), size)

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
        return _drawn(_core.normal(self._stream, loc, scale, size, dtype, device), size)

    def exponential(
        self,
        scale: ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Exponential, with this mean."""
        return _drawn(_core.exponential(self._stream, scale, size, dtype, device), size)

    def permutation(self, x: ArrayLike, axis: int = 0) -> Array:
        """A copy that is shuffled along the axis. An integer stands for `arange` of it."""
        return _core.permutation(self._stream, _population(x), axis)

    def shuffle(self, x: Array, axis: int = 0) -> None:
        """Shuffles in place along the axis."""
        if not isinstance(x, Array):
            raise TypeError(f"shuffle: expected a Trine array, not {type(x).__name__}")
        x[...] = self.permutation(x, axis)

    def choice(
        self,
        a: ArrayLike,
        size: ShapeLike | None = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
    ) -> Array:
        """Picks along the axis, evenly or with probabilities `p`. An integer stands for `arange` of it."""
        if isinstance(a, int) and a > 0 and replace and p is None:
            return self.integers(a, size=size)
        return _drawn(_core.choice(self._stream, _population(a, p), _shape(size), replace, p, axis), size)


def default_rng(seed: SupportsIndex | Generator | None = None) -> Generator:
    """A generator. Without a seed, it takes one from the operating system."""
    if isinstance(seed, Generator):
        return seed
    if seed is None:
        _core.give_up("makes a generator with no seed; make that outside, and pass it in")
        seed = int.from_bytes(os.urandom(8), "little")
    return Generator(seed)
