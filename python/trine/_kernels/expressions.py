"""Evaluates expressions: at once where all their parts are known, and otherwise into the trace."""

import ast
import functools
import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from .._core import tracing
from . import arrays, folds, iteration, library, sequences, views
from .draws import draw_named
from .formulas import FORMULAS
from .merging import Junction, Unusable
from .refusals import call_checked, refusal, refuse_out, uncallable
from .surroundings import Listed, Surroundings, is_immutable, watched
from .texts import print_call
from .values import (
    Number,
    Range,
    Stream,
    Table,
    apply,
    as_array,
    as_indices,
    computed,
    convert,
    describe,
    handle_of,
    is_array,
    is_constant,
    is_traced,
    item_of,
    table_of,
)

# For each, Trine's function and Python's.
OPERATORS: dict[type[ast.AST], tuple[str, Callable[..., Any]]] = {
    ast.Add: ("add", operator.add),
    ast.Sub: ("subtract", operator.sub),
    ast.Mult: ("multiply", operator.mul),
    ast.Div: ("divide", operator.truediv),
    ast.FloorDiv: ("floor_divide", operator.floordiv),
    ast.Mod: ("remainder", operator.mod),
    ast.Pow: ("pow", operator.pow),
    ast.LShift: ("bitwise_left_shift", operator.lshift),
    ast.RShift: ("bitwise_right_shift", operator.rshift),
    ast.BitAnd: ("bitwise_and", operator.and_),
    ast.BitOr: ("bitwise_or", operator.or_),
    ast.BitXor: ("bitwise_xor", operator.xor),
    ast.USub: ("negative", operator.neg),
    ast.UAdd: ("positive", operator.pos),
    ast.Invert: ("bitwise_invert", operator.invert),
    ast.Eq: ("equal", operator.eq),
    ast.NotEq: ("not_equal", operator.ne),
    ast.Lt: ("less", operator.lt),
    ast.LtE: ("less_equal", operator.le),
    ast.Gt: ("greater", operator.gt),
    ast.GtE: ("greater_equal", operator.ge),
}

Lazy = Callable[[], Any]


def _are_for_sequences(symbol: ast.AST, operands: tuple[Any, ...]) -> bool:
    others = [each for each in operands if not isinstance(each, tuple)]
    if len(operands) != 2 or len(others) == 2 or any(map(is_array, others)):
        return False
    repeats = isinstance(symbol, ast.Mult) and all(isinstance(each, int | np.integer) for each in others)
    return not others or repeats or is_traced(operands)


def operate(symbol: ast.AST, *operands: Any) -> Any:
    if isinstance(symbol, ast.MatMult):
        return computed(operator.matmul, arrays.dot, *operands)
    if _are_for_sequences(symbol, operands):
        return sequences.operated(operate, symbol, *operands)
    name, plain = OPERATORS[type(symbol)]
    return computed(plain, functools.partial(library.operated, name), *operands)


def truth(value: Any) -> bool | Number:
    if isinstance(value, tuple):
        return bool(value)
    if not is_traced(value):
        return bool(watched(bool, value))
    holds: Number = convert(value, np.bool_, weak=True)
    return holds


def either(condition: bool | Number, first: Lazy, second: Lazy) -> Any:
    """Evaluates only the side that a point takes, which may guard an index."""
    if isinstance(condition, bool):
        return first() if condition else second()
    junction = Junction(["the value"])
    tracing.begin_if(condition.handle)
    junction.arrive({"the value": first()})
    tracing.begin_else()
    junction.arrive({"the value": second()})
    tracing.end()
    value = junction.values()["the value"]
    if isinstance(value, Unusable):
        raise value.error()
    return value


def _short_circuit(parts: Sequence[Lazy], *, conjunction: bool) -> Any:
    value = parts[0]()
    if len(parts) == 1:
        return value
    rest = functools.partial(_short_circuit, parts[1:], conjunction=conjunction)
    holds = truth(value)
    # A bool that ends the evaluation has a known value, which spares compilers a second test.
    is_bool = isinstance(value, Number) and value.dtype == np.bool_ and tracing.is_weak(value.handle)
    last = not conjunction if is_bool else value
    return either(holds, *((rest, lambda: last) if conjunction else (lambda: last, rest)))


