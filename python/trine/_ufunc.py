"""The objects that the elementwise functions are."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _core
from ._arguments import NUMBERS
from ._casting import cast_operands
from ._core import Array
from ._destinations import as_mask, folded_dtype, require_array, store, write
from ._exchange import as_operand, asarray
from ._indices import as_indices
from ._typing import ArrayLike, Axes, Casting, DTypeLike, Order

Output: TypeAlias = Array | tuple[Array | None] | None
Outputs: TypeAlias = tuple[Array | None, Array | None]


def operands(x1: Any, x2: Any) -> tuple[Any, Any]:
    """Two operands of which at least one is not a Python number."""
    return (as_operand(x1) if x1.__class__ in NUMBERS and x2.__class__ in NUMBERS else x1), x2


def reduce(
    name: str,
    x: ArrayLike,
    axis: Axes,
    dtype: DTypeLike | None,
    out: Array | None,
    keepdims: bool,
    initial: ArrayLike | None,
    where: ArrayLike,
) -> Array:
    """The reduction with the elementwise function of this name."""
    if not isinstance(x, Array):
        x = as_operand(x, device=where.device if isinstance(where, Array) else None)
    mask = None if where is True else as_mask(where, x)
    # NumPy lets a 0-d array pass for one of a single element.
    axes = None if x.ndim == 0 and axis in (0, -1) else axis
    return store(_core.reduce(name, x, axes, keepdims, folded_dtype(name, x, dtype, out), initial, mask), out)


class ufunc(_core.Shortcut):
    """An elementwise function. It broadcasts and promotes as NumPy's does.

    A call with plain operands goes straight to C++, and any other to `call`.
    """

    def __init__(
        self, name: str, doc: str, call: Callable[..., Any], nin: int, nout: int, prefix: str = ""
    ) -> None:
        self._key = prefix + name  # What the extension and kernels call it.
        self._run: Callable[..., Any] = getattr(_core, self._key)
        # A function with two results has no entry for plain operands, and no writer.
        writer = self._run if nout == 1 else None
        super().__init__(call, _core.plain.get(self._key, call), nin, nin, (), writer)
        self.__name__ = name
        self.__doc__ = doc
        self.__module__ = "trine"
        self.__wrapped__ = call  # For its signature.
        self.nin, self.nout, self.nargs = nin, nout, nin + nout

    @property
    def identity(self) -> Any:
        """The result of a reduction of no elements, or None."""
        return _core.identity_of(self.__name__) if self.nout == 1 else None

    def _apply(
        self,
        inputs: tuple[Any, ...],
        out: Any,
        *,
        where: ArrayLike = True,
        casting: Casting = "same_kind",
        order: Order = "K",
        dtype: DTypeLike | None = None,
        subok: bool = True,
    ) -> list[Array]:
        name = self.__name__
        outs = (None,) * self.nout if out is None else out
        if not isinstance(outs, tuple):
            raise TypeError(f"{name}: out must be a tuple, not {type(out).__name__}")
        if len(outs) != self.nout:
            raise ValueError(f"{name}: out must have {self.nout} entries, not {len(outs)}")
        if dtype is not None or casting != "same_kind":
            inputs = cast_operands(name, inputs, dtype, casting)
        if name == "pow" and where is not True:
            # An integer's negative power is an error only where it is wanted.
            base, power = inputs
            if power.__class__ not in NUMBERS and (power := as_operand(power)).dtype.kind == "i":
                inputs = base, _core.where(as_mask(where, power), power, 0)
        results = self._run(*inputs) if self.nout > 1 else [self._run(*inputs, None)]
        if self.nout > 1 and isinstance(where, Array):
            where = where.copy()  # The first write may change it.
        finished = []
        for computed, destination in zip(results, outs, strict=True):
            result = computed if dtype is None or computed.dtype == dtype else computed.astype(dtype)
            if destination is not None:
                finished.append(write(name, destination, result, casting, where))
                continue
            if where is not True:
                # NumPy leaves the other elements unset.
                result = _core.where(as_mask(where, result), result, result.dtype.type(0))
            finished.append(
                (result if order == "K" else asarray(result, order=order)) if result.ndim else result[()]
            )
        return finished

    def _apply_one(self, inputs: tuple[Any, ...], out: Output, options: dict[str, Any]) -> Array:
        if out is None and len(options) == 1 and (dtype := options.get("dtype")) is not None:
            computed: Array = self._run(*cast_operands(self.__name__, inputs, dtype, "same_kind"), None)
            return computed if computed.dtype == dtype else computed.astype(dtype)[()]
        if options or isinstance(out, tuple):
            return self._apply(inputs, out if isinstance(out, tuple) else (out,), **options)[0]
        if out is not None:
            require_array(out)
        result: Array = self._run(*inputs, out)
        return result if out is None else out

    def _apply_two(
        self, inputs: tuple[Any, ...], given: Outputs, out: Outputs | None, options: dict[str, Any]
    ) -> tuple[Array, Array]:
        if not options and out is None and given[0] is None and given[1] is None:
            results: tuple[Array, Array] = self._run(*inputs)
            return results
        if out is not None and any(each is not None for each in given):
            raise TypeError(f"{self.__name__}: the destinations are given both by position and in out")
        first, second = self._apply(inputs, given if out is None else out, **options)
        return first, second


class Unary(ufunc):
    def __init__(self, name: str, doc: str) -> None:
        super().__init__(name, doc, self._call, 1, 1)

    def _call(self, x: ArrayLike, /, out: Output = None, **options: Any) -> Array:
        return self._apply_one((x,), out, options)

    if TYPE_CHECKING:
        __call__ = _call

    def at(self, x: Array, indices: Any, /) -> None:
        """Applies the function to `x[indices]` in place, as often as each element is picked."""
        require_array(x)
        _core.at(self.__name__, x, indices, None)


class Binary(ufunc):
    def __init__(self, name: str, doc: str) -> None:
        super().__init__(name, doc, self._call, 2, 1)

    def _call(self, x1: ArrayLike, x2: ArrayLike, /, out: Output = None, **options: Any) -> Array:
        return self._apply_one(operands(x1, x2), out, options)

    if TYPE_CHECKING:
        __call__ = _call

    def reduce(
        self,
        x: ArrayLike,
        /,
        axis: Axes = 0,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> Array:
        """Applies the function in turn along the axis, to `initial` and the elements that `where` picks."""
        if x.__class__ is Array and out is None and where is True and x.ndim:
            return _core.reduce(self.__name__, x, axis, keepdims, dtype, initial, None)
        return reduce(self.__name__, x, axis, dtype, out, keepdims, initial, where)

    def accumulate(
        self, x: ArrayLike, /, axis: int = 0, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """Each of the results on the way to that of `reduce`."""
        return store(
            _core.accumulate(self.__name__, x, axis, folded_dtype(self.__name__, x, dtype, out)), out
        )

    def reduceat(
        self,
        x: ArrayLike,
        /,
        indices: ArrayLike,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Reduces from each index up to the next. One that is not below the next gives its own element."""
        if out is None and indices.__class__ is Array:
            return _core.reduceat(self.__name__, x, indices, axis, dtype)
        working = folded_dtype(self.__name__, x, dtype, out)
        return store(_core.reduceat(self.__name__, x, as_indices(indices), axis, working), out)

    def outer(self, x1: ArrayLike, x2: ArrayLike, /, **options: Any) -> Array:
        """The function of every pair, in the shape `x1.shape + x2.shape`."""
        return self(*_paired(x1, x2), **options)

    def at(self, x: Array, indices: Any, values: ArrayLike, /) -> None:
        """Updates `x[indices]` in place. An element that is picked several times gets every value."""
        require_array(x)
        _core.at(self.__name__, x, indices, values)


