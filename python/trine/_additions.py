"""What a recorded call adds to counters and logs, which a replay then adds too.

A *counter* is an integer to which the code only adds constants, and a *log* is a list that it only appends
to. What they hold bears on nothing else, so one recording serves whatever that is.
"""

import contextlib
import operator
import sys
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any

from . import _core
from ._guards import Step, setter_of
from ._results import Results


def _other_threads() -> dict[FrameType, int]:
    """Where each of them is."""
    own = threading.get_ident()
    return {frame: frame.f_lasti for thread, frame in sys._current_frames().items() if thread != own}


class Additions:
    def __init__(self, counters: Sequence[Step], logs: Sequence[int], values: list[Any]) -> None:
        self._values = values
        self._counts = [(step, self._count_of(step)) for step in counters]
        self._starts = {number: len(values[number]) for number in logs}
        self._items: dict[int, tuple[Any, ...]] = {}
        self._places: dict[int, int] = {}  # The numbers of those tuples among the results.
        self._threads = _other_threads() if counters or logs else {}
        self._own_appends: Counter[int] | None = None  # By the identity of the list.

    def _count_of(self, step: Step) -> Any:
        return _core.fetch(step.source, self._values[step.parent], step.key)

    @contextlib.contextmanager
    def observed(self) -> Iterator[None]:
        """Surrounds the call. Other threads may append meanwhile, so it then counts this one's appends."""
        if self._starts and self._threads:
            self._own_appends = Counter()
        is_counting = self._own_appends is not None and sys.getprofile() is None
        if is_counting:
            sys.setprofile(self._note_call)
        try:
            yield
        finally:
            if is_counting:
                sys.setprofile(None)
        self._items = {
            number: items
            for number, start in self._starts.items()
            if (items := tuple(self._values[number][start:]))
        }

    def _note_call(self, _: object, event: str, function: Any) -> None:
        if event == "c_call" and function.__name__ == "append" and self._own_appends is not None:
            self._own_appends[id(function.__self__)] += 1

    def are_own(self) -> bool:
        """False if another thread may have made some of them."""
        # Its counts cannot be told from ours, but together they would come to more than one.
        has_many = any(abs(self._count_of(step) - old) > 1 for step, old in self._counts)
        if has_many and self._threads != _other_threads():
            return False
        return self._own_appends is None or all(
            self._own_appends[id(self._values[number])] == len(self._items.get(number, ()))
            for number in self._starts
        )

    def describe_items(self, results: Results) -> None:
        self._places = {number: results.describe(items) for number, items in self._items.items()}

    def replace_items(self, made: list[Any]) -> None:
        """By those that the results' instructions have made."""
        for number, place in self._places.items():
            start = self._starts[number]
            self._values[number][start : start + len(made[place])] = made[place]

    def describe_changes(self, results: Results) -> bool:
        """Adds the instructions that make them, and says whether there are any."""
        before = len(results.instructions)
        for number, place in self._places.items():
            results.call(list.extend, number, place)
        for step, old in self._counts:
            if change := self._count_of(step) - old:
                # It is read anew, since another thread may count while the replay runs.
                key = results.constant(step.key)
                count = results.call(_core.fetch, results.constant(step.source), step.parent, key)
                total = results.call(operator.add, count, results.constant(change))
                results.call(setter_of(step, self._values[step.parent]), step.parent, key, total)
        return len(results.instructions) > before