def _compare(symbol: ast.cmpop, left: Any, right: Any) -> Any:
    if isinstance(symbol, ast.Is | ast.IsNot):
        if is_traced((left, right)) and left is not None and right is not None:
            raise TypeError("in a kernel, `is` compares only with None; use ==")
        return (left is right) == isinstance(symbol, ast.Is)
    if not isinstance(symbol, ast.In | ast.NotIn):
        return operate(symbol, left, right)
    if not is_traced((left, right)):
        return watched(operator.contains, right, left) == isinstance(symbol, ast.In)
    found = _contains(right, left)
    return truth(found) if isinstance(symbol, ast.In) else _negated(found)


def _contains(items: Any, value: Any) -> Any:
    matches = functools.partial(operate, ast.Eq(), value)
    if isinstance(items, range | Range):
        return iteration.range_contains(items, value)
    if isinstance(items, set | frozenset | dict):
        items = watched(tuple, items)
    if isinstance(items, tuple) and table_of(items) is None:
        return functools.reduce(functools.partial(operate, ast.BitOr()), map(matches, items), False)
    # An array has the value if any of its rows does.
    term = (lambda row: apply("any", matches(row))) if _holds_rows(items) else matches
    return folds.folded(folds.FOLDS[any](), iteration.series_of(items), term)


def _holds_rows(items: Any) -> bool:
    return is_array(items) and items.ndim > 1 and not getattr(items, "is_tuple", False)


def _negated(value: Any) -> bool | Number:
    holds = truth(value)
    return not holds if isinstance(holds, bool) else apply("logical_not", holds)


def _attribute_of_traced(owner: Number | Table, name: str) -> Any:
    if name == "dtype" or (isinstance(owner, Table) and name in ("ndim", "shape")):
        return getattr(owner, name)
    if isinstance(owner, Table) and name == "size":
        return functools.reduce(functools.partial(operate, ast.Mult()), owner.shape, 1)
    if name in ("real", "imag"):
        return views.real(owner) if name == "real" else views.imag(owner)
    if name in ("conj", "conjugate"):
        return Method(functools.partial(views.conjugate, owner))
    if name == "astype":
        return Method(lambda dtype: convert(owner, dtype))
    if name in arrays.METHODS:
        return Method(arrays.method_of(owner, name))
    raise TypeError(f"in a kernel, {describe(owner)} has no attribute '{name}'; compute it from the elements")


def _is_hashable(function: Any) -> bool:
    return isinstance(function, Hashable)


def _is_whole_axis(node: ast.expr) -> bool:
    if isinstance(node, ast.Slice):
        return node.lower is None and node.upper is None and node.step is None
    return _is_ellipsis(node)


