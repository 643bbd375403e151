"""Random numbers that depend only on the seed and on their place in the stream, and not on the device."""

import itertools
import operator
import os
from collections.abc import MutableSequence, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias, cast

import numpy as np

from . import _core
from ._core import Array
from ._exchange import asarray
from ._lacking import refuse
from ._random_draws import Distributions, drawn, shape_of
from ._typing import ArrayLike, DeviceLike, DTypeLike, ShapeLike

if TYPE_CHECKING:
    from numpy.random import SeedSequence

__all__ = [
    "Generator",
    "RandomState",
    "SeedSequence",
    "beta",
    "binomial",
    "chisquare",
    "choice",
    "default_rng",
    "dirichlet",
    "exponential",
    "f",
    "gamma",
    "geometric",
    "gumbel",
    "laplace",
    "logistic",
    "lognormal",
    "multinomial",
    "multivariate_normal",
    "negative_binomial",
    "normal",
    "pareto",
    "permutation",
    "poisson",
    "power",
    "rand",
    "randint",
    "randn",
    "random",
    "random_sample",
    "rayleigh",
    "seed",
    "shuffle",
    "standard_cauchy",
    "standard_exponential",
    "standard_gamma",
    "standard_normal",
    "standard_t",
    "triangular",
    "uniform",
    "vonmises",
    "wald",
    "weibull",
]

_Seed: TypeAlias = "SupportsIndex | Sequence[int] | SeedSequence | None"
_serials = itertools.count()


def __getattr__(name: str) -> Any:
    """`SeedSequence` is NumPy's own class. It is fetched late, since `numpy.random` is slow to import."""
    if name != "SeedSequence":
        refuse(".random", name)
    _core.give_up("makes a SeedSequence; make a generator outside, and pass it in")
    return np.random.SeedSequence


def _has_axes(given: object) -> bool:
    return isinstance(given, list | tuple | range) or getattr(given, "ndim", 0) > 0


def _population(given: ArrayLike, beside: object = None) -> ArrayLike:
    if not isinstance(given, int | np.integer) and not (isinstance(given, Array) and given.ndim == 0):
        return given
    return _core.arange(0, given, 1, None, beside.device if isinstance(beside, Array) else None)


