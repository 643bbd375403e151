"""The decorators."""

import functools
import inspect
import operator
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, SupportsIndex, TypeAlias, cast, overload

from .._core import Array, tracing
from .._destinations import store
from .aliasing import Copies, Restart, copies
from .arguments import Sorted, filled
from .helpers import Decorated, Helper, makeup_of
from .refusals import TRACING_ERRORS
from .shipping import is_importable, shipped
from .statements import Expansion, Session
from .surroundings import Bound, Surroundings, current, same
from .values import handle_of, is_array, parameter

_Axis: TypeAlias = SupportsIndex | range | slice
Points: TypeAlias = _Axis | Sequence[_Axis]

_MOST_TRACES = 256
_PLAIN_TYPES = frozenset([Array, bool, int, float, complex])


@dataclass
class _Traces:
    """Those for one number of indices, one choice of settings, and one state of the surroundings."""

    function: tracing.Function
    forms: dict[str, Any]  # Of the arguments, unless all are passed as they are.
    surroundings: Surroundings = field(default_factory=Surroundings)
    returns_tuple: bool = False


class _Portable(Decorated):
    def __init__(self, function: Callable[..., Any], checks: bool, fma: bool) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"a kernel is made from a function, not from a {type(function).__name__}")
        functools.update_wrapper(cast(Any, self), function)
        self.py_func = function
        self._name = function.__name__
        self._options = (checks, fma)
        self._read_function()

    def _read_function(self) -> None:
        helper = Helper.of(self.py_func)
        parameters = helper.signature.parameters
        if any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters.values()):
            raise TypeError(f"{self._name}: a kernel cannot take *args or **kwargs")
        self._is_method = list(parameters)[:1] == ["self"]
        self._signature = helper.signature
        if self._is_method:  # The indices come first, so the object is passed by name.
            owner, *others = parameters.values()
            self._signature = inspect.Signature([*others, owner.replace(kind=owner.KEYWORD_ONLY)])
        self._helper = helper
        self._parameters = list(self._signature.parameters)
        self._traces: dict[Hashable, _Traces] = {}
        self._function, self._makeup = self.py_func, makeup_of(self.py_func)

    def __get__(self, owner: Any, kind: type | None = None) -> Any:
        return Bound(self, owner) if self._is_method and owner is not None else self

    def __reduce__(self) -> str | tuple[Any, ...]:
        if is_importable(self):
            return self.py_func.__qualname__
        return type(self), (shipped(self.py_func), *self._options)

    def __copy__(self) -> "_Portable":
        return self

    def __deepcopy__(self, memo: object) -> "_Portable":
        return self

    def _prepare(
        self, indices: int, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[_Traces, tuple[Any, ...]]:
        function = self.py_func
        binds = bool(keywords) or self._is_method or indices + len(arguments) != len(self._parameters)
        # The defaults matter only to a call that leaves arguments out.
        if (
            function is not self._function
            or function.__code__ is not self._makeup[0]
            or (binds and not same(makeup_of(function), self._makeup))
        ):
            self._read_function()
            binds = True
        if binds:
            try:
                bound = self._signature.bind(*range(indices), *arguments, **keywords)
            except TypeError as reason:
                after = f", after {indices} for the indices of its shape" if indices else ""
                raise TypeError(f"{self._name}({', '.join(self._parameters)}): {reason}{after}") from None
            bound.apply_defaults()
            arguments = tuple(bound.arguments.values())[indices:]
        names, key, forms = self._parameters[indices:], cast(Hashable, indices), {}
        if self._is_method or not _PLAIN_TYPES.issuperset(map(type, arguments)):
            parts = Sorted(self._name)
            for name, value in zip(names, arguments, strict=True):
                is_owner = self._is_method and name == "self"
                forms[name] = parts.setting(value) if is_owner else parts.form_of(name, value)
            names, key, arguments = parts.names, (indices, *parts.key), tuple(parts.values)
        traces = self._traces.get(key)
        if traces is None or not traces.surroundings.unchanged():
            if len(self._traces) >= _MOST_TRACES:
                self._traces.clear()
            traces = self._traces[key] = _Traces(tracing.Function(self._name, *self._options, names), forms)
        return traces, arguments

    def _trace(
        self, traces: _Traces, needed: frozenset[Hashable], handles: list[tracing.Value]
    ) -> list[tracing.Value]:
        session = Session(traces.surroundings, self._helper.file, self._helper.node.lineno)
        token, copies_token = current.set(traces.surroundings), copies.set(Copies(needed))
        try:
            values = map(parameter, handles)
            names = {name: filled(traces.forms.get(name), values) for name in self._parameters}
            result = Expansion(self._helper, names, session).run()
            traces.returns_tuple = isinstance(result, tuple)
            results = result if traces.returns_tuple else () if result is None else (result,)
            if any(map(is_array, results)):
                raise TypeError(
                    "a kernel returns numbers, not rows or whole arrays; assign a row, as in out[i] = row"
                )
            return list(map(handle_of, results))
        except TRACING_ERRORS as error:
            located = session.located(error, self._name)
        finally:
            current.reset(token)
            copies.reset(copies_token)
        raise located

    def _translating(self, traces: _Traces, action: Callable[..., Any], *arguments: Any) -> Any:
        # What the arguments of one call need must not slow or break the translation for others.
        needed: frozenset[Hashable] = frozenset()
        while True:
            try:
                return action(functools.partial(self._trace, traces, needed), *arguments)
            except Restart as restart:
                needed |= restart.keys

    def _run(
        self,
        shape: tuple[int | slice, ...] | None,
        reduce: tracing.Reduce,
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
    ) -> Any:
        traces, arguments = self._prepare(len(shape or ()), arguments, keywords)
        results = self._translating(traces, traces.function.run, arguments, shape, reduce)
        if len(results) == 1 and not traces.returns_tuple:
            return results[0]
        return results or None

    def _source(
        self, shape: tuple[int | slice, ...] | None, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> str:
        traces, arguments = self._prepare(len(shape or ()), arguments, keywords)
        return str(self._translating(traces, traces.function.source, arguments, shape))


def _axis(given: Any) -> int | slice:
    if type(given) is int:
        return given
    if isinstance(given, range):  # In a slice, a stop below 0 would count from the end.
        return slice(given.start, given.stop, given.step) if given else 0
    if not isinstance(given, slice):
        return operator.index(given)
    return slice(
        *(None if end is None else operator.index(end) for end in (given.start, given.stop, given.step))
    )


class Kernel(_Portable):
    """A function that runs once for each point of a shape, in any order. `py_func` is the plain function."""

    def _shape(self, shape: Any) -> tuple[int | slice, ...]:
        try:
            return tuple(map(_axis, shape if isinstance(shape, tuple | list) else (shape,)))
        except TypeError:
            raise TypeError(
                f"{self._name}: the first argument is the shape to run over, such as x.shape"
            ) from None

    def __call__(self, shape: Points, /, *arguments: Any, **keywords: Any) -> Any:
        """Runs it. Each value that the function returns becomes an array of this shape."""
        return self._run(self._shape(shape), tracing.Reduce.none, arguments, keywords)

    def sum(self, shape: Points, /, *arguments: Any, **keywords: Any) -> Any:
        """Runs it, and adds each returned value over all the points."""
        return self._run(self._shape(shape), tracing.Reduce.sum, arguments, keywords)

    def min(self, shape: Points, /, *arguments: Any, **keywords: Any) -> Any:
        """Runs it, and gives the least of each returned value."""
        return self._run(self._shape(shape), tracing.Reduce.min, arguments, keywords)

    def max(self, shape: Points, /, *arguments: Any, **keywords: Any) -> Any:
        """Runs it, and gives the greatest of each returned value."""
        return self._run(self._shape(shape), tracing.Reduce.max, arguments, keywords)

    def source(self, shape: Points, /, *arguments: Any, **keywords: Any) -> str:
        """The code that such a call would compile. It runs nothing."""
        return self._source(self._shape(shape), arguments, keywords)


class Vectorized(_Portable):
    """A function of numbers that broadcasts over arrays. `py_func` is the plain function."""

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Gives an array for each value that the function returns. A single one may be stored in `out`."""
        out: Array | None = None if "out" in self._parameters else keywords.pop("out", None)
        result = self._run(None, tracing.Reduce.none, arguments, keywords)
        if out is not None and isinstance(result, tuple):
            raise TypeError(f"{self._name}: out is for a function that returns one value")
        return result if out is None else store(result, out)

    def source(self, /, *arguments: Any, **keywords: Any) -> str:
        """The code that such a call would compile if nothing were fused with it. It runs nothing."""
        return self._source(None, arguments, keywords)


@overload
def kernel(function: Callable[..., Any], /, *, checks: bool = True, fma: bool = False) -> Kernel: ...
@overload
def kernel(*, checks: bool = True, fma: bool = False) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(function: Callable[..., Any] | None = None, /, *, checks: bool = True, fma: bool = False) -> Any:
    """Makes a function run once for each point of a shape: `f(shape, *arguments)`.

    Its first parameters are the point's indices, one for each axis of the shape. Without `checks`, a bad
    index can corrupt memory. With `fma`, a product and the sum that it enters are rounded once.
    """
    return (
        functools.partial(Kernel, checks=checks, fma=fma)
        if function is None
        else Kernel(function, checks, fma)
    )


@overload
def vectorize(function: Callable[..., Any], /, *, checks: bool = True, fma: bool = False) -> Vectorized: ...
@overload
def vectorize(*, checks: bool = True, fma: bool = False) -> Callable[[Callable[..., Any]], Vectorized]: ...
def vectorize(
    function: Callable[..., Any] | None = None, /, *, checks: bool = True, fma: bool = False
) -> Any:
    """Makes a function of numbers broadcast over arrays, and fuse with the operations around it."""
    if function is None:
        return functools.partial(vectorize, checks=checks, fma=fma)
    # NumPy's users write `vectorize(f)(x)` in loops. A closure is not kept, since it may hold large arrays.
    is_lasting = isinstance(function, FunctionType) and function.__closure__ is None
    return (_kept_vectorized if is_lasting else Vectorized)(function, checks, fma)


_kept_vectorized = functools.lru_cache(maxsize=32)(Vectorized)
