"""Functions of the user's own, translated from their source."""

from .arrays import local
from .atomics import atomic_add, atomic_exchange, atomic_max, atomic_min
from .iteration import lanes
from .portable import Kernel, Vectorized, kernel, vectorize
from .raw import RawKernel

__all__ = [
    "Kernel",
    "RawKernel",
    "Vectorized",
    "atomic_add",
    "atomic_exchange",
    "atomic_max",
    "atomic_min",
    "kernel",
    "lanes",
    "local",
    "vectorize",
]
