"""Sends NumPy's functions to ours, so that NumPy code stays on the device. None falls back to the host."""

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from inspect import Parameter
from typing import Any, cast

import numpy as np

from . import _elementwise, _products, special
from ._casting import cast_operands
from ._core import Array
from ._exchange import as_operand
from ._runtime import use_device
from ._shortcuts import shortcut
from ._subclasses import has_own_functions
from ._variables import StandIn

Function = Callable[..., Any]

_MODULES = {
    "numpy": "trine",
    "numpy.linalg": "trine.linalg",
    "numpy.fft": "trine.fft",
    "numpy.lib.stride_tricks": "trine.lib.stride_tricks",
}
# NumPy's code for these only reads attributes, takes slices and calls other functions that we have.
_COMPOSED = {
    *(np.ndim, np.shape, np.size, np.iscomplexobj, np.isrealobj, np.isneginf, np.isposinf),
    np.common_type,
}
# These options are dropped where our function lacks them, since they change no result.
_HINTS = {"subok"}


def _refuse(what: str) -> TypeError:
    return TypeError(f"Trine cannot run {what}; to run it on the host, pass numpy.asarray(x)")


def _is_foreign(kind: type, protocol: str) -> bool:
    """Such a type, Dask's array for one, gets its turn at the call."""
    if issubclass(kind, np.ndarray):
        return has_own_functions(kind)
    return kind not in (Array, StandIn) and getattr(kind, protocol, None) is not None


def _call_into_host(
    function: Function, inputs: tuple[Any, ...], outs: tuple[Any, ...], options: dict[str, Any]
) -> tuple[Any, ...]:
    """Calls an elementwise function, some of whose destinations may be NumPy's arrays."""
    results = function(*inputs, out=tuple(None if isinstance(x, np.ndarray) else x for x in outs), **options)
    finished = list(results) if len(outs) > 1 else [results]
    for place, out in enumerate(outs):
        if isinstance(out, np.ndarray):
            where = np.asarray(options["where"]) if "where" in options else True
            np.copyto(out, np.asarray(finished[place]), options.get("casting", "same_kind"), where)
            finished[place] = out
    return tuple(finished)


@shortcut
def array_ufunc(self: Array, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    if any(_is_foreign(type(x), "__array_ufunc__") for x in (*inputs, *options.get("out", ()))):
        return NotImplemented
    function: Any = special._counterpart(ufunc)
    if getattr(np, ufunc.__name__, None) is ufunc:
        function = getattr(_products if ufunc.signature else _elementwise, ufunc.__name__, None)
    on_host = method == "at" and isinstance(inputs[0], np.ndarray)
    if not hasattr(function, method) or on_host:
        raise _refuse("this " + ufunc.__name__ + ("" if method == "__call__" else f".{method}"))
    if "signature" in options:
        raise _refuse(f"numpy.{ufunc.__name__} with this signature")
    function = getattr(function, method)
    outs = options.pop("out", (None,) * ufunc.nout)
    if ufunc.signature:
        if (dtype := options.pop("dtype", None)) is not None:
            inputs = cast_operands(ufunc.__name__, inputs, dtype, options.pop("casting", "same_kind"))
    elif method in ("__call__", "outer"):
        if not any(isinstance(x, Array) for x in inputs):
            inputs = tuple(x if np.ndim(x) == 0 else as_operand(x, device=self.device) for x in inputs)
        if options or ufunc.nout > 1:
            results = _call_into_host(function, inputs, outs, options)
            return results if ufunc.nout > 1 else results[0]
    (out,) = outs
    if isinstance(out, Array):
        options["out"] = out
    result = function(*inputs, **options)
    if not isinstance(out, np.ndarray):
        return result
    if method != "__call__" and out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}, and the result {result.shape}")
    np.copyto(out, np.asarray(result))
    return out


def _is_default(value: object, default: object) -> bool:
    return value is default or (
        type(value) in (str, int, float) and type(value) is type(default) and value == default
    )


class _Translation:
    """Calls our function with the arguments of NumPy's, whose parameters may have other names and places."""

    def __init__(self, theirs: Function, ours: Function) -> None:
        self._title = f"{theirs.__module__}.{theirs.__name__}"
        self._function = ours
        self._ours = inspect.signature(ours).parameters
        self._theirs = None
        # Those that are written in C had no signature before NumPy 2.4, and arange's leaves out some forms.
        with contextlib.suppress(ValueError):
            self._theirs = None if inspect.isbuiltin(theirs) else inspect.signature(theirs)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if self._theirs is not None:
            arguments, options = self._translate(
                self._theirs, self._theirs.bind(*arguments, **options).arguments
            )
        if not any(each.kind is Parameter.VAR_KEYWORD for each in self._ours.values()):
            for name in options.keys() - self._ours.keys():
                # Without a signature the defaults are unknown, but there None is always one.
                unset = options.pop(name) is None and self._theirs is None
                if not unset and name not in _HINTS:
                    raise _refuse(f"{self._title} with this {name}")
        return self._function(*arguments, **options)

    def _translate(
        self, theirs: inspect.Signature, given: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        positional = [each for each in self._ours.values() if each.kind < Parameter.VAR_POSITIONAL]
        renamed = {
            name: ours.name
            for name, ours in zip(theirs.parameters, positional, strict=False)
            if name not in self._ours and ours.name not in theirs.parameters
        }
        named: dict[str, Any] = {}
        rest: tuple[Any, ...] = ()
        for name, value in given.items():
            parameter = theirs.parameters[name]
            if parameter.kind is Parameter.VAR_POSITIONAL:
                rest = value
            elif parameter.kind is Parameter.VAR_KEYWORD:
                named |= value
            elif not _is_default(value, parameter.default):
                named[renamed.get(name, name)] = value
        while positional and positional[-1].name not in named:
            positional.pop()
        return (*(named.pop(each.name, each.default) for each in positional), *rest), named


@functools.cache
def _counterpart(function: Function) -> Function | None:
    if function in _COMPOSED:
        return cast(Function, inspect.unwrap(function))
    module = sys.modules[_MODULES[function.__module__]] if function.__module__ in _MODULES else None
    ours = getattr(module, function.__name__, None)
    return None if ours is None else _Translation(function, ours)


def array_function(
    self: Array,
    function: Function,
    types: Iterable[type],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    /,
) -> Any:
    if any(_is_foreign(kind, "__array_function__") for kind in types):
        return NotImplemented
    ours = _counterpart(function)
    if ours is None:
        raise _refuse(f"{function.__module__}.{function.__name__}")
    # What is made `like=` an array, or from the host's operands, goes to that array's device.
    with use_device(self.device):
        return ours(*arguments, **options)
