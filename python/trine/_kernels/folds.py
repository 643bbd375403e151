"""`sum`, `math.fsum`, `math.prod`, `min`, `max`, `any` and `all` of items that a loop produces."""

import ast
import functools
import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from .._core import tracing
from . import formulas, library
from .iteration import begin_loop_over, known_length, unrolled, used
from .values import (
    Number,
    Table,
    apply,
    convert,
    handle_of,
    is_array,
    is_constant,
    is_traced,
    numbers_in,
    packed,
    standing_for,
    wrapped,
)

Comprehension = ast.GeneratorExp | ast.ListComp
Expand = Callable[[Any, list[Any], dict[str, Any]], Any]  # Translates a call of a helper.
# No source can spell these two names.
ITEMS, TAKE = ".items", ".take"
_MOST_UNROLLED = 8


# The same syntax must give the same nodes in each pass, since they name the sites of copies.
@functools.lru_cache(maxsize=256)
def as_function(node: Comprehension) -> ast.FunctionDef:
    """Its loops, as a function that calls TAKE with each item. ITEMS is what the first loop runs over."""
    function = cast(ast.FunctionDef, ast.parse("def comprehension(): pass").body[0])
    body: ast.stmt = ast.Expr(ast.Call(ast.Name(TAKE, ast.Load()), [node.elt], []))
    for clause in reversed(node.generators):
        for test in reversed(clause.ifs):
            body = ast.If(test, [body], [])
        items = ast.Name(ITEMS, ast.Load()) if clause is node.generators[0] else clause.iter
        body = ast.For(clause.target, items, [body], [], None)
    function.body = [body]
    return ast.fix_missing_locations(ast.copy_location(function, node))


def _read(variable: tracing.Value) -> Number:
    return Number(tracing.read(variable))


class Fold:
    """Make it before the loops, and within a function's region call `take` with each item."""

    def __init__(self, *, counts: bool = False) -> None:
        self._mark = tracing.mark()
        self._value = tracing.declare(self._mark, counts)

    def take(self, item: Any) -> None:
        raise NotImplementedError

    def result(self) -> Any:
        return _read(self._value)


class _Total(Fold):
    def __init__(self, operation: str, start: Any) -> None:
        super().__init__(counts=True)
        self._operation = operation
        self._start = start
        self._found: tracing.Value | None = None  # Whether a row has come, if the start is a number.
        self._shape, numbers = numbers_in(start)
        self._totals = [tracing.declare(self._mark, False) for _ in numbers] if self._shape else [self._value]
        for total, number in zip(self._totals, numbers, strict=True):
            tracing.assign(total, handle_of(number))

    def take(self, item: Any) -> None:
        shape, terms = numbers_in(item)
        from_zero = self._operation == "add" and is_constant(self._start) and self._start == 0
        if shape and not self._shape and from_zero:
            self._shape, self._totals = shape, [tracing.declare(self._mark, True) for _ in terms]
            self._found = tracing.declare(self._mark, False)
        if shape != self._shape:
            raise TypeError(
                "the items must all have the start's shape; start from a row, as in sum(rows, np.zeros(3))"
            )
        if self._found is not None:
            tracing.assign(self._found, handle_of(True))
            # These totals were never given the start, whose dtype counts too.
            if type(self._start) is not int:
                terms = [library.operated("add", self._start, term) for term in terms]
        for total, term in zip(self._totals, terms, strict=True):
            tracing.assign(total, handle_of(library.accumulated(self._operation, _read(total), term)))

    def result(self) -> Any:
        if not self._shape:
            return super().result()
        row = packed(list(map(_read, self._totals)), self._shape)
        if self._found is not None:
            complaint = "a sum of no rows is a number; start from a row, as in sum(rows, np.zeros(3))"
            tracing.require(self._found, complaint, False)
        # Without items, Python gives the start itself.
        return standing_for(row, [self._start], "the total", is_view=True) if is_array(self._start) else row


class _ExactSum(Fold):
    def __init__(self, expand: Expand) -> None:
        super().__init__()
        self._expand = expand
        parts = [(formulas.MOST_PARTIALS, np.float64), (1, np.int64), (1, np.float64)]
        self._state = [wrapped(tracing.local((size,), dtype)) for size, dtype in parts]

    def take(self, item: Any) -> None:
        self._expand(formulas.add_exactly, [*self._state, item], {})

    def result(self) -> Any:
        return self._expand(formulas.round_exact_sum, self._state, {})


class _Extreme(Fold):
    def __init__(self, operation: str, options: dict[str, Any]) -> None:
        super().__init__()
        if options.keys() - {"default"}:
            raise TypeError("in a kernel, min and max take no key; keep the best item in a loop")
        self._operation = operation
        self._has_default = bool(options)
        self._found = tracing.declare(self._mark, False)
        tracing.assign(self._found, handle_of(False))
        if options:
            tracing.assign(self._value, handle_of(options["default"]))

    def take(self, item: Any) -> None:
        library.require_comparable(self._operation, item)
        # The first item comes first in the trace too, so that it gives the variable its dtype.
        tracing.begin_if(handle_of(apply("logical_not", _read(self._found))))
        tracing.assign(self._value, handle_of(item))
        tracing.assign(self._found, handle_of(True))
        tracing.end()
        tracing.assign(self._value, handle_of(library.extreme(self._operation, _read(self._value), item)))

    def result(self) -> Any:
        if not self._has_default:
            tracing.require(self._found, "min or max is given no items", False)
        return super().result()


class _Search(Fold):
    def __init__(self, wanted: bool) -> None:
        super().__init__()
        self._wanted = wanted
        tracing.assign(self._value, handle_of(not wanted))

    def take(self, item: Any) -> None:
        holds = convert(item, bool, weak=True)
        tracing.begin_if(handle_of(holds if self._wanted else apply("logical_not", holds)))
        tracing.assign(self._value, handle_of(self._wanted))
        tracing.jump(tracing.Jump.leave_function)
        tracing.end()


FOLDS: dict[Any, Callable[..., Fold]] = {
    sum: lambda start=0: _Total("add", start),
    math.prod: lambda *, start=1: _Total("multiply", start),
    math.fsum: _ExactSum,
    min: lambda **options: _Extreme("minimum", options),
    max: lambda **options: _Extreme("maximum", options),
    any: lambda: _Search(True),
    all: lambda: _Search(False),
}


def begin(function: Any, expand: Expand, /, *options: Any, **keywords: Any) -> Fold:
    """The options are the call's arguments after the items."""
    return FOLDS[function](*([expand] if function is math.fsum else []), *options, **keywords)


def is_short(items: Any) -> bool:
    length = known_length(items)
    return length is not None and length <= _MOST_UNROLLED


def needs_loop(function: Any, arguments: list[Any], keywords: dict[str, Any]) -> bool:
    """Whether this call of one of FOLDS is of items that the library's translation does not take."""
    if not arguments or (function in (min, max) and len(arguments) > 1) or not is_traced(arguments[0]):
        return False
    return not isinstance(arguments[0], tuple) or "default" in keywords


def folded(fold: Fold, items: Any, term: Callable[[Any], Any] = lambda item: item) -> Any:
    tracing.begin_function()
    length = known_length(used(items))
    # A point's own small array is cheap to index only by constants.
    if length is not None and (isinstance(items, tuple) or (isinstance(items, Table) and items.is_small)):
        for item in unrolled(items, length):
            fold.take(term(item))
    else:
        fold.take(term(begin_loop_over(items)()))
        tracing.end()
    tracing.end()
    return fold.result()
