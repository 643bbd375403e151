"""What a compiled function's use of Python's own modules, NumPy, SciPy and Trine can mean for a replay.

Their code is not examined, and is taken never to change. A module of Python's counts as pure only if it is
listed.
"""

import enum
import functools
import inspect
import io
import os
import pickle
import re
import sys
import threading
import types
from typing import Any

import numpy as np

from . import _core
from ._classes import is_native


class Effect(enum.Flag):
    NONE = 0
    IMPURE = enum.auto()  # Its results depend on more than its arguments.
    READS_FIELDS = enum.auto()  # It reads an object's own attributes without naming them.
    READS_ANYTHING = enum.auto()  # It reads those of classes too.
    CONSTRUCTS = enum.auto()  # It makes objects of the class of another.
    FORMATS = enum.auto()
    INTERPOLATES = enum.auto()  # It has the operator `%`.
    HAS_TEMPLATE = enum.auto()  # It has a string with which `%` would format an object.
    COMPARES = enum.auto()  # It tests objects other than constants for equality.
    HAS_NAMESPACES = enum.auto()  # It makes a namespace, or has several.
    CATCHES = enum.auto()
    NEEDS_FLOATS = enum.auto()  # It can tell a stand-in from a float.


_PURE = {
    *("abc", "bisect", "builtins", "cmath", "collections", "contextlib", "copy", "copyreg", "dataclasses"),
    *("decimal", "enum", "fractions", "functools", "heapq", "itertools", "json", "logging", "math"),
    *("numbers", "numpy", "operator", "pprint", "re", "reprlib", "scipy", "statistics", "string", "struct"),
    *("textwrap", "trine", "types", "typing", "warnings"),
}
_PACKAGES = frozenset(["numpy", "scipy", "trine"])
_OWN_FOLDER = os.path.dirname(functools.__file__)
_LIBRARIES = _PURE | sys.stdlib_module_names
_COPIES = Effect.READS_FIELDS | Effect.CONSTRUCTS
# The first pattern that matches a qualified name decides.
_EFFECTS = [
    (re.compile(pattern), effect)
    for pattern, effect in {
        r"time\.sleep|sys\.(stdout|stderr|float_info|maxsize|version_info)": Effect.NONE,
        r"argparse\.(Namespace|_AttributeHolder)": Effect.NONE,
        r"types\.SimpleNamespace": Effect.HAS_NAMESPACES,
        r"operator\.(eq|ne|contains|countOf|indexOf)": Effect.COMPARES,
        r"operator\.i?mod": Effect.INTERPOLATES,
        r"builtins\.(open|input|eval|exec|globals|id|__import__)": Effect.IMPURE,
        r"(numpy\.random|scipy\.(stats|io|datasets))(\..*)?": Effect.IMPURE,
        r"(numpy|trine)\.(.*\.)?(load\w*|read(_many)?|fromfile|genfromtxt|memmap|stats|Timer)": Effect.IMPURE,
        r"builtins\.(getattr|hasattr|setattr|delattr|dir)": Effect.READS_ANYTHING,
        r"operator\.(attrgetter|methodcaller)": Effect.READS_ANYTHING,
        r"builtins\.vars|copy\..*|dataclasses\.(asdict|astuple|replace)": _COPIES,
        r"builtins\.(str|repr|format|ascii)|pprint\..*|string\.(Template|Formatter)": Effect.FORMATS,
        r"builtins\.type": Effect.NEEDS_FLOATS | Effect.CONSTRUCTS,
        r"(json|decimal|fractions|statistics)\..*|functools\.singledispatch\w*": Effect.NEEDS_FLOATS,
        r"contextlib\.(suppress|ExitStack)": Effect.CATCHES,
    }.items()
]
# Those of reading an attribute with this name.
ATTRIBUTE_EFFECTS = {
    "__dict__": Effect.READS_ANYTHING,
    "__getattribute__": Effect.READS_ANYTHING,
    "__setattr__": Effect.READS_FIELDS,
    "__class__": Effect.CONSTRUCTS,
    **dict.fromkeys(["format", "format_map"], Effect.FORMATS),
    **dict.fromkeys(["count", "index", "remove"], Effect.COMPARES),
}
# Those of having a string in which this is found.
_TEXT_EFFECTS = [
    (re.compile(r"%(\([^)]*\))?[-#+ *.\d]*[sra]"), Effect.HAS_TEMPLATE),
    (re.compile(r"\{\w*(\[[^]{]*\])*\.[^\W\d]"), Effect.READS_ANYTHING),  # A field, as in "{0.size}".
]
# Output is a side effect, which is not replayed.
OUTPUT_METHODS = frozenset(["flush", "write", "writelines"])
# These give nothing back of what a list holds.
APPENDING_METHODS = frozenset(["append", "extend"])
_SEED_PARAMETERS = frozenset(["random_state", "rng", "seed"])