def _is_ellipsis(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is ...


def _item_of_tuple(items: tuple[Any, ...], index: Number) -> Any:
    if (table := table_of(items)) is not None:
        return table.item(library.as_index(index) if index.dtype.kind == "b" else index)
    inside = apply("logical_and", apply("greater_equal", index, 0), apply("less", index, len(items)))
    tracing.require(handle_of(inside), f"an index is out of range for a tuple of {len(items)}", True)
    return item_of(items, index)


def _items(mapping: dict[str, Any]) -> tuple[tuple[str, Any], ...]:
    return tuple(mapping.items())


class Method:
    def __init__(self, translation: library.Translation) -> None:
        self.translation = translation


class Expressions(ABC):
    def __init__(self, surroundings: Surroundings) -> None:
        self.surroundings = surroundings

    @abstractmethod
    def locate(self, node: ast.expr | ast.stmt) -> None: ...
    @abstractmethod
    def look_up(self, name: str) -> Any: ...
    @abstractmethod
    def note_index(self, node: ast.expr, index: Any) -> None: ...
    @abstractmethod
    def define(self, node: ast.Lambda) -> Any: ...
    @abstractmethod
    def call_helper(self, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any: ...
    @abstractmethod
    def run_comprehension(
        self, node: folds.Comprehension, items: Any, take: Callable[[Any], None], *, unrolls: bool
    ) -> None: ...

    def evaluate(self, node: ast.expr) -> Any:
        self.locate(node)
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                return self.look_up(name)
            case ast.Tuple(elts=items):
                return tuple(self._unpacked(items))
            case ast.List(elts=items):
                return Listed(self._unpacked(items))
            case ast.UnaryOp(op=ast.Not()):
                return _negated(self.condition(node.operand))
            case ast.UnaryOp():
                return operate(node.op, self.evaluate(node.operand))
            case ast.BinOp():
                return operate(node.op, self.evaluate(node.left), self.evaluate(node.right))
            case ast.BoolOp():
                return self._join(node, self.evaluate)
            case ast.Compare():
                return self._chain(self.evaluate(node.left), node.ops, node.comparators)
            case ast.IfExp():
                return either(
                    self.condition(node.test),
                    lambda: self.evaluate(node.body),
                    lambda: self.evaluate(node.orelse),
                )
            case ast.Attribute():
                return self._attribute(self.evaluate(node.value), node)
            case ast.Subscript():
                return self._item(self.evaluate(node.value), node)
            case ast.Call():
                return self._call(node)
            case ast.Lambda():
                return self.define(node)
            case ast.ListComp():
                return self._listed(node)
        raise refusal(node)

    def condition(self, node: ast.expr) -> bool | Number:
        return truth(
            self._join(node, self.condition) if isinstance(node, ast.BoolOp) else self.evaluate(node)
        )

    def _join(self, node: ast.BoolOp, evaluate: Callable[[ast.expr], Any]) -> Any:
        parts = [functools.partial(evaluate, part) for part in node.values]
        return _short_circuit(parts, conjunction=isinstance(node.op, ast.And))

    def _chain(self, left: Any, symbols: list[ast.cmpop], others: list[ast.expr]) -> Any:
        if isinstance(others[0], ast.Set) and isinstance(symbols[0], ast.In | ast.NotIn):
            right: Any = tuple(self._unpacked(others[0].elts))
        else:
            right = self.evaluate(others[0])
        holds = _compare(symbols[0], left, right)
        if len(symbols) == 1:
            return holds
        return either(truth(holds), lambda: self._chain(right, symbols[1:], others[1:]), lambda: False)

    def _unpacked(self, nodes: list[ast.expr]) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            value = self.consumed(node.value) if isinstance(node, ast.Starred) else self.evaluate(node)
            items.extend(iteration.as_tuple(value) if isinstance(node, ast.Starred) else [value])
        return items

    def _listed(self, node: folds.Comprehension) -> tuple[Any, ...]:
        taken: list[Any] = []
        self.run_comprehension(node, self.evaluate(node.generators[0].iter), taken.append, unrolls=True)
        return Listed(taken)

    def consumed(self, node: ast.expr) -> Any:
        """What is run through at once. A generator then does what a list would."""
        return self._listed(node) if isinstance(node, ast.GeneratorExp) else self.evaluate(node)

    def indices(self, node: ast.expr, axes: int) -> tuple[Any, ...]:
        """Of an array with so many axes, without the whole ones at the end."""
        parts = list(node.elts) if isinstance(node, ast.Tuple) else [node]
        whole = 0
        while parts and _is_whole_axis(parts[-1]):
            whole += not _is_ellipsis(parts.pop())
        given = [part for part in parts if not _is_ellipsis(part)]
        values = self._unpacked(given)
        found = as_indices(values[0] if given == [node] else tuple(values))
        if whole and len(found) + whole > axes:
            raise IndexError(f"an array of {axes} axes is given {len(found) + whole} indices")
        if len(given) < len(parts) and len(found) + whole < axes:
            raise refusal(ast.Slice())
        self.note_index(node, found)
        return found

    def _attribute(self, owner: Any, node: ast.Attribute) -> Any:
        if isinstance(owner, Number | Table):
            return _attribute_of_traced(owner, node.attr)
        if isinstance(owner, Stream):
            return Method(draw_named(owner, node.attr))
        if isinstance(owner, np.ndarray) and node.attr in (*arrays.METHODS, "astype"):
            return _attribute_of_traced(as_array(owner), node.attr)
        if isinstance(owner, tuple) and not hasattr(owner, node.attr):
            raise uncallable(getattr(list, node.attr, None) or getattr(owner, node.attr))
        if isinstance(owner, tuple) and is_traced(owner):
            return getattr(owner, node.attr)
        if is_constant(owner) and node.attr in ("astype", "conj", "conjugate"):
            return Method(getattr(owner, node.attr))
        if is_immutable(owner):
            return getattr(owner, node.attr)
        return self.surroundings.read(
            (id(owner), node.attr), ast.unparse(node), functools.partial(getattr, owner, node.attr)
        )

    def _item(self, owner: Any, node: ast.Subscript) -> Any:
        if isinstance(owner, tuple) and isinstance(node.slice, ast.Slice):
            ends = (node.slice.lower, node.slice.upper, node.slice.step)
            known: list[Any] = [None if end is None else self.evaluate(end) for end in ends]
            if is_traced(tuple(known)):
                raise TypeError("the bounds of a tuple's slice must be constants; index it in a loop")
            return sequences.sequence_like(owner, owner[slice(*known)])
        index: Any = (
            self.indices(node.slice, owner.ndim)
            if isinstance(owner, Table | np.ndarray)
            else self.evaluate(node.slice)
        )
        self.locate(node)
        if isinstance(owner, Table) or (isinstance(owner, np.ndarray) and is_traced(index)):
            return as_array(owner).item(index)
        if isinstance(owner, tuple) and isinstance(index, Number) and index.dtype.kind in "iub" and owner:
            return _item_of_tuple(owner, index)
        if isinstance(owner, Number) or is_traced(index):
            raise TypeError(f"{describe(owner)} cannot be indexed with {describe(index)}")
        if isinstance(owner, tuple):
            self.note_index(node.slice, (index,))
            return owner[index]
        return self.surroundings.read((id(owner), "[]", index), ast.unparse(node), lambda: owner[index])

    def _keywords(self, nodes: list[ast.keyword]) -> dict[str, Any]:
        keywords: dict[str, Any] = {}
        for node in nodes:
            value = self.evaluate(node.value)
            if node.arg is None and not isinstance(value, dict):
                raise TypeError(f"only a dict can be unpacked with **, not {describe(value)}")
            for name, item in [(node.arg, value)] if node.arg else watched(_items, value):
                if name in keywords:
                    raise TypeError(f"the keyword {name} is given twice")
                keywords[name] = item
        return keywords

    def _call(self, node: ast.Call) -> Any:
        function = self.evaluate(node.func)
        if function is print:
            return print_call(node, self.evaluate, self._keywords(node.keywords))
        is_fold = _is_hashable(function) and function in folds.FOLDS
        first = node.args[0] if is_fold and len(node.args) <= 1 + (function is sum) and node.args else None
        # A list would be computed to its end, even where `any` or `all` has its answer.
        if isinstance(first, ast.GeneratorExp) or (
            isinstance(first, ast.ListComp) and function not in (any, all)
        ):
            return self._fold(function, first, node)
        if (function is tuple or function is list) and len(node.args) == 1:
            return iteration.TRANSLATIONS[function](self.consumed(node.args[0]))
        arguments = self._unpacked(node.args)
        keywords = self._keywords(node.keywords)
        self.locate(node)
        if is_fold and folds.needs_loop(function, arguments, keywords):
            return folds.folded(
                folds.begin(function, self.call_helper, *arguments[1:], **keywords), arguments[0]
            )
        return self._apply(function, arguments, keywords)

    def _fold(self, function: Any, comprehension: folds.Comprehension, call: ast.Call) -> Any:
        first, *others = comprehension.generators
        items = self.evaluate(first.iter)
        options = self._unpacked(call.args[1:])
        keywords = self._keywords(call.keywords)
        fold = folds.begin(function, self.call_helper, *options, **keywords)
        # A tuple may hold functions, or other things that no loop can choose among.
        unrolls = isinstance(items, tuple) and folds.is_short(items) and not (others or first.ifs)
        self.run_comprehension(comprehension, items, fold.take, unrolls=unrolls)
        self.locate(call)
        return fold.result()

    def _apply(self, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        if isinstance(function, Method):
            return call_checked(function.translation, "this method", *arguments, **keywords)
        if not _is_hashable(function):
            return self.call_helper(function, arguments, keywords)
        maker = iteration.TRANSLATIONS.get(function) or arrays.CONSTRUCTORS.get(function)
        found = maker or self._translation_of(function)
        if found is None:
            return self.call_helper(function, arguments, keywords)
        refuse_out(function, arguments, keywords)
        translation = functools.partial(call_checked, found, function.__name__)
        if maker is None and library.folds_constants(function):
            return computed(function, translation, *arguments, **keywords)
        return translation(*arguments, **keywords)

    def _translation_of(self, function: Hashable) -> library.Translation | None:
        if function in FORMULAS:
            return lambda *arguments, **keywords: self.call_helper(FORMULAS[function], [*arguments], keywords)
        if function in (any, all, math.fsum):
            return lambda items: folds.folded(folds.begin(function, self.call_helper), items)
        return arrays.TRANSLATIONS.get(function) or library.translation_of(function)
