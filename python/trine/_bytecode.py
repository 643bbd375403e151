"""Finds what a function's code can read and store, whichever way its branches go.

A *chain* is a name with the attributes and constant items that follow it directly, as in `config.grid["n"]`.
Whatever is not recognised ends a chain as a read of its whole value, which is always safe.
"""

import dis
import enum
import functools
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple


class Ending(enum.Enum):
    READ = enum.auto()
    STORE = enum.auto()
    COUNT = enum.auto()  # A constant integer is added to it, and nothing else sees its value.
    PROBE = enum.auto()  # It is read by `getattr` or `hasattr`, so it need not exist.
    TEST = enum.auto()  # It is the second argument of `isinstance`.


class Link(NamedTuple):
    kind: str  # A chain begins with "global", "cell", "import" or "attribute"; "attribute" or "item" follows.
    key: Any


class Chain(NamedTuple):
    links: tuple[Link, ...]
    ending: Ending


class Summary(NamedTuple):
    chains: dict[Chain, int]  # With the line where each first comes.
    catches: bool
    formats: bool
    matches_classes: bool
    interpolates: bool
    compares: bool  # For equality, and not with a constant.
    texts: frozenset[str]


# The instructions that matter, in Python 3.10 and later.
_KINDS = {
    opname: kind
    for kind, opnames in {
        "global": "LOAD_GLOBAL LOAD_NAME LOAD_FROM_DICT_OR_GLOBALS",
        "cell": "LOAD_DEREF LOAD_CLASSDEREF LOAD_FROM_DICT_OR_DEREF",
        "local": "LOAD_FAST LOAD_FAST_CHECK LOAD_FAST_BORROW",
        "attribute": "LOAD_ATTR LOAD_METHOD LOAD_SUPER_ATTR IMPORT_FROM",
        "constant": "LOAD_CONST LOAD_SMALL_INT LOAD_COMMON_CONSTANT",
        "item": "BINARY_SUBSCR",
        "import": "IMPORT_NAME",
        "set global": "STORE_GLOBAL DELETE_GLOBAL",
        "set cell": "STORE_DEREF DELETE_DEREF",
        "set attribute": "STORE_ATTR DELETE_ATTR",
        "set item": "STORE_SUBSCR",
        "add": "INPLACE_ADD INPLACE_SUBTRACT BINARY_ADD BINARY_SUBTRACT",
        "remainder": "BINARY_MODULO INPLACE_MODULO",
        "compare": "COMPARE_OP",
        "contains": "CONTAINS_OP",
        "copy": "COPY DUP_TOP DUP_TOP_TWO",
        "swap": "SWAP ROT_TWO ROT_THREE",
        "call": "CALL CALL_FUNCTION",
        "skip": "EXTENDED_ARG NOP PRECALL PUSH_NULL",
    }.items()
    for opname in opnames.split()
}
_OPERATORS = {
    "+": "add",
    "-": "add",
    "+=": "add",
    "-=": "add",
    "[]": "item",
    "%": "remainder",
    "%=": "remainder",
}
_ROOTS = ("global", "cell")


