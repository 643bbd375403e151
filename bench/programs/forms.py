"""How each library runs a program. Each is started in a process of its own."""

import os
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np


class Form(NamedTuple):
    put: Callable[[np.ndarray], Any] = np.array  # makes a copy on the device
    get: Callable[[Any], np.ndarray] = np.asarray
    wait: Callable[[list[Any]], object] = lambda _: None  # until these values have been computed
    settle: Callable[[], object] = lambda: None  # waits for compilers that run in the background
    library: str | None = None  # that takes NumPy's place in the source
    writes: bool = True  # Otherwise it returns the arrays that the others write to.
    compile: Callable[[Any], Any] | None = None  # is applied to the program's function
    replays: Callable[[], int] = lambda: 0  # how many there have been


UNCHANGED, COMPILED = OURS = "Trine", "Trine, compiled"
# The suite's versions for each library. Where there are several, the quickest counts.
SUFFIXES = {
    UNCHANGED: ["_numpy"],
    COMPILED: ["_numpy"],
    "NumPy": ["_numpy"],
    "CuPy": ["_cupy"],
    "JAX": ["_jax", "_jax_lib"],
    "Numba": ["_numba_n", "_numba_np", "_numba_npr"],
}
PEERS = [name for name in SUFFIXES if name not in OURS]
# A peer's slower programs are left out of its mean, which they would otherwise decide, so they are stopped.
MOST_SECONDS = 5
# What a first call may take beyond that. The other peers compile whole programs, and get the full patience.
START_SECONDS = {"NumPy": 1, "CuPy": 3}


def peers_of(backend: str) -> list[str]:
    """Those for this kind of device that are installed."""
    names = ["CuPy", "JAX"] if backend == "cuda" else ["NumPy", "JAX", "Numba"]
    return [name for name in names if find_spec(name.lower())]


def _trine(backend: str) -> Form:
    os.environ["TRINE_BACKEND"] = backend
    tr = import_module("trine")

    def wait(values: list[Any]) -> None:
        tr.eval(*(each for each in values if isinstance(each, tr.Array)))
        tr.synchronize()

    return Form(tr.asarray, wait=wait, settle=tr.finish_compiling, library="trine")


def _compiled(backend: str) -> Form:
    if "TRINE_CACHE_DIR" in os.environ:
        os.environ["TRINE_CACHE_DIR"] += (
            "-compiled"  # Its first calls must not find the other form's kernels.
        )
    form, tr = _trine(backend), import_module("trine")
    return form._replace(compile=tr.compile, replays=lambda: tr.stats()["replays"])


def _cupy() -> Form:
    cupy = import_module("cupy")
    return Form(cupy.array, cupy.asnumpy, lambda _: cupy.cuda.Device().synchronize())


def _jax(backend: str) -> Form:
    os.environ["JAX_PLATFORMS"] = "cuda" if backend == "cuda" else "cpu"
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # The other libraries' processes need memory too.
    jax = import_module("jax")
    jax.config.update("jax_enable_x64", True)
    return Form(jax.numpy.array, wait=jax.block_until_ready, writes=False)


def start(name: str, backend: str) -> Form:
    makers = {
        UNCHANGED: lambda: _trine(backend),
        COMPILED: lambda: _compiled(backend),
        "CuPy": _cupy,
        "JAX": lambda: _jax(backend),
    }
    form = makers.get(name, Form)()
    form.wait([form.put(np.ones(1)) + 1])  # No program's first call is charged for starting the device.
    return form
