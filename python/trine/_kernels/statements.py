"""Runs a function's statements into the trace."""

import ast
import inspect
import linecache
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

from .._core import tracing
from . import arrays, folds, formulas, iteration, library
from .aliasing import Restart, copies
from .expressions import OPERATORS, Expressions, Method, operate
from .helpers import Helper, is_ours, makeup_of, unbound
from .merging import Junction, Maybe, Names, OfLanes, Unusable
from .names import assigned_in, indexed_by_counter, jumps_in, only_updated_in, read_before_set
from .refusals import TRACING_ERRORS, refusal, uncallable
from .source import Definition, parameter_names
from .surroundings import Listed, Surroundings, watched
from .texts import message_of
from .values import (
    Lanes,
    Number,
    Range,
    Series,
    Table,
    as_array,
    describe,
    handle_of,
    is_array,
    is_number,
    is_traced,
)

_DEEPEST_CALL = 24
_RESULT = "the result"
_MOST_UNROLLED = 1024  # The iterations of a loop, times those of the unrolled loops around it.


@dataclass
class Session:
    """What all the functions of one trace share."""

    surroundings: Surroundings
    file: str
    line: int
    depth: int = 0
    unrolled: int = 1
    may_roll: bool = False  # Whether a loop is being unrolled that does not have to be.

    def located(self, error: Exception, name: str) -> Exception:
        text = linecache.getline(self.file, self.line).strip()
        return type(error)(f"{name}: {error} ({self.file}:{self.line})\n    {text}")


@dataclass
class _Loop:
    junction: Junction
    left: bool = False
    is_of_lanes: bool = False


