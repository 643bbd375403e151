"""Keeps NumPy's meaning where a branch or a loop decides which array a name stands for.

A trace has no references, so such a name holds a copy, which is right only while neither the copy nor any
array that it may stand for is changed. Changes are therefore timed, and one that could be seen is refused.

A name is copied only once that has proved necessary: the translation then starts again.

The same goes for the views that a trace cannot make. An iterator is shared too, and each use changes it.
"""

import itertools
from collections.abc import Hashable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field

_clock = itertools.count()


def now() -> int:
    return next(_clock)


@dataclass(eq=False)
class Memory:
    """The elements that an array shares with its views."""

    is_argument: bool = False
    name: str = ""
    sources: set["Memory"] | None = None  # For a copy, the arrays that it may stand for.
    is_view: bool = False  # Whether that copy stands for a view of them.
    born: int = field(default_factory=now)
    written: int = -1
    read: int = -1

    def originals(self) -> set["Memory"]:
        found: set[Memory] = set()
        pending = set(self.sources or ())
        while pending:
            found.add(source := pending.pop())
            pending |= (source.sources or set()) - found
        return found

    def note_read(self) -> None:
        self.read = now()
        if any(source.born < self.born < source.written for source in self.originals()):
            raise self.outdated()

    def note_write(self) -> None:
        if self.is_view:
            raise TypeError(
                f"{self.name} may share another array's elements, so a kernel cannot change it in place; "
                "change a .copy() of it, or assign to that other array"
            )
        if self.sources is not None:
            raise TypeError(
                f"a branch or a loop decides which array {self.name} is, so it cannot be changed in place; "
                "assign a new value to it, or have them assign its elements, as in v[:] = -v"
            )
        self.written = now()

    def outdated(self) -> TypeError:
        return TypeError(
            f"{self.name} may be another name for an array that is changed while {self.name} is in use; "
            "assign it a .copy() of that array"
        )


@dataclass(eq=False)
class SingleUse:
    """Lets an iterator be run through once. A trace cannot keep the place at which a use has left it."""

    born: int = field(default_factory=now)
    is_used: bool = False

    def take(self) -> None:
        if self.is_used or any(self.born < start for start in copies.get().loop_starts):
            raise TypeError(
                "an iterator is used up by its first use; call zip, enumerate or reversed at each place that "
                "runs through it"
            )
        self.is_used = True


class Restart(Exception):
    """Starts the translation again, with these keys among those that are needed."""

    def __init__(self, keys: Iterable[Hashable]) -> None:
        self.keys = frozenset(keys)


@dataclass
class Copies:
    """Those of one pass over a function."""

    needed: frozenset[Hashable]  # Each is a site, and a name that is copied there or another choice for it.
    site: Hashable = None  # The syntax that is being translated.
    made: list[Memory] = field(default_factory=list)
    loop_starts: list[int] = field(default_factory=list)  # When each open loop began.

    def begin_loop(self) -> None:
        self.loop_starts.append(now())

    def end_loop(self) -> None:
        """Each of the loop's reads follows all the writes of the iteration before."""
        start = self.loop_starts.pop()
        for copy in self.made:
            if copy.born < start < copy.read and any(
                source.born < start < source.written for source in copy.originals()
            ):
                raise copy.outdated()


copies: ContextVar[Copies] = ContextVar("copies")
