"""Sorts a call's arguments into those that go to the device, and settings, which shape the translation."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..random import Generator
from .values import describe, like


@dataclass(frozen=True)
class _Setting:
    value: Any


def _is_setting(value: Any) -> bool:
    return value is None or isinstance(value, np.dtype) or callable(value)


@dataclass
class Sorted:
    function: str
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
        if _is_setting(value):
            return self.setting(value)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            self.key.append((type(value), len(value)))
            return like(value, [self.form_of(f"{name}[{place}]", item) for place, item in enumerate(value)])
        if isinstance(value, tuple) and any(
            _is_setting(each) or isinstance(each, Generator) for each in value
        ):
            raise TypeError(
                f"{self.function}: {name} is read as an array; pass other things together in a named tuple"
            )
        self.key.append(None)
        self.names.append(name)
        self.values.append(value._stream if isinstance(value, Generator) else value)
        return None


def filled(form: Any, values: Iterator[Any]) -> Any:
    if isinstance(form, tuple):
        return like(form, [filled(part, values) for part in form])
    return next(values) if form is None else form.value
