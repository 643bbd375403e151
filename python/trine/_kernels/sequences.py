"""The operators of tuples and lists."""

import ast
import functools
import operator
from collections.abc import Callable
from typing import Any

from .surroundings import Listed
from .values import convert, describe, is_constant, is_traced

Operate = Callable[..., Any]

_STRICT: dict[type[ast.AST], ast.AST] = {
    ast.Lt: ast.Lt(),
    ast.LtE: ast.Lt(),
    ast.Gt: ast.Gt(),
    ast.GtE: ast.Gt(),
}


def sequence_like(model: tuple[Any, ...], items: tuple[Any, ...]) -> tuple[Any, ...]:
    """A list or a plain tuple, as a slice of the model would be."""
    return Listed(items) if isinstance(model, Listed) else items


def _are_alike(a: Any, b: Any) -> bool:
    return isinstance(a, tuple) and isinstance(b, tuple) and isinstance(a, Listed) == isinstance(b, Listed)


def _equal(operate: Operate, a: tuple[Any, ...], b: tuple[Any, ...]) -> Any:
    if len(a) != len(b) or not _are_alike(a, b):
        return False
    matches = [_truth(operate(ast.Eq(), *pair)) for pair in zip(a, b, strict=True)]
    return functools.reduce(functools.partial(operate, ast.BitAnd()), matches, True)


def _truth(value: Any) -> Any:
    """As Python's bool, which a comparison of sequences gives whatever their items are."""
    return convert(value, bool, weak=True) if is_traced(value) else bool(value)


def _ordered(operate: Operate, symbol: ast.AST, a: tuple[Any, ...], b: tuple[Any, ...]) -> Any:
    """The first items that differ decide, or else the lengths."""
    holds = operate(symbol, len(a), len(b))
    for pair in reversed(list(zip(a, b, strict=False))):
        goes_on = operate(ast.BitAnd(), _truth(operate(ast.Eq(), *pair)), holds)
        holds = operate(ast.BitOr(), _truth(operate(_STRICT[type(symbol)], *pair)), goes_on)
    return holds


def _repeated(items: tuple[Any, ...], count: Any) -> tuple[Any, ...]:
    if not is_constant(count):
        raise TypeError(
            f"{describe(items)} can be repeated only a constant number of times; use tr.local for room, or "
            "np.array(...) to multiply its items"
        )
    return sequence_like(items, tuple(items) * operator.index(count))


def operated(operate: Operate, symbol: ast.AST, a: Any, b: Any) -> Any:
    """Of two operands that are no arrays, at least one of which is a tuple or a list."""
    if isinstance(symbol, ast.Mult):
        return _repeated(a, b) if isinstance(a, tuple) else _repeated(b, a)
    if isinstance(symbol, ast.Eq | ast.NotEq) and isinstance(a, tuple) and isinstance(b, tuple):
        same = _equal(operate, a, b)
        return same if isinstance(symbol, ast.Eq) else operate(ast.Eq(), same, False)
    if isinstance(symbol, ast.Add) and _are_alike(a, b):
        return sequence_like(a, (*a, *b))
    if type(symbol) in _STRICT and _are_alike(a, b):
        return _ordered(operate, symbol, a, b)
    raise TypeError(
        f"this operator does not take {describe(a)} and {describe(b)}; use np.array for arithmetic"
    )
