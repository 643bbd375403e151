"""Puts numbers in the place of the stand-ins that have outlived their recording.

A call that raises an error or is not replayed may have left them anywhere. So this asks the garbage collector
who holds them, which takes a pass over all objects.
"""

import gc
from collections import OrderedDict, defaultdict, deque
from types import CellType
from typing import Any

from . import _core
from ._classes import is_rebuilt, slots_of
from ._core import Source
from ._variables import StandIn

_DEEPEST_TUPLE = 8

_Substitutes = dict[int, Any]  # By the identity of what they replace.


def replace_strays() -> None:
    strays = [each for each in gc.get_referrers(StandIn) if type(each) is StandIn and _core.is_spent(each)]
    substitutes = {id(each): _core.peek(each) for each in strays}
    for _ in range(_DEEPEST_TUPLE):
        if not strays:
            return
        holders = [each for each in _holders_of(strays) if each is not strays]
        _replace_in_classes([each for each in holders if type(each) is dict], substitutes)
        for holder in holders:
            _replace_in(holder, substitutes)
        # These cannot change, so they are the next to be replaced.
        strays = [each for each in holders if is_rebuilt(type(each)) or type(each) is frozenset]
        substitutes = {id(each): _rebuilt(each, substitutes) for each in strays}


def _holders_of(objects: list[Any]) -> list[Any]:
    # The collector's own search is much quicker, but it compares each reference with each of the objects.
    if len(objects) < 200:
        return gc.get_referrers(*objects) if objects else []
    wanted = set(map(id, objects))
    return [each for each in gc.get_objects() if not wanted.isdisjoint(map(id, gc.get_referents(each)))]


def _rebuilt(holder: Any, substitutes: _Substitutes) -> Any:
    items = [substitutes.get(id(item), item) for item in holder]
    return frozenset(items) if type(holder) is frozenset else tuple.__new__(type(holder), items)


def _replace_in_classes(namespaces: list[dict[Any, Any]], substitutes: _Substitutes) -> None:
    """Python caches a class's attributes, so its dict must never be changed directly."""
    for owner in _holders_of(namespaces):
        for name, value in tuple(vars(owner).items()) if issubclass(type(owner), type) else ():
            if id(value) in substitutes:
                type.__setattr__(owner, name, substitutes[id(value)])


def _replace_in(holder: Any, substitutes: _Substitutes) -> None:
    """It runs none of the user's methods, but for the hashes of keys."""
    kind = type(holder)
    if issubclass(kind, list | deque):
        base: Any = list if issubclass(kind, list) else deque
        for place, item in enumerate(list(base.__iter__(holder))):
            if id(item) in substitutes:
                base.__setitem__(holder, place, substitutes[id(item)])
    elif issubclass(kind, dict):
        _replace_in_dict(holder, substitutes)
    elif kind is set:
        for item in [item for item in holder if id(item) in substitutes]:
            holder.discard(item)
            holder.add(substitutes[id(item)])
    if issubclass(kind, type):
        return
    names = slots_of(kind)
    if kind is CellType or issubclass(kind, BaseException):
        names.append("cell_contents" if kind is CellType else "args")
    for name in names:
        if id(value := _core.fetch(Source.attribute, holder, name)) in substitutes:
            object.__setattr__(holder, name, substitutes[id(value)])
    if kind.__dictoffset__ and type(namespace := _core.fetch(Source.attribute, holder, "__dict__")) is dict:
        _replace_in_dict(namespace, substitutes)


def _replace_in_dict(holder: dict[Any, Any], substitutes: _Substitutes) -> None:
    pairs = list(dict.items(holder))
    for key, value in pairs:
        if id(value) in substitutes:
            dict.__setitem__(holder, key, substitutes[id(value)])
    if type(holder) in (dict, defaultdict, OrderedDict) and any(id(key) in substitutes for key, _ in pairs):
        pairs = [(substitutes.get(id(key), key), value) for key, value in holder.items()]
        holder.clear()
        holder.update(pairs)