def _carried(loop: ast.For) -> set[str]:
    return read_before_set(loop) & assigned_in(loop.body)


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
        self._unrolls_all = False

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
            raise result.error(f"{self._helper.node.name} must return the same kind of value on every path")
        return result

    def locate(self, node: ast.expr | ast.stmt) -> None:
        copies.get().site = node
        if self._helper.file == formulas.__file__:  # The user's line tells more.
            return
        self._session.file, self._session.line = self._helper.file, node.lineno
        tracing.move_to(self._helper.file, node.lineno)

    def look_up(self, name: str) -> Any:
        if name not in self._locals:
            return self._helper.outer(name, self.surroundings)
        for loop in reversed(self._loops):
            if name not in self._names and (earlier := loop.junction.from_earlier_iteration(name)):
                self._names[name] = earlier
        if name not in self._names:
            raise ValueError(f"{name} is used before it is set")
        value = self._names[name]
        if isinstance(value, OfLanes):
            raise value.error(name)
        if isinstance(value, Maybe):
            tracing.require(value.is_set.handle, f"{name} is used before it is set", False)
            value = value.value
        if isinstance(value, Unusable):
            raise value.error()
        return value

    def note_index(self, node: ast.expr, index: Any) -> None:
        # It may come from the counter, which is no constant in the loop as it is written.
        if (
            self._session.may_roll
            and any(isinstance(each, int | np.integer) and each < 0 for each in index)
            and any(isinstance(each, ast.Name) for each in ast.walk(node))
        ):
            raise IndexError("only a constant counts from the end")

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
        function, arguments = unbound(function, arguments)
        if isinstance(function, FunctionType) and not is_ours(function):
            watched(makeup_of, function)
            function = Helper.of(function)
        if not isinstance(function, Helper):
            raise uncallable(function)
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

    def run_comprehension(
        self, node: folds.Comprehension, items: Any, take: Callable[[Any], None], *, unrolls: bool
    ) -> None:
        def take_item(item: Any) -> None:
            if unrolls and scope._regions:
                raise TypeError(
                    "the length of a list must be a constant, so a comprehension's if must be one too; "
                    "pass a generator to sum, min, max, any or all"
                )
            take(item)

        helper = Helper(
            folds.as_function(node),
            self._helper.file,
            inspect.Signature(),
            lambda name, _: self.look_up(name),
        )
        scope = Expansion(helper, {folds.ITEMS: items, folds.TAKE: Method(take_item)}, self._session)
        scope._unrolls_all = unrolls
        # Its loops must see which names are small arrays.
        seen = {name: value for name, value in self._names.items() if isinstance(value, Table)}
        scope._names |= {name: value for name, value in seen.items() if name not in scope._locals}
        scope.run()

    def _block(self, statements: list[ast.stmt]) -> bool:
        return all(map(self._statement, statements))

    def _statement(self, node: ast.stmt) -> bool:
        self.locate(node)
        match node:
            case ast.If(test=ast.BoolOp(ast.And(), tests), orelse=[]):
                # Without a flag between the tests and the body, compilers reuse what the tests have loaded.
                body = node.body
                for test in reversed(tests):
                    body = [ast.copy_location(ast.If(test, body, []), node)]
                return self._block(body)
            case ast.If():
                return self._branch(node)
            case ast.While() | ast.For() if node.orelse:
                raise TypeError("a loop in a kernel cannot have an else; set a flag before the break")
            case ast.While():
                return self._loop(node, None)
            case ast.For():
                return self._for(node)
            case ast.Raise(exc=ast.expr() as error):
                self._raise(error)
                return False
            case ast.Break() | ast.Continue():
                self._loops[-1].junction.arrive(self._names)
                self._loops[-1].left |= isinstance(node, ast.Break)
                tracing.jump(
                    tracing.Jump.leave_loop if isinstance(node, ast.Break) else tracing.Jump.next_turn
                )
                return False
            case ast.Return():
                if any(loop.is_of_lanes for loop in self._loops):
                    tracing.jump(tracing.Jump.leave_function)  # It raises the reason why not.
                self._return(node.value and self.evaluate(node.value))
                return False
            case ast.Assign():
                unpacks = len(node.targets) == 1 and isinstance(node.targets[0], ast.Tuple | ast.List)
                value = self.consumed(node.value) if unpacks else self.evaluate(node.value)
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

    def _raise(self, node: ast.expr) -> None:
        kind = self.evaluate(node.func if isinstance(node, ast.Call) else node)
        parts = node.args if isinstance(node, ast.Call) else []
        message = ", ".join(message_of(part, self.evaluate) for part in parts)
        if isinstance(kind, BaseException):
            kind, message = type(kind), watched(str, kind)
        if not (isinstance(kind, type) and issubclass(kind, BaseException)) or getattr(
            node, "keywords", None
        ):
            raise TypeError('a kernel raises an exception with a message, as in raise ValueError("negative")')
        try:
            kind(message)
        except TypeError:
            raise TypeError(
                f"a kernel cannot raise {kind.__name__}, which needs more than a message"
            ) from None
        self.locate(node)
        tracing.raise_(kind, message or kind.__name__)

    def _target(self, target: ast.Subscript) -> Table:
        array = self.evaluate(target.value)
        if not isinstance(array, Table) or array.is_tuple:
            raise TypeError(
                f"the elements of {describe(array)} cannot be assigned; use tr.local, or an array argument"
            )
        return array.narrowed(self.indices(target.slice, array.ndim))

    def _assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self._names[target.id] = value
        elif isinstance(target, ast.Subscript):
            arrays.store(self._target(target), value)
        elif isinstance(target, ast.Tuple | ast.List):
            if isinstance(value, Table) and value.ndim > 0 and value.memory.is_argument:
                count = len(target.elts)
                tracing.require(
                    handle_of(operate(ast.Eq(), value.shape[0], count)),
                    f"a row does not have {count} items",
                    False,
                )
                value = tuple(map(value.item, range(count)))
            elif is_array(value) or isinstance(value, Series | Range):
                value = iteration.as_tuple(value)
            if not isinstance(value, tuple) or len(value) != len(target.elts):
                given = f"a tuple of {len(value)}" if isinstance(value, tuple) else describe(value)
                raise TypeError(f"{given} cannot be unpacked into {len(target.elts)} names")
            for part, item in zip(target.elts, value, strict=True):
                self._assign(part, item)
        else:
            raise TypeError("a kernel can assign only to names and to elements of arrays")

    def _update_in_place(self, array: Table, node: ast.AugAssign) -> None:
        target = array.target()
        change = self.evaluate(node.value)
        change = as_array(change) if isinstance(change, tuple) and array.ndim > 0 else change
        source = handle_of(change)
        if isinstance(node.op, ast.Add | ast.Sub):
            tracing.accumulate(target, source, isinstance(node.op, ast.Sub))
            return
        result = operate(node.op, array if array.ndim > 0 else Number(target), change)
        if array.ndim > 0 and not np.can_cast(result.dtype, array.dtype, "same_kind"):
            raise TypeError(f"an array of {array.dtype} cannot be updated with {result.dtype}")
        tracing.store(target, handle_of(result))

    def _update(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Subscript):
            return self._update_in_place(self._target(node.target), node)
        old = self.evaluate(node.target)
        if isinstance(old, np.ndarray):
            raise TypeError("an array of constants cannot be changed; update a .copy() of it")
        if isinstance(old, Listed):
            raise TypeError("a list cannot be changed in place; make a new one, as in a = a + [b]")
        if isinstance(old, Table):
            return self._update_in_place(old, node)
        change = self.evaluate(node.value)
        if is_traced((old, change)) and type(node.op) in OPERATORS and not isinstance(old, tuple):
            return self._assign(node.target, library.accumulated(OPERATORS[type(node.op)][0], old, change))
        return self._assign(node.target, operate(node.op, old, change))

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
        copies.get().begin_loop()

    def _indexes_small_array(self, node: ast.For) -> bool:
        indexed = [self._names.get(name) for name in sorted(indexed_by_counter(node))]
        return any(isinstance(array, Table) and array.is_small for array in indexed)

    def _for(self, node: ast.For) -> bool:
        items = iteration.used(self.evaluate(node.iter))
        if isinstance(items, Lanes):
            return self._lanes(node, items.shape)
        most = _MOST_UNROLLED // self._session.unrolled
        if self._unrolls_all:
            return self._unroll(node, items, iteration.whole_length(items, most))
        # A small array lies in variables, so an index that is no constant has to choose among them all.
        if self._indexes_small_array(node) and not jumps_in(node) and _carried(node).issubset(self._names):
            length = iteration.known_length(items)
            if length is not None and 0 < length <= min(most, 64) and node not in copies.get().needed:
                return self._try_to_unroll(node, items, length)
        return self._loop(node, items)

    def _try_to_unroll(self, node: ast.For, items: Any, length: int) -> bool:
        """A constant counter can fail in an iteration that no point takes. The loop then stays a loop."""
        before, self._session.may_roll = self._session.may_roll, True
        try:
            goes_on = self._unroll(node, items, length)
        except TRACING_ERRORS:
            raise Restart([node]) from None
        self._session.may_roll = before
        return goes_on

    def _lanes(self, node: ast.For, shape: tuple[int, ...]) -> bool:
        in_place = {name for name in only_updated_in(node) if isinstance(self._names.get(name), Table)}
        self._names.update(dict.fromkeys(assigned_in([node]) - in_place, OfLanes()))
        outside, self._names = self._names, dict(self._names)
        self.locate(node)
        indices = tuple(map(Number, tracing.begin_lanes(shape)[: len(shape)]))
        loop = _Loop(Junction([]), is_of_lanes=True)
        self._enter(loop)
        self._assign(node.target, indices if len(shape) > 1 else indices[0])
        self._region(node.body, loop.junction)
        self._loops.pop()
        tracing.end()
        copies.get().end_loop()
        self._names = outside
        return True

    def _unroll(self, node: ast.For, items: Any, length: int) -> bool:
        """What the loop carries passes through variables, so that it has the dtype that a loop would give."""
        series = iteration.series_of(items)
        junction = Junction(
            [name for name in _carried(node) if is_number(self._names.get(name))], counts=True
        )
        self._session.unrolled *= max(length, 1)
        goes_on = True
        for place in range(length):
            junction.arrive(self._names)
            self._names.update(junction.values())
            self._assign(node.target, series.item(place))
            if not (goes_on := self._block(node.body)):
                break
        self._session.unrolled //= max(length, 1)
        return goes_on

    def _loop(self, node: ast.While | ast.For, items: Any) -> bool:
        self.locate(node)
        loop = _Loop(Junction(assigned_in([node]), counts=True))
        loop.junction.arrive(self._names)
        known = self._names.keys() - loop.junction.of_lanes
        endless = False
        if isinstance(node, ast.For):
            item = iteration.begin_loop_over(items)
            self._enter(loop)
            self._assign(node.target, item())
        else:
            tracing.begin_loop()
            self._enter(loop)
            condition = self.condition(node.test)
            endless = condition is True
            tracing.loop_while(handle_of(condition))
        self._region(node.body, loop.junction)
        self._loops.pop()
        tracing.end()
        at_end = loop.junction.values()
        # The body was traced on what the names held before the loop, so each must stay of that kind.
        for name in sorted(read_before_set(node).intersection(at_end)):
            if name in known and name in loop.junction.of_lanes:
                self.locate(node)
                raise OfLanes.error(name)
            if isinstance(at_end[name], Unusable):
                self.locate(node)
                raise at_end[name].error(
                    f"a loop cannot change what kind of thing {name} is, nor which array; give it such a "
                    "value before the loop, as by tr.local"
                )
        copies.get().end_loop()
        # If no iteration comes to its end, the names that only the body sets stay unset.
        for name in assigned_in([node]):
            self._names.pop(name, None)
        self._names.update(at_end)
        return loop.left or not endless