class _Reader:
    """Walks along the instructions, each as a kind and an argument. A jump's target is a kind of its own."""

    def __init__(self, code: CodeType, cells: frozenset[str]) -> None:
        self.opnames: list[str] = []
        self._kinds: list[str] = []
        self._keys: list[Any] = []
        self._lines: list[int] = []
        lines, line = dict(dis.findlinestarts(code)), code.co_firstlineno
        for each in dis.get_instructions(code):
            line = lines.get(each.offset) or line
            kind = _KINDS.get(each.opname, "other")
            if each.opname == "BINARY_OP":
                kind = _OPERATORS.get(each.argrepr, "other")
            elif kind in ("cell", "set cell") and each.argval not in cells:
                kind = "local" if kind == "cell" else "other"
            self.opnames.append(each.opname)
            if each.is_jump_target:
                self._add("target", None, line)
            if kind != "skip":
                self._add(kind, each.argval, line)

    def _add(self, kind: str, key: Any, line: int) -> None:
        self._kinds.append(kind)
        self._keys.append(key)
        self._lines.append(line)

    def _has(self, place: int, *kinds: str) -> bool:
        return tuple(self._kinds[place : place + len(kinds)]) == kinds

    def _is_constant(self, place: int, *types: type) -> bool:
        return self._has(place, "constant") and type(self._keys[place]) in types

    def _after(self, place: int, kind: str) -> int:
        """The place after a run of this kind."""
        while self._has(place, kind):
            place += 1
        return place

    def _after_count(self, place: int, link: Link) -> int:
        """The place after a constant's addition to the value of this link and its store, or else 0."""
        if not (self._is_constant(place, int) and self._has(place + 1, "add")):
            return 0
        store = self._after(place + 2, "swap")
        is_same = self._has(store, f"set {link.kind}") and (
            link.kind == "item" or self._keys[store] == link.key
        )
        return store + 1 if is_same else 0

    def _follow(self, place: int, links: list[Link]) -> tuple[Ending, int]:
        """Extends the chain. Gives its ending, and the place after that."""
        keys = self._keys
        while True:
            has_key = bool(links) and self._is_constant(place, int, str)
            if self._has(place, "attribute"):
                links.append(Link("attribute", keys[place]))
                place += 1
            elif has_key and self._has(place + 1, "item"):
                links.append(Link("item", keys[place]))
                place += 2
            else:
                break
        if self._has(place, "set attribute"):
            links.append(Link("attribute", keys[place]))
            return Ending.STORE, place + 1
        if has_key and self._has(place + 1, "set item"):
            links.append(Link("item", keys[place]))
            return Ending.STORE, place + 2
        # An augmented assignment copies the operands of its target before it loads that.
        load = self._after(place + has_key, "copy")
        if load > place + has_key and self._has(load, "item" if has_key else "attribute"):
            link = Link("item", keys[place]) if has_key else Link("attribute", keys[load])
            if end := self._after_count(load + 1, link):
                links.append(link)
                return Ending.COUNT, end
        if len(links) == 1 and links[0].kind in _ROOTS and (end := self._after_count(place, links[0])):
            return Ending.COUNT, end
        return Ending.READ, place

    def _second_argument(self, place: int) -> int:
        """Its place, in a call whose function is loaded here; or 0 unless the first is a plain name."""
        is_name = any(self._has(place + 1, kind) for kind in ("local", *_ROOTS))
        return self._after(place + 2, "attribute") if is_name else 0

    def _is_probe(self, name: int) -> bool:
        ends = [("call",), ("constant", "call"), ("local", "call")]
        return bool(name) and self._is_constant(name, str) and any(self._has(name + 1, *end) for end in ends)

    def chains(self) -> Iterator[tuple[Chain, int]]:
        place, tested = 0, set()
        while place < len(self._kinds):
            start, kind, key, line = place, self._kinds[place], self._keys[place], self._lines[place]
            place += 1
            if kind in ("set global", "set cell"):
                yield Chain((Link(kind.removeprefix("set "), key),), Ending.STORE), line
            elif kind == "global" and key == "type" and self._is_call_on_self(place):
                yield Chain((Link("attribute", "__class__"),), Ending.READ), line
            elif kind == "import":
                yield Chain((Link(kind, "." * self._keys[start - 2] + key),), Ending.READ), line
            elif (
                kind == "global"
                and key in ("getattr", "hasattr")
                and self._is_probe(name := self._second_argument(start))
            ):
                yield Chain((Link("attribute", self._keys[name]),), Ending.PROBE), line
            elif kind in (*_ROOTS, "attribute", "set attribute") or (
                kind == "copy" and self._has(place, "attribute")
            ):
                if kind == "global" and key in ("isinstance", "issubclass"):
                    tested.add(self._second_argument(start))
                links = [Link(kind, key)] if kind in _ROOTS else []
                ending, end = self._follow(place if links else start, links)
                is_test = (start > 0 and start in tested and self._has(end, "call")) or self._is_of_super(
                    start
                )
                if links:
                    yield (
                        Chain(tuple(links), Ending.TEST if is_test and ending is Ending.READ else ending),
                        line,
                    )
                place = max(place, end)

    def keys_of(self, kind: str) -> list[Any]:
        return [key for each, key in zip(self._kinds, self._keys, strict=True) if each == kind]

    def compares(self) -> bool:
        return any(
            (kind == "contains" or (kind == "compare" and self._keys[place] in ("==", "!=")))
            and not self._has(place - 1, "constant")
            for place, kind in enumerate(self._kinds)
        )

    def _is_call_on_self(self, place: int) -> bool:
        return self._has(place, "local", "call") and self._keys[place] == "self"

    def _is_of_super(self, place: int) -> bool:
        return place > 0 and self._has(place - 1, "global") and self._keys[place - 1] == "super"


@functools.lru_cache(maxsize=1024)
def summary_of(code: CodeType) -> Summary:
    """It includes the functions that are defined inside."""
    chains: dict[Chain, int] = {}
    readers: list[_Reader] = []
    pending = [(code, frozenset(code.co_freevars))]
    while pending:
        inner, cells = pending.pop()
        reader = _Reader(inner, cells)
        for chain, line in reader.chains():
            chains.setdefault(chain, line)
        readers.append(reader)
        nested = [each for each in inner.co_consts if isinstance(each, CodeType)]
        pending += [(each, cells.intersection(each.co_freevars)) for each in nested]
    opnames = [name for reader in readers for name in reader.opnames]
    # A `with` has a handler too, but only its object can swallow an error.
    catches = "SETUP_FINALLY" in opnames or opnames.count("PUSH_EXC_INFO") > opnames.count(
        "WITH_EXCEPT_START"
    )
    return Summary(
        chains,
        catches,
        formats=any(name.startswith("FORMAT_") for name in opnames),
        matches_classes="MATCH_CLASS" in opnames,
        interpolates=any(reader.keys_of("remainder") for reader in readers),
        compares=any(reader.compares() for reader in readers),
        texts=frozenset(key for reader in readers for key in reader.keys_of("constant") if type(key) is str),
    )
