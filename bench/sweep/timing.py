"""One case in one library: its result, its time and its memory."""

import ast
import statistics
import time
import timeit
import tracemalloc
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

import trine as tr

from .inputs import WRITTEN

REPEATS = 5


class Library(NamedTuple):
    name: str
    module: Any
    put: Callable[[np.ndarray], Any]
    get: Callable[[Any], np.ndarray]
    wait: Callable[[], object]
    scipy: str | None = None


NUMPY = Library("NumPy", np, np.array, np.asarray, lambda: None, "scipy")
TRINE = Library("Trine", tr, tr.array, np.asarray, tr.synchronize)
SCIPY_MODULES = {"signal": "signal", "special": "special", "distance": "spatial.distance"}


def cupy_library() -> Library:
    cupy = import_module("cupy")
    return Library("CuPy", cupy, cupy.array, cupy.asnumpy, cupy.cuda.Device().synchronize, "cupyx.scipy")


def leaves(value: Any) -> list[Any]:
    return [leaf for part in value for leaf in leaves(part)] if isinstance(value, list | tuple) else [value]


def wait_for_idle_threads() -> None:
    """Another library's threads spin for a while after their work, and would be charged to the next."""
    for _ in range(100):
        start = time.process_time()
        time.sleep(0.002)
        if time.process_time() - start < 0.001:
            return


class Trial:
    """A statement with its inputs in a library's arrays. Making it runs it once."""

    def __init__(self, library: Library, statement: str, input_named: Callable[[str], Any]) -> None:
        self.library, self.statement = library, statement
        self.names: dict[str, Any] = {"np": library.module, "leaves": leaves, "evaluate": tr.eval}
        tree = ast.parse(statement)
        for name in {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}:
            if name == "rng":
                self.names[name] = library.module.random.default_rng(0)
            elif name in SCIPY_MODULES:
                self.names[name] = import_module(f"{library.scipy}.{SCIPY_MODULES[name]}")
            elif (value := input_named(name)) is not None:
                self.names[name] = library.put(value) if isinstance(value, np.ndarray) else value
        self.written = next((name for name in WRITTEN if name in self.names), None)
        if self.written:
            exec(statement, self.names)
        result = self.names[self.written] if self.written else eval(statement, self.names)
        if library is TRINE:
            self.statement = self._evaluating(result)
        self.results = [np.array(library.get(leaf)) for leaf in leaves(result)]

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

    def seconds(self, budget: float) -> float:
        """The median for one call, in streams that each end with a wait for the device."""
        timer = timeit.Timer(self.statement, globals=self.names)

        def stream(calls: int) -> float:
            start = time.perf_counter()
            timer.timeit(calls)
            self.library.wait()
            return (time.perf_counter() - start) / calls

        wait_for_idle_threads()
        once = stream(1)
        if self.library is TRINE:
            # Only work that comes again is compiled.
            stream(max(1, int(budget / REPEATS / once), min(20, int(0.03 / once))))
            tr.finish_compiling()
            once = stream(1)
        if once > budget * REPEATS:
            return once
        calls = max(1, int(budget / REPEATS / stream(max(1, int(budget / REPEATS / once)))))
        return statistics.median(stream(calls) for _ in range(REPEATS if once < budget else 2))

    def peak_bytes(self) -> int:
        """Of one call, apart from the inputs. Only Trine's and NumPy's are known."""
        if self.library is TRINE:
            tr.reset_peak_bytes()
            held = tr.stats()["bytes_in_use"]
            exec(self.statement, self.names)
            return tr.stats()["peak_bytes"] - held
        tracemalloc.start()
        try:
            exec(self.statement, self.names)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


def disagreement(results: list[np.ndarray], expected: list[np.ndarray], by_value: bool) -> str | None:
    kinds = [[(each.shape, each.dtype.name) for each in arrays] for arrays in (results, expected)]
    if kinds[0] != kinds[1]:
        return f"it gives {kinds[0]}, and not {kinds[1]}"
    for result, right in zip(results, expected, strict=True):
        if not by_value or np.array_equal(result, right):
            continue
        if right.dtype.kind not in "fc":
            return "its values are not NumPy's"
        tolerance = np.finfo(right.dtype).eps ** 0.5
        scale = np.abs(right).max(initial=0, where=np.isfinite(right))
        if not np.allclose(result, right, rtol=0, atol=tolerance * scale, equal_nan=True):
            return "its values are not NumPy's"
    return None
