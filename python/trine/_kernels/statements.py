"""Runs a function's statements into the trace."""

import ast
import inspect
import linecache
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from .._core import tracing
from . import library
from .expressions import OPERATORS, Expressions, operate, refusal
from .merging import Junction, Maybe, Names, Unusable
from .names import assigned_in, read_before_set
from .source import Definition, definition_of, parameter_names
from .surroundings import Surroundings, outer_reader, watched
from .values import Number, Range, Table, describe, handle_of, is_traced, item_of

_DEEPEST_CALL = 24
_RESULT = "the result"


@dataclass(frozen=True, eq=False)
class Helper:
    """A function that is expanded where it is called."""

    node: Definition
    file: str
    signature: inspect.Signature
    outer: Callable[[str, Surroundings], Any]

    @staticmethod
    def of(function: FunctionType) -> "Helper":
        def outer(name: str, surroundings: Surroundings) -> Any:
            return surroundings.read((function, name), name, outer_reader(function, name))

        # A copy has none of the attributes with which a wrapper passes for what it wraps.
        bare = FunctionType(function.__code__, {}, None, function.__defaults__, function.__closure__)
        bare.__kwdefaults__ = function.__kwdefaults__
        signature = inspect.signature(bare)
        return Helper(definition_of(function), function.__code__.co_filename, signature, outer)


def makeup_of(function: FunctionType) -> tuple[Any, ...]:
    """The parts of a function that can be replaced."""
    return function.__code__, function.__defaults__, *(function.__kwdefaults__ or {}).items()


class Decorated:
    """A kernel or a vectorized function. In another one, it stands for its `py_func`."""


@dataclass
class Session:
    """What all the functions of one trace share."""

    surroundings: Surroundings
    file: str
    line: int
    depth: int = 0

    def located(self, error: Exception, name: str) -> Exception:
        text = linecache.getline(self.file, self.line).strip()
        return type(error)(f"{name}: {error} ({self.file}:{self.line})\n    {text}")


@dataclass
class _Loop:
    junction: Junction
    left: bool = False


def _turns(items: Any) -> tuple[Range, Callable[[Number], Any]]:
    """The counters of a loop over these items, and the item for each."""
    if isinstance(items, range):
        items = Range(items.start, items.stop, items.step)
    if isinstance(items, Range):
        return items, lambda counter: counter
    if isinstance(items, tuple):
        return Range(0, len(items), 1), lambda counter: item_of(items or (0,), counter)
    if isinstance(items, Table) and items.ndim > 0:
        return Range(0, items.shape[0], 1), items.item
    if isinstance(items, library.Enumerated):
        counters, item = _turns(items.items)

        def numbered(counter: Number) -> tuple[Any, Any]:
            turn = operate(ast.FloorDiv(), operate(ast.Sub(), counter, counters.start), counters.step)
            return operate(ast.Add(), turn, items.start), item(counter)

        return counters, numbered
    raise TypeError(f"a kernel can loop over a range, an array or a tuple, not {describe(items)}")


