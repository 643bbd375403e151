"""The programs of an NPBench checkout, which its bench_info/ describes."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np


class Program(NamedTuple):
    name: str
    folder: Path
    info: dict[str, Any]

    def file(self, suffix: str) -> Path:
        return self.folder / f"{self.info['module_name']}{suffix}.py"

    def function(self, suffix: str, library: str | None = None) -> Callable[..., Any]:
        """The suite's version with this suffix. With a library, that is imported in NumPy's place."""
        source = self.file(suffix).read_text()
        if library is not None:
            source = re.sub(r"^import numpy as np$", f"import {library} as np", source, flags=re.MULTILINE)
        return getattr(_run(source, self.file(suffix)), self.info["func_name"])

    def arguments(self, preset: str) -> dict[str, Any]:
        """By name, in the order of the function's parameters."""
        values = dict(self.info["parameters"][preset])
        if start := self.info.get("init"):
            initialise = getattr(_run(self.file("").read_text(), self.file("")), start["func_name"])
            made = initialise(*(values[name] for name in start["input_args"]))
            names = start["output_args"]
            values |= zip(names, made if len(names) > 1 else [made], strict=True)
        return {name: values[name] for name in self.info["input_args"]}

    def agrees(self, actual: np.ndarray, expected: np.ndarray) -> bool:
        """By the suite's own rule and tolerances: each element is close, or else the whole is in its norm."""
        if actual.shape != expected.shape:
            return False
        # Equality is much quicker to see, and holds for the large inputs that a program only reads.
        tolerances = self.info.get("rtol", 1e-5), self.info.get("atol", 1e-8)
        if all(
            np.array_equal(*parts) or np.allclose(*parts, *tolerances, equal_nan=True)
            for parts in _parts(actual, expected)
        ):
            return True
        wide = expected.astype(np.result_type(expected, np.float64))
        return bool(np.linalg.norm(actual - wide) < self.info.get("norm_error", 1e-5) * np.linalg.norm(wide))


def _parts(a: np.ndarray, b: np.ndarray) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    """Of two arrays of one shape, in pairs so small that their temporaries stay in the cache."""
    return np.nditer([a, b], ["external_loop", "buffered", "zerosize_ok"], buffersize=1 << 15)


def _run(source: str, file: Path) -> ModuleType:
    module = ModuleType(file.stem)
    exec(compile(source, file, "exec"), vars(module))
    return module


def programs_in(checkout: Path) -> list[Program]:
    described = {
        file.stem: json.loads(file.read_text())["benchmark"] for file in checkout.glob("bench_info/*.json")
    }
    return [
        Program(name, checkout / "npbench/benchmarks" / info["relative_path"], info)
        for name, info in sorted(described.items())
    ]
