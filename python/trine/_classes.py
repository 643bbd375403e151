"""Facts about classes and their attributes, which are found without running any of the user's code."""

from types import BuiltinFunctionType, FunctionType, MemberDescriptorType
from typing import Any

from . import _core
from ._core import Source, absent


def is_native(kind: type) -> bool:
    """Whether the class is written in C, so that its objects may hold more than their attributes show."""
    heap, immutable = 1 << 9, 1 << 8
    return (
        kind.__flags__ & (heap | immutable) != heap
        or isinstance(vars(kind).get("__new__"), BuiltinFunctionType)
        or getattr(vars(kind).get("__init__"), "__objclass__", None) is kind
    )


def is_rebuilt(kind: type) -> bool:
    """Whether it is a kind of tuple that has nothing but its items."""
    return issubclass(kind, tuple) and kind.__dictoffset__ == 0 and (kind is tuple or not is_native(kind))


def slots_of(kind: type) -> list[str]:
    """The names of the slots that the class and its bases declare in Python."""
    classes = [base for base in kind.__mro__ if not is_native(base)]
    return [
        name
        for base in classes
        for name, member in vars(base).items()
        if type(member) is MemberDescriptorType
    ]


def inherited(kind: type, name: str) -> Any:
    """The attribute as the class or its first base with that name holds it, or else `absent`."""
    return _core.fetch(Source.class_attribute, kind, name)


def binds(attribute: Any) -> bool:
    """Whether an attribute of a class may run code that gets the object."""
    kind = type(attribute)
    return kind is not MemberDescriptorType and inherited(kind, "__get__") is not absent


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def is_generated(method: Any) -> bool:
    """Whether the method was made from a string, as those of a dataclass are."""
    return type(method) is FunctionType and method.__code__.co_filename == "<string>"
