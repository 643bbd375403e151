"""Builds the hand-written versions. Each takes a job's arguments, its result, and then its sizes."""

import ctypes
import functools
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import trine as tr

from .jobs import Job

HERE = Path(__file__).resolve().parent
FLAGS = ["-O3", "-march=native", "-mprefer-vector-width=512", "-fno-math-errno", "-fopenmp"]


def _source(loops: str) -> str:
    return (HERE / "hand_points.hpp").read_text() + (HERE / loops).read_text()


def on_gpu(name: str, job: Job) -> Callable[..., object]:
    kernel = tr.RawKernel(_source("hand.cu"), name)
    return lambda *given: kernel(job.grid, job.block, given + job.sizes, shared_mem=job.shared_mem)


@functools.cache
def _library() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        built = f"{folder}/hand.so"
        command = [os.environ.get("CXX", "c++"), *FLAGS, "-shared", "-fPIC", "-xc++", "-", "-o", built]
        subprocess.run(command, input=_source("hand_loops.cpp"), text=True, check=True)
        return ctypes.CDLL(built)


def _for_c(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.ctypes
    return ctypes.c_double(value) if isinstance(value, float) else ctypes.c_int64(value)


def on_cpu(name: str, job: Job) -> Callable[..., object] | None:
    """There is none for the jobs that Numba's loops stand for."""
    function = getattr(_library(), name, None)
    return function and (lambda *given: function(*map(_for_c, given + job.sizes)))
