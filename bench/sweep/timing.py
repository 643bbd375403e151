"""One case in one library: its result, its time and its memory."""

import ast
import re
import statistics
import time
import timeit
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

import trine as tr

from .inputs import WRITTEN

REPEATS = 5


class Library(NamedTuple):
    name: str
    module: Any
    put: Callable[[np.ndarray], Any]
    get: Callable[[Any], np.ndarray]
    wait: Callable[[], object]
    put_sparse: Callable[[Any], Any]
    release: Callable[[], object] = lambda: None  # its pooled memory
    scipy: str = "scipy"


NUMPY = Library("NumPy", np, np.array, np.asarray, lambda: None, scipy.sparse.csr_array)
TRINE = Library("Trine", tr, tr.array, np.asarray, tr.synchronize, tr.sparse.csr_array, tr.trim_memory)


@cache
def peer_library() -> Library:
    """The one that users would take for the default device."""
    if tr.default_device().uses_host_memory:
        return NUMPY
    cupy, sparse = map(import_module, ["cupy", "cupyx.scipy.sparse"])
    return Library(
        "CuPy",
        cupy,
        cupy.array,
        cupy.asnumpy,
        cupy.cuda.Device().synchronize,
        sparse.csr_matrix,
        cupy.get_default_memory_pool().free_all_blocks,
        "cupyx.scipy",
    )


@cache
def placed(library: Library, input_named: Callable[[str], Any], name: str) -> Any:
    value = input_named(name)
    if scipy.sparse.issparse(value):
        return library.put_sparse(value)
    return library.put(value) if isinstance(value, np.ndarray) else value


def leaves(value: Any) -> list[Any]:
    return [leaf for part in value for leaf in leaves(part)] if isinstance(value, list | tuple) else [value]


def wait_for_idle_threads() -> None:
    """Another library's threads spin for a while after their work, and would be charged to the next."""
    for _ in range(100):
        start = time.process_time()
        time.sleep(0.002)
        if time.process_time() - start < 0.001:
            return


class Timed(ABC):
    """A statement that has run once, and can be run again."""

    library: Library
    first_seconds: float

    @abstractmethod
    def _stream(self, calls: int) -> float:
        """The time for each of so many calls, with a wait for the device at their end."""

    def compile(self) -> None:
        """A large launch is compiled for a warm-up, and a tiny one once it has come often."""
        times = []
        tr.warm_up(lambda: times.append(self._stream(1)))
        if times[0] < 0.1:
            self._stream(max(1, min(500, int(0.03 / self._stream(1)))))
            tr.finish_compiling()

    def seconds(self, budget: float) -> float:
        """The median for one call, in streams that each end with a wait for the device."""
        if self.library is NUMPY and self.first_seconds > 10 * budget:
            return self._stream(1) if self.first_seconds < 50 * budget else self.first_seconds
        if self.library is TRINE:
            self.compile()
        once = self._stream(1)
        if once > budget:
            return min(once, self._stream(1)) if once < 10 * budget else once
        calls = max(1, int(budget / REPEATS / self._stream(max(1, int(budget / REPEATS / once)))))
        return statistics.median(self._stream(calls) for _ in range(REPEATS))


class Trial(Timed):
    """A statement with its inputs in a library's arrays. Making it runs it once, inside `watch`."""

    def __init__(
        self,
        library: Library,
        statement: str,
        input_named: Callable[[str], Any],
        watch: AbstractContextManager[Any] | None = None,
    ) -> None:
        self.library, self.statement = library, statement
        self.names: dict[str, Any] = {"np": library.module, "leaves": leaves, "evaluate": tr.eval}
        for module in re.findall(r"\bscipy(\.[\w.]+)\.\w+\(", statement):
            import_module(library.scipy + module)
            self.names["scipy"] = import_module(library.scipy)
        for name in {node.id for node in ast.walk(ast.parse(statement)) if isinstance(node, ast.Name)}:
            if name == "rng":
                self.names[name] = library.module.random.default_rng(0)
            elif name in WRITTEN:
                self.names[name] = library.put(input_named(name))
            elif input_named(name) is not None:
                self.names[name] = placed(library, input_named, name)
        self.written = next((name for name in WRITTEN if name in self.names), None)
        start = time.perf_counter()
        with watch or nullcontext():
            if self.written:
                exec(statement, self.names)
            self._result = self.names[self.written] if self.written else eval(statement, self.names)
            if library is TRINE:
                self.statement = self._evaluating(self._result)
            library.wait()
        self.first_seconds = time.perf_counter() - start

    def results(self) -> list[np.ndarray]:
        """Of the first call, unless a later one has written over them."""
        return [np.array(self.library.get(leaf)) for leaf in leaves(self._result)]

    def _evaluating(self, result: Any) -> str:
        """The statement, followed by what starts the work that it leaves pending."""
        arrays = [leaf for leaf in leaves(result) if isinstance(leaf, tr.Array)]
        launches = tr.stats()["launches"]
        tr.eval(*arrays)
        if self.written:
            return f"{self.statement}; evaluate({self.written})"
        if tr.stats()["launches"] == launches:
            return self.statement
        if isinstance(result, tr.Array):
            return f"evaluate({self.statement})"
        return f"evaluate(*{'' if len(result) == len(arrays) else 'leaves'}({self.statement}))"

    def _stream(self, calls: int) -> float:
        timer = timeit.Timer(self.statement, globals=self.names)
        start = time.perf_counter()
        timer.timeit(calls)
        self.library.wait()
        return (time.perf_counter() - start) / calls
