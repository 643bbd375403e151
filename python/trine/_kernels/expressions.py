"""Evaluates expressions: at once where all their parts are known, and otherwise into the trace."""

import ast
import functools
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core import tracing
from . import library
from .merging import Junction, Unusable
from .surroundings import Surroundings, is_immutable, watched
from .values import (
    Number,
    Table,
    apply,
    computed,
    convert,
    describe,
    handle_of,
    is_constant,
    is_traced,
    item_of,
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

_SYNTAX_NAMES = {
    "DictComp": "a comprehension",
    "GeneratorExp": "a generator",
    "JoinedStr": "an f-string",
    "ListComp": "a comprehension",
    "MatMult": "@",
    "NamedExpr": ":=",
    "SetComp": "a comprehension",
    "Slice": "a slice",
}

Lazy = Callable[[], Any]


def refusal(node: ast.AST) -> TypeError:
    kind = type(node).__name__
    return TypeError(f"{_SYNTAX_NAMES.get(kind, repr(kind.lower()))} cannot be used in a kernel")


def operate(symbol: ast.AST, *operands: Any) -> Any:
    if type(symbol) not in OPERATORS:
        raise refusal(symbol)
    name, plain = OPERATORS[type(symbol)]
    return computed(plain, functools.partial(library.operated, name), *operands)


def truth(value: Any) -> bool | Number:
    if isinstance(value, tuple):
        return bool(value)
    if not is_traced(value):
        return bool(watched(bool, value))
    return convert(value, np.bool_, weak=True)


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
        raise TypeError(value.reason)
    return value


def _short_circuit(parts: Sequence[Lazy], *, conjunction: bool) -> Any:
    value = parts[0]()
    if len(parts) == 1:
        return value
    rest = functools.partial(_short_circuit, parts[1:], conjunction=conjunction)
    sides = (rest, lambda: value) if conjunction else (lambda: value, rest)
    return either(truth(value), *sides)


def _compare(symbol: ast.cmpop, left: Any, right: Any) -> Any:
    if isinstance(symbol, ast.Is | ast.IsNot):
        if is_traced((left, right)) and None not in (left, right):
            raise TypeError("in a kernel, `is` compares only with None; use ==")
        return (left is right) == isinstance(symbol, ast.Is)
    if not isinstance(symbol, ast.In | ast.NotIn):
        return operate(symbol, left, right)
    if not is_traced((left, right)):
        return watched(operator.contains, right, left) == isinstance(symbol, ast.In)
    if not isinstance(right, tuple):
        raise TypeError(f"in a kernel, `in` looks only in a tuple, not in {describe(right)}")
    found = functools.reduce(
        functools.partial(operate, ast.BitOr()), [operate(ast.Eq(), left, item) for item in right], False
    )
    return truth(found) if isinstance(symbol, ast.In) else _negated(found)


def _negated(value: Any) -> bool | Number:
    holds = truth(value)
    return not holds if isinstance(holds, bool) else apply("logical_not", holds)


def _attribute_of_traced(owner: Number | Table, name: str) -> Any:
    if name == "dtype" or (isinstance(owner, Table) and name in ("ndim", "shape")):
        return getattr(owner, name)
    if isinstance(owner, Table) and name == "size":
        return functools.reduce(functools.partial(operate, ast.Mult()), owner.shape, 1)
    if name in ("real", "imag"):
        return apply(name, owner)
    if name in ("conj", "conjugate"):
        return Method(functools.partial(apply, "conj", owner))
    if name == "astype":
        return Method(functools.partial(convert, owner))
    raise TypeError(f"in a kernel, {describe(owner)} has no attribute '{name}'")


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
    def define(self, node: ast.Lambda) -> Any: ...
    @abstractmethod
    def call_helper(self, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any: ...

    def evaluate(self, node: ast.expr) -> Any:
        self.locate(node)
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                return self.look_up(name)
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return tuple(self._unpacked(items))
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
        raise refusal(node)

    def condition(self, node: ast.expr) -> bool | Number:
        return truth(
            self._join(node, self.condition) if isinstance(node, ast.BoolOp) else self.evaluate(node)
        )

    def _join(self, node: ast.BoolOp, evaluate: Callable[[ast.expr], Any]) -> Any:
        parts = [functools.partial(evaluate, part) for part in node.values]
        return _short_circuit(parts, conjunction=isinstance(node.op, ast.And))

    def _chain(self, left: Any, symbols: list[ast.cmpop], others: list[ast.expr]) -> Any:
        right = self.evaluate(others[0])
        holds = _compare(symbols[0], left, right)
        if len(symbols) == 1:
            return holds
        return either(truth(holds), lambda: self._chain(right, symbols[1:], others[1:]), lambda: False)

    def _unpacked(self, nodes: list[ast.expr]) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            value = self.evaluate(node.value if isinstance(node, ast.Starred) else node)
            if isinstance(node, ast.Starred) and not isinstance(value, tuple):
                raise TypeError(f"only a tuple can be unpacked, not {describe(value)}")
            items.extend(value if isinstance(node, ast.Starred) else [value])
        return items

    def _attribute(self, owner: Any, node: ast.Attribute) -> Any:
        if isinstance(owner, Number | Table):
            return _attribute_of_traced(owner, node.attr)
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
            return owner[slice(*known)]
        index = self.evaluate(node.slice)
        self.locate(node)
        if isinstance(owner, Table):
            return owner.item(index)
        if isinstance(owner, tuple) and isinstance(index, Number) and index.dtype.kind in "iub" and owner:
            inside = apply("logical_and", apply("greater_equal", index, 0), apply("less", index, len(owner)))
            tracing.require(handle_of(inside), f"an index is out of range for a tuple of {len(owner)}", True)
            return item_of(owner, index)
        if isinstance(owner, Number) or is_traced(index):
            raise TypeError(f"{describe(owner)} cannot be indexed with {describe(index)}")
        if isinstance(owner, tuple):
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
        arguments = self._unpacked(node.args)
        keywords = self._keywords(node.keywords)
        self.locate(node)
        if isinstance(function, Method):
            return function.translation(*arguments, **keywords)
        translation = library.translation_of(function)
        if translation is None:
            return self.call_helper(function, arguments, keywords)
        if library.folds_constants(function):
            return computed(function, translation, *arguments, **keywords)
        return translation(*arguments, **keywords)
