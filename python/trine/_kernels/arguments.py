"""Sorts a call's arguments into those that go to the device, and settings, which shape the translation."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..random import Generator
from .values import describe, like

# A longer tuple is passed as an array.
_MOST_SPREAD = 32


@dataclass(frozen=True)
class _Setting:
    value: Any


def _count(value: Any) -> int:
    if not isinstance(value, tuple):
        return 1
    return len(value) if len(value) > _MOST_SPREAD else sum(map(_count, value))


@dataclass
class Sorted:
    function: str
    broadcasts: bool  # A plain tuple is then an array, as it is for NumPy's functions.
    values: list[Any] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    # Settings that are equal may still differ, so this has their identities. The forms keep them alive.
    key: list[Hashable] = field(default_factory=list)

    def setting(self, value: Any) -> _Setting:
        self.key.append(id(value))
        return _Setting(value)

    def form_of(self, name: str, value: Any) -> Any:
        """The argument, with None for each part that goes to the device."""
        if isinstance(value, np.random.Generator | np.random.RandomState):
            raise TypeError(f"{self.function}: {name} is NumPy's generator; pass trine.random.default_rng()")
        if isinstance(value, str | bytes | dict | set):
            kinds = "an array, a number, a tuple, a generator, None, a dtype or a function"
            raise TypeError(f"{self.function}: {name} must be {kinds}, not {describe(value)}")
        if value is None or isinstance(value, np.dtype) or callable(value):
            return self.setting(value)
        if isinstance(value, tuple) and (
            hasattr(value, "_fields") or (not self.broadcasts and _count(value) <= _MOST_SPREAD)
        ):
            self.key.append((type(value), len(value)))
            return like(value, [self.form_of(f"{name}[{place}]", item) for place, item in enumerate(value)])
        self.key.append(None)
        self.names.append(name)
        self.values.append(value._stream if isinstance(value, Generator) else value)
        return None


def filled(form: Any, values: Iterator[Any]) -> Any:
    if isinstance(form, tuple):
        return like(form, [filled(part, values) for part in form])
    return next(values) if form is None else form.value