CACHED_FUNCTION = type(functools.cache(len))
_HOLDERS = (types.FunctionType, functools.partial, staticmethod, CACHED_FUNCTION, _core.Compiled)
# Nothing that can change in one of these bears on a result.
_INERT = (
    *(types.WrapperDescriptorType, types.MethodDescriptorType, types.ClassMethodDescriptorType),
    *(types.MemberDescriptorType, types.GetSetDescriptorType, types.GenericAlias, types.UnionType),
    *(types.NoneType, types.EllipsisType, types.NotImplementedType, types.CodeType, re.Pattern),
    *(type(threading.Lock()), type(threading.RLock())),
    *(np.ufunc, np.finfo, np.iinfo, _core.Shortcut, _core.ShortcutFunction, _core.Stream, _core.RawKernel),
)


def _package(module: str) -> str:
    return module.partition(".")[0].lstrip("_")


def is_library(module: object) -> bool:
    """Of a module's name. A file of the user's may have taken that of one of Python's, such as `wave`."""
    if not isinstance(module, str) or not (_package(module) in _LIBRARIES or module in _LIBRARIES):
        return False
    loaded = sys.modules.get(module.partition(".")[0])
    file = getattr(loaded, "__file__", None) or ""
    return loaded is not None and (
        _package(module) in _PACKAGES or not file.endswith(".py") or file.startswith(_OWN_FOLDER)
    )


def is_library_class(kind: type) -> bool:
    """A class that `exec` or a factory has made may only seem to come from a library."""
    module = kind.__module__
    return is_library(module) and (
        is_native(kind)
        or module not in ("builtins", "types")
        or vars(sys.modules[module]).get(kind.__name__) is kind
    )


def _takes_seed(function: Any) -> bool:
    try:
        return not _SEED_PARAMETERS.isdisjoint(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return False


@functools.cache
def effect_of(module: str, name: str) -> Effect:
    """That of using what has this name in a library's module."""
    qualified = f"{module.lstrip('_')}.{name}"
    if _package(module) == "scipy" and _takes_seed(getattr(sys.modules.get(module), name, None)):
        return Effect.IMPURE
    listed = (effect for pattern, effect in _EFFECTS if pattern.fullmatch(qualified))
    return next(listed, Effect.NONE if _package(module) in _PURE else Effect.IMPURE)


def effect_of_text(text: str) -> Effect:
    effects = (effect for pattern, effect in _TEXT_EFFECTS if pattern.search(text))
    return functools.reduce(Effect.__or__, effects, Effect.NONE)


def random_states() -> dict[str, bytes]:
    """Those of the global generators that are loaded, from which any library's code may draw."""
    states = {}
    if (module := sys.modules.get("random")) and is_library("random"):
        states["random"] = pickle.dumps(module.getstate())
    if module := sys.modules.get("numpy.random"):
        states["numpy.random"] = pickle.dumps(module.get_state(legacy=False))
    return states


def is_library_builtin(value: Any) -> bool:
    """Whether it is a library's function in C, and holds none of the user's objects."""
    kind = type(value)
    if not callable(value) or not is_native(kind) or kind in _HOLDERS:
        return False
    return is_library(getattr(value, "__module__", None)) and isinstance(
        getattr(value, "__self__", None), types.ModuleType | None
    )


def is_inert(value: Any) -> bool:
    kind = type(value)
    if issubclass(kind, io.IOBase):
        return value in (sys.stdout, sys.stderr) or value.closed or not value.readable()
    return (
        kind is object
        or issubclass(kind, _INERT)
        or kind.__name__ == "_tuplegetter"
        or kind.__module__ in ("logging", "typing")
    )
