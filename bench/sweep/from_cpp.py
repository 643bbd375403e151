"""Builds the cases as C++, and runs them in this process, where they share Python's Trine."""

import ctypes
import hashlib
import io
import os
import subprocess
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import trine as tr

from .catalogue import Case, all_cases
from .inputs import WRITTEN, arrays_in
from .timing import TRINE, Timed
from .translation import names_in, source_of

HERE = Path(__file__).resolve().parent


@cache
def cpp_cases() -> list[Case]:
    return [case for case in all_cases() if case.cpp != "none"]


def build(folder: Path, optimization: str = "-O1") -> Path:
    """The library of the statements. It is kept while they and Trine's headers are unchanged."""
    source, include = source_of(cpp_cases()), HERE.parents[1] / "core/include"
    headers = [path.read_text() for path in [HERE / "harness.hpp", *sorted(include.glob("trine/*"))]]
    digest = hashlib.sha256("".join([source, optimization, *headers]).encode()).hexdigest()
    library = folder / f"sweep-{digest[:16]}.so"
    if not library.exists():
        core = Path(tr.__file__).parents[2]
        command = [os.environ.get("CXX", "c++"), "-std=c++20", optimization, "-shared", "-fPIC", "-xc++", "-"]
        command += [f"-I{HERE}", f"-I{include}", f"-L{core}", "-ltrine", "-o", str(library)]
        subprocess.run(command, input=source, text=True, check=True)
    return library


@cache
def _loaded(library: Path) -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(library.resolve()))
    for function in loaded.sweep_put, loaded.sweep_run, loaded.sweep_get:
        function.restype = ctypes.c_char_p
    return loaded


def _check(error: bytes | None) -> None:
    if error:
        raise RuntimeError(error.decode())


class CppTrial(Timed):
    """As a Trial. Only the latest can be used, since the library holds one set of inputs."""

    library = TRINE
    _source: Callable[[str], Any] | None = None
    _placed: set[str]

    def __init__(self, path: Path, case: Case, input_named: Callable[[str], Any]) -> None:
        self._code, self._number = _loaded(path), cpp_cases().index(case)
        if CppTrial._source is not input_named:
            self._code.sweep_clear()
            CppTrial._source, CppTrial._placed = input_named, set()
        for name in set(names_in(case)) - CppTrial._placed.difference(WRITTEN):
            for ending, array in arrays_in(input_named(name)).items():
                np.save(file := io.BytesIO(), array)
                _check(
                    self._code.sweep_put(
                        f"{name}{ending}".encode(), file.getvalue(), ctypes.c_size_t(file.tell())
                    )
                )
            CppTrial._placed.add(name)
        self.first_seconds = self._stream(1)

    def _stream(self, calls: int) -> float:
        start = time.perf_counter()
        _check(self._code.sweep_run(self._number, ctypes.c_long(calls)))
        tr.synchronize()
        return (time.perf_counter() - start) / calls

    def results(self) -> list[np.ndarray]:
        """Of the latest call."""
        address, size = ctypes.c_void_p(), ctypes.c_size_t()
        _check(self._code.sweep_get(ctypes.byref(address), ctypes.byref(size)))
        files, arrays = io.BytesIO(ctypes.string_at(address, size.value)), []
        while files.tell() < size.value:
            arrays.append(np.load(files))
        return arrays
