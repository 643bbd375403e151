"""Finds all that a call can depend on, by following the names in its code through the objects around it.

Each function that is met adds its uses, which may apply to objects that were met before. So the walk is
repeated until it learns nothing new. It reads objects only as the guards do, and runs none of the user's
code.
"""

import argparse
import builtins
import dataclasses
import functools
import gc
import importlib.util
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Sequence
from types import (
    BuiltinFunctionType,
    CellType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from . import _core
from ._bytecode import Chain, Ending, Link, summary_of
from ._classes import binds, inherited, is_generated, is_native, is_special, slots_of
from ._core import Check, Source, absent
from ._guards import Guards, RefusalError
from ._kernels import Kernel, Vectorized
from ._libraries import (
    APPENDING_METHODS,
    ATTRIBUTE_EFFECTS,
    CACHED_FUNCTION,
    OUTPUT_METHODS,
    Effect,
    effect_of,
    effect_of_text,
    is_inert,
    is_library,
    is_library_builtin,
    is_library_class,
)
from ._uses import WHOLE, Use, Uses

# The classes in C that hold nothing but these attributes, their items, and what is in their `__dict__`.
_PARTS: dict[type, tuple[str, ...]] = {
    **dict.fromkeys([object, tuple, list, dict, OrderedDict, set, frozenset, deque, SimpleNamespace], ()),
    **dict.fromkeys([int, float, complex, str, bytes, _core.RandomStream], ()),
    **dict.fromkeys([slice, range], ("start", "stop", "step")),
    **dict.fromkeys([staticmethod, classmethod], ("__func__",)),
    CellType: ("cell_contents",),
    MethodType: ("__func__", "__self__"),
    defaultdict: ("default_factory",),
    functools.partial: ("func", "args", "keywords"),
    property: ("fget", "fset", "fdel"),
    CACHED_FUNCTION: ("__wrapped__",),
    _core.Compiled: ("py_func",),
    _core.sparse.Matrix: ("parts",),
}
# Their equality and their text are those of all their attributes.
_NAMESPACES = (SimpleNamespace, argparse.Namespace)
_APPENDED = Use(attributes=dict.fromkeys(APPENDING_METHODS, WHOLE))
_CONSTRUCTORS = frozenset(["__new__", "__init__", "__post_init__"])
_FORMATTERS = frozenset(["__repr__", "__str__", "__format__"])
_COMPARISONS = frozenset(["__eq__", "__hash__", "__lt__", "__le__", "__gt__", "__ge__"])
_NEVER_CALLED = frozenset(
    ["__del__", "__init_subclass__", "__set_name__", "__subclasshook__", "__annotate_func__"]
)
# The modules whose classes add no methods that read attributes.
_TRANSPARENT_BASES = frozenset(["abc", "argparse", "typing"])


class Walk:
    """One walk, under the uses that are known so far."""

    def __init__(self, uses: Uses) -> None:
        self.guards = Guards()
        self.stored: set[tuple[Source, int, Any]] = set()  # The places that the code assigns to by name.
        self.passed: set[int] = set()  # The values that are arguments, or their items or fields.
        self.builtin_sums: set[int] = set()  # The steps that find no global in the way of the built-in `sum`.
        self._uses = uses
        self._start_version = uses.version
        self._pending: deque[tuple[int, Use]] = deque()
        self._opened: set[tuple[int, Use]] = set()
        self._instances: dict[type, set[int]] = defaultdict(set)
        self._namespaces: set[int] = set()  # Those that escape.
        self._place = ""
        self._first_version = sys.maxsize  # That of the uses, when they were first applied to an object.

    def run(self, function: Callable[..., Any], arguments: Sequence[Any]) -> None:
        for place, argument in enumerate(arguments):
            self.guards.watch(Source.argument, place, None, _core.pinned(argument))
        self.passed.update(range(len(arguments)))
        self._pending.extend(
            (number, WHOLE) for number, step in enumerate(self.guards.steps) if step.check is not Check.alias
        )
        self._reach_constant(function)
        try:
            while self._pending:
                entry = self._pending.popleft()
                if entry not in self._opened:
                    self._opened.add(entry)
                    self._place = entry[1].place or self._place
                    self._open(*entry)
        except RefusalError as refusal:
            raise RefusalError(f"{refusal} (see {self._place})" if self._place else str(refusal)) from None

    def is_complete(self) -> bool:
        """Whether every object has been opened under all the uses that are known now."""
        if self._uses.version <= self._first_version and not self._uses.probes:
            return True
        return self._uses.version == self._start_version

    def _has(self, effect: Effect) -> bool:
        return bool(self._uses.effects & effect)

    def _reach(self, source: Source, parent: int, key: Any, use: Use = WHOLE) -> int:
        value = self.guards.fetch(source, parent, key)
        if use.stores:
            self.stored.add((source, parent, key))
        if use.only_counts and type(value) is int and self.guards.watch_counter(source, parent, key):
            return -1
        self._place = use.place or self._place
        number = self.guards.watch(source, parent, key, value)
        holder = type(self.guards.values[parent])
        if parent in self.passed and (
            holder in (list, dict) or issubclass(holder, tuple) or dataclasses.is_dataclass(holder)
        ):
            self.passed.add(number)
        is_whole = Ending.COUNT in use.endings or (Ending.TEST in use.endings and not isinstance(value, type))
        self._pending.append((number, use))
        if is_whole:
            self._pending.append((number, WHOLE))
        return number

    def _reach_constant(self, value: Any, use: Use = WHOLE) -> None:
        self._pending.append((self.guards.constant(value), use))

    def _open(self, number: int, use: Use) -> None:
        value, check = self.guards.values[number], self.guards.steps[number].check
        kind = type(value)
        if kind is str:
            self._uses.note(effect_of_text(value))
        elif kind is np.ufunc:
            # One from `frompyfunc` holds a function, which only the garbage collector is shown.
            for function in filter(callable, gc.get_referents(value)):
                self._reach_constant(function)
        if check not in (Check.object, Check.function, Check.identical) or is_inert(value):
            return
        if kind is not FunctionType or vars(value):
            self._first_version = min(self._first_version, self._uses.version)
        if kind is FunctionType:
            self._open_function(number, value, use)
        elif issubclass(kind, ModuleType):
            self._open_module(value, use)
        elif issubclass(kind, type):
            self._open_class(value, use)
        elif issubclass(kind, Kernel | Vectorized):
            self._reach(Source.attribute, number, "py_func")
        elif kind in (BuiltinFunctionType, MethodWrapperType) and not isinstance(
            value.__self__, ModuleType | None
        ):
            if value.__name__ in APPENDING_METHODS:
                self._reach_constant(value.__self__, _APPENDED)
            elif value.__name__ not in OUTPUT_METHODS:
                self._uses.note(ATTRIBUTE_EFFECTS.get(value.__name__, Effect.NONE))
                self._reach_constant(value.__self__)
        elif is_library_builtin(value):
            self._use_library(value.__module__, getattr(value, "__name__", kind.__name__))
        else:
            self._open_instance(number, value, use)

    def _use_library(self, module: str, name: str) -> None:
        effect = effect_of(module, name)
        if Effect.IMPURE in effect:
            is_random = "random" in module or "random" in name
            advice = (
                "draw from a trine.random.Generator" if is_random else "pass what it gives as an argument"
            )
            raise RefusalError(
                f"uses {module.lstrip('_')}.{name}, which a replay would not call again; {advice}"
            )
        self._uses.note(effect)
        # A replay can advance the generator behind the functions of `trine.random` only if it is watched.
        if module == "trine.random" and type(method := vars(sys.modules[module]).get(name)) is MethodType:
            self._reach_constant(method.__self__)

    def _follow_library(self, module: ModuleType, links: Sequence[Link]) -> None:
        value: Any = module
        for kind, name in links:
            if kind != "attribute" or not isinstance(value, ModuleType):
                return
            module, value = value, getattr(value, name, None)
            if not isinstance(value, ModuleType):
                self._use_library(module.__name__, name)
        if isinstance(value, ModuleType):
            self._reach_constant(value)

    def _open_module(self, module: ModuleType, use: Use) -> None:
        known = vars(module)
        names = self._uses.attributes if use.escapes else use.attributes
        if is_library(module.__name__):
            if use.escapes and self._has(Effect.READS_ANYTHING):
                self._use_library(module.__name__, "*")
            for name in tuple(names):
                if isinstance(known.get(name), ModuleType):
                    self._reach_constant(known[name], names[name])
                elif name in known or (name, module.__name__) == ("random", "numpy"):
                    self._use_library(module.__name__, name)
            return
        if use.escapes and self._has(Effect.READS_ANYTHING | Effect.READS_FIELDS):
            names = {name: WHOLE for name in known if not is_special(name)} | names
        namespace = self.guards.constant(known)
        for name, inner in tuple(names.items()):
            if name in known or self._may_lack(inner) or "__getattr__" in known:
                self._reach(Source.item, namespace, name, inner)
        if "__getattr__" in known:
            self._reach(Source.item, namespace, "__getattr__")

    def _may_lack(self, use: Use) -> bool:
        """Whether the function could go on if the attribute were not there."""
        return use.stores or Ending.PROBE in use.endings or self._has(Effect.CATCHES | Effect.READS_ANYTHING)

    def _open_function(self, number: int, function: FunctionType, use: Use) -> None:
        module = function.__globals__.get("__name__")
        if not is_library(module):
            self._read_code(number, function)
            for name in ("__defaults__", "__kwdefaults__"):
                if getattr(function, name):
                    self._reach(Source.attribute, number, name)
            self._open_own_attributes(number, use)
        elif not function.__globals__["__name__"].startswith("trine"):
            self._use_library(function.__globals__["__name__"], function.__qualname__.partition(".")[0])
            # A decorator's wrapper holds the user's function.
            if "__wrapped__" in vars(function):
                self._reach(Source.attribute, number, "__closure__")
            elif module == "functools" and "registry" in function.__code__.co_freevars:
                self._open_registry(self._watch(*self._slot_of(number, function, Link("cell", "registry"))))
        else:
            self._use_library(function.__globals__["__name__"], function.__name__)

    def _open_registry(self, number: int) -> None:
        """That of `singledispatch`, which has a function for each class."""
        self.guards.watch_shape(number)
        for kind in tuple(self.guards.values[number]):
            self._reach(Source.item, number, kind)

    def _open_cache(self, number: int) -> None:
        """A call of a cached function may give any result that it holds."""
        entries = self._watch(Source.cache, number, None)
        if self.guards.values[entries] is absent:
            raise RefusalError("uses a cached function, whose results cannot be watched; pass those in")
        self.guards.watch_shape(entries)
        for place in range(0, len(self.guards.values[entries]), 2):
            self.guards.watch_identity(entries, place)
            self._reach(Source.item, entries, place + 1)

    def _open_own_attributes(self, number: int, use: Use) -> None:
        """Of a function, which seldom has any. So one that it lacks counts only if the code asks for it."""
        own = vars(self.guards.values[number])
        names = dict(use.attributes)
        for name, inner in self._uses.attributes.items() if use.escapes else ():
            if name in own or Ending.PROBE in inner.endings:
                names[name] = inner
        if use.escapes and self._has(Effect.READS_ANYTHING):
            self._pending.append((self._watch(Source.attribute, number, "__dict__"), WHOLE))
        for name, inner in names.items():
            self._reach(Source.item, self._watch(Source.attribute, number, "__dict__"), name, inner)

    def _watch(self, source: Source, parent: int, key: Any) -> int:
        """Adds a step, and does not open its value."""
        return self.guards.watch(source, parent, key, self.guards.fetch(source, parent, key))

    def _read_code(self, number: int, function: FunctionType) -> None:
        code = function.__code__
        summary = summary_of(code)
        for effect, holds in [
            (Effect.CATCHES, summary.catches),
            (Effect.FORMATS, summary.formats),
            (Effect.READS_FIELDS, summary.matches_classes),
            (Effect.INTERPOLATES, summary.interpolates),
            (Effect.COMPARES, summary.compares),
            *((effect_of_text(text), True) for text in summary.texts),
        ]:
            if holds:
                self._uses.note(effect)
        roots: dict[tuple[Source, int, Any], Use] = {}
        for chain, line in summary.chains.items():
            kind, name = chain.links[0]
            self._place = f"{code.co_filename}:{line}"
            if kind == "attribute":
                self._uses.add(code, chain, line)
            elif kind == "import":
                self._import(name, function.__globals__)
            elif name.isidentifier():  # A test runner gives odd names to the helpers that it adds.
                slot = self._slot_of(number, function, chain.links[0])
                if not self._is_of_library(slot, chain):
                    roots[slot] = self._uses.add(code, chain, line)
        for slot, use in roots.items():
            self._reach(*slot, use)

    def _slot_of(self, number: int, function: FunctionType, root: Link) -> tuple[Source, int, Any]:
        if root.kind == "global":
            return Source.item, self.guards.constant(function.__globals__), root.key
        cells = self._watch(Source.attribute, number, "__closure__")
        cell = self._watch(Source.item, cells, function.__code__.co_freevars.index(root.key))
        return Source.attribute, cell, "cell_contents"

    def _is_of_library(self, slot: tuple[Source, int, Any], chain: Chain) -> bool:
        """Follows a chain that begins in a library, whose names must not count as the user's attributes."""
        value = self.guards.fetch(*slot)
        if chain.ending in (Ending.STORE, Ending.COUNT):
            return False
        if value is absent and slot[0] is Source.item:
            number = self._watch(*slot)
            if slot[2] == "sum":
                self.builtin_sums.add(number)
            if chain.ending is not Ending.TEST:
                self._follow_library(builtins, [Link("attribute", slot[2])])
            for _, name in chain.links[1:]:
                self._uses.note(ATTRIBUTE_EFFECTS.get(name, Effect.NONE))
            return True
        if not (type(value) is ModuleType and is_library(value.__name__)):
            return False
        self._watch(*slot)
        self._follow_library(value, chain.links[1:])
        return True

    def _import(self, name: str, known: dict[str, Any]) -> None:
        try:
            name = importlib.util.resolve_name(name, known.get("__package__"))
        except ImportError:
            return  # The function's own import fails too.
        for each in {name, name.partition(".")[0]}:
            self._reach(Source.item, self.guards.constant(sys.modules), each)

    def _open_class(self, kind: type, use: Use) -> None:
        if is_library_class(kind):
            if use.escapes or use.attributes:
                self._use_library(kind.__module__, kind.__name__)
            return
        escapes = (
            use.escapes or bool(use.items) or any(binds(inherited(kind, name)) for name in use.attributes)
        )
        if escapes:
            self._require_transparent(kind)
            self._open_methods(kind, constructs=True)
            if not is_library_class(type(kind)):
                self._open_methods(type(kind), constructs=False)
        for name, inner in tuple((self._uses.attributes if escapes else use.attributes).items()):
            if inherited(kind, name) is not absent or self._may_lack(inner):
                self._reach_in_class(kind, name, inner)

    def _reach_in_class(self, kind: type, name: str, use: Use) -> None:
        # `super` reaches the definitions in the bases.
        bases = [base for base in kind.__mro__[1:] if name in vars(base) and not is_native(base)]
        for owner in [kind, *bases]:
            found = inherited(owner, name)
            if type(found) is classmethod:
                self._uses.note(Effect.CONSTRUCTS)
            self._reach(
                Source.class_attribute, self.guards.constant(owner), name, WHOLE if binds(found) else use
            )

    def _open_methods(self, kind: type, constructs: bool) -> None:
        """Those that may be called without being named."""
        classes = [base for base in kind.__mro__ if not is_native(base)]
        own = [base for base in classes if not is_library_class(base)]
        calls_any = any(base.__module__ not in _TRANSPARENT_BASES for base in classes if base not in own)
        skipped = set(_NEVER_CALLED)
        if not constructs and not self._has(Effect.CONSTRUCTS):
            skipped |= _CONSTRUCTORS
            # Those of a dataclass read every field, but only when there are two objects to compare.
            if dataclasses.is_dataclass(kind) and len(self._instances[kind]) < 2:
                skipped |= {name for name in _COMPARISONS if is_generated(inherited(kind, name))}
        if not self._has(Effect.FORMATS):
            skipped |= _FORMATTERS
        for base in own:
            for name, member in tuple(vars(base).items()):
                if not is_special(name):
                    is_reached = self._has(Effect.READS_ANYTHING) or (calls_any and binds(member))
                else:
                    is_reached = name not in skipped and binds(member) and not is_inert(member)
                if is_reached and name != "_abc_impl":
                    self._reach_in_class(kind, name, WHOLE)
                    if name == "__exit__":
                        self._uses.note(Effect.CATCHES)

    def _require_transparent(self, kind: type) -> None:
        for base in kind.__mro__:
            if is_library_class(base) and Effect.IMPURE in effect_of(base.__module__, base.__name__):
                self._use_library(base.__module__, base.__name__)
            if (
                is_native(base)
                and base not in _PARTS
                and not issubclass(base, BaseException)
                and base.__module__ != "typing"
            ):
                raise RefusalError(
                    f"uses a {kind.__name__}, whose state cannot be watched; pass arrays and numbers instead"
                )

    def _open_instance(self, number: int, value: Any, use: Use) -> None:
        kind = type(value)
        is_read = use.escapes or bool(use.items) or not OUTPUT_METHODS.issuperset(use.attributes)
        if not is_read and is_native(kind):
            return
        self._require_transparent(kind)
        for base in kind.__mro__:
            for name in _PARTS.get(base, ()):
                self._reach(Source.attribute, number, name)
        if issubclass(kind, tuple | list | dict | set | frozenset | deque):
            self._open_container(number, value, use)
        if kind is CACHED_FUNCTION:
            self._open_cache(number)
        if issubclass(kind, _core.Compiled):
            self._open_own_attributes(number, use)
        elif kind is SimpleNamespace or not (is_native(kind) or kind is Counter):
            self._open_attributes(number, value, use)

    def _open_container(self, number: int, value: Any, use: Use) -> None:
        kind = type(value)
        is_log = kind is list and APPENDING_METHODS.issuperset(use.attributes)
        is_read_whole = use.escapes or (bool(use.attributes) and not is_log)
        # A subclass may act on a missing key.
        only_counts = kind in (Counter, defaultdict) and all(
            inner.only_counts for inner in use.items.values()
        )
        if not is_read_whole and (kind in (tuple, list, dict) or only_counts):
            # The length decides which item a negative index means.
            if use.items and not issubclass(kind, dict):
                self.guards.watch_shape(number)
            if use.attributes:
                self.guards.watch_log(number)
            for key, inner in tuple(use.items.items()):
                self._reach(Source.item, number, key, inner)
            return
        self.guards.watch_shape(number)
        if issubclass(kind, tuple | list):
            for place in range(len(value)):
                self._reach(Source.item, number, place)
            return
        for key in tuple(value):
            if type(key) not in (str, int):
                self._reach_constant(key)
            if issubclass(kind, dict):
                self._reach(Source.item, number, key)

    def _open_attributes(self, number: int, value: Any, use: Use) -> None:
        kind = type(value)
        self._instances[kind].add(number)
        # A library's methods read attributes by names that are not known.
        has_library_code = any(
            is_library_class(base) and base.__module__ not in _TRANSPARENT_BASES and not is_native(base)
            for base in kind.__mro__
        )
        hooks = [inherited(kind, name) for name in ("__getattr__", "__getattribute__", "__setattr__")]
        is_dynamic = any(type(hook) is FunctionType for hook in hooks)
        escapes = (
            use.escapes
            or bool(use.items)
            or has_library_code
            or is_dynamic
            or any(binds(inherited(kind, name)) for name in use.attributes)
        )
        names = dict(self._uses.attributes if escapes else use.attributes)
        namespace = self._watch(Source.attribute, number, "__dict__") if kind.__dictoffset__ else None
        own = {} if namespace is None else self.guards.values[namespace]
        if namespace is not None and number in self.passed and dataclasses.is_dataclass(kind):
            self.passed.add(namespace)
        if escapes:
            self._open_methods(kind, constructs=False)
        if has_library_code or (escapes and self._may_read_fields(number, kind)):
            if namespace is not None:
                self._pending.append((namespace, WHOLE))
            for name in slots_of(kind):
                self._reach(Source.attribute, number, name)
        for name, inner in names.items():
            found = inherited(kind, name)
            if found is absent and name not in own and not is_dynamic and not self._may_lack(inner):
                continue
            self._reach_in_class(kind, name, inner)
            if type(found) is MemberDescriptorType:
                self._reach(Source.attribute, number, name, inner)
            elif namespace is not None:
                self._reach(Source.item, namespace, name, inner)

    def _may_read_fields(self, number: int, kind: type) -> bool:
        """Whether the attributes of an object that escapes may be read without being named."""
        if issubclass(kind, _NAMESPACES):
            self._namespaces.add(number)
            if len(self._namespaces) > 1:
                self._uses.note(Effect.HAS_NAMESPACES)
            if self._has(Effect.FORMATS) or (self._has(Effect.COMPARES) and self._has(Effect.HAS_NAMESPACES)):
                return True
        return self._has(Effect.READS_FIELDS | Effect.READS_ANYTHING)
