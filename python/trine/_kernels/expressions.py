"""Evaluates expressions: at once where all their parts are known, and otherwise into the trace."""

import ast
import functools
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from .._core import tracing
from . import library
from .merging import Junction, Unusable
from .source import Surroundings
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
_UNCHANGING_MODULES = ("math", "cmath", "numpy", "trine")

Lazy = Callable[[], Any]


def refusal(node: ast.AST) -> TypeError:
    kind = type(node).__name__
    return TypeError(f"{_SYNTAX_NAMES.get(kind, repr(kind.lower()))} cannot be used in a kernel")


def operate(symbol: ast.AST, *operands: Any) -> Any:
    if type(symbol) not in OPERATORS:
        raise refusal(symbol)
    name, plain = OPERATORS[type(symbol)]
    return computed(plain, library.power if name == "pow" else functools.partial(apply, name), *operands)


def truth(value: Any) -> bool | Number:
    if isinstance(value, tuple) or not is_traced(value):
        return bool(value)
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
    if not isinstance(right, tuple):
        raise TypeError(f"in a kernel, `in` looks only in a tuple, not in {describe(right)}")
    found = functools.reduce(
        functools.partial(operate, ast.BitOr()), [operate(ast.Eq(), left, item) for item in right], False
    )
    return found if isinstance(symbol, ast.In) else _negated(found)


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
        unchanging = isinstance(owner, ModuleType) and owner.__name__ in _UNCHANGING_MODULES
        if unchanging or is_constant(owner) or isinstance(owner, np.dtype | np.finfo | np.iinfo):
            return getattr(owner, node.attr)
        return self.surroundings.read(
            (id(owner), node.attr), ast.unparse(node), lambda: getattr(owner, node.attr)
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

    def _call(self, node: ast.Call) -> Any:
        function = self.evaluate(node.func)
        arguments = self._unpacked(node.args)
        if any(keyword.arg is None for keyword in node.keywords):
            raise TypeError("** cannot be used in a kernel")
        keywords = {str(keyword.arg): self.evaluate(keyword.value) for keyword in node.keywords}
        self.locate(node)
        if isinstance(function, Method):
            return function.translation(*arguments, **keywords)
        translation = library.translation_of(function)
        if translation is None:
            return self.call_helper(function, arguments, keywords)
        if library.folds_constants(function):
            return computed(function, translation, *arguments, **keywords)
        return translation(*arguments, **keywords)