class Expansion(Expressions):
    """One call of a function. A method for a statement returns whether control can go on after it."""

    def __init__(self, helper: Helper, names: Names, session: Session) -> None:
        super().__init__(session.surroundings)
        self._helper = helper
        self._names = names
        self._session = session
        self._body = helper.node.body if isinstance(helper.node.body, list) else []
        self._locals = assigned_in(self._body) | set(names)
        self._loops: list[_Loop] = []
        self._regions = 0
        self._results: Junction | None = None
        self._returned_early = False
        self._result: Any = None

    def run(self) -> Any:
        if isinstance(self._helper.node, ast.Lambda):
            return self.evaluate(self._helper.node.body)
        self._results = Junction([_RESULT])
        tracing.begin_function()
        if self._block(self._body):
            self._return(None)
        tracing.end()
        result = self._results.values()[_RESULT] if self._returned_early else self._result
        if isinstance(result, Unusable):
            raise TypeError(f"{self._helper.node.name} must return the same kind of value on every path")
        return result

    def locate(self, node: ast.expr | ast.stmt) -> None:
        self._session.file, self._session.line = self._helper.file, node.lineno
        tracing.move_to(self._helper.file, node.lineno)

    def look_up(self, name: str) -> Any:
        if name not in self._locals:
            return self._helper.outer(name, self.surroundings)
        for loop in reversed(self._loops):
            if name not in self._names and (earlier := loop.junction.from_earlier_turn(name)):
                self._names[name] = earlier
        if name not in self._names:
            raise ValueError(f"{name} is used before it is set")
        value = self._names[name]
        if isinstance(value, Maybe):
            tracing.require(value.is_set.handle, f"{name} is used before it is set", False)
            value = value.value
        if isinstance(value, Unusable):
            raise TypeError(value.reason)
        return value

    def define(self, node: Definition) -> Helper:
        given = node.args
        decorated = isinstance(node, ast.FunctionDef) and bool(node.decorator_list)
        if decorated or given.defaults or given.kwonlyargs or given.vararg or given.kwarg:
            raise TypeError("a function that is defined inside a kernel can have only plain parameters")
        parameters = [
            inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in parameter_names(node)
        ]
        return Helper(
            node,
            self._helper.file,
            inspect.Signature(parameters),
            lambda name, _surroundings: self.look_up(name),
        )

    def call_helper(self, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        if isinstance(function, Decorated):
            function = watched(getattr, function, "py_func")
        # A wrapper's `__module__` is that of what it wraps.
        home = function.__globals__.get("__name__", "") if isinstance(function, FunctionType) else None
        if home is not None and home.partition(".")[0] not in ("numpy", "trine"):
            watched(makeup_of, function)
            function = Helper.of(function)
        if not isinstance(function, Helper):
            raise TypeError(
                f"{getattr(function, '__name__', describe(function))} cannot be called in a kernel"
            )
        if self._session.depth == _DEEPEST_CALL:
            raise TypeError("a kernel cannot be recursive; write a loop")
        bound = function.signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        file, line = self._session.file, self._session.line
        self._session.depth += 1
        result = Expansion(function, dict(bound.arguments), self._session).run()
        self._session.depth -= 1
        self._session.file, self._session.line = file, line
        tracing.move_to(file, line)
        return result

    def _block(self, statements: list[ast.stmt]) -> bool:
        return all(map(self._statement, statements))

    def _statement(self, node: ast.stmt) -> bool:
        self.locate(node)
        match node:
            case ast.If():
                return self._branch(node)
            case ast.While() | ast.For():
                return self._loop(node)
            case ast.Break() | ast.Continue():
                self._loops[-1].junction.arrive(self._names)
                self._loops[-1].left |= isinstance(node, ast.Break)
                tracing.jump(
                    tracing.Jump.leave_loop if isinstance(node, ast.Break) else tracing.Jump.next_turn
                )
                return False
            case ast.Return():
                self._return(node.value and self.evaluate(node.value))
                return False
            case ast.Assign():
                value = self.evaluate(node.value)
                for target in node.targets:
                    self._assign(target, value)
            case ast.AnnAssign(value=ast.expr() as given):
                self._assign(node.target, self.evaluate(given))
            case ast.AugAssign():
                self._update(node)
            case ast.Assert():
                self._assert(node)
            case ast.Expr():
                self.evaluate(node.value)
            case ast.FunctionDef():
                self._names[node.name] = self.define(node)
            case ast.Pass() | ast.AnnAssign():
                pass
            case _:
                raise refusal(node)
        return True

    def _return(self, value: Any) -> None:
        if self._results is None or not (self._regions or self._returned_early):
            self._result = value
            return
        self._returned_early = True
        self._results.arrive({_RESULT: value})
        if self._regions:
            tracing.jump(tracing.Jump.leave_function)

    def _assert(self, node: ast.Assert) -> None:
        holds = self.condition(node.test)
        message = node.msg.value if isinstance(node.msg, ast.Constant) else ast.unparse(node.test)
        if holds is not True:
            tracing.require(handle_of(holds), f"an assertion failed: {message!s}", False)

    def _element(self, target: ast.Subscript) -> tracing.Value:
        array = self.evaluate(target.value)
        if not isinstance(array, Table):
            raise TypeError(f"only an array's elements can be assigned, not those of {describe(array)}")
        return array.narrowed(self.evaluate(target.slice)).element()

    def _assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self._names[target.id] = value
        elif isinstance(target, ast.Subscript):
            tracing.store(self._element(target), handle_of(value))
        elif isinstance(target, ast.Tuple | ast.List):
            if isinstance(value, Table) and value.ndim > 0:
                count = len(target.elts)
                tracing.require(
                    handle_of(operate(ast.Eq(), value.shape[0], count)),
                    f"a row does not have {count} items",
                    False,
                )
                value = tuple(map(value.item, range(count)))
            if not isinstance(value, tuple) or len(value) != len(target.elts):
                given = f"a tuple of {len(value)}" if isinstance(value, tuple) else describe(value)
                raise TypeError(f"{given} cannot be unpacked into {len(target.elts)} names")
            for part, item in zip(target.elts, value, strict=True):
                self._assign(part, item)
        else:
            raise TypeError("a kernel can assign only to names and to elements of arrays")

    def _update(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Subscript):
            element = self._element(node.target)
            change = self.evaluate(node.value)
            if isinstance(node.op, ast.Add | ast.Sub):
                tracing.accumulate(element, handle_of(change), isinstance(node.op, ast.Sub))
            else:
                tracing.store(element, handle_of(operate(node.op, Number(element), change)))
            return
        old, change = self.evaluate(node.target), self.evaluate(node.value)
        if isinstance(old, Table):
            raise TypeError("a kernel updates one element at a time; index the array")
        if is_traced((old, change)) and type(node.op) in OPERATORS:
            self._assign(node.target, library.accumulated(OPERATORS[type(node.op)][0], old, change))
        else:
            self._assign(node.target, operate(node.op, old, change))

    def _region(self, statements: list[ast.stmt], junction: Junction) -> bool:
        """Runs statements on their own copy of the names, which then arrive at the junction."""
        before, self._names = self._names, dict(self._names)
        self._regions += 1
        goes_on = self._block(statements)
        if goes_on:
            junction.arrive(self._names)
        self._regions -= 1
        self._names = before
        return goes_on

    def _branch(self, node: ast.If) -> bool:
        condition = self.condition(node.test)
        if isinstance(condition, bool):
            return self._block(node.body if condition else node.orelse)
        junction = Junction(assigned_in(node.body + node.orelse))
        if not node.orelse:
            junction.arrive(self._names)
        tracing.begin_if(condition.handle)
        first_goes_on = self._region(node.body, junction)
        second_goes_on = True
        if node.orelse:
            tracing.begin_else()
            second_goes_on = self._region(node.orelse, junction)
        tracing.end()
        if first_goes_on or node.orelse:
            self._names.update(junction.values())
        return first_goes_on or second_goes_on

    def _enter(self, loop: _Loop) -> None:
        self._names.update(loop.junction.values())
        self._loops.append(loop)

    def _loop(self, node: ast.While | ast.For) -> bool:
        if node.orelse:
            raise TypeError("a loop in a kernel cannot have an else")
        turns = _turns(self.evaluate(node.iter)) if isinstance(node, ast.For) else None
        loop = _Loop(Junction(assigned_in([node]), counts=True))
        loop.junction.arrive(self._names)
        endless = False
        if isinstance(node, ast.For) and turns:
            counters, item = turns
            counter = Number(
                tracing.begin_range(*map(handle_of, (counters.start, counters.stop, counters.step)))
            )
            self._enter(loop)
            self._assign(node.target, item(counter))
        elif isinstance(node, ast.While):
            tracing.begin_loop()
            self._enter(loop)
            condition = self.condition(node.test)
            endless = condition is True
            tracing.loop_while(handle_of(condition))
        self._region(node.body, loop.junction)
        self._loops.pop()
        tracing.end()
        at_end = loop.junction.values()
        # The turns were traced on what the names held before the first, so each must stay of that kind.
        for name in sorted(read_before_set(node).intersection(at_end)):
            if isinstance(at_end[name], Unusable):
                self.locate(node)
                raise TypeError(f"a loop cannot change what kind of thing {name} is, nor which array")
        self._names.update(at_end)
        return loop.left or not endless
