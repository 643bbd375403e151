"""Lets a function's plain calls go straight to C++, where its Python code would cost more than its work."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ._core import ShortcutFunction

_Function = TypeVar("_Function", bound=Callable[..., Any])


def shortcut(
    entry: Callable[..., Any], least: int, most: int | None = None, *, defaults: tuple[Any, ...] = ()
) -> Callable[[_Function], _Function]:
    """Sends a call with `least` to `most` arguments, all by position, to `entry`, which must do the same.

    `defaults` stand for the entry's arguments after the first `least`. If the entry answers NotImplemented,
    the function is called after all.
    """

    def decorate(function: _Function) -> _Function:
        made = ShortcutFunction(function, entry, least, least if most is None else most, defaults)
        return cast(_Function, functools.update_wrapper(made, function))

    return decorate
