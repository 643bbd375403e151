"""What a kernel cannot use, and how to write it instead."""

import ast
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from .values import describe

TRACING_ERRORS = (TypeError, ValueError, LookupError, ArithmeticError, NameError, AttributeError)

_BY_CONDITION = "test the condition with if"
_OUTSIDE = "do that outside the kernel"
_SYNTAX = {
    "ClassDef": ("class", _OUTSIDE),
    "Delete": ("del", "leave it out"),
    "Dict": ("a dict", "use a tuple, or tr.local for a table that changes"),
    "DictComp": ("a comprehension of a dict", "use a tuple, or tr.local for a table that changes"),
    "GeneratorExp": (
        "a generator that is kept",
        "pass it to sum, min, max, any, all or tuple, or write a list",
    ),
    "Global": ("global", "return the value, or store it in an array"),
    "Import": ("import", _OUTSIDE),
    "ImportFrom": ("import", _OUTSIDE),
    "JoinedStr": ("an f-string", "only raise and print take one; return the values, and format them outside"),
    "Match": ("match", "use if and elif"),
    "NamedExpr": (":=", "assign the value in a statement of its own"),
    "Nonlocal": ("nonlocal", "return the value, or store it in a tr.local"),
    "Set": ("a set", "use a tuple"),
    "SetComp": ("a comprehension of a set", "use a tuple, or tr.local for a table that changes"),
    "Slice": (
        "a slice",
        "only a whole axis at the end, as in x[i, :], can be taken; add an offset to the index, or collect "
        "the items, as in np.array([x[k, 0] for k in range(3)])",
    ),
    "Starred": ("*", "name each item"),
    "Try": ("try", _BY_CONDITION),
    "With": ("with", _OUTSIDE),
    "Yield": ("yield", "return the values, or store them in an array"),
}
_FUNCTIONS = {
    "append": "make room with tr.local, and count the items",
    "asarray": "use NumPy's",
    "filter": "write a loop, or a generator with if",
    "map": "write a comprehension",
    "sorted": "sort a tr.local in a loop",
}


def refusal(node: ast.AST) -> TypeError:
    kind = type(node).__name__
    what, advice = _SYNTAX.get(kind, (repr(kind.lower()), _OUTSIDE))
    return TypeError(f"{what} cannot be used in a kernel; {advice}")


def refuse_out(function: Any, arguments: list[Any], keywords: dict[str, Any]) -> None:
    if "out" in keywords or (isinstance(function, np.ufunc) and len(arguments) > function.nin):
        raise TypeError("in a kernel, a function takes no out; assign its result, as in y[:] = np.sqrt(x)")


def call_checked(translation: Callable[..., Any], name: str, /, *arguments: Any, **keywords: Any) -> Any:
    """Python's own complaint would name the translation, and not the function that the user called."""
    try:
        inspect.signature(translation).bind(*arguments, **keywords)
    except TypeError as reason:
        raise TypeError(
            f"in a kernel, {name} cannot be called in this way ({reason}); leave out its options, and "
            "cast or choose the result in a step of its own"
        ) from None
    return translation(*arguments, **keywords)


def uncallable(function: Any) -> TypeError:
    name = getattr(function, "__name__", describe(function))
    owner = type(getattr(function, "__self__", None))
    advice = _FUNCTIONS.get(
        name, "write it as a plain function of numbers, or pass its result as an argument"
    )
    if "random" in f"{owner.__module__} {getattr(function, '__module__', '')}":
        advice = "pass a trine.random.Generator as an argument, and draw from that"
    return TypeError(f"{name} cannot be called in a kernel; {advice}")