class Generator(Distributions):
    """A counter-based stream. `seed` and `counter` are its whole state, and threads may share it."""

    def __init__(self, seed: SupportsIndex, counter: SupportsIndex = 0) -> None:
        state = operator.index(seed), operator.index(counter)
        if not all(0 <= part < 2**64 for part in state):
            raise ValueError(f"the seed and the counter must be from 0 to 2**64 - 1, not {state}")
        self._stream = _core.RandomStream(*state)
        # Only a compiled function's guards read this. It tells the stream from a later one at its address.
        self._serial = next(_serials)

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

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: ShapeLike | None = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform from `low` up to, or with `endpoint` through, `high`. A single bound is the high one."""
        first, end = (0, low) if high is None else (low, high)
        if _has_axes(first) or _has_axes(end):
            if device is not None:
                first, end = asarray(first, device=device), asarray(end, device=device)
            return _core.draw_integers(self._stream, first, end, size, endpoint, dtype)
        if end == 2**64 and not endpoint:
            end, endpoint = 2**64 - 1, True
        return drawn(
            _core.integers(
                self._stream, cast(int, first), cast(int, end), shape_of(size), endpoint, dtype, device
            ),
            size,
        )

    def permutation(self, x: ArrayLike, axis: int = 0) -> Array:
        """A copy that is shuffled along the axis. An integer stands for `arange` of it."""
        return _core.permutation(self._stream, _population(x), axis)

    def permuted(self, x: ArrayLike, *, axis: int | None = None, out: Array | None = None) -> Array:
        """Shuffles each line along the axis on its own, or without an axis, all the elements."""
        if out is None:
            return _core.draw_permuted(self._stream, x, axis)
        given = asarray(x)
        if not isinstance(out, Array) or not np.can_cast(given.dtype, out.dtype):
            raise TypeError(f"permuted: out must be a Trine array that can hold {given.dtype}")
        if out.shape != given.shape:
            raise ValueError(f"permuted: out has shape {out.shape}, not {given.shape}")
        out[...] = _core.draw_permuted(
            self._stream, x if isinstance(x, Array) else asarray(x, device=out.device), axis
        )
        return out

    def spawn(self, n_children: int) -> list["Generator"]:
        """Independent generators, whose seeds are the next words of this one."""
        return [Generator(word) for word in _core.spawn_seeds(self._stream, operator.index(n_children))]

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
        if isinstance(a, int) and a > 0 and p is None:
            if replace:
                return self.integers(a, size=size)
            return drawn(_core.draw_distinct(self._stream, a, shape_of(size), None), size)
        return drawn(_core.choice(self._stream, _population(a, p), shape_of(size), replace, p, axis), size)


def default_rng(seed: "_Seed | Generator" = None) -> Generator:
    """A generator. Without a seed, it takes one from the operating system."""
    if isinstance(seed, Generator):
        return seed
    if seed is None:
        _core.give_up("makes a generator with no seed; make that outside, and pass it in")
        return Generator(int.from_bytes(os.urandom(8), "little"))
    given: Any = seed
    if _has_axes(given):
        given = np.random.SeedSequence([operator.index(part) for part in given])
    return Generator(given.generate_state(1, np.uint64)[0] if hasattr(given, "generate_state") else given)


def _is_float(bound: object) -> bool:
    return isinstance(bound, float) or (
        isinstance(bound, Array) and bound.ndim == 0 and bound.dtype.kind == "f"
    )


class RandomState(Distributions):
    """NumPy's older interface, over a generator. It draws what `default_rng` of the same seed would."""

    def __init__(self, seed: _Seed = None) -> None:
        self._generator = default_rng(seed)
        self._stream = self._generator._stream

    def __reduce__(self) -> tuple[type["RandomState"], tuple[Generator]]:
        return RandomState, (Generator(self._stream.seed, self._stream.counter),)

    def seed(self, seed: _Seed = None) -> None:
        """Starts the stream of this seed, or without one, of a seed from the operating system."""
        # The stream stays the same object, so that recordings that draw from it still serve.
        _core.assign_stream(self._stream, default_rng(seed)._stream)

    def rand(self, *shape: int, device: DeviceLike | None = None) -> Array:
        """Uniform from 0 up to, but never, 1, with an argument for each axis."""
        return self.random(shape or None, device=device)

    def randn(self, *shape: int, device: DeviceLike | None = None) -> Array:
        """Standard normal, with an argument for each axis."""
        return self.standard_normal(shape or None, device=device)

    def random_sample(self, size: ShapeLike | None = None, *, device: DeviceLike | None = None) -> Array:
        """Uniform from 0 up to, but never, 1."""
        return self.random(size, device=device)

    def randint(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: ShapeLike | None = None,
        dtype: DTypeLike = np.int64,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform from `low` up to, but never, `high`. A single bound is the high one."""
        # This interface has always taken floats, as in `randint(1e6)`.
        first, end = (int(bound) if _is_float(bound) else bound for bound in (low, high))  # type: ignore[arg-type]
        return self._generator.integers(first, end, size, dtype, device=device)  # type: ignore[arg-type]

    def choice(
        self, a: ArrayLike, size: ShapeLike | None = None, replace: bool = True, p: ArrayLike | None = None
    ) -> Array:
        """Picks evenly or with probabilities `p`. An integer stands for `arange` of it."""
        return self._generator.choice(a, size, replace, p)

    def permutation(self, x: ArrayLike) -> Array:
        """A copy that is shuffled along the first axis. An integer stands for `arange` of it."""
        return self._generator.permutation(x)

    def shuffle(self, x: "Array | np.ndarray[Any, Any] | MutableSequence[Any]") -> None:
        """Shuffles an array along its first axis, or a list, in place."""
        if isinstance(x, np.ndarray):
            x[...] = x[self.permutation(len(x)).tolist()]
        elif isinstance(x, MutableSequence):
            items = list(x)
            for place, source in enumerate(self.permutation(len(x)).tolist()):
                x[place] = items[source]
        else:
            self._generator.shuffle(x)


_shared = RandomState()

beta = _shared.beta
binomial = _shared.binomial
chisquare = _shared.chisquare
choice = _shared.choice
dirichlet = _shared.dirichlet
exponential = _shared.exponential
f = _shared.f
gamma = _shared.gamma
geometric = _shared.geometric
gumbel = _shared.gumbel
laplace = _shared.laplace
logistic = _shared.logistic
lognormal = _shared.lognormal
multinomial = _shared.multinomial
multivariate_normal = _shared.multivariate_normal
negative_binomial = _shared.negative_binomial
normal = _shared.normal
pareto = _shared.pareto
permutation = _shared.permutation
poisson = _shared.poisson
power = _shared.power
rand = _shared.rand
randint = _shared.randint
randn = _shared.randn
random = _shared.random
random_sample = _shared.random_sample
rayleigh = _shared.rayleigh
seed = _shared.seed
shuffle = _shared.shuffle
standard_cauchy = _shared.standard_cauchy
standard_exponential = _shared.standard_exponential
standard_gamma = _shared.standard_gamma
standard_normal = _shared.standard_normal
standard_t = _shared.standard_t
triangular = _shared.triangular
uniform = _shared.uniform
vonmises = _shared.vonmises
wald = _shared.wald
weibull = _shared.weibull