def _paired(x1: ArrayLike, x2: ArrayLike) -> tuple[ArrayLike, ArrayLike]:
    if x1.__class__ in NUMBERS or x2.__class__ in NUMBERS:
        return x1, x2  # They stay weak.
    first, second = (x1, x2) if x1.__class__ is x2.__class__ is Array else _core.as_arrays((x1, x2))
    return first[(...,) + (None,) * second.ndim], second


class UnaryPair(ufunc):
    """It has two results. Their destinations follow the operand, or are in `out`."""

    def __init__(self, name: str, doc: str) -> None:
        super().__init__(name, doc, self._call, 1, 2)

    def _call(
        self,
        x: ArrayLike,
        out1: Array | None = None,
        out2: Array | None = None,
        /,
        *,
        out: Outputs | None = None,
        **options: Any,
    ) -> tuple[Array, Array]:
        if out1 is None and out2 is None and out is None and not options:
            return self._run(x)  # type: ignore[no-any-return]
        return self._apply_two((x,), (out1, out2), out, options)

    if TYPE_CHECKING:
        __call__ = _call


class BinaryPair(ufunc):
    """It has two results. Their destinations follow the operands, or are in `out`."""

    def __init__(self, name: str, doc: str) -> None:
        super().__init__(name, doc, self._call, 2, 2)

    def _call(
        self,
        x1: ArrayLike,
        x2: ArrayLike,
        out1: Array | None = None,
        out2: Array | None = None,
        /,
        *,
        out: Outputs | None = None,
        **options: Any,
    ) -> tuple[Array, Array]:
        return self._apply_two(operands(x1, x2), (out1, out2), out, options)

    if TYPE_CHECKING:
        __call__ = _call

    def outer(self, x1: ArrayLike, x2: ArrayLike, /, **options: Any) -> tuple[Array, Array]:
        """The function of every pair, in the shape `x1.shape + x2.shape`."""
        return self._call(*_paired(x1, x2), **options)
