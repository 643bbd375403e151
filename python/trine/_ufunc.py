"""The objects that the elementwise functions are, and `out=`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _core
from ._core import Array
from ._exchange import as_operand
from ._typing import ArrayLike, Axes

_NUMBERS = (bool, int, float, complex)


def _require_array(out: object) -> None:
    if not isinstance(out, Array):
        raise TypeError(f"the destination must be a Trine array, not {type(out).__name__}")


def store(result: Array, out: Array | None) -> Array:
    """The result, or `out` after it has been written there."""
    if out is None:
        return result
    _require_array(out)
    if out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}, and the result {result.shape}")
    _core.copyto(out, result)
    return out


def operands(x1: Any, x2: Any) -> tuple[Any, Any]:
    """Two operands of which at least one is not a Python number."""
    return (as_operand(x1) if x1.__class__ in _NUMBERS and x2.__class__ in _NUMBERS else x1), x2


class Ufunc(_core.Shortcut):
    """An elementwise function. It broadcasts and promotes as NumPy's does.

    A call with plain operands goes straight to C++, and any other to `call`.
    """

    def __init__(self, name: str, doc: str, call: Callable[..., Any], count: int) -> None:
        # A function with two results has no shorter way.
        super().__init__(call, _core.plain.get(name, call), count, count, ())
        self.__name__ = name
        self.__doc__ = doc
        self.__module__ = "trine"
        self.__wrapped__ = call  # For its signature.
        self._run: Callable[..., Array] = getattr(_core, name)


class Unary(Ufunc):
    def __init__(self, name: str, doc: str) -> None:
        super().__init__(name, doc, self._call, 1)

    def _call(self, x: ArrayLike, /, out: Array | None = None) -> Array:
        if out is None:
            return self._run(x, None)
        _require_array(out)
        self._run(x, out)
        return out

    if TYPE_CHECKING:
        __call__ = _call


class Binary(Ufunc):
    def __init__(self, name: str, doc: str) -> None:
        super().__init__(name, doc, self._call, 2)

    def _call(self, x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None) -> Array:
        if out is None:
            return self._run(*operands(x1, x2), None)
        _require_array(out)
        self._run(*operands(x1, x2), out)
        return out

    if TYPE_CHECKING:
        __call__ = _call

    def outer(self, x1: ArrayLike, x2: ArrayLike, /) -> Array:
        """The function of every pair, in the shape `x1.shape + x2.shape`."""
        first, second = _core.as_arrays((x1, x2))
        return self(first[(...,) + (None,) * second.ndim], second)


class Associative(Binary):
    def __init__(
        self, name: str, doc: str, reduce: Callable[..., Array], accumulate: Callable[..., Array]
    ) -> None:
        super().__init__(name, doc)
        self._reduce = reduce
        self._accumulate = accumulate

    def reduce(self, x: ArrayLike, /, axis: Axes = 0, **options: Any) -> Array:
        """The reduction with this function, along the first axis by default."""
        return self._reduce(x, axis, **options)

    def accumulate(self, x: ArrayLike, /, axis: int = 0, **options: Any) -> Array:
        """The running results of this function along the axis."""
        return self._accumulate(x, axis, **options)


class Addition(Associative):
    def at(self, x: Array, indices: Any, values: ArrayLike, /) -> None:
        """`x[indices] += values`, but an element that is picked several times gets every value."""
        _require_array(x)
        _core.add_at(x, indices, values)


Outputs = tuple[Array | None, Array | None]


class Pair(Ufunc):
    """An elementwise function with two results. Their destinations follow the operands, or are in `out`."""

    def _apply(self, inputs: tuple[Any, ...], given: Outputs, out: Outputs | None) -> tuple[Array, Array]:
        if out is None:
            out = given
        elif any(each is not None for each in given):
            raise TypeError(f"{self.__name__}: the destinations are given both by position and in out")
        elif not isinstance(out, tuple):
            raise TypeError(f"{self.__name__}: out must be a tuple, not {type(out).__name__}")
        elif len(out) != 2:
            raise ValueError(f"{self.__name__}: out must have two entries, not {len(out)}")
        results = list(self._run(*inputs))
        for place, destination in enumerate(out):
            if destination is not None:
                _require_array(destination)
                _core.copyto(destination, results[place])
                results[place] = destination
        return results[0], results[1]


class UnaryPair(Pair):
    def __init__(self, name: str, doc: str) -> None:
        super().__init__(name, doc, self._call, 1)

    def _call(
        self,
        x: ArrayLike,
        out1: Array | None = None,
        out2: Array | None = None,
        /,
        *,
        out: Outputs | None = None,
    ) -> tuple[Array, Array]:
        return self._apply((x,), (out1, out2), out)

    if TYPE_CHECKING:
        __call__ = _call


class BinaryPair(Pair):
    def __init__(self, name: str, doc: str) -> None:
        super().__init__(name, doc, self._call, 2)

    def _call(
        self,
        x1: ArrayLike,
        x2: ArrayLike,
        out1: Array | None = None,
        out2: Array | None = None,
        /,
        *,
        out: Outputs | None = None,
    ) -> tuple[Array, Array]:
        return self._apply(operands(x1, x2), (out1, out2), out)

    if TYPE_CHECKING:
        __call__ = _call
