"""Lets a function's plain calls go straight to C++, where its Python code would cost more than its work."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from . import _core

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Route(NamedTuple):
    """A call with `least` to `most` arguments, all by position, goes to a function of `_core`.

    That must do what the Python function does, or answer NotImplemented to have it called after all.
    """

    least: int
    most: int
    defaults: tuple[Any, ...] = ()  # For the entry's arguments after the first `least`.
    entry: str | None = None  # By default, it has the Python function's name.


# These are not arguments of the decorator, since type checkers would then lose the types of Array's methods.
_ROUTES = {
    **dict.fromkeys(("empty", "ones", "zeros"), _Route(1, 2, (np.float64, None))),
    **dict.fromkeys(("empty_like", "ones_like", "zeros_like", "ravel", "real", "transpose"), _Route(1, 1)),
    **dict.fromkeys(("concat", "stack", "tril", "triu"), _Route(1, 2, (0,))),
    **dict.fromkeys(("clip", "where"), _Route(3, 3)),
    **dict.fromkeys(("dot", "inner", "matmul", "vdot"), _Route(2, 2)),
    **dict.fromkeys(("prod", "sum"), _Route(1, 2, (None, False, None))),
    **dict.fromkeys(("std", "var"), _Route(1, 2, (None, False, 0))),
    **dict.fromkeys(
        ("all", "any", "argmax", "argmin", "count_nonzero", "max", "mean", "min"), _Route(1, 2, (None, False))
    ),
    "array_ufunc": _Route(4, 5, entry="plain_ufunc"),
    **dict.fromkeys(("asanyarray", "asarray"), _Route(1, 1, entry="same_array")),
    **dict.fromkeys(("array", "copy"), _Route(1, 1, entry="copy_in_order")),
    "flip": _Route(1, 2, (None,)),
    "reshape": _Route(2, 2, (None,)),
    "roll": _Route(2, 3, (None,)),
    "vecdot": _Route(2, 2, (-1,)),
    "_copy": _Route(1, 1, entry="copy_by_rows"),
    "_item": _Route(1, 1, entry="item"),
    "_reshape": _Route(2, 2, (None,), "reshape"),
}


def shortcut(function: _Function) -> _Function:
    """Gives a function the route that is listed under its name."""
    least, most, defaults, entry = _ROUTES[function.__name__]
    made = _core.ShortcutFunction(function, getattr(_core, entry or function.__name__), least, most, defaults)
    return cast(_Function, functools.update_wrapper(made, function))
