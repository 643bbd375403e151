"""Runs your own code on every backend, and compares the results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._core import Array, Device
from ._exchange import asarray
from ._runtime import use_device

__all__ = ["Comparison", "ValidationReport", "validate"]


class Comparison(NamedTuple):
    """Of one result on one device, with the serial backend's."""

    device: str
    result: int
    agrees: bool
    largest_difference: float
    description: str


@dataclass(frozen=True, repr=False)
class ValidationReport:
    """It is true if all the comparisons agree, and prints as a line for each."""

    comparisons: list[Comparison]
    _text: str = field(compare=False)

    def __bool__(self) -> bool:
        return all(comparison.agrees for comparison in self.comparisons)

    def __repr__(self) -> str:
        return self._text


def _copied(given: Any, device: Device) -> Any:
    if isinstance(given, Array | np.ndarray):
        return asarray(given, device=device, copy=True)
    if type(given) in (list, tuple):
        return type(given)(_copied(item, device) for item in given)
    if type(given) is dict:
        return {key: _copied(item, device) for key, item in given.items()}
    return given


def validate(
    function: Callable[..., Array | Sequence[Array]],
    /,
    *arguments: Any,
    rtol: float = 1e-5,
    atol: float | None = None,
) -> ValidationReport:
    """Calls the function on each usable backend, with copies of the arrays, and compares with serial.

    As in `allclose`, each float may differ by `atol`, plus `rtol` times its size on serial. By default,
    `atol` is `rtol` times the median of that result's distinct sizes. Integers must be equal, and NaN equals
    NaN.
    """

    def run(device: Device) -> list[Array]:
        with use_device(device):
            results = function(*_copied(arguments, device))
        several = list(results) if isinstance(results, Sequence) else [results]
        for result in several:
            if not isinstance(result, Array):
                raise TypeError(
                    f"validate: the function must return Trine arrays, not {type(result).__name__}"
                )
        return several

    comparisons, text = _core.validate(run, rtol, atol)
    return ValidationReport([Comparison(*comparison) for comparison in comparisons], text)
